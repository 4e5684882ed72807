#include "server/http/access.h"

#include <ctype.h>
#include <errno.h>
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
static size_t next_origin(const char **list)
{
    *list += strspn(*list, ", ");
    return strcspn(*list, ", ");
}

/* A browser's Origin has no path and no wildcard, so an entry with one would never match. */
static bool check_origins(const char *list)
{
    if (strcmp(list, "*") == 0)
        return true;
    for (size_t length; (length = next_origin(&list)) > 0; list += length) {
        const char *mark = memmem(list, length, "://", 3), *end = list + length;
        if (!mark || mark + 3 == end || mark + 3 + strcspn(mark + 3, "/*, ") != end)
            return complain("--cors takes * or origins such as https://lab.example:8443, with no "
                            "path or final slash, not \"%.*s\"",
                            (int)length, list);
    }
    return true;
}

bool access_load(access_rules *rules, const server_options *options)
{
    rules->origins = options->cors;
    return (!options->cors || check_origins(options->cors)) &&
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
    for (size_t length; (length = next_origin(&list)) > 0; list += length)
        if (strlen(origin) == length && strncasecmp(origin, list, length) == 0)
            return origin;
    return NULL;
}
