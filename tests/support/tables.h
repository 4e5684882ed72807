/* Sends tables straight to api/. As in requests.h, ' stands for " in the JSON expected. */
#ifndef TESTS_TABLES_H
#define TESTS_TABLES_H

#include "tests/support/requests.h"

test_request table_request(const char *target, const char *table);

/* Asserts a 200, and returns the reply for the caller to cJSON_Delete. */
cJSON *post_table(const char *target, const char *table);

void assert_table_reply(const char *target, const char *table, const char *expected);
/* Asserts a 400, as assert_problem does. */
void assert_table_refused(const char *target, const char *table, const char *field,
                          const char *mention);

#endif
