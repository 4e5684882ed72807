/* One request as an endpoint sees it: decoded and checked arguments, and a reply to fill. */
#ifndef API_CALL_H
#define API_CALL_H

#include <stdatomic.h>

#include "api/api.h"
#include "api/call/object.h"
#include "core/preconditioned/svd_cache.h"

typedef struct api_call api_call;

typedef struct {
    const char *path;
    const char *summary;
    const char *description;
    /* Both end with NULL. `fields` and `format` are added to every endpoint's parameters. */
    const api_param *const *params;
    const api_member *const *reply;
    /* NULL, or the members and columns that differ between the results if the call is joint. JSON
     * then gives the first result, with an array of every result's value for each of these. */
    const api_member *const *per_channel;
    const char *example;  /* a JSON request */
    bool describes_table; /* it needs the tallies of every column of a table */
    /* Its reply depends on the distances between positions, and not only on their order. */
    bool measures_positions;
    /* A batch of signals of two samples is surely [time, value] rows, and is refused. */
    bool refuses_pairs;
    /* Fills call->results. Any status but FL_OK becomes a problem, best worded by api_refuse. */
    fl_status (*solve)(api_call *call);
} api_endpoint;

/* The first endpoint with a parameter of this name, or NULL. The list ends with NULL, and may be
 * NULL. */
const api_endpoint *api_endpoint_taking(const api_endpoint *const *endpoints, api_text name);

enum { API_MAX_PARAMS = 40 };

/* `rows` as one endpoint takes it: see reply/rows.h. It points into itself. */
typedef struct {
    api_param param;
    const char *choices[API_MAX_MEMBERS + 1];
    const api_member *tables[API_MAX_MEMBERS]; /* of each choice; NULL for the samples */
} api_rows_param;

struct api_call {
    /* An arena: whatever is allocated from it is freed when the request ends. */
    const fl_context *ctx;
    fl_svd_cache *svd_cache;
    const api_endpoint *endpoint;
    const api_endpoint *const *others; /* for hints; ends with NULL, or is NULL */
    const char *request_name;          /* or NULL: see api_request */

    api_arg args[API_MAX_PARAMS];
    size_t arg_count;
    const struct api_table *table; /* the body, if it is one */
    api_selection selection;
    api_rows_param rows;

    /* One empty object, or one for each row of a batch, is there before `solve` runs. */
    api_object *results;
    size_t result_count;
    bool is_batch, is_joint;

    api_response *response;
    atomic_bool refused;
};

static inline bool api_is_per_channel(const api_call *call, const api_member *member)
{
    return call->is_joint && api_member_is_in(call->endpoint->per_channel, member);
}

/* Never NULL: a parameter that the endpoint does not take reads as not given. */
const api_arg *api_arg_of(const api_call *call, const api_param *param);
const api_arg *api_arg_named(const api_call *call, const char *name);

bool api_given(const api_call *call, const api_param *param);
/* NaN if it was omitted and has no default, or was given as its word. */
double api_number(const api_call *call, const api_param *param);
/* An integer, or the index of a choice. 0 if it was omitted and has no default. */
size_t api_integer(const api_call *call, const api_param *param);
bool api_flag(const api_call *call, const api_param *param);

/* Makes the reply a problem and returns FL_EINVAL. `field` may be NULL. The detail says what to
 * change, in whole sentences. Safe in parallel tasks, where the first call wins. */
fl_status api_refuse_as(api_call *call, unsigned status, const char *field,
                        const char *detail_format, ...) __attribute__((format(printf, 4, 5)));
#define api_refuse(call, ...) api_refuse_as(call, 400, __VA_ARGS__)

/* Refuses a vector or labels, if given, unless it has `expected` values. `of_what` ends the
 * sentence "... but there are 5", as in "samples in y". */
fl_status api_check_length(api_call *call, const api_param *param, size_t expected,
                           const char *of_what);

/* For messages: where item `index` of an argument was in the request, as in y[3], X[2][7] or
 * "y at line 5, column 4 (log2)". */
api_short_text api_show_place(const api_arg *arg, size_t index);

#endif
