#ifndef FUZZ_HARNESS_H
#define FUZZ_HARNESS_H

#include <stdint.h>

#include "api/base/text.h"
#include "tests/support/requests.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts with the reason unless the condition holds. */
void require(bool condition, const char *reason);

/* Takes a line off the front of the input, as a string for the caller to free. */
char *take_line(api_text *input);

/* Sends the body with the rest of the request, and requires a well-formed reply and no leak. Long
 * jobs are stopped. */
void check_request(test_request request, api_text body);

#endif
