/* Sends requests straight to api/, with no sockets. */
#ifndef TESTS_REQUESTS_H
#define TESTS_REQUESTS_H

#include <cJSON.h>

#include "api/api.h"

typedef struct {
    const char *target; /* the path, and perhaps a query, which is not percent-decoded */
    const char *body;
    size_t size; /* 0 means the body is a string */
    const char *content_type, *accept;
} test_request;

typedef struct {
    unsigned status;
    fl_status cause;
    const char *content_type;
    char *body; /* terminated */
    size_t size;
} test_reply;

/* All requests of a process go to this one service. */
api_service *test_service(void);

/* The caller frees the reply's body. */
test_reply send_request(const fl_context *ctx, const test_request *request);

/* In the JSON given to the functions below, ' stands for ". This makes a copy with that done. */
char *with_double_quotes(const char *json);

/* Asserts a 200, and returns the reply for the caller to cJSON_Delete. */
cJSON *post_json(const char *target, const char *json);
cJSON *post_object(const char *target, const cJSON *request);

/* Asserts that `actual` has every member of `expected`, at any depth. Arrays must be as long, and
 * numbers equal to 13 digits. */
void assert_contains(const cJSON *actual, const char *expected);
void assert_reply(const char *target, const char *json, const char *expected);

/* Asserts a problem with this status and field (or none, for NULL), whose detail has `mention`. */
void assert_problem(const test_request *request, unsigned status, const char *field,
                    const char *mention);
void assert_refused(const char *target, const char *json, unsigned status, const char *field,
                    const char *mention);

/* Rows for tables of cases, with the arguments of assert_reply and assert_refused. */
typedef struct {
    const char *target, *request, *reply;
} test_answer;

typedef struct {
    const char *target, *request;
    unsigned status;
    const char *field, *mention;
} test_refusal;

void assert_refusal(const test_refusal *refusal);

/* Fails each allocation and each poll of a valid request in turn: see faults.h. */
void assert_request_survives_faults(const test_request *request);

/* Adds an array with every digit kept, and null for NaN. */
void add_numbers(cJSON *object, const char *name, const double *values, size_t count);

/* The member, which must be there. */
const cJSON *member_of(const cJSON *object, const char *name);
double number_of(const cJSON *object, const char *name);
/* Asserts that the member has `count` numbers and copies them, with NaN for null. */
void numbers_of(const cJSON *object, const char *name, double *values, size_t count);

#endif
