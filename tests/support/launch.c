#include "tests/support/launch.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/client.h"

enum { MOST_WORDS = 32 };

pid_t program_spawn(const char *arguments, int output)
{
    char text[1024], *rest, *words[MOST_WORDS + 1] = {getenv("PROGRAM")};
    if (!words[0]) {
        fputs("PROGRAM must be the path of fused-lasso\n", stderr);
        return -1;
    }
    snprintf(text, sizeof text, "%s", arguments);
    for (int i = 1; i < MOST_WORDS && words[i - 1]; i++)
        words[i] = strtok_r(i == 1 ? text : NULL, " ", &rest);

    pid_t pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execv(words[0], words);
    _exit(127);
}

int program_wait(pid_t pid)
{
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

char *program_output(const running_program *program)
{
    struct stat file = {0};
    fstat(fileno(program->output), &file);
    char *text = calloc((size_t)file.st_size + 1, 1);
    if (!text || pread(fileno(program->output), text, (size_t)file.st_size, 0) < 0)
        abort();
    return text;
}

unsigned program_announced_port(const char *output)
{
    static const char start[] = "listening on http://";
    const char *end = strchr(output, '\n');
    if (!end || strncmp(output, start, strlen(start)) != 0)
        return 0;
    const char *colon = memrchr(output, ':', (size_t)(end - output));
    return (unsigned)strtoul(colon + 1, NULL, 10);
}

static bool has_ended(pid_t pid)
{
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid;
}

bool program_start(running_program *program, const char *arguments)
{
    char all[1024];
    snprintf(all, sizeof all, "--port 0 %s", arguments);
    *program = (running_program){.pid = -1, .output = tmpfile()};
    if (!program->output)
        abort();
    program->pid = program_spawn(all, fileno(program->output));
    while (program->port == 0 && !has_ended(program->pid)) {
        usleep(1000);
        char *output = program_output(program);
        program->port = program_announced_port(output);
        free(output);
    }
    return program->port != 0;
}

int program_stop(running_program *program)
{
    if (program->pid > 0)
        kill(program->pid, SIGTERM);
    int status = program_wait(program->pid);
    if (status != 0) {
        char *output = program_output(program), *rest = output;
        for (const char *line; (line = strsep(&rest, "\n"));)
            if (*line != '{')
                fprintf(stderr, "%s\n", line);
        free(output);
    }
    return status;
}

size_t program_memory(const running_program *program, const char *name)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)program->pid);
    FILE *file = fopen(line, "re");
    if (!file)
        return 0;
    size_t kibibytes = 0, length = strlen(name);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, name, length) == 0 && line[length] == ':')
            kibibytes = strtoull(line + length + 1, NULL, 10);
    fclose(file);
    return kibibytes << 10;
}

double program_metric(const running_program *program, const char *name)
{
    char start[256];
    int length = snprintf(start, sizeof start, "\n%s ", name);
    http_client client = {.port = program->port};
    const char *line = http_get(&client, "/metrics") == 200 ? strstr(client.body, start) : NULL;
    double value = line ? strtod(line + length, NULL) : NAN;
    http_close(&client);
    return value;
}
