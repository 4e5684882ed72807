#include <stdint.h>
#include <unistd.h>

#include "core/base/random.h"
#include "server/resources/budget.h"
#include "tests/support/suite.h"

#define MIB ((size_t)1 << 20)

static memory_budget budget;

static void *take(memory_account *account, size_t bytes)
{
    return budget_resize(&budget, account, NULL, bytes);
}

static void give_back(memory_account *account, void *block)
{
    budget_resize(&budget, account, block, 0);
}

static bool is_filled(const unsigned char *block, size_t size, unsigned char filling)
{
    return size == 0 || (block[0] == filling && memcmp(block, block + 1, size - 1) == 0);
}

/* Across every border between malloc's blocks, single pieces and runs of huge pages. */
START_TEST(blocks_keep_their_contents_within_the_limit)
{
    enum { BLOCKS = 8 };
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    memory_account account = {0};
    fl_random random = fl_random_stream(1, 0);
    budget_init(&budget, 24 * MIB);
    for (int step = 0; step < 600; step++) {
        unsigned char i = (unsigned char)(fl_random_below(&random, BLOCKS));
        size_t size = fl_random_below(&random, 12 * MIB);
        size >>= fl_random_below(&random, 10);
        unsigned char *block = budget_resize(&budget, &account, blocks[i], size);
        if (block) {
            ck_assert_uint_eq((uintptr_t)block % 16, 0);
            ck_assert(is_filled(block, size < sizes[i] ? size : sizes[i], i));
            blocks[i] = memset(block, i, size);
            sizes[i] = size;
        }
        ck_assert_uint_le(budget.used + budget.pages.kept_bytes, budget.limit);
    }
    for (int i = 0; i < BLOCKS; i++) {
        ck_assert(is_filled(blocks[i], sizes[i], (unsigned char)i));
        give_back(&account, blocks[i]);
    }
    ck_assert_uint_eq(budget.used, 0);
}
END_TEST

START_TEST(pages_are_reused_at_any_size_and_expire_when_idle)
{
    memory_account account = {0};
    budget_init(&budget, 256 * MIB);
    give_back(&account, memset(take(&account, 19 * MIB), 7, 19 * MIB));
    ck_assert_uint_eq(budget.pages.kept_bytes, 20 * MIB);
    unsigned char *first = take(&account, 7 * MIB), *second = take(&account, 11 * MIB);
    ck_assert_uint_eq(budget.pages.kept_bytes, 0);
    ck_assert(is_filled(first, 7 * MIB, 7) && is_filled(second, 10 * MIB, 7));
    give_back(&account, first);
    give_back(&account, second);

    budget_expire(&budget);
    give_back(&account, take(&account, 3 * MIB));
    budget_expire(&budget);
    ck_assert_uint_eq(budget.pages.kept_bytes, 4 * MIB);
    budget_expire(&budget);
    ck_assert_uint_eq(budget.pages.kept_bytes, 0);
}
END_TEST

START_TEST(tells_busy_from_too_large_and_leaves_room_for_the_small)
{
    memory_account first = {0}, second = {0};
    budget_init(&budget, 64 * MIB);
    ck_assert_ptr_null(take(&first, 61 * MIB));
    ck_assert_int_eq(first.refusal, MEMORY_TOO_LARGE);
    ck_assert_ptr_null(take(&first, PTRDIFF_MAX));
    ck_assert_ptr_nonnull(take(&first, 59 * MIB));
    ck_assert_ptr_null(take(&second, MIB / 2));
    ck_assert_int_eq(second.refusal, MEMORY_BUSY);
    ck_assert_ptr_nonnull(take(&second, MIB / 5));
}
END_TEST

static atomic_bool told_to_be_patient, presses_no_longer;

/* A wait that presses lasts until the test has made its point, however busy the machine. */
static bool keep_waiting(void *job, bool patient)
{
    (void)job;
    told_to_be_patient = patient;
    while (!patient && !presses_no_longer)
        usleep(1000);
    return true;
}

static void *take_thirty_mebibytes(void *account)
{
    return take(account, 30 * MIB);
}

START_TEST(the_first_job_to_run_short_outlasts_the_others)
{
    memory_account first = {0}, second = {0};
    budget_init(&budget, 64 * MIB);
    budget_begin_job(&budget, &first, keep_waiting, NULL);
    budget_begin_job(&budget, &second, keep_waiting, NULL);
    ck_assert_ptr_nonnull(take(&first, 20 * MIB));
    void *held = take(&second, 20 * MIB), *more;
    pthread_t thread;
    pthread_create(&thread, NULL, take_thirty_mebibytes, &first);
    while (!budget_wants_back(&budget, &second))
        usleep(1000);

    /* This would fit, but would only make the first wait longer. */
    ck_assert_ptr_null(take(&second, MIB));
    ck_assert_int_eq(second.refusal, MEMORY_BUSY);
    ck_assert(!budget_wants_back(&budget, &first));

    /* The second never gives way, so the first stops pressing. */
    presses_no_longer = true;
    while (!told_to_be_patient)
        usleep(1000);
    ck_assert_ptr_nonnull(take(&second, MIB));
    give_back(&second, held);
    pthread_join(thread, &more);
    ck_assert_ptr_nonnull(more);
}
END_TEST

START_TEST(a_job_that_waits_on_a_client_lets_others_by_but_is_not_starved)
{
    memory_account upload = {0}, job = {0}, latecomer = {0};
    budget_init(&budget, 64 * MIB);
    void *body = take(&upload, 35 * MIB), *more;
    budget_begin_job(&budget, &job, keep_waiting, NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, take_thirty_mebibytes, &job);
    while (!told_to_be_patient)
        usleep(1000);
    ck_assert_int_eq(budget_admits_body(&budget, &latecomer, MIB), MEMORY_GRANTED);
    void *late = take(&latecomer, 19 * MIB);
    ck_assert_ptr_nonnull(late);

    /* With the upload nearly gone, it is the latecomer that is in the way. */
    ck_assert_ptr_nonnull(budget_resize(&budget, &upload, body, 15 * MIB));
    while (!budget_wants_back(&budget, &latecomer))
        usleep(1000);
    give_back(&latecomer, late);
    presses_no_longer = true;
    pthread_join(thread, &more);
    ck_assert_ptr_nonnull(more);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, blocks_keep_their_contents_within_the_limit);
    tcase_add_test(tests, pages_are_reused_at_any_size_and_expire_when_idle);
    tcase_add_test(tests, tells_busy_from_too_large_and_leaves_room_for_the_small);
    tcase_add_test(tests, the_first_job_to_run_short_outlasts_the_others);
    tcase_add_test(tests, a_job_that_waits_on_a_client_lets_others_by_but_is_not_starved);
}
