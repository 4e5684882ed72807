#include "server/command/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/base/cjson.h"
#include "api/reply/format.h"
#include "core/base/clock.h"
#include "server/command/file.h"
#include "server/command/help.h"
#include "server/command/join.h"
#include "server/command/names.h"
#include "server/command/wording.h"
#include "server/message.h"
#include "server/process/capacity.h"
#include "server/process/complain.h"

typedef struct {
    command_line line;
    api_service *api;
    command_host host;
    atomic_size_t refused;

    /* With several files. */
    char **names;
    result_spool spool;
    spooled_result *results;
    bool *is_left; /* to be solved alone, after the others */
} command_state;

#define CANNOT_JOIN_BINARY "Binary results cannot be joined. Give one file, or another --format."

/* `path` may be NULL. */
static void print_refusal(const command_line *line, const char *path, const api_response *response)
{
    cJSON *problem = cJSON_ParseWithLength(response->pieces->bytes, response->pieces->size);
    const char *detail = cJSON_GetStringValue(cJSON_GetObjectItem(problem, "detail"));
    char text[API_PROBLEM_BYTES];
    wording_for_commands(line, detail ? detail : "The machine is out of memory.", text,
                         sizeof text);
    cJSON_Delete(problem);
    if (path)
        complain("%s: %s", strcmp(path, "-") == 0 ? "standard input" : path, text);
    else
        complain("%s", text);
}

/* Before any file is read, so that a wrong option is refused at once, and once. */
static bool check_options(const command_line *line)
{
    api_request request = {
        .endpoint = line->endpoint, .query = line->query, .query_count = line->query_count};
    api_response response;
    if (!api_check_query(&request, &response)) {
        print_refusal(line, NULL, &response);
        return false;
    }
    for (const api_query_pair *pair = line->query; pair < line->query + line->query_count; pair++)
        if (line->file_count > 1 && pair->name == api_param_format.name &&
            strcmp(pair->value, "binary") == 0)
            return complain(CANNOT_JOIN_BINARY);
    return true;
}

/* FL_OK unless the result could not be kept. */
static fl_status solve_file(command_state *run, size_t index, bool is_alone)
{
    const char *path = run->line.files[index];
    progress_line *progress = &run->host.progress;
    host_share share;
    host_share_init(&share, &run->host);
    api_response response;
    file_solve(run->api, &run->line, path, run->names ? run->names[index] : NULL, &share,
               &response);
    if (!is_alone && file_was_crowded_out(&share, &response)) {
        run->is_left[index] = true;
        return FL_OK;
    }
    if (run->names && media_type_is(response.content_type, MEDIA_TYPE_BINARY))
        api_response_problem(&response, 400, NULL, CANNOT_JOIN_BINARY);

    bool is_kept = true;
    if (run->names && response.status == 200) {
        is_kept = spool_add(&run->spool, &response, &run->results[index]);
    } else {
        progress_pause(progress);
        if (response.status == 200)
            for (size_t i = 0; i < response.piece_count; i++)
                fwrite(response.pieces[i].bytes, 1, response.pieces[i].size, stdout);
        else
            print_refusal(&run->line, path, &response);
        progress_resume(progress);
    }
    run->refused += response.status != 200;
    api_response_release(&response);
    progress->done++;
    if (run->names)
        progress_update(progress, fl_seconds());
    return is_kept ? FL_OK : FL_ENOMEM;
}

/* One that may be crowded out of memory must be there to read again. */
static fl_status solve_beside_others(void *shared, size_t index, size_t worker)
{
    (void)worker;
    command_state *run = shared;
    run->is_left[index] = !file_can_be_read_twice(run->line.files[index]);
    return run->is_left[index] ? FL_OK : solve_file(run, index, false);
}

static bool solve_all(command_state *run)
{
    size_t count = run->line.file_count;
    host_share threads;
    host_share_init(&threads, &run->host);
    fl_status status = fl_parallel_for(&threads.context, count, solve_beside_others, run);
    for (size_t index = 0; index < count && status == FL_OK; index++)
        if (run->is_left[index])
            status = solve_file(run, index, true);
    progress_pause(&run->host.progress);
    progress_resume(&run->host.progress);
    return status == FL_OK;
}

/* The type of the first result, or NULL. JSON files can each ask for a format of their own. */
static const char *refuse_other_formats(command_state *run)
{
    const char *type = NULL;
    for (size_t i = 0; i < run->line.file_count; i++) {
        spooled_result *result = &run->results[i];
        type = type ? type : result->content_type;
        if (!result->content_type || strcmp(result->content_type, type) == 0)
            continue;
        complain("%s: It asks for another format than the files before it.", run->line.files[i]);
        *result = (spooled_result){0};
        run->refused++;
    }
    return type;
}

static bool solve_and_join(command_state *run)
{
    size_t count = run->line.file_count;
    run->names = names_of_files(run->line.files, count);
    run->results = calloc(count, sizeof *run->results);
    run->is_left = calloc(count, sizeof *run->is_left);
    if (!run->names || !run->results || !run->is_left)
        return complain("out of memory");
    if (!spool_open(&run->spool) || !solve_all(run))
        return false;
    const char *type = refuse_other_formats(run);
    if (type && run->refused > 0)
        complain("the output lacks %zu of the %zu files.", (size_t)run->refused, count);
    return !type || join_results(&run->spool, run->results, count, type);
}

static bool solve(command_state *run)
{
    command_line *line = &run->line;
    if (!capacity_plan(&line->limits, &(server_capacity){0}))
        return false;
    run->api = api_service_new(
        &(api_settings){.svd_cache_bytes = line->limits.svd_cache, .omits_openapi = true});
    if (!run->api)
        return complain("out of memory");
    host_init(&run->host, &line->limits);
    if (line->file_count == 1 && strcmp(*line->files, "-") == 0 && isatty(STDIN_FILENO))
        complain("no file is named, so reading what you type. End with Ctrl-D.");
    progress_start(&run->host.progress, line->file_count);
    return line->file_count > 1 ? solve_and_join(run) : solve_file(run, 0, true) == FL_OK;
}

int command_run(char **words)
{
    /* All that it holds lasts until the process ends. */
    static command_state run;
    if (!arguments_read(&run.line, words) || !check_options(&run.line))
        return EXIT_REFUSED;
    if (run.line.wants_help)
        help_print_command(&run.line);
    else if (!solve(&run))
        return EXIT_FAILURE;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output: %s.", strerror(errno));
        return EXIT_FAILURE;
    }
    return run.refused > 0 ? EXIT_REFUSED : EXIT_SUCCESS;
}
