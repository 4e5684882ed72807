#ifndef SERVER_COMPLAIN_H
#define SERVER_COMPLAIN_H

#include <stdbool.h>

/* Says on one line of standard error what is wrong. Returns false. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
