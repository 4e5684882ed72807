/* What an endpoint gets by describing a column of its segments, or by handing over a baseline or a
 * whole segmentation. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/base/arena.h"
#include "api/endpoints/registry.h"
#include "api/endpoints/segment/steps.h"
#include "api/reply/delimited.h"
#include "api/reply/fields.h"
#include "api/reply/json.h"
#include "api/request/bind.h"
#include "api/service/decode.h"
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

/* Of four observed samples: a line of slope 2 from 10, and a lower one of slope -1 from 3. */
static fl_status bend_signal(api_call *call, const api_signal *signal, api_object *result)
{
    static uint32_t ends[] = {2, 4}, states[] = {FL_NO_STATE, 0}, index = 2, low = 1, high = 3;
    static double slopes[] = {2, -1}, size = -15, error = 0.5, probability = 0.75;
    static fl_kinetics kinetics = {2, {3, 10}, {0.25, 0.75}, {4, INFINITY}, {-0.25, 0.25, 0, 0}};
    for (size_t i = 0; i < signal->samples.series.n; i++)
        signal->x[i] = signal->samples.series.y[i];
    fl_segmentation fit = {.n_segments = 2,
                           .ends = ends,
                           .slopes = slopes,
                           .states = states,
                           .jumps = {1, &index, &low, &high, &size, &error, &probability},
                           .kinetics = &kinetics};
    return api_put_steps(call, signal, &fit, result);
}

static const api_endpoint bending = {
    .params = (const api_param *const[]){API_SIGNAL_PARAMS, &api_param_fields, NULL},
    .reply =
        (const api_member *const[]){&api_member_estimate, &api_member_jump_signs, &api_member_steps,
                                    &api_member_jumps, API_KINETICS_MEMBERS, NULL}};

static void write_steps(api_writer *writer)
{
    api_write_csv_table(writer, &api_member_steps);
}

static void write_jumps(api_writer *writer)
{
    api_write_csv_table(writer, &api_member_jumps);
}

#define GAPPED "'y': [null, 10, null, 14, null, 3, 2, null]"
#define BACKWARDS                                                                                  \
    "'y': [null, 2, 3, 14, 99, 10, null], 'weights': [1, 1, 1, 1, 0, 1, 1], 'groups': ['e', 'a', " \
    "'a', 'a', 'a', 'a', 'a'], 'positions': ['2025-03-04T10:00:00', '2025-03-04T10:00:06', "       \
    "'2025-03-04T10:00:05', '2025-03-04T10:00:03', '2025-03-04T10:00:02', '2025-03-04T10:00:01', " \
    "'2025-03-04T09:59:58']"

#define UNSORTED                                                                                   \
    "{'y': [2.5, null, 1.25, 1.75, null], 'positions': [4, 3, 1, 2, 0], 'groups': ['a', 'a', "     \
    "'a', 'a', 'b']}"

static const struct {
    const char *request;
    void (*write)(api_writer *writer);
    const char *reply;
    bool bends;
} cases[] = {
    {UNSORTED, api_write_json,
     "{'estimate':[2,1,1,1,null],'baseline':[0.5,0.625,0.25,0.75,null],'segments':["
     "{'start':0,'end':3,'value':1,'state':7,'slope':0.5,'group':'a','start_position':1,'end_"
     "position':3},"
     "{'start':3,'end':4,'value':2,'state':8,'slope':null,'group':'a','start_position':4,'end_"
     "position':4}]}\n",
     false},
    {UNSORTED, api_write_csv,
     "index,group,position,y,estimate,baseline\n0,a,4,2.5,2,0.5\n1,a,3,,1,0.625\n2,a,1,1.25,1,0."
     "25\n3,a,2,1.75,1,0.75\n4,b,0,,,\n",
     false},
    {"{'y': [1, 1], 'fields': ['estimate', 'baseline']}", api_write_json, "{'estimate':[1,1]}\n",
     false},
    /* The baseline crosses a gap by position, but not a tie, nor from one group to the next. */
    {"{'y': [null, 1, null, 1.5, null, 1.25, null, null, 1.75], 'fields': ['baseline'],"
     " 'positions': [0, 1, 2, 5, 5, 5, 6, 7, 8], 'groups': [1, 1, 1, 1, 1, 1, 1, 2, 2]}",
     api_write_json, "{'baseline':[0,0,0.125,0.5,0.5,0.25,0.25,0.75,0.75]}\n", false},
    {"{'y': [1]}", api_write_csv, "index,y,estimate\n0,1,1\n", false},
    {"{'y': [[1], [1.5]]}", api_write_csv,
     "signal,index,y,estimate,baseline\ny[0],0,1,1,0\ny[1],0,1.5,1,0.5\n", false},
    {"{" GAPPED "}", api_write_json,
     "{'estimate':[8,10,12,14,16,3,2,1],'jump_signs':[0,0,0,0,-1,0,0],'segments':["
     "{'start':0,'end':5,'value':8,'duration':5,'state':null,'slope':2},"
     "{'start':5,'end':8,'value':3,'duration':3,'state':0,'slope':-1}],"
     "'jumps':[{'index':5,'size':-15,'std_error':0.5,'low':2,'high':6,'probability':0.75}],"
     "'states':[{'value':3,'share':0.25,'mean_dwell':4},{'value':10,'share':0.75,'mean_dwell':null}"
     "],"
     "'rates':[[-0.25,0.25],[0,0]]}\n",
     true},
    {"{" GAPPED "}", write_steps,
     "start,end,value,duration,state,slope\n0,5,8,5,,2\n5,8,3,3,0,-1\n", true},
    {"{" BACKWARDS ", 'fields': 'estimate'}", api_write_json,
     "{'estimate':[null,2,3,14,12,10,4]}\n", true},
    {"{" BACKWARDS "}", write_steps,
     "start,end,value,duration,state,slope,group,start_position,end_position\n"
     "1,5,4,7,,2,a,2025-03-04T09:59:58,2025-03-04T10:00:03\n"
     "5,7,3,2,0,-1,a,2025-03-04T10:00:05,2025-03-04T10:00:06\n",
     true},
    {"{" BACKWARDS "}", write_jumps,
     "index,group,position,size,std_error,low,high,low_position,high_position,probability\n"
     "5,a,2025-03-04T10:00:05,-15,0.5,3,6,2025-03-04T10:00:02,2025-03-04T10:00:06,0.75\n",
     true},
};

START_TEST(the_reply_is_as_worked_by_hand)
{
    test_service();
    api_response response = {.memory = api_arena_new(NULL)};
    api_call call = {.ctx = api_arena_context(response.memory),
                     .endpoint = cases[_i].bends ? &bending : &endpoint,
                     .response = &response};
    for (const api_param *const *param = call.endpoint->params; *param; param++)
        api_declare(&call, *param);
    char *body = with_double_quotes(cases[_i].request),
         *expected = with_double_quotes(cases[_i].reply);
    api_request request = {.body_size = strlen(body)};
    request.body = fl_alloc_zeroed(call.ctx, request.body_size + API_BODY_PADDING, 1);
    memcpy(request.body, body, request.body_size);
    bool keeps_body;
    ck_assert(!api_decode(&call, &request, &keeps_body));
    ck_assert(!api_select_fields(&call));
    size_t rows = api_arg_of(&call, &api_param_y)->array.rows;
    call.is_batch = rows > 0;
    call.result_count = rows > 0 ? rows : 1;
    call.results =
        api_new_objects(call.ctx, call.endpoint->reply, &call.selection, call.result_count);
    ck_assert(!api_solve_signals(&call, cases[_i].bends ? bend_signal : split_signal));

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
