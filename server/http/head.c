#include "server/http/head.h"

#include <string.h>

enum { LONGEST_TARGET = 60000 };

/* What libmicrohttpd keeps for each header, cookie and parameter, and what a reply's head needs. */
enum { RECORD_BYTES = 64, REPLY_HEAD_BYTES = 2 << 10 };

static size_t count_pairs(const char *query)
{
    size_t count = 0;
    for (; *(query += strspn(query, "&")); query += strcspn(query, "&"))
        count++;
    return count;
}

/* libmicrohttpd would keep a record for each stray "&" too. */
static void drop_empty_pairs(char *query)
{
    char *out = query;
    for (const char *in = query; *in; in++)
        if (*in != '&' || (out > query && out[-1] != '&'))
            *out++ = *in;
    *out = '\0';
}

target_fault head_screen_target(char *target)
{
    size_t path_size = strcspn(target, "?");
    char *query = target + path_size + (target[path_size] == '?');
    target_fault fault = TARGET_VALID;
    if (strlen(target) > LONGEST_TARGET)
        fault = TARGET_TOO_LONG;
    else if (memmem(target, path_size, "%00", 3))
        fault = TARGET_HAS_ZERO;
    else if (count_pairs(query) > MOST_QUERY_PAIRS)
        fault = TARGET_TOO_MANY_PAIRS;
    if (fault != TARGET_VALID)
        *query = '\0';
    drop_empty_pairs(query);
    return fault;
}

static void refuse_target(api_response *refusal, target_fault fault)
{
    if (fault == TARGET_TOO_LONG)
        api_response_problem(refusal, MHD_HTTP_URI_TOO_LONG, NULL,
                             "The URL is longer than the limit of %d bytes. Send long lists in a "
                             "JSON body.",
                             LONGEST_TARGET);
    else if (fault == TARGET_TOO_MANY_PAIRS)
        api_response_problem(refusal, MHD_HTTP_BAD_REQUEST, NULL,
                             "The query has more than the limit of %d parameters. Give a list as "
                             "one parameter, with commas.",
                             MOST_QUERY_PAIRS);
    else
        api_response_problem(refusal, MHD_HTTP_BAD_REQUEST, NULL,
                             "The path holds a zero byte (%%00). Leave it out.");
}

static const char *first_value(struct MHD_Connection *http, const char *name)
{
    return MHD_lookup_connection_value(http, MHD_HEADER_KIND, name);
}

/* The headers that decide a reply, and of which only the first is read. */
static bool takes_one_value(const char *name)
{
    static const char *const names[] = {"Host",          "Origin",           "Authorization",
                                        "Content-Type",  "Content-Encoding", "Transfer-Encoding",
                                        "Content-Length"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

typedef struct {
    struct MHD_Connection *http;
    api_response *refusal;
} header_check;

static enum MHD_Result check_header(void *argument, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind;
    const header_check *check = argument;
    if (strpbrk(name, " \t"))
        api_response_problem(check->refusal, MHD_HTTP_BAD_REQUEST, NULL,
                             "The name of the header \"%.64s\" holds a space. Leave it out.", name);
    else if (takes_one_value(name) && strcmp(value, first_value(check->http, name)) != 0)
        api_response_problem(check->refusal, MHD_HTTP_BAD_REQUEST, NULL,
                             "The header %s is sent with different values. Send it once.", name);
    return check->refusal->status ? MHD_NO : MHD_YES;
}

static bool leaves_room_for_reply(struct MHD_Connection *http)
{
    size_t text =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
    size_t records = (size_t)MHD_get_connection_values(
        http, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    const char *cookies = first_value(http, MHD_HTTP_HEADER_COOKIE); /* which it copies */
    return text + records * RECORD_BYTES + (cookies ? strlen(cookies) : 0) <=
           HEAD_BUFFER_BYTES - REPLY_HEAD_BYTES;
}

bool head_is_valid(struct MHD_Connection *http, target_fault fault, api_response *refusal)
{
    if (fault != TARGET_VALID)
        refuse_target(refusal, fault);
    else if (!leaves_room_for_reply(http))
        api_response_problem(refusal, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE, NULL,
                             "The URL and the headers are past the limit of about 60 kB. Send "
                             "fewer or shorter headers and cookies.");
    else if (first_value(http, MHD_HTTP_HEADER_CONTENT_LENGTH) &&
             first_value(http, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        api_response_problem(refusal, MHD_HTTP_BAD_REQUEST, NULL,
                             "Send either Content-Length or Transfer-Encoding, not both.");
    else
        MHD_get_connection_values(http, MHD_HEADER_KIND, check_header,
                                  &(header_check){http, refusal});
    return refusal->status == 0;
}

request_address head_address(struct MHD_Connection *http, const char *target)
{
    if (strncasecmp(target, "http://", 7) == 0 || strncasecmp(target, "https://", 8) == 0) {
        const char *host = strchr(target, '/') + 2;
        size_t size = strcspn(host, "/");
        return (request_address){host[size] ? host + size : "/", host, size};
    }
    const char *host = first_value(http, MHD_HTTP_HEADER_HOST);
    return (request_address){target, host, host ? strcspn(host, " \t") : 0};
}
