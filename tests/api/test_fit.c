/* What an endpoint gets by describing a column of its segments, or by handing over a baseline. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/base/arena.h"
#include "api/endpoints/fit.h"
#include "api/endpoints/registry.h"
#include "api/reply/delimited.h"
#include "api/reply/fields.h"
#include "api/reply/json.h"
#include "api/request/bind.h"
#include "api/request/decode.h"
#include "tests/support/requests.h"
#include "tests/support/suite.h"

static const api_member state_column = {.name = "state", .type = API_OUT_INDICES};
static const api_member slope_column = {.name = "slope", .type = API_OUT_NUMBERS, .nullable = true};
static const api_member unused_column = {.name = "unused", .type = API_OUT_NUMBERS};
static const api_member segments =
    API_SEGMENTS("Row", &api_segment_value, &state_column, &unused_column, &slope_column);

/* The steps are the whole parts of the samples, and the baseline is the rest. */
static fl_status split_signal(api_call *call, const api_signal *signal, api_object *result)
{
    static const uint32_t states[] = {7, 8};
    static const double slopes[] = {0.5, NAN};
    const fl_series *series = &signal->samples.series;
    double *baseline = fl_alloc(call->ctx, signal->samples.layout->n, sizeof *baseline);
    bool moves = false;
    for (size_t i = 0; i < series->n; i++) {
        baseline[i] = modf(series->y[i], &signal->x[i]);
        moves |= baseline[i] != 0;
    }
    FL_TRY(api_put_fit(call, signal,
                       &(api_fit){.x = signal->x, .baseline = moves ? baseline : NULL}, result));
    api_put_column(result, &segments, &slope_column, slopes);
    api_put_column(result, &segments, &state_column, states);
    return FL_OK;
}

static const api_endpoint endpoint = {
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &api_param_fields, NULL},
    .reply =
        (const api_member *const[]){&api_member_estimate, &api_member_baseline, &segments, NULL}};

#define UNSORTED                                                                                   \
    "{'y': [2.5, null, 1.25, 1.75, null], 'positions': [4, 3, 1, 2, 0], 'groups': ['a', 'a', "     \
    "'a', 'a', 'b']}"

static const struct {
    const char *request;
    void (*write)(api_writer *writer);
    const char *reply;
} cases[] = {
    {UNSORTED, api_write_json,
     "{'estimate':[2,1,1,1,null],'baseline':[0.5,0.75,0.25,0.75,null],'segments':["
     "{'start':0,'end':3,'value':1,'state':7,'slope':0.5,'group':'a','start_position':1,'end_"
     "position':3},"
     "{'start':3,'end':4,'value':2,'state':8,'slope':null,'group':'a','start_position':4,'end_"
     "position':4}]}\n"},
    {UNSORTED, api_write_csv,
     "index,group,position,y,estimate,baseline\n0,a,4,2.5,2,0.5\n1,a,3,,1,0.75\n2,a,1,1.25,1,0."
     "25\n3,a,2,1.75,1,0.75\n4,b,0,,,\n"},
    {"{'y': [1, 1], 'fields': ['estimate', 'baseline']}", api_write_json, "{'estimate':[1,1]}\n"},
    {"{'y': [1]}", api_write_csv, "index,y,estimate\n0,1,1\n"},
    {"{'y': [[1], [1.5]]}", api_write_csv,
     "signal,index,y,estimate,baseline\ny[0],0,1,1,0\ny[1],0,1.5,1,0.5\n"},
};

START_TEST(the_reply_is_as_worked_by_hand)
{
    test_service();
    api_response response = {.memory = api_arena_new(NULL)};
    api_call call = {
        .ctx = api_arena_context(response.memory), .endpoint = &endpoint, .response = &response};
    for (const api_param *const *param = endpoint.params; *param; param++)
        api_declare(&call, *param);
    char *body = with_double_quotes(cases[_i].request),
         *expected = with_double_quotes(cases[_i].reply);
    bool keeps_body;
    ck_assert(
        !api_decode(&call, &(api_request){.body = body, .body_size = strlen(body)}, &keeps_body));
    ck_assert(!api_select_fields(&call));
    size_t rows = api_arg_of(&call, &api_param_y)->array.rows;
    call.is_batch = rows > 0;
    call.result_count = rows > 0 ? rows : 1;
    call.results = api_new_objects(call.ctx, endpoint.reply, &call.selection, call.result_count);
    ck_assert(!api_solve_signals(&call, split_signal));

    api_writer writer = {.call = &call};
    cases[_i].write(&writer);
    ck_assert(!api_writer_finish(&writer) && response.piece_count == 1);
    char *reply = strndup(response.pieces[0].bytes, response.pieces[0].size);
    ck_assert_str_eq(reply, expected);
    api_response_release(&response);
    free(reply), free(expected), free(body);
}
END_TEST

static void check_tables(const api_member *const *members, bool are_columns)
{
    for (; *members; members++) {
        api_member_type type = (*members)->type;
        if (are_columns) {
            ck_assert(type == API_OUT_NUMBERS || type == API_OUT_INDICES ||
                      type == API_OUT_LABELS || type == API_OUT_POSITIONS);
            ck_assert_uint_le(strlen((*members)->name), API_MAX_COLUMN_NAME);
        } else if ((*members)->members) {
            check_tables((*members)->members, type == API_OUT_TABLE);
        }
    }
}

START_TEST(every_column_can_be_written)
{
    check_tables(api_endpoint_at((size_t)_i)->reply, false);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_reply_is_as_worked_by_hand, 0, COUNT(cases));
    tcase_add_loop_test(tests, every_column_can_be_written, 0, (int)api_endpoint_count());
}
