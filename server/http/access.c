#include "server/http/access.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "server/process/complain.h"

static bool load_token(char *token, const char *path)
{
    char text[TOKEN_BYTES + 1] = "";
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, TOKEN_BYTES, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error)
        return complain("cannot read --token-file %s: %s", path, strerror(error));

    const char *start = text + strspn(text, " \t\r\n"), *end = start;
    while (isgraph((unsigned char)*end))
        end++;
    if (end == start || end + strspn(end, " \t\r\n") != text + size || size == TOKEN_BYTES)
        return complain("--token-file %s must hold one word of ASCII, shorter than %d bytes", path,
                        TOKEN_BYTES);
    memcpy(token, start, (size_t)(end - start));
    return true;
}

/* Moves *list to its next entry, and gives that entry's length: 0 at the end. */
static size_t next_entry(const char **list)
{
    *list += strspn(*list, ", ");
    return strcspn(*list, ", ");
}

static bool is_listed(const char *list, const char *word)
{
    for (size_t length; list && (length = next_entry(&list)) > 0; list += length)
        if (strlen(word) == length && strncasecmp(word, list, length) == 0)
            return true;
    return false;
}

/* A browser's Origin has no path and no wildcard, so an entry with one would never match. */
static bool check_origins(const char *list)
{
    if (strcmp(list, "*") == 0)
        return true;
    for (size_t length; (length = next_entry(&list)) > 0; list += length) {
        const char *mark = memmem(list, length, "://", 3), *end = list + length;
        if (!mark || mark + 3 == end || mark + 3 + strcspn(mark + 3, "/*, ") != end)
            return complain("--cors takes * or origins such as https://lab.example:8443, with no "
                            "path or final slash, not \"%.*s\"",
                            (int)length, list);
    }
    return true;
}

static bool check_hosts(const char *list)
{
    if (strcmp(list, "*") == 0)
        return true;
    for (size_t length; (length = next_entry(&list)) > 0; list += length) {
        bool is_ipv6 = list[0] == '[' && list[length - 1] == ']';
        if (strcspn(list, is_ipv6 ? "/*" : "/*:") < length)
            return complain("--allowed-hosts takes * or names such as lab.example, with no scheme "
                            "or port, not \"%.*s\"",
                            (int)length, list);
    }
    return true;
}

bool access_load(access_rules *rules, const server_options *options)
{
    rules->origins = options->cors;
    rules->hosts = options->allowed_hosts;
    rules->own_host = options->host;
    return (!options->cors || check_origins(options->cors)) &&
           (!options->allowed_hosts || check_hosts(options->allowed_hosts)) &&
           (!options->token_file || load_token(rules->token, options->token_file));
}

bool access_admits(const access_rules *rules, const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (!rules->token[0])
        return true;
    if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return false;
    const char *given = authorization + strlen(scheme);
    given += strspn(given, " ");
    size_t length = strlen(given);
    if (length >= TOKEN_BYTES)
        return false;
    /* The final zeros are compared too, or a prefix would pass. */
    volatile int difference = 0;
    for (size_t i = 0; i <= length; i++)
        difference |= given[i] ^ rules->token[i];
    return difference == 0;
}

const char *access_allowed_origin(const access_rules *rules, const char *origin)
{
    const char *list = rules->origins;
    if (!list || !origin)
        return NULL;
    if (strcmp(list, "*") == 0)
        return list;
    return is_listed(list, origin) ? origin : NULL;
}

/* The scheme is not compared, as a proxy may have taken off TLS. */
bool access_is_own_origin(const char *origin, const char *fetch_site,
                          const request_address *address)
{
    if (fetch_site && strcmp(fetch_site, "same-origin") == 0)
        return true;
    const char *mark = strstr(origin, "://");
    return mark && address->host && strlen(mark + 3) == address->host_size &&
           strncasecmp(mark + 3, address->host, address->host_size) == 0;
}

/* The host without its port or a final dot. False if that is too long to be one. */
static bool copy_name(char name[NI_MAXHOST], const request_address *address)
{
    const char *host = address->host;
    size_t size = address->host_size, digits = size;
    while (digits > 0 && isdigit((unsigned char)host[digits - 1]))
        digits--;
    if (digits > 0 && host[digits - 1] == ':')
        size = digits - 1;
    size -= size > 0 && host[size - 1] == '.';
    if (size >= NI_MAXHOST)
        return false;
    *(char *)mempcpy(name, host, size) = '\0';
    return true;
}

static bool is_under_localhost(const char *name)
{
    const char *dot = strrchr(name, '.');
    return strcasecmp(dot ? dot + 1 : name, "localhost") == 0;
}

/* No site can point a numeric address elsewhere. Probes and scrapers on a network call by one. */
static bool admits_numeric(const access_rules *rules, const char *name)
{
    struct in_addr v4;
    if (inet_pton(AF_INET, name, &v4) == 1)
        return !rules->on_loopback || v4.s_addr == INADDR_ANY ||
               ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    char bare[INET6_ADDRSTRLEN];
    int end = 0;
    struct in6_addr v6;
    return sscanf(name, "[%45[^]]]%n", bare, &end) == 1 && end > 0 && !name[end] &&
           inet_pton(AF_INET6, bare, &v6) == 1 &&
           (!rules->on_loopback || IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6));
}

bool access_admits_host(const access_rules *rules, const request_address *address)
{
    bool is_open = rules->hosts ? strcmp(rules->hosts, "*") == 0 : !rules->on_loopback;
    /* A browser always names a host. */
    if (is_open || address->host_size == 0)
        return true;
    char name[NI_MAXHOST];
    return copy_name(name, address) &&
           (admits_numeric(rules, name) || is_under_localhost(name) ||
            is_listed(rules->hosts, name) || strcasecmp(name, rules->own_host) == 0);
}
