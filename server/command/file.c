#include "server/command/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/gzip/unpack.h"
#include "server/message.h"

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool file_can_be_read_twice(const char *path)
{
    struct stat file;
    return !is_standard_input(path) && stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

/* 0 or an errno, where EFBIG is past the limit. The body is the caller's either way. */
static int read_all(const fl_context *ctx, int descriptor, size_t limit, api_request *request)
{
    enum { LEAST_GROWTH = 16 << 10 };
    struct stat file;
    size_t expected =
        fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) ? (size_t)file.st_size : 0;
    for (size_t capacity = 0; expected <= limit && request->body_size <= limit;) {
        if (request->body_size == capacity) {
            capacity = capacity > expected ? capacity + capacity / 4 + LEAST_GROWTH : expected + 1;
            char *body = fl_resize(ctx, request->body, capacity + API_BODY_PADDING, 1);
            if (!body)
                return ENOMEM;
            request->body = body;
        }
        ssize_t count =
            read(descriptor, request->body + request->body_size, capacity - request->body_size);
        if (count <= 0)
            return count < 0 ? errno : 0;
        request->body_size += (size_t)count;
    }
    return EFBIG;
}

static int read_file(const fl_context *ctx, const char *path, size_t limit, api_request *request)
{
    if (is_standard_input(path))
        return read_all(ctx, STDIN_FILENO, limit, request);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read_all(ctx, descriptor, limit, request);
    close(descriptor);
    return error;
}

/* False if the response is a problem, or else has the cause of one. */
static bool load(const command_line *line, const char *path, host_share *share,
                 api_request *request, api_response *response)
{
    size_t limit = line->limits.max_body;
    int error = read_file(&share->context, path, limit, request);
    share->deadline = fl_seconds() + line->limits.timeout;
    gzip_verdict verdict =
        error ? GZIP_OK : gzip_unpack(&share->context, request, false, limit, response);
    if (error == EFBIG || verdict == GZIP_TOO_LARGE)
        api_response_problem(response, 413, NULL,
                             "It holds more than the limit of %s (--max-body).",
                             size_as_text(limit).text);
    else if (error == ENOMEM || verdict == GZIP_REFUSED)
        response->cause = fl_should_stop(&share->context) ? FL_ESTOPPED : FL_ENOMEM;
    else if (error)
        api_response_problem(response, 400, NULL, "%s.", strerror(error));
    else if (request->body_size == 0)
        api_response_problem(response, 400, NULL, "It is empty.");
    else
        return verdict == GZIP_OK;
    return false;
}

static void name_the_limit(const command_line *line, const host_share *share,
                           api_response *response)
{
    if (response->cause == FL_ESTOPPED)
        api_response_problem(response, 422, NULL,
                             "It was stopped at the limit of %g seconds (--timeout).",
                             line->limits.timeout);
    else if (share->account.refusal == MEMORY_TOO_LARGE)
        api_response_problem(
            response, 413, NULL,
            "It needs more memory than the limit of %s (--max-memory). Raise that, "
            "or ask for fewer fields.",
            size_as_text(line->limits.max_memory).text);
    else
        api_response_problem(response, 503, NULL, "The machine is out of memory.");
}

void file_solve(api_service *api, const command_line *line, const char *path, const char *name,
                host_share *share, api_response *response)
{
    *response = (api_response){0};
    api_request request = {.endpoint = line->endpoint,
                           .content_type = line->media_type,
                           .query = line->query,
                           .query_count = line->query_count,
                           .name = name};
    if (load(line, path, share, &request, response)) {
        char type[CONTENT_TYPE_ROOM];
        memset(request.body + request.body_size, 0, API_BODY_PADDING);
        snprintf(type, sizeof type, line->charset ? "%s; charset=%s" : "%s",
                 line->media_type ? line->media_type : media_type_guess(request.body),
                 line->charset);
        request.content_type = type;
        api_handle(api, &share->context, &request, response);
    } else {
        fl_free(&share->context, request.body);
    }
    if (response->cause != FL_OK)
        name_the_limit(line, share, response);
}

bool file_was_crowded_out(const host_share *share, const api_response *response)
{
    return response->cause == FL_ENOMEM && share->account.refusal != MEMORY_TOO_LARGE;
}
