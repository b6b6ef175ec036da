// Transfers that fail, and peers that end.
#include <signal.h>
#include <sys/mman.h>

#include "fixture.h"

// With the numbers that they had.
static void rejoin(struct end *a, struct end *b) {
  CHECK(state_of(a) == IBV_QPS_ERR);
  CHECK(enter(a, IBV_QPS_RESET) == 0 && enter(a, IBV_QPS_INIT) == 0);
  CHECK(enter(b, IBV_QPS_RESET) == 0 && enter(b, IBV_QPS_INIT) == 0);
  a->own.psn = (a->own.psn + 0x400000) & 0xffffff;
  join(a, b);
}

void errors(void) {
  struct end a = open_end(1), b = open_end(2);
  join(&a, &b);
  struct ibv_sge sge = piece(&a, 0, 100), small = piece(&b, 0, 99);
  struct ibv_send_wr wr = request(&a, IBV_WR_RDMA_WRITE, &sge, BYTES - 99);
  wr.send_flags = 0;
  CHECK(post(&a, wr) == 0 && post(&a, request(&a, IBV_WR_SEND, NULL, 0)) == 0);
  expect(&a, IBV_WC_REM_ACCESS_ERR);
  expect(&a, IBV_WC_WR_FLUSH_ERR);
  CHECK(has_pattern(b.bytes, BYTES, 2, 0));

  rejoin(&a, &b);
  CHECK(post_receive(&b, 0, &small, 1) == 0 && post(&a, request(&a, IBV_WR_SEND, &sge, 0)) == 0);
  expect(&a, IBV_WC_REM_INV_REQ_ERR);
  expect(&b, IBV_WC_LOC_LEN_ERR);

  // A key of another domain.
  a.rnr_retry = 2;
  rejoin(&a, &b);
  CHECK(post(&a, request(&a, IBV_WR_RDMA_WRITE, &small, 0)) == 0);
  expect(&a, IBV_WC_LOC_PROT_ERR);

  rejoin(&a, &b);
  CHECK(post(&a, request(&a, IBV_WR_SEND, NULL, 0)) == 0);
  expect(&a, IBV_WC_RNR_RETRY_EXC_ERR);

  rejoin(&a, &b);
  CHECK(munmap(b.bytes, 4096) == 0 && post(&a, request(&a, IBV_WR_RDMA_WRITE, &sge, 0)) == 0);
  expect(&a, IBV_WC_REM_OP_ERR);

  rejoin(&a, &b);
  CHECK(ibv_destroy_qp(b.qp) == 0 && post(&a, request(&a, IBV_WR_RDMA_WRITE, NULL, 0)) == 0);
  expect(&a, IBV_WC_RETRY_EXC_ERR);
}

void limits(void) {
  struct end a = open_end(1), b = open_end(2);
  join(&a, &b);
  struct ibv_sge sge = piece(&a, 0, INLINE + 1);
  struct ibv_send_wr wr = request(&a, IBV_WR_SEND, &sge, 0), list[DEPTH + 1], *bad;
  wr.send_flags |= IBV_SEND_INLINE;
  CHECK(post(&a, wr) == EINVAL && post(&a, request(&a, IBV_WR_SEND_WITH_INV, &sge, 0)) == EOPNOTSUPP);
  CHECK(post(&a, request(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, NULL, 0)) == EINVAL);
  wr.sg_list = (void *)8;
  CHECK(post(&a, wr) == EFAULT);

  // Those before the first that does not fit are posted. Polling their one completion makes room.
  for (int at = 0; at <= DEPTH; at++) {
    list[at] = request(&a, IBV_WR_RDMA_WRITE, NULL, 0);
    list[at].wr_id = at, list[at].next = &list[at + 1], list[at].send_flags = at == DEPTH - 1 ? IBV_SEND_SIGNALED : 0;
  }
  list[DEPTH].next = NULL;
  for (int round = 0; round < 2; round++) {
    CHECK(ibv_post_send(a.qp, list, &bad) == ENOMEM && bad == &list[DEPTH]);
    CHECK(expect(&a, IBV_WC_SUCCESS).wr_id == DEPTH - 1);
  }

  // A list that never ends fills the queue. Its flushed receives overrun a CQ of one entry.
  struct ibv_recv_wr loop = {.next = &loop}, *bad_receive;
  CHECK(ibv_post_recv(b.qp, &loop, &bad_receive) == ENOMEM && bad_receive == &loop);
  CHECK(ibv_resize_cq(b.cq, 1) == 0 && enter(&b, IBV_QPS_ERR) == 0);
  struct ibv_async_event event;
  CHECK(ibv_get_async_event(b.context, &event) == 0 && event.event_type == IBV_EVENT_CQ_ERR && event.element.cq == b.cq);
  ibv_ack_async_event(&event);
  expect(&b, IBV_WC_WR_FLUSH_ERR);
  CHECK(ibv_poll_cq(b.cq, 1, &(struct ibv_wc){0}) < 0);
}

static struct end connected(int socket, uint8_t seed) {
  struct end end = open_end(seed);
  exchange_cards(&end, socket);
  CHECK(post_receive(&end, 1, NULL, 0) == 0 && post_receive(&end, 2, NULL, 0) == 0);
  CHECK(enter(&end, IBV_QPS_RTR) == 0 && enter(&end, IBV_QPS_RTS) == 0);
  meet(socket);
  return end;
}

static void victim(int socket) {
  connected(socket, 2);
  pause();
}

// The survivor only waits for a message.
void killed(void) {
  pid_t child;
  struct end end = connected(spawn(victim, &child), 1);
  CHECK(kill(child, SIGKILL) == 0);
  CHECK(expect(&end, IBV_WC_RETRY_EXC_ERR).wr_id == 1 && expect(&end, IBV_WC_WR_FLUSH_ERR).wr_id == 2);
  struct ibv_async_event event;
  CHECK(ibv_get_async_event(end.context, &event) == 0 && event.event_type == IBV_EVENT_QP_FATAL);
}

static void hasty(int socket) {
  struct end end = connected(socket, 2);
  expect(&end, IBV_WC_SUCCESS);
}

// Each receiver exits as soon as it has its message. Under loss, some of their acknowledgements are lost.
void parting(void) {
  for (int round = 0; round < 12; round++) {
    pid_t child;
    struct end end = connected(spawn(hasty, &child), 1);
    CHECK(post(&end, request(&end, IBV_WR_SEND, NULL, 0)) == 0);
    expect(&end, IBV_WC_SUCCESS);
    reap(child);
    CHECK(ibv_close_device(end.context) == 0);
  }
}

static void left_behind(int socket) {
  struct end end = open_end(1);
  struct ibv_cq *cq;
  void *cq_context;
  meet(socket);
  CHECK(ibv_get_cq_event(end.channel, &cq, &cq_context) == -1);
  // By then another hub has the socket, and other callers. The first call may still find the old line.
  while (access("next", F_OK) != 0) usleep(10000);
  CHECK(ibv_query_gid(end.context, 1, 0, &end.own.gid) == -1);
  REFUSED(ibv_query_gid(end.context, 1, 0, &end.own.gid) == -1, ENODEV);
  CHECK(unlink("next") == 0);
}

void orphan(void) {
  pid_t child;
  meet(spawn(left_behind, &child));
}
