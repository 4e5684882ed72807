#include "server/process/options.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/process/complain.h"
#include "server/process/machine.h"

#define LARGEST_SIZE 0x1p50
#define A_DAY 86400

typedef enum { TEXT, COUNT, SIZE, SECONDS } option_kind;

typedef struct {
    const char *name, *argument;
    option_kind kind;
    size_t offset;
    double least, most;
    const char *preset; /* NULL if there is none, or if the machine decides */
    const char *help;
} option;

#define AT(member) offsetof(server_options, member)

enum { USUAL_SVD_CACHE = 512 << 20 };

static const option table[] = {
    {"host", "ADDRESS", TEXT, AT(host), 0, 0, "127.0.0.1",
     "Where to listen: 0.0.0.0 is all of IPv4, and :: adds IPv6"},
    {"port", "PORT", COUNT, AT(port), 0, 65535, "8080", "0 picks a free one"},
    {"threads", "COUNT", COUNT, AT(threads), 1, MOST_THREADS, NULL,
     "Most threads that compute at once (default: the CPUs it may use)"},
    {"max-body", "SIZE", SIZE, AT(max_body), 1, LARGEST_SIZE, "512M", "Larger bodies get 413"},
    {"max-memory", "SIZE", SIZE, AT(max_memory), LEAST_MEMORY, LARGEST_SIZE, NULL,
     "For all requests in flight (default: half of the memory it may use)"},
    {"svd-cache", "SIZE", SIZE, AT(svd_cache), 0, LARGEST_SIZE, NULL,
     "For cached decompositions (default: 512M, at most a quarter of the memory)"},
    {"timeout", "SECONDS", SECONDS, AT(timeout), 0.001, A_DAY, "60", "Computing for one request"},
    {"client-timeout", "SECONDS", SECONDS, AT(client_timeout), 0.1, A_DAY, "30",
     "How long a client may idle or stall"},
    {"drain-delay", "SECONDS", SECONDS, AT(drain_delay), 0, A_DAY, "0",
     "After SIGTERM, fail /healthz but take requests for this long"},
    {"cors", "ORIGINS", TEXT, AT(cors), 0, 0, NULL,
     "Origins that may call from a browser, with commas between, or *"},
    {"allowed-hosts", "NAMES", TEXT, AT(allowed_hosts), 0, 0, NULL,
     "Names that it answers to beside localhost, as behind a proxy, with commas between, or *"},
    {"token-file", "FILE", TEXT, AT(token_file), 0, 0, NULL,
     "Holds the bearer token that /v1/ then needs"},
};
_Static_assert(OPTIONS == sizeof table / sizeof table[0], "OPTIONS counts the table");

/* Those that a command takes too. It has only its user to serve, so they have no presets. */
static const struct {
    const char *name, *help;
} command_limits[] = {
    {"threads", "Most threads that compute at once (default: the CPUs it may use)"},
    {"max-memory", "For all files under way (default: half of the memory it may use)"},
    {"max-body", "The most that a file may hold, once unpacked (default: no limit)"},
    {"timeout", "Computing for one file (default: no limit)"},
};
enum { COMMAND_LIMITS = sizeof command_limits / sizeof command_limits[0] };

static const struct {
    const char *flag;
    server_command command;
    const char *help;
} commands[] = {
    {"--check-health", COMMAND_CHECK_HEALTH, "Exit 0 if the service at --host and --port is well"},
    {"--version", COMMAND_VERSION, "Print the version"},
    {"--help", COMMAND_HELP, "Print this"},
    {"-h", COMMAND_HELP, NULL},
};
enum { COMMANDS = sizeof commands / sizeof commands[0] };

static const char *const size_units[] = {"", "K", "M", "G"};
enum { SIZE_UNITS = sizeof size_units / sizeof size_units[0] };

size_text size_as_text(size_t bytes)
{
    int unit = 0;
    /* Round only once that loses less than a hundredth. */
    while (unit + 1 < SIZE_UNITS && bytes >= 1024 && (bytes % 1024 == 0 || bytes / 1024 >= 100)) {
        bytes /= 1024;
        unit++;
    }
    size_text size;
    snprintf(size.text, sizeof size.text, "%zu%s", bytes, size_units[unit]);
    return size;
}

/* NaN unless the whole text is a number of this kind. */
static double read_number(option_kind kind, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, kind == COUNT ? "0123456789" : "0123456789."))
        return NAN;
    for (int unit = 0; unit < (kind == SIZE ? SIZE_UNITS : 1); unit++)
        if (strcasecmp(end, size_units[unit]) == 0)
            return ldexp(number, 10 * unit);
    return NAN;
}

static bool refuse_value(const option *row, const char *source, const char *text)
{
    if (row->kind == SIZE)
        return complain("%s takes a size such as 512M or 2G, at least %s, not \"%s\"", source,
                        size_as_text((size_t)row->least).text, text);
    return complain("%s takes %s from %g to %g, not \"%s\"", source,
                    row->kind == COUNT ? "a whole number" : "seconds", row->least, row->most, text);
}

static bool store(server_options *options, const option *row, const char *source, const char *text)
{
    void *member = (char *)options + row->offset;
    if (row->kind == TEXT) {
        *(const char **)member = text;
        return true;
    }
    double number = read_number(row->kind, text);
    if (!(number >= row->least && number <= row->most))
        return refuse_value(row, source, text);
    if (row->kind == SECONDS)
        *(double *)member = number;
    else
        *(size_t *)member = (size_t)number;
    return true;
}

/* `given` is the flag's value, or NULL. An empty variable counts as unset. */
static bool settle(server_options *options, const option *row, const char *given,
                   const char *preset)
{
    char source[64];
    if (given) {
        snprintf(source, sizeof source, "--%s", row->name);
        return store(options, row, source, given);
    }
    snprintf(source, sizeof source, "FUSED_LASSO_%s", row->name);
    for (char *letter = source; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    const char *variable = getenv(source);
    const char *text = variable && *variable ? variable : preset;
    return !text || store(options, row, source, text);
}

bool options_take(char ***words, const char *given[OPTIONS])
{
    const char *word = **words;
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < OPTIONS; i++) {
        const char *name = table[i].name;
        if (length != 2 + strlen(name) || strncmp(word, "--", 2) != 0 ||
            strncmp(word + 2, name, length - 2) != 0)
            continue;
        if (given[i])
            return complain("--%s is given twice", name);
        given[i] = word[length] ? word + length + 1 : *++*words;
        if (!given[i] || !*given[i] || strncmp(given[i], "--", 2) == 0)
            return complain("--%s needs a value, as in --%s %s", name, name, table[i].argument);
        return true;
    }
    if (*word != '-')
        return complain("\"%s\" belongs to no option; a command must come first", word);
    return complain("unknown option \"%.*s\"; --help lists the options", (int)length, word);
}

static server_command command_named(const char *word)
{
    for (size_t i = 0; i < COMMANDS; i++)
        if (strcmp(word, commands[i].flag) == 0)
            return commands[i].command;
    return COMMAND_INVALID;
}

static server_options machine_defaults(void)
{
    machine_limits machine = machine_limits_read("");
    return (server_options){
        .threads = machine.cpus < MOST_THREADS ? machine.cpus : MOST_THREADS,
        .max_memory = machine.memory / 2 > LEAST_MEMORY ? machine.memory / 2 : LEAST_MEMORY,
        .svd_cache = machine.memory / 4 < USUAL_SVD_CACHE ? machine.memory / 4 : USUAL_SVD_CACHE,
    };
}

server_command options_read(server_options *options, char **words)
{
    const char *given[OPTIONS] = {0};
    server_command command = COMMAND_SERVE;
    for (; *words; words++) {
        server_command named = command_named(*words);
        if (named == COMMAND_HELP || named == COMMAND_VERSION)
            return named;
        if (named != COMMAND_INVALID)
            command = named;
        else if (!options_take(&words, given))
            return COMMAND_INVALID;
    }
    *options = machine_defaults();
    for (size_t i = 0; i < OPTIONS; i++)
        if (!settle(options, &table[i], given[i], table[i].preset))
            return COMMAND_INVALID;
    return command;
}

static const option *row_of_limit(size_t limit)
{
    const option *row = table;
    while (strcmp(row->name, command_limits[limit].name) != 0)
        row++;
    return row;
}

bool options_settle_for_command(server_options *options, const char *const given[OPTIONS])
{
    *options = machine_defaults();
    options->max_body = (size_t)LARGEST_SIZE;
    options->timeout = INFINITY;
    for (size_t i = 0; i < COMMAND_LIMITS; i++)
        if (!settle(options, row_of_limit(i), given[row_of_limit(i) - table], NULL))
            return false;
    return true;
}

option_summary options_of_service(size_t index)
{
    if (index < OPTIONS) {
        const option *row = &table[index];
        return (option_summary){row->name, row->argument, row->preset, row->help};
    }
    index -= OPTIONS;
    if (index >= COMMANDS || !commands[index].help)
        return (option_summary){0};
    return (option_summary){.name = commands[index].flag + 2, .help = commands[index].help};
}

option_summary options_command_limit(size_t index)
{
    if (index >= COMMAND_LIMITS)
        return (option_summary){0};
    const option *row = row_of_limit(index);
    return (option_summary){row->name, row->argument, NULL, command_limits[index].help};
}
