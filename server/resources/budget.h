/* The memory of all requests in flight, held to a limit. Each request has an account.
 *
 * A sixteenth of the limit is reserved for small accounts. When the rest runs short, the first job
 * to notice is favoured until it ends. It waits for memory, and meanwhile all but small accounts
 * are refused more ("pressing"), so that one job finishes rather than all failing half-way. If
 * clients' transfers hold the memory, or a second has passed, it goes on waiting while the others
 * carry on ("patient"). */
#ifndef SERVER_BUDGET_H
#define SERVER_BUDGET_H

#include <stdbool.h>

#include "server/resources/pages.h"

/* A body of a quarter of a large account tends to need one. */
enum { LARGE_ACCOUNT = 4 << 20, LARGE_BODY = LARGE_ACCOUNT / 4 };

typedef enum {
    MEMORY_GRANTED,
    MEMORY_BUSY,     /* it could fit on an idle server */
    MEMORY_TOO_LARGE /* it never could */
} memory_verdict;

/* Lets a millisecond pass while a job waits for memory. False if it no longer wants any. */
typedef bool memory_wait(void *job, bool patient);

/* Starts zeroed. Several threads may use one at once. */
typedef struct {
    atomic_size_t held, peak;
    _Atomic memory_verdict refusal; /* the latest */

    /* Private. */
    /* Set while it computes. Only then may it be favoured, as an upload may stall. */
    memory_wait *wait;
    void *job;
    /* First charged while the favoured job waited. It is left out of in_transfer, or new uploads
     * could keep that job waiting for ever. */
    bool latecomer;
} memory_account;

typedef struct {
    size_t limit;
    size_t shared_limit;  /* the limit less the reserve: also the most for one account */
    size_t small_account; /* the most that an account may hold and still draw on the reserve */
    atomic_size_t used;
    atomic_size_t in_transfer; /* the part of it in uploads and replies, but for latecomers' */
    _Atomic(const memory_account *) favoured;
    atomic_uint waiting;   /* threads of the favoured job */
    atomic_bool pressing;  /* it waits, and not patiently */
    atomic_bool ran_short; /* set at each MEMORY_BUSY or wait, for its reader to clear */
    page_store pages;
} memory_budget;

/* The budget starts zeroed. */
void budget_init(memory_budget *budget, size_t limit);

/* As realloc; zero bytes frees. After a NULL, the account says why. */
void *budget_resize(memory_budget *budget, memory_account *account, void *block, size_t bytes);

/* Whether a body of this size is worth receiving now, with room left to compute. */
memory_verdict budget_admits_body(memory_budget *budget, const memory_account *account,
                                  size_t bytes);

/* Bracket the account's job, on its only thread. Its reply may still be held afterwards. */
void budget_begin_job(memory_budget *budget, memory_account *account, memory_wait *wait, void *job);
void budget_end_job(memory_budget *budget, memory_account *account);

/* Whether the favoured job is waiting for memory such as this account's. */
bool budget_wants_back(const memory_budget *budget, const memory_account *account);

/* Gives the kernel back what has been idle since the last call. */
void budget_expire(memory_budget *budget);

#endif
