#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Each test program defines this, and the shared main runs what it adds. */
void add_tests(TCase *tests);

#endif
