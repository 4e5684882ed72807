#include "tests/support/tables.h"

#include <check.h>
#include <stdlib.h>

test_request table_request(const char *target, const char *table)
{
    return (test_request){.target = target, .body = table, .content_type = "text/csv"};
}

cJSON *post_table(const char *target, const char *table)
{
    test_request request = table_request(target, table);
    test_reply reply = send_request(NULL, &request);
    ck_assert_msg(reply.status == 200, "%s %.300s gave %.500s", target, table, reply.body);
    cJSON *parsed = cJSON_Parse(reply.body);
    ck_assert_msg(parsed, "not JSON: %.500s", reply.body);
    free(reply.body);
    return parsed;
}

void assert_table_reply(const char *target, const char *table, const char *expected)
{
    cJSON *reply = post_table(target, table);
    assert_contains(reply, expected);
    cJSON_Delete(reply);
}

void assert_table_refused(const char *target, const char *table, const char *field,
                          const char *mention)
{
    test_request request = table_request(target, table);
    assert_problem(&request, 400, field, mention);
}
