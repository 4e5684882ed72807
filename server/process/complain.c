#include "server/process/complain.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

bool complain(const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* Text from a file must neither break the line nor steer the terminal. */
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    fprintf(stderr, "fused-lasso: %s\n", line);
    return false;
}
