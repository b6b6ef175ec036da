// Transfers that succeed.
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>

#include "fixture.h"

enum { WRITTEN = 1001, SENT = 40000, INLINED = 60000, WORD = 64000, FETCHED = 70000, LONG = 20001 };

// It never leaves RTR, though it answers READs and atomics.
static void target(int socket) {
  struct end end = open_end(2);
  exchange_cards(&end, socket);
  struct ibv_sge scattered[] = {piece(&end, SENT, 3), piece(&end, SENT + 100, 0), piece(&end, SENT + 3, 9000)};
  struct ibv_sge small = piece(&end, INLINED, INLINE);
  CHECK(post_receive(&end, 1, NULL, 0) == 0 && post_receive(&end, 2, scattered, 3) == 0);
  CHECK(enter(&end, IBV_QPS_RTR) == 0 && post_receive(&end, 3, &small, 1) == 0);
  *(uint64_t *)(end.bytes + WORD) = 40;
  meet(socket);

  struct ibv_wc wc = expect(&end, IBV_WC_SUCCESS);
  CHECK(wc.wr_id == 1 && wc.opcode == IBV_WC_RECV_RDMA_WITH_IMM && wc.byte_len == 5);
  CHECK(wc.wc_flags == IBV_WC_WITH_IMM && ntohl(wc.imm_data) == 0x01020304);
  CHECK(has_pattern(end.bytes + WRITTEN, LONG, 1, 3) && has_pattern(end.bytes, 5, 1, 0));
  CHECK(end.bytes[WRITTEN - 1] == pattern(2, WRITTEN - 1) && end.bytes[WRITTEN + LONG] == pattern(2, WRITTEN + LONG));
  wc = expect(&end, IBV_WC_SUCCESS);
  CHECK(wc.wr_id == 2 && wc.opcode == IBV_WC_RECV && wc.byte_len == 4100 && wc.wc_flags == 0);
  CHECK(has_pattern(end.bytes + SENT, 4100, 1, 0));
  wc = expect(&end, IBV_WC_SUCCESS);
  CHECK(wc.opcode == IBV_WC_RECV && wc.byte_len == 6 && ntohl(wc.imm_data) == 9);
  CHECK(memcmp(end.bytes + INLINED, "inline", 6) == 0);
  meet(socket);
  CHECK(*(uint64_t *)(end.bytes + WORD) == 77);
}

static void push(const struct end *end) {
  struct ibv_sge whole = piece(end, 3, LONG), few = piece(end, 0, 5);
  struct ibv_sge gathered[] = {piece(end, 0, 1), piece(end, 1, 2047), piece(end, 2048, 2000), piece(end, 4048, 52)};
  char text[] = "inline";
  struct ibv_sge unregistered[] = {{(uintptr_t)text, 2, 0}, {(uintptr_t)text + 2, 4, 0}};
  struct ibv_send_wr list[] = {
      request(end, IBV_WR_RDMA_WRITE, &whole, WRITTEN), request(end, IBV_WR_RDMA_WRITE_WITH_IMM, &few, 0),
      request(end, IBV_WR_SEND, gathered, 0), request(end, IBV_WR_SEND_WITH_IMM, unregistered, 0)};
  list[0].next = &list[1], list[0].send_flags = 0;
  list[1].next = &list[2], list[1].imm_data = htonl(0x01020304);
  list[2].next = &list[3], list[2].num_sge = 4;
  list[3].num_sge = 2, list[3].imm_data = htonl(9), list[3].send_flags |= IBV_SEND_INLINE;
  CHECK(post(end, list[0]) == 0);
  memset(text, 0, sizeof text);
  struct ibv_wc wc = expect(end, IBV_WC_SUCCESS);
  CHECK(wc.wr_id == IBV_WR_RDMA_WRITE_WITH_IMM && wc.opcode == IBV_WC_RDMA_WRITE);
  CHECK(expect(end, IBV_WC_SUCCESS).opcode == IBV_WC_SEND && expect(end, IBV_WC_SUCCESS).opcode == IBV_WC_SEND);
}

static void fetch(const struct end *end) {
  struct ibv_sge sink[] = {piece(end, FETCHED, 7), piece(end, FETCHED + 7, LONG - 7)};
  struct ibv_sge result = piece(end, WORD, 8), fetched = piece(end, FETCHED, LONG);
  struct ibv_send_wr wr = request(end, IBV_WR_RDMA_READ, sink, FETCHED + 1);
  wr.num_sge = 2;
  CHECK(post(end, wr) == 0);
  // Only the fence makes this send what the READ brings.
  wr = request(end, IBV_WR_RDMA_WRITE, &fetched, FETCHED + LONG + 1);
  wr.send_flags = IBV_SEND_FENCE;
  CHECK(post(end, wr) == 0);
  struct ibv_wc wc = expect(end, IBV_WC_SUCCESS);
  CHECK(wc.opcode == IBV_WC_RDMA_READ && wc.byte_len == LONG);
  struct ibv_sge again = piece(end, 0, LONG);
  CHECK(post(end, request(end, IBV_WR_RDMA_READ, &again, FETCHED + LONG + 1)) == 0);
  expect(end, IBV_WC_SUCCESS);
  CHECK(has_pattern(end->bytes + FETCHED, LONG, 2, FETCHED + 1) && has_pattern(end->bytes, LONG, 2, FETCHED + 1));

  wr = request(end, IBV_WR_ATOMIC_FETCH_AND_ADD, &result, WORD);
  wr.wr.atomic.compare_add = 2;
  CHECK(post(end, wr) == 0 && expect(end, IBV_WC_SUCCESS).opcode == IBV_WC_FETCH_ADD);
  CHECK(*(uint64_t *)(end->bytes + WORD) == 40);
  wr = request(end, IBV_WR_ATOMIC_CMP_AND_SWP, &result, WORD);
  wr.wr.atomic.compare_add = 42, wr.wr.atomic.swap = 77;
  CHECK(post(end, wr) == 0 && expect(end, IBV_WC_SUCCESS).opcode == IBV_WC_COMP_SWAP);
  CHECK(*(uint64_t *)(end->bytes + WORD) == 42);
}

void verbs(void) {
  pid_t child;
  struct end end = open_end(1);
  int socket = spawn(target, &child);
  exchange_cards(&end, socket);
  CHECK(memcmp(&end.own.gid, &end.peer.gid, sizeof end.own.gid) != 0);
  CHECK(enter(&end, IBV_QPS_RTR) == 0 && enter(&end, IBV_QPS_RTS) == 0);
  meet(socket);
  push(&end);
  fetch(&end);
  meet(socket);
  reap(child);
}

static void visitor(int socket) {
  struct end end = open_end(3);
  exchange_cards(&end, socket);
  CHECK(enter(&end, IBV_QPS_RTR) == 0 && enter(&end, IBV_QPS_RTS) == 0);
  meet(socket);
  struct ibv_sge whole = piece(&end, 0, BYTES);
  CHECK(post(&end, request(&end, IBV_WR_RDMA_WRITE, &whole, 0)) == 0);
  expect(&end, IBV_WC_SUCCESS);
}

void crowd(void) {
  enum { VISITORS = 4 };
  struct end ends[VISITORS];
  pid_t children[VISITORS];
  int sockets[VISITORS];
  for (int at = 0; at < VISITORS; at++) {
    ends[at] = open_end(1);
    exchange_cards(&ends[at], sockets[at] = spawn(visitor, &children[at]));
    CHECK(enter(&ends[at], IBV_QPS_RTR) == 0);
  }
  for (int at = 0; at < VISITORS; at++) meet(sockets[at]);
  for (int at = 0; at < VISITORS; at++) {
    reap(children[at]);
    CHECK(has_pattern(ends[at].bytes, BYTES, 3, 0));
  }
}

static void *echo(void *end) {
  for (int round = 0; round < 20; round++) {
    expect(end, IBV_WC_SUCCESS);
    CHECK(post_receive(end, 0, NULL, 0) == 0 && post(end, request(end, IBV_WR_SEND, NULL, 0)) == 0);
    CHECK(expect(end, IBV_WC_SUCCESS).opcode == IBV_WC_SEND);
  }
  return NULL;
}

void threads(void) {
  struct end a = open_end(1), b = open_end(2);
  join(&a, &b);
  pthread_t thread;
  CHECK(post_receive(&b, 0, NULL, 0) == 0 && pthread_create(&thread, NULL, echo, &b) == 0);
  for (int round = 0; round < 20; round++) {
    CHECK(post_receive(&a, 0, NULL, 0) == 0 && post(&a, request(&a, IBV_WR_SEND, NULL, 0)) == 0);
    CHECK(expect(&a, IBV_WC_SUCCESS).opcode + expect(&a, IBV_WC_SUCCESS).opcode == IBV_WC_SEND + IBV_WC_RECV);
  }
  CHECK(pthread_join(thread, NULL) == 0);
}

void events(void) {
  struct end a = open_end(1), b = open_end(2);
  join(&a, &b);
  struct ibv_cq *cq;
  void *cq_context;
  CHECK(ibv_req_notify_cq(a.cq, 0) == 0 && post(&a, request(&a, IBV_WR_RDMA_WRITE, NULL, 0)) == 0);
  CHECK(ibv_get_cq_event(a.channel, &cq, &cq_context) == 0 && cq == a.cq && cq_context == a.bytes);
  ibv_ack_cq_events(cq, 1);
  expect(&a, IBV_WC_SUCCESS);

  // One request for notice gives one event.
  CHECK(post(&a, request(&a, IBV_WR_RDMA_WRITE, NULL, 0)) == 0);
  expect(&a, IBV_WC_SUCCESS);
  CHECK(fcntl(a.channel->fd, F_SETFL, O_NONBLOCK) == 0);
  REFUSED(ibv_get_cq_event(a.channel, &cq, &cq_context) == -1, EAGAIN);

  // The network runs while the program waits outside any verb. An event goes with its CQ.
  CHECK(ibv_req_notify_cq(a.cq, 0) == 0 && post(&a, request(&a, IBV_WR_RDMA_WRITE, NULL, 0)) == 0);
  CHECK(poll(&(struct pollfd){.fd = a.channel->fd, .events = POLLIN}, 1, -1) == 1);
  CHECK(ibv_destroy_qp(a.qp) == 0 && ibv_destroy_cq(a.cq) == 0);
  REFUSED(ibv_get_cq_event(a.channel, &cq, &cq_context) == -1, EAGAIN);
}
