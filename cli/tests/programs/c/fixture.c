#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

void check(bool holds, const char *condition, const char *file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s does not hold; errno is %d\n", file, line, condition, errno);
  exit(3);
}

uint8_t pattern(uint8_t seed, size_t offset) { return (uint8_t)(offset * 7 + offset / 251 + seed); }

bool has_pattern(const uint8_t *bytes, size_t len, uint8_t seed, size_t offset) {
  for (size_t at = 0; at < len; at++) {
    if (bytes[at] != pattern(seed, offset + at)) return false;
  }
  return true;
}

struct ibv_qp_init_attr usual_qp(const struct end *end) {
  return (struct ibv_qp_init_attr){
      .send_cq = end->cq, .recv_cq = end->cq, .cap = {DEPTH, DEPTH, 4, 4, INLINE}, .qp_type = IBV_QPT_RC};
}

struct end open_end(uint8_t seed) {
  struct end end = {.rnr_retry = 7};
  struct ibv_device **devices = ibv_get_device_list(NULL);
  CHECK((end.context = ibv_open_device(devices[0])));
  ibv_free_device_list(devices);
  end.bytes = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t at = 0; at < BYTES; at++) end.bytes[at] = pattern(seed, at);
  CHECK((end.pd = ibv_alloc_pd(end.context)));
  CHECK((end.mr = ibv_reg_mr(end.pd, end.bytes, BYTES, IBV_ACCESS_LOCAL_WRITE | REMOTE)));
  CHECK((end.channel = ibv_create_comp_channel(end.context)));
  CHECK((end.cq = ibv_create_cq(end.context, 2 * DEPTH, end.bytes, end.channel, 0)));
  struct ibv_qp_init_attr wanted = usual_qp(&end);
  CHECK((end.qp = ibv_create_qp(end.pd, &wanted)));
  // The PSNs wrap.
  end.own = (struct card){.qp = end.qp->qp_num, .psn = 0xffffff - seed, .key = end.mr->rkey, .address = (uintptr_t)end.bytes};
  CHECK(ibv_query_gid(end.context, 1, 0, &end.own.gid) == 0);
  CHECK(enter(&end, IBV_QPS_INIT) == 0);
  return end;
}

int enter(struct end *end, enum ibv_qp_state state) {
  static const int masks[IBV_QPS_UNKNOWN] = {
      [IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
      [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
                      IBV_QP_MIN_RNR_TIMER,
      [IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
  };
  struct ibv_qp_attr attributes = {
      .qp_state = state, .port_num = 1, .qp_access_flags = REMOTE, .path_mtu = IBV_MTU_1024,
      .ah_attr = {.grh = {.dgid = end->peer.gid, .hop_limit = 1}, .is_global = 1, .port_num = 1},
      .dest_qp_num = end->peer.qp, .rq_psn = end->peer.psn, .max_dest_rd_atomic = 4, .min_rnr_timer = 1,
      .sq_psn = end->own.psn, .timeout = 14, .retry_cnt = 7, .rnr_retry = end->rnr_retry, .max_rd_atomic = 4,
  };
  return ibv_modify_qp(end->qp, &attributes, IBV_QP_STATE | masks[state]);
}

enum ibv_qp_state state_of(const struct end *end) {
  struct ibv_qp_attr attributes;
  struct ibv_qp_init_attr initial;
  CHECK(ibv_query_qp(end->qp, &attributes, IBV_QP_STATE, &initial) == 0);
  CHECK(end->qp->state == attributes.qp_state);
  return attributes.qp_state;
}

void join(struct end *a, struct end *b) {
  a->peer = b->own;
  b->peer = a->own;
  CHECK(enter(a, IBV_QPS_RTR) == 0 && enter(a, IBV_QPS_RTS) == 0);
  CHECK(enter(b, IBV_QPS_RTR) == 0 && enter(b, IBV_QPS_RTS) == 0);
}

int spawn(void (*child)(int), pid_t *pid) {
  int sockets[2];
  CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) == 0);
  if ((*pid = fork()) == 0) {
    close(sockets[0]);
    child(sockets[1]);
    exit(0);
  }
  close(sockets[1]);
  return sockets[0];
}

void reap(pid_t pid) {
  int status;
  CHECK(waitpid(pid, &status, 0) == pid && status == 0);
}

void exchange_cards(struct end *end, int socket) {
  CHECK(write(socket, &end->own, sizeof end->own) > 0 && read(socket, &end->peer, sizeof end->peer) > 0);
}

void meet(int socket) {
  char token = 0;
  CHECK(write(socket, &token, 1) == 1 && read(socket, &token, 1) == 1);
}

struct ibv_sge piece(const struct end *end, size_t offset, uint32_t length) {
  return (struct ibv_sge){(uintptr_t)end->bytes + offset, length, end->mr->lkey};
}

struct ibv_send_wr request(const struct end *end, enum ibv_wr_opcode opcode, struct ibv_sge *sge, size_t offset) {
  struct ibv_send_wr wr = {.wr_id = opcode, .sg_list = sge, .num_sge = sge != NULL, .opcode = opcode};
  wr.send_flags = IBV_SEND_SIGNALED;
  if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    wr.wr.atomic.remote_addr = end->peer.address + offset;
    wr.wr.atomic.rkey = end->peer.key;
  } else {
    wr.wr.rdma.remote_addr = end->peer.address + offset;
    wr.wr.rdma.rkey = end->peer.key;
  }
  return wr;
}

int post(const struct end *end, struct ibv_send_wr wr) {
  struct ibv_send_wr *bad;
  return ibv_post_send(end->qp, &wr, &bad);
}

int post_receive(const struct end *end, uint64_t id, struct ibv_sge *list, int count) {
  struct ibv_recv_wr wr = {.wr_id = id, .sg_list = list, .num_sge = count}, *bad;
  return ibv_post_recv(end->qp, &wr, &bad);
}

struct ibv_wc expect(const struct end *end, enum ibv_wc_status status) {
  struct ibv_wc wc;
  int count;
  while ((count = ibv_poll_cq(end->cq, 1, &wc)) == 0) continue;
  CHECK(count == 1);
  if (wc.status != status) fprintf(stderr, "%lu: %s\n", wc.wr_id, ibv_wc_status_str(wc.status));
  CHECK(wc.status == status && wc.qp_num == end->qp->qp_num);
  return wc;
}

int main(int count, char **arguments) {
#define CASE(name) {#name, name}
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {CASE(queries), CASE(refusals), CASE(states), CASE(verbs),  CASE(crowd),  CASE(threads),
               CASE(events),  CASE(errors),   CASE(limits), CASE(killed), CASE(parting), CASE(orphan)};
  for (size_t at = 0; count == 2 && at < sizeof cases / sizeof *cases; at++) {
    if (strcmp(arguments[1], cases[at].name) == 0) return cases[at].run(), 0;
  }
  return 4;
}
