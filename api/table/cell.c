#include "api/table/cell.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "api/base/converters.h"

bool api_is_one_of(api_text text, const char *const *words)
{
    while (*words && !api_text_is_any_case(text, *words))
        words++;
    return *words;
}

/* As fast_float reads it, but also with a plus sign or a decimal comma. */
static bool parse_number(api_text cell, double *value)
{
    const char *begin = cell.bytes, *end = begin + cell.size;
    begin += cell.size > 1 && begin[0] == '+' && begin[1] != '-';
    const char *comma = memchr(begin, ',', (size_t)(end - begin));
    char copy[64];
    if (comma && comma > begin && comma + 1 < end && cell.size <= sizeof copy) {
        end = mempcpy(copy, begin, (size_t)(end - begin));
        copy[comma - begin] = '.';
        begin = copy;
    }
    return api_parse_double(begin, end, value) == end;
}

/* 31.12.2024 or 31.12.24, where 1.234.567 would end in three digits. */
static bool is_dotted_date(const char *begin, const char *end)
{
    const char *first = memchr(begin, '.', (size_t)(end - begin));
    const char *last = memrchr(begin, '.', (size_t)(end - begin));
    return first != last && first && end - last > 2 && end - last != 4;
}

/* One stretch of digits and marks, with no letter before it: $5, (1.5), 1 234,5 or 12%. A date or a
 * time has several stretches. */
static bool is_dressed_number(api_text cell)
{
    const char *begin = cell.bytes, *end = begin + cell.size;
    for (; begin < end && !api_is_digit(*begin); begin++)
        if (isalpha((unsigned char)*begin))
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

api_cell_kind api_read_cell(api_text cell, double *value)
{
    static const char *const missing[] = {"NA", "N/A", "#N/A", "NULL", NULL};
    *value = NAN;
    if (cell.size == 0)
        return API_CELL_EMPTY;
    char first = cell.bytes[0], last = cell.bytes[cell.size - 1];
    if (isalpha((unsigned char)first) && !strchr("NnIi", first))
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
    bool spreadsheet_error = first == '#' && (last == '!' || last == '?');
    return spreadsheet_error || is_dressed_number(cell) ? API_CELL_GARBLED : API_CELL_TEXT;
}

api_cell_kind api_kind_of_cell(api_text cell)
{
    double value;
    return api_read_cell(cell, &value);
}

bool api_could_be_thousands(api_text number)
{
    size_t sign = !api_is_digit(number.bytes[0]), digits = number.size - sign;
    const char *end = number.bytes + number.size;
    return digits >= 5 && digits <= 7 && number.bytes[sign] != '0' && end[-4] == ',' &&
           api_is_digit(end[-3]) && api_is_digit(end[-2]);
}
