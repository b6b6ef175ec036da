// What the cases share: checks, and one end of a connection.
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
// For the verbs that return a pointer or -1.
#define REFUSED(failed, code) (errno = 0, CHECK(failed), CHECK(errno == (code)))

enum { BYTES = 1 << 17, DEPTH = 16, INLINE = 64 };
enum { REMOTE = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC };

// What a peer is told.
struct card {
  union ibv_gid gid;
  uint32_t qp, psn, key;
  uint64_t address;
};

struct end {
  struct ibv_context *context;
  struct ibv_pd *pd;
  struct ibv_comp_channel *channel;
  struct ibv_cq *cq;
  struct ibv_mr *mr;
  struct ibv_qp *qp;
  uint8_t *bytes;
  struct card own, peer;
  uint8_t rnr_retry;
};

void check(bool holds, const char *condition, const char *file, int line);

// An end whose QP is in INIT, and whose bytes are all different from those of another seed.
struct end open_end(uint8_t seed);
uint8_t pattern(uint8_t seed, size_t offset);
bool has_pattern(const uint8_t *bytes, size_t len, uint8_t seed, size_t offset);
struct ibv_qp_init_attr usual_qp(const struct end *end);
// Takes the QP one step, with the usual attributes. Returns what ibv_modify_qp does.
int enter(struct end *end, enum ibv_qp_state state);
enum ibv_qp_state state_of(const struct end *end);
// Two ends in one process, and so on one NIC.
void join(struct end *a, struct end *b);

// Runs `child` in another process, which is given a socket to this one. Returns this end of the socket.
int spawn(void (*child)(int), pid_t *pid);
void reap(pid_t pid);
void exchange_cards(struct end *end, int socket);
void meet(int socket);

struct ibv_sge piece(const struct end *end, size_t offset, uint32_t length);
// A signalled request, aimed `offset` bytes into the peer's memory.
struct ibv_send_wr request(const struct end *end, enum ibv_wr_opcode opcode, struct ibv_sge *sge, size_t offset);
int post(const struct end *end, struct ibv_send_wr wr);
int post_receive(const struct end *end, uint64_t id, struct ibv_sge *list, int count);
// Waits for the next completion, which must have this status.
struct ibv_wc expect(const struct end *end, enum ibv_wc_status status);

void queries(void), refusals(void), states(void);
void verbs(void), crowd(void), threads(void), events(void);
void errors(void), limits(void), killed(void), parting(void), orphan(void);
