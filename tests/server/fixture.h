/* The server and the client of the running test, which has a process of its own. */
#ifndef TESTS_SERVER_FIXTURE_H
#define TESTS_SERVER_FIXTURE_H

#include "tests/support/client.h"
#include "tests/support/launch.h"
#include "tests/support/suite.h"

extern running_program server;
extern http_client client;

#define SMALL_FIT "{\"y\": [0, 0, 0, 4, 4, 4], \"lambda2\": 1.5}"
#define SMALL_ESTIMATE "[0.5,0.5,0.5,3.5,3.5,3.5]"

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "no \"%s\" in \"%.400s\"", part, text)
#define assert_header(name, expected) ck_assert_str_eq(http_header(&client, name), expected)

void start_server(const char *arguments);

/* Fails unless it exits with 0, which it does not after a sanitizer's finding. */
void stop_server(void);

/* Of the client's latest reply. */
void assert_problem(unsigned status, const char *part_of_detail);

/* Sends SMALL_FIT and checks the answer. */
void assert_serves_a_fit(http_client *caller);

/* A request for the estimate of n samples, in binary both ways. The body is shared and all zeros.
 */
enum { MOST_SAMPLES = 8000000 };
http_request fit_of_zeros(size_t n);

/* Sends a small request that would compute for a minute or so, and does not wait for the reply. */
void send_endless_job(http_client *caller);

/* Sends the headers with Expect, until the server asks for the body. A short --client-timeout may
 * rightly drop a client that a busy machine has held up. */
void start_upload(http_client *caller, http_request request);

/* Waits until fused_lasso_NAME is within the bounds, and fails if that takes a minute. */
void await_metric(const char *name, double least, double most);

#endif
