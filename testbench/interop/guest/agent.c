/* The agent's command loop, its memory, and the programs that it runs. */
#define _GNU_SOURCE
#include "agent.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEMORY_BYTES = 8 << 20, MOST_ARGUMENTS = 10, LONGEST_LINE = 512 };

static _Alignas(4096) uint8_t memory[MEMORY_BYTES];

void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    flockfile(stdout);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
    funlockfile(stdout);
    va_end(arguments);
}

void require(bool holds, const char *what) {
    if (holds) return;
    say("error %s: %s", what, strerror(errno));
    _exit(EXIT_FAILURE);
}

void start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    require(!(errno = pthread_create(&thread, NULL, body, argument)), "pthread_create");
    pthread_detach(thread);
}

uint8_t *memory_at(uint64_t offset, uint64_t length) {
    errno = ERANGE;
    require(offset <= MEMORY_BYTES && length <= MEMORY_BYTES - offset, "offset and length");
    return memory + offset;
}

/* The bytes follow the command. */
static void store(const uint64_t *arguments) {
    const uint64_t offset = arguments[0], length = arguments[1];
    require(fread(memory_at(offset, length), 1, length, stdin) == length, "store");
    say("ok");
}

/* The bytes follow a line "bytes LENGTH", which stands for "ok". */
static void load(const uint64_t *arguments) {
    const uint64_t offset = arguments[0], length = arguments[1];
    const uint8_t *bytes = memory_at(offset, length);
    flockfile(stdout);
    say("bytes %" PRIu64, length);
    require(fwrite(bytes, 1, length, stdout) == length && fflush(stdout) == 0, "load");
    funlockfile(stdout);
}

static void *relay_program(void *program) {
    char line[LONGEST_LINE];
    while (fgets(line, sizeof line, program)) say("output %.*s", (int)strcspn(line, "\n"), line);
    const int status = pclose(program);
    say("exit %d", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    return NULL;
}

/* Starts a shell command, and does not wait for it. */
static void run(const char *text) {
    char line[2 * LONGEST_LINE];
    snprintf(line, sizeof line, "exec </dev/null 2>&1; %s", text);
    FILE *program = popen(line, "r");
    require(program, "popen");
    say("ok");
    start_thread(relay_program, program);
}

static const struct {
    const char *name;
    int arguments;
    command *run;
} COMMANDS[] = {
    /* offset length */
    {"store", 2, store},
    {"load", 2, load},
    /* offset length access -> address local_key remote_key */
    {"register", 3, register_region},
    /* -> qp */
    {"open", 0, open_qp},
    /* qp peer_ip peer_qp psn peer_psn mtu timeout retries rnr_retries rnr_code */
    {"connect", 10, connect_qp},
    /* qp -> state */
    {"state", 1, report_state},
    /* qp */
    {"close", 1, close_qp},
    /* qp id opcode address length key remote_address remote_key first second */
    {"post", 10, post_request},
    /* qp id address length key */
    {"receive", 5, post_receive},
};

static void obey(char *line) {
    const char *name = strsep(&line, " \n");
    if (line && strcmp(name, "run") == 0) {
        run(line);
        return;
    }
    uint64_t arguments[MOST_ARGUMENTS + 1];
    int count = 0;
    for (char *end; line && count <= MOST_ARGUMENTS; line = end, count++) {
        arguments[count] = strtoull(line, &end, 10);
        if (end == line) break;
    }
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        if (strcmp(name, COMMANDS[i].name) == 0 && count == COMMANDS[i].arguments) {
            COMMANDS[i].run(arguments);
            return;
        }
    }
    errno = EINVAL;
    require(false, name);
}

int main(int argc, char **argv) {
    errno = EINVAL;
    require(argc == 2, "usage: agent ADDRESS");
    struct utsname system;
    require(uname(&system) == 0, "uname");
    fprintf(stderr, "agent: on Linux %s\n", system.release);
    say("ok %d", open_device(argv[1]));
    char line[LONGEST_LINE];
    while (fgets(line, sizeof line, stdin)) obey(line);
    _exit(EXIT_SUCCESS);
}
