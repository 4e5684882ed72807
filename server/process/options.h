/* The options of the process, from flags and the environment. docs/operations.md describes each. */
#ifndef SERVER_OPTIONS_H
#define SERVER_OPTIONS_H

#include <stdbool.h>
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

/* For a command, which reads its own words and takes only the limits. `given` starts as NULLs.
 * options_take takes "--name=value" or "--name value" from *words, and leaves it at the last word
 * taken. Both complain if they fail. */
enum { OPTIONS = 12 };
bool options_take(char ***words, const char *given[OPTIONS]);
bool options_settle_for_command(server_options *options, const char *const given[OPTIONS]);

/* For --help. The argument and the preset may be NULL, and past the last option the name is. */
typedef struct {
    const char *name, *argument, *preset, *help;
} option_summary;
option_summary options_of_service(size_t index);
option_summary options_command_limit(size_t index);

/* A size as an option would give it, such as "512M", rounded down. */
typedef struct {
    char text[24];
} size_text;
size_text size_as_text(size_t bytes);

#endif
