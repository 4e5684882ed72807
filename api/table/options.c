#include "api/table/options.h"

#include "api/request/times.h"

const api_param api_param_header = {
    .name = "header",
    .type = API_FLAG,
    .doc = "For a table: whether its first row holds the names of the columns. Needed only if that "
           "row could be either, as with wavelengths for names."};

const api_param api_param_separator = {
    .name = "separator",
    .type = API_CHOICE,
    .choices = (const char *const[]){"tab", "semicolon", "comma", "space", NULL},
    .doc = "For a table: what stands between its cells. Found from the rows if omitted."};

const api_param api_param_decimal = {
    .name = "decimal",
    .type = API_CHOICE,
    .choices = (const char *const[]){"point", "comma", NULL},
    .doc = "For a table: its decimal mark. Needed only if its numbers could be read either way, as "
           "1,234 can."};

const api_param api_param_skip = {
    .name = "skip",
    .type = API_INTEGER,
    .max = FL_MAX_SAMPLES,
    .doc = "For a table: how many lines to pass over at its top. Titles, settings and units are "
           "mostly passed over without it."};

const api_param api_param_na = {
    .name = "na",
    .type = API_WORD_LIST,
    .max_count = API_MAX_NA_MARKS,
    .doc = "For a table: more marks for a missing value, such as unavailable or -999."};

const api_param api_param_transpose = {
    .name = "transpose",
    .type = API_FLAG,
    .doc = "For a table: whether its rows are read as columns, which makes a signal of each row."};

const api_param api_param_batch = {
    .name = "batch",
    .type = API_LABELS,
    .doc = "For a table: a column of labels, by name or by number from 1. The rows of each label "
           "are a signal of their own."};

const api_param *api_table_option(const api_endpoint *endpoint, size_t index)
{
    static const api_param *const options[] = {
        &api_param_header,    &api_param_separator, &api_param_decimal,
        &api_param_skip,      &api_param_na,        &api_param_dates,
        &api_param_transpose, &api_param_batch,     NULL};
    bool takes_batch = false;
    for (const api_param *const *param = endpoint->params; *param; param++)
        takes_batch |= (*param)->batch_ok;
    return options[index] != &api_param_batch || takes_batch ? options[index] : NULL;
}
