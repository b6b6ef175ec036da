/* A remote control for libibverbs: the tests send commands on standard input and check what comes back.
 *
 * A command is a line: a word, then decimal numbers. Each is answered by "ok" and perhaps numbers. The lines
 * "completion", "output" and "exit" come whenever they are due. Any failure ends the agent, with "error".
 */
#ifndef AGENT_H
#define AGENT_H

#include <stdbool.h>
#include <stdint.h>

/* Sends a whole line. Any thread may call it. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Reports `what` with errno, and exits, unless `holds`. */
void require(bool holds, const char *what);

/* Runs `body` in a thread of its own. */
void start_thread(void *(*body)(void *), void *argument);

/* These bytes of the memory that all commands name by offset. */
uint8_t *memory_at(uint64_t offset, uint64_t length);

/* Opens the first device, and returns the index of its GID for this IPv4 address. */
int open_device(const char *address);

/* The commands in verbs.c; agent.c lists their arguments. */
typedef void command(const uint64_t *arguments);
command register_region, open_qp, connect_qp, report_state, close_qp, post_request, post_receive;

#endif
