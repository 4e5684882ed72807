/* One request's claim on memory and processors, in the form of the context that api/ and core/
 * take.
 *
 * Nothing guesses what a request will cost. It starts in a quick lane, and its context makes it
 * queue for a slot once it proves long or large. While others wait, long jobs take turns. */
#ifndef SERVER_JOB_H
#define SERVER_JOB_H

#include "core/base/context.h"
#include "server/resources/budget.h"
#include "server/resources/slots.h"

/* What all jobs share. */
typedef struct {
    memory_budget memory;
    compute_slots slots;
    double timeout;
} job_resources;

typedef enum {
    JOB_RUNNING,
    JOB_TIMED_OUT,
    JOB_ABANDONED,   /* its client left */
    JOB_CROWDED_OUT, /* the queue was full, or did not move */
    JOB_DISPLACED    /* the favoured job needed its memory */
} job_state;

typedef struct {
    fl_context context;
    memory_account account;
    _Atomic job_state state;
    _Atomic double seconds_queued; /* while all of its threads waited, for a slot or for memory */

    /* Private. Borrowed threads exist only once has_slot is set. */
    job_resources *resources;
    int socket;
    pthread_mutex_t clock_lock; /* over the next two */
    ptrdiff_t threads_working;
    double all_waiting_since;
    bool has_slot, in_quick_lane;
    unsigned checks_in_quick_lane;
    double started, cpu_when_first_seen;
    _Atomic double turn_started, next_check, next_client_check;
} request_job;

/* After this the context can allocate. The job must not move. `socket` is the client's. */
void job_init(request_job *job, job_resources *resources, int socket);

/* Bracket the computing, on one thread. If it cannot begin, the state says why. End it anyway. */
bool job_begin(request_job *job);
void job_end(request_job *job);

#endif
