/* The server runs inside the test, so that the linker can put a fault in each allocation. */
#include "server/http/daemon.h"
#include "server/process/address.h"
#include "tests/server/fixture.h"

typedef struct MHD_Response *make_reply(const struct MHD_IoVec *pieces, unsigned count,
                                        MHD_ContentReaderFreeCallback release, void *argument);

void *real_malloc(size_t size) __asm__("__real_malloc");
void *faulty_malloc(size_t size) __asm__("__wrap_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *faulty_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
make_reply real_reply __asm__("__real_MHD_create_response_from_iovec");
make_reply faulty_reply __asm__("__wrap_MHD_create_response_from_iovec");

static atomic_int allocations_to_fault;
static _Thread_local bool is_client;

static bool fails(void)
{
    return !is_client && --allocations_to_fault == 0;
}

void *faulty_malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *faulty_calloc(size_t count, size_t size)
{
    return fails() ? NULL : real_calloc(count, size);
}

struct MHD_Response *faulty_reply(const struct MHD_IoVec *pieces, unsigned count,
                                  MHD_ContentReaderFreeCallback release, void *argument)
{
    return fails() ? NULL : real_reply(pieces, count, release, argument);
}

static struct MHD_Daemon *start_in_process(http_server *inside)
{
    ck_assert_int_eq(options_read(&inside->options, (char *[]){"--port", "0", NULL}),
                     COMMAND_SERVE);
    ck_assert(server_open(inside));
    int listener = address_listen(&inside->options);
    struct sockaddr_in address = {0};
    ck_assert_int_eq(getsockname(listener, (void *)&address, &(socklen_t){sizeof address}), 0);
    client.port = ntohs(address.sin_port);
    return daemon_start(inside, listener);
}

START_TEST(each_failed_allocation_of_the_server_is_a_503)
{
    static http_server inside;
    is_client = true;
    struct MHD_Daemon *daemon = start_in_process(&inside);
    int fault = 1;
    for (;; fault++) {
        allocations_to_fault = fault;
        http_post(&client, "/v1/flsa", SMALL_FIT);
        if (allocations_to_fault > 0)
            break;
        assert_problem(503, "out of memory");
        http_close(&client);
    }
    assert_contains(client.body, SMALL_ESTIMATE);
    /* The connection, the exchange and the reply. */
    ck_assert_int_gt(fault, 3);
    http_close(&client);
    MHD_stop_daemon(daemon);
    server_close(&inside);
    ck_assert_uint_eq(inside.resources.memory.used, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_failed_allocation_of_the_server_is_a_503);
}
