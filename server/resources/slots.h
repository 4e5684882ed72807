/* Permission to compute: one slot for each of --threads, and a first-come queue for them. Brief
 * work needs no slot, only a quick lane, so it never waits for long work. */
#ifndef SERVER_SLOTS_H
#define SERVER_SLOTS_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

typedef struct {
    pthread_mutex_t lock;
    TAILQ_HEAD(, slot_waiter) queue;
    size_t count, queue_limit;
    atomic_size_t busy, queued;
    sem_t quick_lanes;
} compute_slots;

/* The slots start zeroed. */
void slots_init(compute_slots *slots, size_t count, unsigned quick_lanes, size_t queue_limit);

void slots_enter_quick_lane(compute_slots *slots);
void slots_leave_quick_lane(compute_slots *slots);

bool slots_queue_is_full(const compute_slots *slots);

/* Asked now and then while waiting, under the slots' lock. */
typedef bool slots_give_up(void *argument);

/* Waits for a slot. False, with none taken, if the queue is full or the waiter gives up. */
bool slots_take(compute_slots *slots, slots_give_up *give_up, void *argument);

/* Hands the caller's slot to the first in the queue and waits at the back. It ends with a slot even
 * if it gives up, in which case it must stop computing. */
void slots_yield(compute_slots *slots, slots_give_up *give_up, void *argument);

/* Takes up to so many idle slots without waiting, and says how many. */
size_t slots_take_idle(compute_slots *slots, size_t wanted);

void slots_release(compute_slots *slots, size_t count);

#endif
