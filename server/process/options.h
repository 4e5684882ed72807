/* The command line and the environment. docs/operations.md describes each option. */
#ifndef SERVER_OPTIONS_H
#define SERVER_OPTIONS_H

#include <stddef.h>

/* With the quick lanes, 64 threads stay under OpenBLAS's limit of 128 concurrent callers. */
enum { MOST_THREADS = 64, LEAST_MEMORY = 16 << 20 };

/* Text points into argv or the environment, and is NULL if there is none. */
typedef struct {
    const char *host;
    size_t port;
    size_t threads;
    size_t max_body, max_memory, svd_cache;
    double timeout, client_timeout, drain_delay;
    const char *cors, *allowed_hosts;
    const char *token_file;
} server_options;

typedef enum {
    COMMAND_SERVE,
    COMMAND_CHECK_HEALTH,
    COMMAND_HELP,
    COMMAND_VERSION,
    COMMAND_INVALID /* a line on standard error has said why */
} server_command;

/* `words` are the arguments, ending in NULL. A flag wins over its environment variable. */
server_command options_read(server_options *options, char **words);

void options_print_help(void);

/* A size as an option would give it, such as "512M", rounded down. */
typedef struct {
    char text[24];
} size_text;
size_text size_as_text(size_t bytes);

#endif
