#include "tests/load/traffic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "tests/support/signals.h"

static const struct {
    const char *path, *members;
} kinds[] = {
    {"/v1/flsa", "\"lambda2\":3"},
    {"/v1/preconditioned", "\"lambda\":2"},
    {"/v1/flsa/path", "\"lambdas\":[5]"},
    {"/v1/flsa", "\"lambda2\":1,\"lambda1\":0.5,\"fields\":[\"segments\"]"},
};
enum { KINDS = sizeof kinds / sizeof kinds[0] };

static void *or_abort(void *made)
{
    if (!made)
        abort();
    return made;
}

static char *make_body(fl_random *random, size_t n, const char *members, size_t *size)
{
    double *y = or_abort(malloc(n * sizeof *y));
    draw_signal(random, SHAPE_STEPS, n, y);
    char *body;
    FILE *out = or_abort(open_memstream(&body, size));
    fprintf(out, "{%s,\"y\":", members);
    for (size_t i = 0; i < n; i++)
        fprintf(out, "%c%.4f", i ? ',' : '[', y[i]);
    fputs("]}", out);
    fclose(out);
    free(y);
    return body;
}

static void work_out_reply(api_service *service, known_call *call)
{
    api_request request = {.endpoint = api_endpoint_find(call->request.target),
                           .body_size = call->request.body_size};
    request.body = or_abort(calloc(request.body_size + API_BODY_PADDING, 1));
    memcpy(request.body, call->request.body, request.body_size);
    api_response response = {0};
    api_handle(service, NULL, &request, &response);

    call->status = response.status;
    FILE *out = or_abort(open_memstream(&call->reply, &call->reply_size));
    for (size_t i = 0; i < response.piece_count; i++)
        fwrite(response.pieces[i].bytes, 1, response.pieces[i].size, out);
    fclose(out);
    api_response_release(&response);
}

static known_call make_call(api_service *service, fl_random *random, size_t kind, size_t n,
                            bool mistaken)
{
    known_call call = {.request.target = kinds[kind].path};
    call.request.body = make_body(random, n, mistaken ? "\"lamda\":1" : kinds[kind].members,
                                  &call.request.body_size);
    work_out_reply(service, &call);
    if (call.status != (mistaken ? 400 : 200)) {
        fprintf(stderr, "%s gave %s\n", call.request.target, call.reply);
        abort();
    }
    return call;
}

void traffic_make(traffic *calls, size_t large_samples, bool mistakes)
{
    api_service *service = or_abort(api_service_new(&(api_settings){0}));
    fl_random random = fl_random_stream(1, 0);
    for (size_t i = 0; i < SMALL_CALLS; i++)
        calls->small[i] =
            make_call(service, &random, i % KINDS, 5 + 4 * i * i, mistakes && i % 7 == 3);
    for (size_t i = 0; i < LARGE_CALLS; i++)
        calls->large[i] = make_call(service, &random, i % KINDS,
                                    large_samples - i * large_samples / LARGE_CALLS, false);
    api_service_free(service);
}

static void free_calls(known_call *calls, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free((void *)calls[i].request.body);
        free(calls[i].reply);
    }
}

void traffic_free(traffic *calls)
{
    free_calls(calls->small, SMALL_CALLS);
    free_calls(calls->large, LARGE_CALLS);
}
