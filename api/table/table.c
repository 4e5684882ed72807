#include "api/table/table.h"

#include "api/table/header.h"
#include "api/table/roles.h"
#include "api/table/separator.h"
#include "api/table/slips.h"
#include "api/table/values.h"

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

const api_param *const api_table_params[] = {&api_param_header, &api_param_separator,
                                             &api_param_decimal, NULL};

/* Leaves the text with no BOM and with a line end after its last line. */
static api_table *new_table(const fl_context *ctx, char *body, size_t size)
{
    api_table *table = fl_alloc(ctx, 1, sizeof *table);
    if (!api_is_line_end(body[size - 1]))
        body[size++] = '\n';
    if (table)
        *table = (api_table){.at = api_skip_bom(body), .end = body + size, .line = 1};
    return table;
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
    return stands && assigned == api_count_assigned(call) ? FL_OK
                                                          : api_read_values(call, table, false);
}

static fl_status read_columns(api_call *call, api_table *table)
{
    FL_TRY(api_assign_named_roles(call, table));
    api_arg *open = api_open_role(call);
    if (open)
        return read_with_guess(call, table, open);
    FL_TRY(api_assign_last_roles(call, table));
    return api_read_values(call, table, call->endpoint->describes_table);
}

fl_status api_decode_table(api_call *call, char *body, size_t size)
{
    FL_TRY(api_check_table_body(call, (api_text){body, size}));
    api_table *table = new_table(call->ctx, body, size);
    if (!table)
        return FL_ENOMEM;
    call->table = table;
    api_shape shape;
    FL_TRY(api_find_separator(call, table, &shape));
    FL_TRY(api_read_header(call, table, &shape));
    FL_TRY(read_columns(call, table));
    for (api_arg *arg = call->args; arg < call->args + call->arg_count; arg++) {
        if (!api_takes_columns(arg->param))
            continue;
        arg->given = arg->column_count > 0 ? API_IN_BODY : API_NOT_GIVEN;
        if (!arg->given)
            arg->array = (api_array){0};
    }
    return FL_OK;
}
