#include "api/reply/delimited/cells.h"

#include <csv.h>

#include "api/table/table.h"

/* A spreadsheet runs a cell that starts with one of these, but shows it as text after an
 * apostrophe. A number such as -1 is safe. */
static bool could_be_formula(api_text label)
{
    size_t at = 0;
    while (at < label.size && (unsigned char)label.bytes[at] <= ' ')
        at++;
    return at < label.size && strchr("=+-@", label.bytes[at]) &&
           api_kind_of_cell(label) != API_CELL_NUMBER;
}

/* Also quotes what another locale or reader would take for a separator or a comment. */
char *api_format_csv_label(char *out, api_text label)
{
    bool is_plain = true, is_formula = could_be_formula(label);
    for (size_t i = 0; i < label.size; i++) {
        char c = label.bytes[i];
        is_plain &= (unsigned char)c > ' ' && c != ',' && c != ';' && c != '"' && c != '#';
    }
    if (is_plain && !is_formula)
        return mempcpy(out, label.bytes, label.size);
    char *end = out + is_formula;
    end += csv_write(end, API_LABEL_ROOM(label.size), label.bytes, label.size);
    if (is_formula) {
        out[0] = '"';
        out[1] = '\'';
    }
    return end;
}

/* SEG has no quoting, so whatever could break a row is replaced. */
char *api_format_seg_label(char *out, api_text label)
{
    if (label.size == 0 || label.bytes[0] == '#' || could_be_formula(label))
        *out++ = '\'';
    for (size_t i = 0; i < label.size; i++) {
        char c = label.bytes[i];
        *out++ = (char)((unsigned char)c < ' ' ? ' ' : c == '"' ? '\'' : c);
    }
    return out;
}

void api_set_csv_label(api_label_cell *cell, api_text label)
{
    char *end = api_format_csv_label(cell->text, label);
    *end = ',';
    cell->size = (size_t)(end + 1 - cell->text);
}
