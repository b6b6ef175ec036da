/* The agent's verbs: one device, one protection domain and one completion queue for all QPs. */
#include "agent.h"

#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { PORT = 1, MOST_QPS = 16, QUEUE_DEPTH = 256, READ_LIMIT = 16, GIDS_SEARCHED = 8 };

/* For the calls that return their error. */
#define CALL(function, ...) require(!(errno = function(__VA_ARGS__)), #function)

static struct ibv_context *device;
static struct ibv_pd *domain;
static struct ibv_cq *cq;
static struct ibv_qp *qps[MOST_QPS];
static int gid_index;

static union ibv_gid gid_of(uint32_t address) {
    union ibv_gid gid = {.raw = {[10] = 0xff, [11] = 0xff}};
    address = htonl(address);
    memcpy(&gid.raw[12], &address, sizeof address);
    return gid;
}

/* The kernel fills the table some time after the device appears. */
static int await_gid(union ibv_gid wanted) {
    for (;; usleep(10000)) {
        for (int index = 0; index < GIDS_SEARCHED; index++) {
            union ibv_gid gid;
            if (!ibv_query_gid(device, PORT, index, &gid) && !memcmp(&gid, &wanted, sizeof gid)) return index;
        }
    }
}

/* Says "completion qp id status opcode length has_immediate immediate" for each. */
static void *relay_completions(void *channel) {
    for (;;) {
        CALL(ibv_req_notify_cq, cq, 0);
        struct ibv_wc done;
        int count;
        while ((count = ibv_poll_cq(cq, 1, &done)) > 0) {
            say("completion %u %" PRIu64 " %u %u %u %d %u", done.qp_num, done.wr_id, done.status, done.opcode,
                done.byte_len, !!(done.wc_flags & IBV_WC_WITH_IMM), ntohl(done.imm_data));
        }
        require(count == 0, "ibv_poll_cq");
        struct ibv_cq *woken;
        void *context;
        require(ibv_get_cq_event(channel, &woken, &context) == 0, "ibv_get_cq_event");
        ibv_ack_cq_events(woken, 1);
    }
    return NULL;
}

int open_device(const char *address) {
    struct ibv_device **devices = ibv_get_device_list(NULL);
    require(devices && devices[0], "ibv_get_device_list");
    require((device = ibv_open_device(devices[0])), "ibv_open_device");
    require((domain = ibv_alloc_pd(device)), "ibv_alloc_pd");
    struct ibv_comp_channel *channel = ibv_create_comp_channel(device);
    require(channel, "ibv_create_comp_channel");
    require((cq = ibv_create_cq(device, 2 * MOST_QPS * QUEUE_DEPTH, NULL, channel, 0)), "ibv_create_cq");
    start_thread(relay_completions, channel);
    return gid_index = await_gid(gid_of(ntohl(inet_addr(address))));
}

/* The place of the QP with this number; with 0, a free place. */
static struct ibv_qp **find_qp(uint64_t number) {
    int index = 0;
    while (index < MOST_QPS && (qps[index] ? qps[index]->qp_num : 0) != number) index++;
    errno = ENOENT;
    require(index < MOST_QPS, "QP");
    return &qps[index];
}

void register_region(const uint64_t *arguments) {
    const uint64_t offset = arguments[0], length = arguments[1];
    struct ibv_mr *region = ibv_reg_mr(domain, memory_at(offset, length), length, (unsigned)arguments[2]);
    require(region, "ibv_reg_mr");
    say("ok %" PRIuPTR " %u %u", (uintptr_t)region->addr, region->lkey, region->rkey);
}

void open_qp(const uint64_t *arguments) {
    (void)arguments;
    struct ibv_qp_init_attr shape = {
        .send_cq = cq,
        .recv_cq = cq,
        .cap = {.max_send_wr = QUEUE_DEPTH, .max_recv_wr = QUEUE_DEPTH, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC,
        .sq_sig_all = 1,
    };
    struct ibv_qp *qp = *find_qp(0) = ibv_create_qp(domain, &shape);
    require(qp, "ibv_create_qp");
    struct ibv_qp_attr init = {
        .qp_state = IBV_QPS_INIT,
        .port_num = PORT,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
    };
    CALL(ibv_modify_qp, qp, &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    say("ok %u", qp->qp_num);
}

void connect_qp(const uint64_t *arguments) {
    struct ibv_qp *qp = *find_qp(arguments[0]);
    const struct ibv_global_route route = {
        .dgid = gid_of(arguments[1]), .sgid_index = gid_index, .hop_limit = 64,
    };
    struct ibv_qp_attr settings = {
        .qp_state = IBV_QPS_RTR,
        .ah_attr = {.is_global = 1, .port_num = PORT, .grh = route},
        .dest_qp_num = arguments[2],
        .sq_psn = arguments[3],
        .rq_psn = arguments[4],
        .path_mtu = IBV_MTU_256 + __builtin_ctz(arguments[5] / 256),
        .timeout = arguments[6],
        .retry_cnt = arguments[7],
        .rnr_retry = arguments[8],
        .min_rnr_timer = arguments[9],
        .max_rd_atomic = READ_LIMIT,
        .max_dest_rd_atomic = READ_LIMIT,
    };
    CALL(ibv_modify_qp, qp, &settings,
         IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    settings.qp_state = IBV_QPS_RTS;
    CALL(ibv_modify_qp, qp, &settings,
         IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
             IBV_QP_MAX_QP_RD_ATOMIC);
    say("ok");
}

void report_state(const uint64_t *arguments) {
    struct ibv_qp_attr settings;
    struct ibv_qp_init_attr shape;
    CALL(ibv_query_qp, *find_qp(arguments[0]), &settings, IBV_QP_STATE, &shape);
    say("ok %u", settings.qp_state);
}

void close_qp(const uint64_t *arguments) {
    struct ibv_qp **place = find_qp(arguments[0]);
    CALL(ibv_destroy_qp, *place);
    *place = NULL;
    say("ok");
}

/* `first` is the immediate, the addend or the value to compare with; `second` is the one to swap in. */
void post_request(const uint64_t *arguments) {
    const uint64_t remote_address = arguments[6], remote_key = arguments[7];
    const uint64_t first = arguments[8], second = arguments[9];
    struct ibv_sge local = {.addr = arguments[3], .length = arguments[4], .lkey = arguments[5]};
    struct ibv_send_wr *refused, work = {
        .wr_id = arguments[1], .opcode = arguments[2], .sg_list = &local, .num_sge = local.length > 0,
    };
    if (work.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || work.opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
        work.wr.atomic.remote_addr = remote_address;
        work.wr.atomic.rkey = remote_key;
        work.wr.atomic.compare_add = first;
        work.wr.atomic.swap = second;
    } else {
        work.wr.rdma.remote_addr = remote_address;
        work.wr.rdma.rkey = remote_key;
        work.imm_data = htonl(first);
    }
    CALL(ibv_post_send, *find_qp(arguments[0]), &work, &refused);
    say("ok");
}

void post_receive(const uint64_t *arguments) {
    struct ibv_sge local = {.addr = arguments[2], .length = arguments[3], .lkey = arguments[4]};
    struct ibv_recv_wr *refused, work = {
        .wr_id = arguments[1], .sg_list = &local, .num_sge = local.length > 0,
    };
    CALL(ibv_post_recv, *find_qp(arguments[0]), &work, &refused);
    say("ok");
}
