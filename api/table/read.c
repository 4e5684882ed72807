#include "api/table/read.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "api/request/times.h"
#include "api/table/first_rows.h"
#include "api/table/guess.h"
#include "api/table/header.h"
#include "api/table/options.h"
#include "api/table/reshape.h"
#include "api/table/restarts.h"
#include "api/table/roles.h"
#include "api/table/separator.h"
#include "api/table/totals.h"
#include "api/table/values.h"

/* Leaves the text with no BOM and with a line end after its last line. */
static fl_status open_table(api_call *call, api_table *table, char *body, size_t size)
{
    const api_arg *na = api_arg_of(call, &api_param_na);
    if (!api_is_line_end(body[size - 1]))
        body[size++] = '\n';
    *table = (api_table){.at = api_skip_bom(body),
                         .end = body + size,
                         .line = 1,
                         .na = na->words,
                         .na_count = na->array.count};
    for (size_t skip = api_integer(call, &api_param_skip); table->line <= skip; table->line++) {
        table->at = api_next_line(table->at);
        if (table->at >= table->end)
            return api_refuse(call, api_param_skip.name,
                              "skip is %zu, but the table has only %zu lines. Lower it.", skip,
                              table->line);
    }
    return FL_OK;
}

/* The first name that the query gives a column, or no text if it gives only numbers. */
static api_short_text first_name(const api_call *call)
{
    for (const api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        api_short_text name = api_show_text(arg->selector);
        name.text[strcspn(name.text, ",:")] = '\0';
        if (name.text[strspn(name.text, "0123456789. ")])
            return name;
    }
    return (api_short_text){""};
}

/* The header is not above the first mention of that name. Where that is far down, the settings
 * before it could outnumber the data, so they are passed over. */
static void skip_long_settings(const api_call *call, api_table *table)
{
    enum { NEAR_BYTES = 2048 };
    api_short_text name = first_name(call);
    size_t size = strlen(name.text), most = API_MAX_PREAMBLE;
    const char *found = size > 0 ? strcasestr(table->at, name.text) : NULL;
    while (found && found > table->at && most-- > 0 &&
           (isalnum((unsigned char)found[-1]) || isalnum((unsigned char)found[size])))
        found = strcasestr(found + 1, name.text);
    if (!found || found - table->at < NEAR_BYTES || most == SIZE_MAX)
        return;
    for (const char *next; (next = api_next_line(table->at)) <= found; table->line++)
        table->at = next;
}

/* A guess from the sample is checked against the tallies of all rows, and so is a failure to guess.
 * The table is read twice only if the sample misled. */
static fl_status read_with_guess(api_call *call, api_table *table, api_arg *open)
{
    FL_TRY(api_guess_open_role(call, table, open));
    const api_arg guess = *open;
    FL_TRY(api_read_values(call, table, true));
    FL_TRY(api_guess_open_role(call, table, open));
    bool stands = guess.column_count == open->column_count &&
                  (guess.column_count == 0 || *guess.columns == *open->columns);
    size_t assigned = api_count_assigned(call);
    FL_TRY(api_assign_last_roles(call, table));
    if (!stands || assigned != api_count_assigned(call))
        FL_TRY(api_read_values(call, table, false));
    return api_check_guess(call, table, open);
}

static fl_status read_columns(api_call *call, api_table *table)
{
    FL_TRY(api_assign_named_roles(call, table));
    api_arg *open = api_open_role(call);
    if (open) {
        FL_TRY(read_with_guess(call, table, open));
    } else {
        FL_TRY(api_assign_last_roles(call, table));
        FL_TRY(api_read_values(call, table, call->endpoint->describes_table));
    }
    for (api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (arg->column_count > 0)
            arg->given = API_IN_BODY;
        else if (api_takes_columns(arg->param))
            *arg = (api_arg){.param = arg->param, .selector = arg->selector};
    }
    return FL_OK;
}

fl_status api_read_table(api_call *call, char *body, size_t size)
{
    api_table *table = fl_alloc(call->ctx, 1, sizeof *table);
    if (!table)
        return FL_ENOMEM;
    call->table = table;
    api_shape shape;
    FL_TRY(open_table(call, table, body, size));
    if (!api_flag(call, &api_param_transpose) && strncasecmp(table->at, "sep=", 4) != 0)
        skip_long_settings(call, table);
    FL_TRY(api_find_separator(call, table, &shape));
    FL_TRY(api_flag(call, &api_param_transpose) ? api_transpose(call, table)
                                                : api_read_header(call, table, &shape));
    if (!first_name(call).text[0])
        FL_TRY(api_check_first_rows(call, table));
    FL_TRY(read_columns(call, table));
    FL_TRY(api_check_totals(call, table));
    FL_TRY(api_read_times(call));
    FL_TRY(api_check_restarts(call, table));
    return api_split_signals(call, table);
}
