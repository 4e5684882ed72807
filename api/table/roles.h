/* Decides which columns each data parameter gets. */
#ifndef API_ROLES_H
#define API_ROLES_H

#include "api/call/call.h"
#include "api/table/table.h"

/* Whether the query, or a format that is known by its header, has a column of this name. */
bool api_is_known_name(const api_call *call, api_text name);

bool api_names_chromosomes(api_text name);

/* Gives columns to the parameters that the query names, and then to those that a .cnr, a bedGraph,
 * a column of chromosomes or the one column of timestamps fills. */
fl_status api_assign_named_roles(api_call *call, api_table *table);

/* The samples are the endpoint's first vector. */
api_arg *api_samples_role(api_call *call);
/* The samples if they have no column yet, and otherwise NULL. */
api_arg *api_open_role(api_call *call);

/* Gives the open role the one numeric column that has no other, by the table's tallies, or else no
 * column. In a transposed table it takes all such columns, if it may be a batch. An image takes a
 * run of like-named or numbered columns. */
fl_status api_guess_open_role(api_call *call, const api_table *table, api_arg *arg);

/* When the samples are settled: fills a matrix that the query leaves out, and refuses a required
 * parameter that has no column. */
fl_status api_assign_last_roles(api_call *call, const api_table *table);

static inline bool api_is_image(const api_arg *samples)
{
    return samples->param->image_ok && samples->column_count > 1;
}

/* For each column, whether a parameter has it. NULL if refused. */
bool *api_columns_in_use(const api_call *call, const api_table *table);

/* How many columns the parameters have among them. */
size_t api_count_assigned(const api_call *call);

#endif
