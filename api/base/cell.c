#include "api/base/cell.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/base/converters.h"

/* As fast_float reads it, but also with a plus, a typographic minus or a decimal comma. */
static bool parse_number(api_text cell, double *value)
{
    static const char minus[] = "\u2212";
    const char *at = cell.bytes, *end = at + cell.size;
    char copy[64], *out = copy;
    if (cell.size > sizeof copy)
        return api_parse_double(at, end, value) == end;
    if (cell.size > strlen(minus) && memcmp(at, minus, strlen(minus)) == 0) {
        *out++ = '-';
        at += strlen(minus);
    } else if (cell.size > 1 && at[0] == '+' && at[1] != '-') {
        at++;
    }
    for (const char *first = at; at < end; at++)
        *out++ = (char)(*at == ',' && at > first && at + 1 < end ? '.' : *at);
    return api_parse_double(copy, out, value) == out;
}

/* As 2024-01, 1/2 and 10:30 do. */
static bool starts_as_date(api_text cell)
{
    size_t digits = 0;
    while (digits < cell.size && api_is_digit(cell.bytes[digits]))
        digits++;
    if (digits == 0 || digits + 1 >= cell.size)
        return false;
    char next = cell.bytes[digits];
    return next == '-' || next == ':' || next == '/';
}

/* Most text is told by its first bytes. NaN and Inf start with letters too. */
static bool is_plainly_text(api_text cell)
{
    char lower = (char)(cell.bytes[0] | ' ');
    return (lower >= 'a' && lower <= 'z' && lower != 'n' && lower != 'i') || starts_as_date(cell);
}

/* 31.12.2024 or 31.12.24, where 1.234.567 would end in three digits. */
static bool is_dotted_date(const char *begin, const char *end)
{
    const char *first = memchr(begin, '.', (size_t)(end - begin));
    const char *last = memrchr(begin, '.', (size_t)(end - begin));
    return first != last && first && end - last > 2 && end - last != 4;
}

/* One run of digits and marks, with no letter before it: $5, (1.5), 1 234,5 or 12%. A date or a
 * time has several runs. */
static bool is_formatted_number(api_text cell)
{
    const char *begin = cell.bytes, *end = begin + cell.size;
    for (; begin < end && !api_is_digit(*begin); begin++)
        if (isalpha((unsigned char)*begin) || *begin == '#')
            return false;
    if (begin == end)
        return false;
    while (!api_is_digit(end[-1]))
        end--;
    for (const char *at = begin; at < end; at++) {
        bool in_exponent = (*at | ' ') == 'e' || (at > begin && (at[-1] | ' ') == 'e');
        if (!api_is_digit(*at) && isascii(*at) && !strchr(".,' ", *at) && !in_exponent)
            return false;
    }
    return !is_dotted_date(begin, end);
}

bool api_is_spreadsheet_error(api_text cell)
{
    char last = cell.bytes[cell.size - 1];
    return cell.bytes[0] == '#' && (last == '!' || last == '?');
}

api_cell_kind api_read_cell(api_text cell, double *value)
{
    static const char *const missing[] = {"NA", "N/A", "#N/A", "NULL", NULL};
    *value = NAN;
    if (cell.size == 0)
        return API_CELL_EMPTY;
    if (is_plainly_text(cell))
        return API_CELL_TEXT;
    double number;
    if (parse_number(cell, &number)) {
        if (!isfinite(number))
            return isnan(number) ? API_CELL_MISSING : API_CELL_GARBLED;
        *value = number;
        return API_CELL_NUMBER;
    }
    if (api_is_one_of(cell, missing))
        return API_CELL_MISSING;
    return api_is_spreadsheet_error(cell) || is_formatted_number(cell) ? API_CELL_GARBLED
                                                                       : API_CELL_TEXT;
}

api_cell_kind api_kind_of_cell(api_text cell)
{
    double value;
    return api_read_cell(cell, &value);
}

bool api_could_be_thousands(api_text number, char mark)
{
    size_t sign = !api_is_digit(number.bytes[0]), digits = number.size - sign;
    const char *end = number.bytes + number.size;
    return digits >= 5 && digits <= 7 && number.bytes[sign] != '0' && end[-4] == mark &&
           api_is_digit(end[-3]) && api_is_digit(end[-2]);
}

bool api_is_serial_label(const char *label)
{
    return strlen(label) == 1 || strpbrk(label, "0123456789");
}

bool api_is_unit(api_text cell)
{
    static const char *const names[] = {
        "second", "seconds", "sec",   "min", "volt", "volts", "amp",   "amps",  "ampere", "ohm",
        "ohms",   "watt",    "watts", "deg", "degC", "degF",  "deg C", "deg F", "counts", "a.u.",
        "ppm",    "ppb",     "rpm",   "psi", "dB",   "dBm",   "UTC",   NULL};
    static const char symbols[] = " s m g V A W N K C F Hz Pa J L l M S T h Wh bar mol bp \u03a9 ";
    if (cell.size > 2 && cell.bytes[0] == '\'')
        cell = (api_text){cell.bytes + 1, cell.size - 2};
    if (cell.size == 0 || cell.size > 16)
        return false;
    api_short_text text = api_show_text(cell);
    const char *at = text.text;
    if (api_is_one_of(cell, names) || strchr("([", *at) || *at == '%' || strstr(at, "\u00b0") ||
        (isalpha((unsigned char)*at) && strchr(at, '/') && api_kind_of_cell(cell) == API_CELL_TEXT))
        return true;
    size_t prefix = strchr("fpnumcdhkMG", *at)                 ? 1
                    : strchr("\xc2\xce", *at) && cell.size > 2 ? 2
                                                               : 0;
    char symbol[2][sizeof text + 2];
    sprintf(symbol[0], " %s ", at);
    sprintf(symbol[1], " %s ", at + prefix);
    return strstr(symbols, symbol[0]) || strstr(symbols, symbol[1]);
}
