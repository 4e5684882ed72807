/* Runs the real program, which the environment variable PROGRAM names, for tests and benchmarks. */
#ifndef TESTS_LAUNCH_H
#define TESTS_LAUNCH_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    unsigned port;
    FILE *output; /* a temporary file with all that it prints */
} running_program;

/* Starts it with both of its outputs on the descriptor. `arguments` are separated by spaces. It is
 * killed if the calling thread ends. -1 on failure. */
pid_t program_spawn(const char *arguments, int output);

/* Its exit status, or 128 plus the signal that killed it. */
int program_wait(pid_t pid);

/* The port in a whole "listening on" line, or 0. */
unsigned program_announced_port(const char *output);

/* Starts a server on a free port and waits until it listens. If it ends instead, returns false with
 * the process left to program_stop. */
bool program_start(running_program *program, const char *arguments);

/* Sends SIGTERM and returns the exit status. Unless that is 0, shows what it printed beside its
 * log, such as a sanitizer's report. The output stays open. */
int program_stop(running_program *program);

/* What it has printed so far. The caller frees it. */
char *program_output(const running_program *program);

/* A line of /proc/PID/status in bytes, such as "VmRSS" (resident now) or "VmHWM" (at most). */
size_t program_memory(const running_program *program, const char *name);

/* The value of a line of /metrics, named with any labels. NaN if there is none. */
double program_metric(const running_program *program, const char *name);

#endif
