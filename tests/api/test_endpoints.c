/* What must hold of every endpoint in the registry. */
#include <stdio.h>

#include "api/endpoints/registry.h"
#include "tests/support/requests.h"
#include "tests/support/suite.h"

static test_request example_of(int index)
{
    const api_endpoint *endpoint = api_endpoint_at((size_t)index);
    return (test_request){.target = endpoint->path, .body = endpoint->example};
}

START_TEST(the_example_survives_every_fault)
{
    test_request example = example_of(_i);
    assert_request_survives_faults(&example);
}
END_TEST

START_TEST(each_field_alone_is_as_in_the_whole_reply)
{
    test_request example = example_of(_i);
    cJSON *whole = post_json(example.target, example.body);
    ck_assert_ptr_nonnull(whole->child);
    for (const cJSON *member = whole->child; member; member = member->next) {
        char target[200];
        snprintf(target, sizeof target, "%s?fields=%s", example.target, member->string);
        cJSON *part = post_json(target, example.body);
        ck_assert_int_eq(cJSON_GetArraySize(part), 1);
        ck_assert_msg(cJSON_Compare(member_of(part, member->string), member, true), "%s", target);
        cJSON_Delete(part);
    }
    cJSON_Delete(whole);
}
END_TEST

START_TEST(the_document_describes_it)
{
    const api_endpoint *endpoint = api_endpoint_at((size_t)_i);
    cJSON *document = cJSON_Parse(api_openapi(test_service()));
    const cJSON *post = member_of(member_of(member_of(document, "paths"), endpoint->path), "post");
    const cJSON *json =
        member_of(member_of(member_of(post, "requestBody"), "content"), "application/json");
    const cJSON *properties = member_of(member_of(json, "schema"), "properties");
    for (const api_param *const *param = endpoint->params; *param; param++)
        ck_assert_str_eq(
            member_of(member_of(properties, (*param)->name), "description")->valuestring,
            (*param)->doc);
    cJSON_Delete(post_object(endpoint->path, member_of(json, "example")));
    cJSON_Delete(document);

    size_t members = 0;
    while (endpoint->reply[members])
        members++;
    ck_assert_uint_le(members, API_MAX_MEMBERS);
}
END_TEST

void add_tests(TCase *tests)
{
    int count = (int)api_endpoint_count();
    tcase_add_loop_test(tests, the_example_survives_every_fault, 0, count);
    tcase_add_loop_test(tests, each_field_alone_is_as_in_the_whole_reply, 0, count);
    tcase_add_loop_test(tests, the_document_describes_it, 0, count);
}
