#include "api/request/wrong_body.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "api/request/lift.h"

static fl_status refuse_with_command(api_call *call, unsigned status, const char *cause,
                                     api_text file)
{
    const char *type = memmem(file.bytes, file.size, ".json", 5) ? "application/json" : "text/csv";
    return api_refuse_as(call, status, NULL,
                         "%s Send it with: curl -H 'Content-Type: %s' --data-binary @%s "
                         "'http://HOST%s?...'",
                         cause, type, api_show_text(file).text, call->endpoint->path);
}

static bool starts_with(api_text body, const char *magic)
{
    return body.size >= strlen(magic) && memcmp(body.bytes, magic, strlen(magic)) == 0;
}

/* The last byte of a float64 of ordinary size is one of a few, and others are not printable. */
static bool is_doubles_not_text(api_text body)
{
    enum { ENOUGH_VALUES = 64 };
    size_t count = body.size / sizeof(double), ordinary = 0;
    bool has_control = false;
    for (size_t i = 0; i < count && i < ENOUGH_VALUES; i++) {
        const unsigned char *bytes = (const unsigned char *)body.bytes + i * sizeof(double);
        double value;
        memcpy(&value, bytes, sizeof value);
        bool is_ordinary = fabs(value) > 1e-18 && fabs(value) < 1e18;
        if (!is_ordinary && value != 0 && !isnan(value))
            return false;
        ordinary += is_ordinary;
        for (size_t k = 0; k < sizeof value; k++)
            has_control |= iscntrl(bytes[k]) && !isspace(bytes[k]);
    }
    return body.size % sizeof(double) == 0 && ordinary > 1 && has_control;
}

fl_status api_check_is_not_binary(api_call *call, api_text body)
{
    if (!is_doubles_not_text(body))
        return FL_OK;
    return api_refuse(call, NULL,
                      "The body looks like float64 samples, not text. Save them as CSV, or send "
                      "float64 samples as application/octet-stream.");
}

static fl_status check_is_text(api_call *call, api_text body)
{
    static const struct {
        const char *magic, *message;
    } kinds[] = {
        {"PK\3\4", "a spreadsheet (.xlsx, .ods) or a zip archive. Save the sheet as CSV UTF-8"},
        {"\xd0\xcf\x11\xe0", "a spreadsheet (.xls). Save the sheet as CSV UTF-8"},
        {"\x1f\x8b", "compressed with gzip. Unpack it first, with gunzip"},
        {"\xff\xfe", "UTF-16 text. Save it as UTF-8, or add charset=utf-16 to its Content-Type"},
        {"\xfe\xff", "UTF-16 text. Save it as UTF-8, or add charset=utf-16 to its Content-Type"},
    };
    enum { ENOUGH_BYTES = 16 };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (starts_with(body, kinds[i].magic))
            return api_refuse(call, NULL, "The body is %s.", kinds[i].message);
    if (memchr(body.bytes, '\0', body.size < ENOUGH_BYTES ? body.size : ENOUGH_BYTES))
        return api_refuse(call, NULL,
                          "The body holds zero bytes, so it is UTF-16 or not text at all. Save it "
                          "as UTF-8, or send float64 samples as application/octet-stream.");
    return FL_OK;
}

/* One short line that ends in an extension. */
static fl_status check_is_not_a_name(api_call *call, api_text body)
{
    enum { LONGEST_NAME = 200, LONGEST_EXTENSION = 8 };
    const char *dot = body.size < LONGEST_NAME ? strrchr(body.bytes, '.') : NULL;
    if (!dot || strpbrk(body.bytes, ",;\t\r\n") || !isalpha((unsigned char)dot[1]) ||
        strlen(dot + 1) > LONGEST_EXTENSION)
        return FL_OK;
    size_t at_sign = body.bytes[0] == '@';
    return refuse_with_command(call, 400, "The body is the name of a file, not what is in it.",
                               (api_text){body.bytes + at_sign, body.size - at_sign});
}

static const char *first_character(api_text body)
{
    return api_skip_json_space(api_skip_bom(body.bytes));
}

static bool has_line_end(api_text body)
{
    return strpbrk(body.bytes, "\r\n") || memchr(body.bytes, '\n', body.size);
}

fl_status api_check_table_body(api_call *call, api_text body, bool may_be_one_line)
{
    FL_TRY(check_is_text(call, body));
    FL_TRY(check_is_not_a_name(call, body));
    const char *start = first_character(body);
    if (start == body.bytes + body.size)
        return refuse_with_command(call, 400, "The table is empty.", api_text_of("FILE"));
    if (*start == '{' && *api_skip_json_space(start + 1) == '"')
        return refuse_with_command(call, 400, "The body is JSON, but its type says a table.",
                                   api_text_of("FILE.json"));
    if (!has_line_end(body) && !may_be_one_line)
        return refuse_with_command(call, 400,
                                   "The table is a single line, as when curl's -d strips the line "
                                   "ends from a file.",
                                   api_text_of("FILE"));
    return FL_OK;
}

fl_status api_check_untyped_body(api_call *call, api_text body)
{
    const char *start = first_character(body);
    if (*start == '{' || *start == '[' || start == body.bytes + body.size)
        return FL_OK;
    FL_TRY(check_is_text(call, body));
    FL_TRY(check_is_not_a_name(call, body));
    /* A lone JSON value, or JSON inside the quotes that a Windows shell leaves. */
    const char *dot = strchr(start, '.');
    if (strchr("'\"", *start) ? start[1] == '{'
                              : !strpbrk(start, ",;\t\r\n") && dot == strrchr(start, '.'))
        return FL_OK;
    return refuse_with_command(call, 400,
                               "The body is not a JSON object. If it is a table, it needs its "
                               "type, and --data-binary in place of -d.",
                               api_text_of("FILE"));
}

/* Text is all printable bytes, where a number of ordinary size has ? or @ or a high bit in its
 * last. A constant of another size might be printable by chance, but hardly two different ones. */
static bool is_text_not_doubles(api_text body)
{
    enum { ENOUGH_BYTES = 512 };
    if (body.size < 2 * sizeof(double) ||
        memcmp(body.bytes, body.bytes + sizeof(double), sizeof(double)) == 0)
        return false;
    const char *end = body.bytes + (body.size < ENOUGH_BYTES ? body.size : ENOUGH_BYTES);
    for (const char *at = api_skip_bom(body.bytes); at < end; at++)
        if (!(isprint((unsigned char)*at) || isspace((unsigned char)*at)) || *at == '?' ||
            *at == '@')
            return false;
    return true;
}

fl_status api_check_binary_body(api_call *call, api_text body)
{
    if (starts_with(body, "\x93NUMPY"))
        return api_refuse(call, NULL,
                          "The body is a .npy file, which starts with a header. Send the samples "
                          "alone, as y.astype('<f8').tobytes() gives them.");
    if (!is_text_not_doubles(body))
        return FL_OK;
    return refuse_with_command(call, 400, "The body is text, but its type says float64.",
                               api_text_of(*first_character(body) == '{' ? "FILE.json" : "FILE"));
}

fl_status api_refuse_type(api_call *call, api_text type)
{
    if (api_text_is_any_case(type, "multipart/form-data"))
        return refuse_with_command(call, 415,
                                   "The body is a form, as from curl's -F, and must be the file "
                                   "alone.",
                                   api_text_of("FILE"));
    return api_refuse_as(call, 415, NULL,
                         "A body of type %s cannot be read. Send application/json, text/csv, "
                         "text/tab-separated-values or application/octet-stream.",
                         api_show_text(type).text);
}
