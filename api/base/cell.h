/* What one cell of a table holds. */
#ifndef API_CELL_H
#define API_CELL_H

#include "api/base/text.h"

typedef enum {
    API_CELL_EMPTY,
    API_CELL_MISSING, /* NA and its other spellings */
    API_CELL_NUMBER,  /* finite, with a decimal point or a decimal comma */
    API_CELL_GARBLED, /* meant as a number but not one: 1,234.5, 5 mV, Inf, #DIV/0! */
    API_CELL_TEXT
} api_cell_kind;

/* The value is NaN unless the cell is a number. */
api_cell_kind api_read_cell(api_text cell, double *value);
api_cell_kind api_kind_of_cell(api_text cell);

/* As in #DIV/0! or #NAME?. The cell is not empty. */
bool api_is_spreadsheet_error(api_text cell);

/* Whether the decimal mark of a number could also separate thousands, as in 1,234 but not 0,234. */
bool api_could_be_thousands(api_text number, char mark);

/* Whether a label is like one of a series: a single letter, or anything with a digit in it. */
bool api_is_serial_label(const char *label);

/* Whether it reads as a unit of measurement, such as mV, (s) or m/s. */
bool api_is_unit(api_text cell);

#endif
