/* The input's first line is the path with its query, and the rest is a table. */
#include <stdlib.h>

#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    api_text input = {(const char *)data, size};
    char *target = take_line(&input);
    check_request((test_request){.target = target, .content_type = "text/csv"}, input);
    free(target);
    return 0;
}
