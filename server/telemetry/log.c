#include "server/telemetry/log.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "server/resources/wait.h"
#include "server/telemetry/digits.h"

enum { LONGEST_LINE = 512, TEXT_BYTES = 32 << 10 };
static const double batch_delay = 0.01;

static char *put_time(char *out, struct timespec time)
{
    struct tm utc;
    out += strftime(out, LONGEST_LINE / 8, "%Y-%m-%dT%H:%M:%S.", gmtime_r(&time.tv_sec, &utc));
    return stpcpy(put_digits(out, (uint64_t)time.tv_nsec / 1000000, 10, 3), "Z");
}

static char *put_line(char *out, const request_record *record)
{
    out = put_time(stpcpy(out, "{\"time\":\""), record->ended);
    out = stpcpy(stpcpy(out, "\",\"id\":\""), record->id);
    out = stpcpy(stpcpy(out, "\",\"client\":\""), record->client);
    out = stpcpy(stpcpy(out, "\",\"method\":\""), record->method);
    out = stpcpy(stpcpy(out, "\",\"route\":\""), route_name(record->route));
    out = put_count(stpcpy(out, "\",\"status\":"), record->status);
    out = put_milliseconds(stpcpy(out, ",\"ms\":"), record->seconds);
    out = put_milliseconds(stpcpy(out, ",\"queue_ms\":"), record->seconds_queued);
    out = put_count(stpcpy(out, ",\"bytes_in\":"), record->bytes_in);
    out = put_count(stpcpy(out, ",\"bytes_out\":"), record->bytes_out);
    out = put_count(stpcpy(out, ",\"memory\":"), record->peak_memory);
    return stpcpy(out, "}\n");
}

/* Waits that long for standard error, or for ever if it is negative. */
static bool is_writable(int milliseconds)
{
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, milliseconds) > 0;
}

static bool write_all(const char *text, size_t size)
{
    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, text, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        if (written < 0) {
            is_writable(-1);
            continue;
        }
        text += written;
        size -= (size_t)written;
    }
    return true;
}

static void write_batch(request_log *log, const request_record *records, size_t count)
{
    char text[TEXT_BYTES];
    for (size_t next = 0; next < count;) {
        size_t first = next, size = 0;
        while (next < count && size + LONGEST_LINE <= sizeof text)
            size = (size_t)(put_line(text + size, &records[next++]) - text);
        if (!write_all(text, size))
            log->dropped += next - first;
    }
}

static void *write_batches(void *argument)
{
    request_log *log = argument;
    for (bool closing = false; !closing;) {
        pthread_mutex_lock(&log->lock);
        while (log->count == 0 && !log->closing)
            pthread_cond_wait(&log->work, &log->lock);
        if (!log->closing)
            wait_at_most(&log->work, &log->lock, batch_delay);
        const request_record *batch = log->batches[log->filling];
        size_t count = log->count;
        log->filling = 1 - log->filling;
        log->count = 0;
        closing = log->closing;
        pthread_mutex_unlock(&log->lock);
        write_batch(log, batch, count);
    }
    return NULL;
}

bool log_open(request_log *log)
{
    pthread_mutex_init(&log->lock, NULL);
    pthread_cond_init(&log->work, NULL);
    return pthread_create(&log->writer, NULL, write_batches, log) == 0;
}

void log_request(request_log *log, const request_record *record)
{
    pthread_mutex_lock(&log->lock);
    if (log->count < LOG_BATCH)
        log->batches[log->filling][log->count++] = *record;
    else
        log->dropped++;
    if (log->count == 1)
        pthread_cond_signal(&log->work);
    pthread_mutex_unlock(&log->lock);
}

void log_close(request_log *log)
{
    pthread_mutex_lock(&log->lock);
    log->closing = true;
    pthread_cond_signal(&log->work);
    pthread_mutex_unlock(&log->lock);
    do {
        struct timespec until = time_after(1);
        if (pthread_timedjoin_np(log->writer, NULL, &until) == 0)
            return;
    } while (is_writable(0));
    pthread_detach(log->writer);
}
