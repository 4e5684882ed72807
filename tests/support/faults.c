#include "tests/support/faults.h"

#include <check.h>

#include "tests/support/host.h"

static void assert_outcome(test_job *job, void *argument, test_host *host, fl_status expected)
{
    fl_status status = job(&host->ctx, argument);
    ck_assert_msg(status == expected, "status %d, not %d, with allocation %zu and poll %zu failing",
                  status, expected, host->failing_allocation, host->stopping_poll);
    ck_assert_uint_eq(host->live_blocks, 0);
}

void assert_survives_faults(test_job *job, void *argument)
{
    test_host host;
    test_host_init(&host, 1);
    assert_outcome(job, argument, &host, FL_OK);
    size_t allocations = host.allocations, polls = host.polls;

    for (size_t k = 1; k <= allocations; k++) {
        test_host_init(&host, 1);
        host.failing_allocation = k;
        assert_outcome(job, argument, &host, FL_ENOMEM);
    }
    for (size_t k = 1; k <= polls; k++) {
        test_host_init(&host, 1);
        host.stopping_poll = k;
        assert_outcome(job, argument, &host, FL_ESTOPPED);
    }
}
