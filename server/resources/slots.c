#include "server/resources/slots.h"

#include "server/resources/wait.h"

struct slot_waiter {
    TAILQ_ENTRY(slot_waiter) link;
    pthread_cond_t called;
    bool granted;
};

void slots_init(compute_slots *slots, size_t count, unsigned quick_lanes, size_t queue_limit)
{
    pthread_mutex_init(&slots->lock, NULL);
    TAILQ_INIT(&slots->queue);
    sem_init(&slots->quick_lanes, 0, quick_lanes);
    slots->count = count;
    slots->queue_limit = queue_limit;
}

void slots_enter_quick_lane(compute_slots *slots)
{
    while (sem_wait(&slots->quick_lanes) != 0)
        continue; /* a signal */
}

void slots_leave_quick_lane(compute_slots *slots)
{
    sem_post(&slots->quick_lanes);
}

bool slots_queue_is_full(const compute_slots *slots)
{
    return slots->queued >= slots->queue_limit;
}

static void leave_queue(compute_slots *slots, struct slot_waiter *waiter)
{
    TAILQ_REMOVE(&slots->queue, waiter, link);
    slots->queued--;
}

/* Keeps the rule that no slot is idle while anyone waits. */
static void grant_idle_slots(compute_slots *slots)
{
    while (slots->busy < slots->count && !TAILQ_EMPTY(&slots->queue)) {
        struct slot_waiter *first = TAILQ_FIRST(&slots->queue);
        leave_queue(slots, first);
        slots->busy++;
        first->granted = true;
        pthread_cond_signal(&first->called);
    }
}

static bool wait_in_queue(compute_slots *slots, slots_give_up *give_up, void *argument)
{
    struct slot_waiter waiter = {.called = PTHREAD_COND_INITIALIZER};
    TAILQ_INSERT_TAIL(&slots->queue, &waiter, link);
    slots->queued++;
    grant_idle_slots(slots);
    /* The longer the queue, the less often each looks up, so that waiting stays cheap. */
    while (!waiter.granted && !give_up(argument))
        wait_at_most(&waiter.called, &slots->lock, 0.01 + 0.0005 * (double)slots->queued);
    if (!waiter.granted)
        leave_queue(slots, &waiter);
    pthread_cond_destroy(&waiter.called);
    return waiter.granted;
}

bool slots_take(compute_slots *slots, slots_give_up *give_up, void *argument)
{
    pthread_mutex_lock(&slots->lock);
    bool granted = !slots_queue_is_full(slots) && wait_in_queue(slots, give_up, argument);
    pthread_mutex_unlock(&slots->lock);
    return granted;
}

void slots_yield(compute_slots *slots, slots_give_up *give_up, void *argument)
{
    pthread_mutex_lock(&slots->lock);
    slots->busy--;
    grant_idle_slots(slots);
    if (!wait_in_queue(slots, give_up, argument))
        slots->busy++;
    pthread_mutex_unlock(&slots->lock);
}

size_t slots_take_idle(compute_slots *slots, size_t wanted)
{
    pthread_mutex_lock(&slots->lock);
    size_t idle = slots->busy < slots->count ? slots->count - slots->busy : 0;
    size_t taken = wanted < idle ? wanted : idle;
    slots->busy += taken;
    pthread_mutex_unlock(&slots->lock);
    return taken;
}

void slots_release(compute_slots *slots, size_t count)
{
    pthread_mutex_lock(&slots->lock);
    slots->busy -= count;
    grant_idle_slots(slots);
    pthread_mutex_unlock(&slots->lock);
}
