#include "tests/support/suite.h"

#include <cblas.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    (void)argc;
    openblas_set_num_threads(1);
    TCase *tests = tcase_create("all");
    /* Only there to end a hang: no test asserts a speed, and sanitizers are slow. */
    tcase_set_timeout(tests, 300);
    add_tests(tests);
    Suite *suite = suite_create(argv[0]);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
