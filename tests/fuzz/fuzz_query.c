/* The input's lines are the path with its query, Accept, Content-Type, and then the body. It
 * reaches every endpoint, so the solvers are fuzzed too. */
#include <stdlib.h>

#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    api_text input = {(const char *)data, size};
    char *target = take_line(&input), *accept = take_line(&input), *type = take_line(&input);
    check_request((test_request){.target = target, .accept = accept, .content_type = type}, input);
    free(target);
    free(accept);
    free(type);
    return 0;
}
