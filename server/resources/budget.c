#include "server/resources/budget.h"

#include <malloc.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"

enum { LEAST_SMALL_ACCOUNT = 256 << 10, MOST_PRESSING_WAITS = 1000 };

/* Long enough for others to send their replies, or for a stalled client to be dropped. */
static const double longest_wait = 15;

/* Before each block. Sizes below PAGES_SMALLEST are malloc's. */
typedef struct {
    alignas(max_align_t) size_t size; /* as charged: with this header and any slack */
} block_header;

void budget_init(memory_budget *budget, size_t limit)
{
    budget->limit = limit;
    budget->shared_limit = limit - limit / 16;
    /* The reserve has room for sixteen of them, unless the limit is tiny. */
    size_t small = limit / 256 > LEAST_SMALL_ACCOUNT ? limit / 256 : LEAST_SMALL_ACCOUNT;
    budget->small_account = small < LARGE_ACCOUNT ? small : LARGE_ACCOUNT;
    pthread_mutex_init(&budget->pages.lock, NULL);
}

static bool another_waits(const memory_budget *budget, const memory_account *account)
{
    return budget->pressing && budget->favoured != account;
}

bool budget_wants_back(const memory_budget *budget, const memory_account *account)
{
    return account->held > budget->small_account && another_waits(budget, account);
}

static bool claim(memory_budget *budget, size_t bytes, size_t limit)
{
    size_t used = budget->used;
    while (used + bytes <= limit)
        if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes))
            return true;
    budget->ran_short = true;
    return false;
}

static bool win_favour(memory_budget *budget, const memory_account *account)
{
    const memory_account *favoured = NULL;
    return account->wait &&
           (atomic_compare_exchange_strong(&budget->favoured, &favoured, account) ||
            favoured == account);
}

static bool wait_to_claim(memory_budget *budget, const memory_account *account, size_t bytes)
{
    double deadline = fl_seconds() + longest_wait;
    bool claimed;
    unsigned pressing_waits = 0;
    budget->waiting++;
    while (!(claimed = claim(budget, bytes, budget->shared_limit)) && fl_seconds() < deadline) {
        bool held_by_clients = budget->in_transfer + account->held + bytes > budget->shared_limit;
        bool patient = held_by_clients || ++pressing_waits > MOST_PRESSING_WAITS;
        budget->pressing = !patient;
        if (!account->wait(account->job, patient))
            break;
    }
    budget->pressing = false;
    budget->waiting--;
    return claimed;
}

static bool claim_shared(memory_budget *budget, const memory_account *account, size_t bytes)
{
    if (another_waits(budget, account))
        return false;
    return claim(budget, bytes, budget->shared_limit) ||
           (win_favour(budget, account) && wait_to_claim(budget, account, bytes));
}

static bool is_in_transfer(const memory_account *account)
{
    return !account->wait && !account->latecomer;
}

static memory_verdict charge(memory_budget *budget, memory_account *account, size_t bytes)
{
    if (!account->wait && account->held == 0)
        account->latecomer = budget->waiting > 0;
    size_t total = account->held + bytes;
    if (total > budget->shared_limit)
        return MEMORY_TOO_LARGE;
    bool small = total <= budget->small_account;
    if (small ? !claim(budget, bytes, budget->limit) : !claim_shared(budget, account, bytes))
        return MEMORY_BUSY;
    if (is_in_transfer(account))
        budget->in_transfer += bytes;
    total = atomic_fetch_add(&account->held, bytes) + bytes;
    if (total > account->peak)
        account->peak = total;
    return MEMORY_GRANTED;
}

static void refund(memory_budget *budget, memory_account *account, size_t bytes)
{
    if (is_in_transfer(account))
        budget->in_transfer -= bytes;
    account->held -= bytes;
    budget->used -= bytes;
}

static size_t charged_size(size_t bytes)
{
    if (bytes == 0)
        return 0;
    size_t size = bytes + sizeof(block_header);
    return size < PAGES_SMALLEST ? size : pages_round_up(size);
}

static void release(page_store *pages, block_header *block)
{
    if (block->size < PAGES_SMALLEST)
        free(block);
    else
        pages_resize(pages, block, block->size, 0);
}

static block_header *move(page_store *pages, block_header *block, size_t old_size, size_t size)
{
    bool was_paged = old_size >= PAGES_SMALLEST, paged = size >= PAGES_SMALLEST;
    if (was_paged && paged)
        return pages_resize(pages, block, old_size, size);
    if (!was_paged && !paged)
        return realloc(block, size);
    block_header *moved = paged ? pages_resize(pages, NULL, 0, size) : malloc(size);
    if (moved && block) {
        memcpy(moved, block, size < old_size ? size : old_size);
        release(pages, block);
    }
    return moved;
}

void *budget_resize(memory_budget *budget, memory_account *account, void *block, size_t bytes)
{
    block_header *header = block ? (block_header *)block - 1 : NULL;
    size_t old_size = header ? header->size : 0, size = charged_size(bytes);
    if (size == old_size)
        return block;
    if (size == 0) {
        release(&budget->pages, header);
        refund(budget, account, old_size);
        return NULL;
    }

    size_t growth = size > old_size ? size - old_size : 0;
    memory_verdict verdict = growth > 0 ? charge(budget, account, growth) : MEMORY_GRANTED;
    if (verdict != MEMORY_GRANTED) {
        account->refusal = verdict;
        return NULL;
    }
    header = move(&budget->pages, header, old_size, size);
    if (!header) {
        refund(budget, account, growth);
        account->refusal = MEMORY_BUSY;
        return NULL;
    }
    header->size = size;
    if (size < old_size)
        refund(budget, account, old_size - size);
    pages_trim(&budget->pages, budget->limit - budget->used);
    return header + 1;
}

memory_verdict budget_admits_body(memory_budget *budget, const memory_account *account,
                                  size_t bytes)
{
    if (bytes > budget->shared_limit)
        return MEMORY_TOO_LARGE;
    if (bytes <= budget->small_account / 4)
        return MEMORY_GRANTED;
    /* A job needs at least as much again as its body, and seldom 16 times as much. One that is
     * nearly alone may try anyway. */
    size_t others = budget->used - account->held;
    bool has_room = others + bytes <= budget->limit / 2 ||
                    others + 16 * bytes <= budget->shared_limit || others <= budget->limit / 8;
    if (has_room && !another_waits(budget, account))
        return MEMORY_GRANTED;
    budget->ran_short = true;
    return MEMORY_BUSY;
}

void budget_begin_job(memory_budget *budget, memory_account *account, memory_wait *wait, void *job)
{
    if (is_in_transfer(account))
        budget->in_transfer -= account->held;
    account->wait = wait;
    account->job = job;
}

void budget_end_job(memory_budget *budget, memory_account *account)
{
    account->wait = NULL;
    if (is_in_transfer(account))
        budget->in_transfer += account->held;
    if (budget->favoured == account)
        budget->favoured = NULL;
}

void budget_expire(memory_budget *budget)
{
    pages_expire(&budget->pages);
    malloc_trim(0);
}
