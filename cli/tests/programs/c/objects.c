// The device and its objects, with no traffic.
#include <infiniband/mlx5dv.h>
#include <sys/mman.h>

#include "fixture.h"

void queries(void) {
  struct end end = open_end(1);
  struct ibv_device_attr_ex device;
  CHECK(ibv_query_device_ex(end.context, NULL, &device) == 0);
  CHECK(device.orig_attr.max_qp == 1024 && device.orig_attr.max_sge == 4 && device.orig_attr.max_srq == 0);
  CHECK(device.orig_attr.atomic_cap == IBV_ATOMIC_HCA && device.orig_attr.phys_port_cnt == 1);
  CHECK(device.orig_attr.node_guid == ibv_get_device_guid(end.context->device));
  CHECK(strcmp(end.context->device->name, "plait0") == 0 && end.context->num_comp_vectors == 1);

  struct ibv_port_attr port;
  CHECK(ibv_query_port(end.context, 1, &port) == 0);
  CHECK(port.state == IBV_PORT_ACTIVE && port.active_mtu == IBV_MTU_4096 && port.link_layer == IBV_LINK_LAYER_ETHERNET);
  CHECK(ibv_query_port(end.context, 2, &port) == EINVAL);

  struct ibv_gid_entry table[8];
  CHECK(ibv_query_gid_table(end.context, table, 8, 0) == 4 && ibv_query_gid_table(end.context, table, 3, 0) == -EINVAL);
  CHECK(table[3].gid_index == 3 && table[3].gid_type == IBV_GID_TYPE_ROCE_V2);
  CHECK(memcmp(table[3].gid.raw, "\0\0\0\0\0\0\0\0\0\0\xff\xff\xc0\0\2\1", 16) == 0);
  CHECK(ibv_query_gid_ex(end.context, 1, 4, table, 0) == EINVAL);
  __be16 pkey;
  CHECK(ibv_query_pkey(end.context, 1, 0, &pkey) == 0 && ibv_get_pkey_index(end.context, 1, pkey) == 0);

  CHECK(end.mr->pd == end.pd && end.mr->addr == end.bytes && end.mr->length == BYTES);
  CHECK(end.cq->cq_context == end.bytes && end.cq->channel == end.channel && end.cq->cqe >= 2 * DEPTH);
  CHECK(end.qp->pd == end.pd && end.qp->recv_cq == end.cq && end.qp->qp_type == IBV_QPT_RC);
  CHECK(ibv_resize_cq(end.cq, 1000) == 0 && end.cq->cqe >= 1000);

  CHECK(ibv_dealloc_pd(end.pd) == EBUSY && ibv_destroy_cq(end.cq) == EBUSY);
  CHECK(ibv_destroy_qp(end.qp) == 0 && ibv_destroy_comp_channel(end.channel) == EBUSY);
  CHECK(ibv_destroy_cq(end.cq) == 0 && ibv_destroy_comp_channel(end.channel) == 0);
  CHECK(ibv_dereg_mr(end.mr) == 0 && ibv_dealloc_pd(end.pd) == 0 && ibv_close_device(end.context) == 0);
}

void refusals(void) {
  struct end end = open_end(1);
  REFUSED(!ibv_create_srq(end.pd, &(struct ibv_srq_init_attr){.attr = {1, 1, 0}}), EOPNOTSUPP);
  REFUSED(!ibv_create_ah(end.pd, &(struct ibv_ah_attr){.port_num = 1}), EOPNOTSUPP);
  REFUSED(!ibv_alloc_mw(end.pd, IBV_MW_TYPE_1), EOPNOTSUPP);
  REFUSED(!ibv_create_cq_ex(end.context, &(struct ibv_cq_init_attr_ex){.cqe = 1}), EOPNOTSUPP);
  REFUSED(!ibv_qp_to_qp_ex(end.qp), EOPNOTSUPP);
  REFUSED(ibv_rereg_mr(end.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, 0) == IBV_REREG_MR_ERR_INPUT, EOPNOTSUPP);
  CHECK(ibv_attach_mcast(end.qp, &end.own.gid, 0) == EOPNOTSUPP && ibv_req_notify_cq(end.cq, 1) == EOPNOTSUPP);
  CHECK(!mlx5dv_is_supported(end.context->device));
  CHECK(mlx5dv_query_device(end.context, &(struct mlx5dv_context){0}) == EOPNOTSUPP);

  struct ibv_qp_init_attr wanted = usual_qp(&end);
  wanted.qp_type = IBV_QPT_UD;
  REFUSED(!ibv_create_qp(end.pd, &wanted), EOPNOTSUPP);
  wanted = usual_qp(&end), wanted.cap.max_send_sge = 5;
  REFUSED(!ibv_create_qp(end.pd, &wanted), EINVAL);
  wanted = usual_qp(&end), wanted.send_cq = NULL;
  REFUSED(!ibv_create_qp(end.pd, &wanted), EINVAL);
  REFUSED(!ibv_create_qp(end.pd, NULL), EFAULT);
  REFUSED(!ibv_create_cq(end.context, -1, NULL, NULL, 0), EINVAL);

  REFUSED(!ibv_reg_mr(end.pd, end.bytes, BYTES, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
  REFUSED(!ibv_reg_mr(end.pd, end.bytes, BYTES, IBV_ACCESS_REMOTE_WRITE), EINVAL);
  REFUSED(!ibv_reg_mr(end.pd, (void *)8, 8, 0), EFAULT);
  CHECK(mprotect(end.bytes + 4096, 4096, PROT_READ) == 0);
  REFUSED(!ibv_reg_mr(end.pd, end.bytes, BYTES, IBV_ACCESS_LOCAL_WRITE), EFAULT);
  CHECK(ibv_reg_mr(end.pd, end.bytes, BYTES, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_RELAXED_ORDERING));

  // Handles that are false, or of another kind.
  CHECK(ibv_dealloc_pd((void *)end.cq) == EINVAL && ibv_destroy_qp(NULL) == EINVAL && ibv_dereg_mr((void *)1) == EINVAL);
  REFUSED(!ibv_alloc_pd((void *)end.channel), EINVAL);
  REFUSED(!ibv_open_device((void *)end.pd), ENODEV);
  CHECK(ibv_close_device(end.context) == 0 && ibv_destroy_qp(end.qp) == EINVAL);
}

void states(void) {
  struct end end = open_end(1);
  CHECK(post(&end, request(&end, IBV_WR_SEND, NULL, 0)) == EINVAL);
  CHECK(enter(&end, IBV_QPS_RTS) == EINVAL);
  CHECK(enter(&end, IBV_QPS_RTR) == ENETUNREACH && state_of(&end) == IBV_QPS_INIT);
  end.peer = end.own;
  struct ibv_qp_attr attributes = {.qp_state = IBV_QPS_RTR};
  CHECK(ibv_modify_qp(end.qp, &attributes, IBV_QP_STATE) == EINVAL);

  // Receives are flushed even if the QP was never connected, and so is what is posted afterwards.
  CHECK(post_receive(&end, 5, NULL, 0) == 0 && enter(&end, IBV_QPS_ERR) == 0);
  CHECK(expect(&end, IBV_WC_WR_FLUSH_ERR).wr_id == 5);
  CHECK(post_receive(&end, 6, NULL, 0) == 0 && expect(&end, IBV_WC_WR_FLUSH_ERR).wr_id == 6);
  CHECK(post(&end, request(&end, IBV_WR_SEND, NULL, 0)) == 0 && expect(&end, IBV_WC_WR_FLUSH_ERR).wr_id == IBV_WR_SEND);

  // A reset forgets work without a completion.
  CHECK(enter(&end, IBV_QPS_RESET) == 0 && post_receive(&end, 7, NULL, 0) == EINVAL);
  CHECK(enter(&end, IBV_QPS_INIT) == 0 && post_receive(&end, 7, NULL, 0) == 0 && enter(&end, IBV_QPS_RESET) == 0);
  CHECK(ibv_poll_cq(end.cq, 1, &(struct ibv_wc){0}) == 0);

  // The QP is its own peer.
  CHECK(enter(&end, IBV_QPS_INIT) == 0 && enter(&end, IBV_QPS_RTR) == 0 && enter(&end, IBV_QPS_RTS) == 0);
  CHECK(enter(&end, IBV_QPS_SQD) == EOPNOTSUPP);
  struct ibv_qp_init_attr initial;
  CHECK(ibv_query_qp(end.qp, &attributes, 0, &initial) == 0 && initial.cap.max_inline_data == INLINE);
  CHECK(attributes.sq_psn == end.own.psn && attributes.retry_cnt == 7 && attributes.max_rd_atomic == 4);
  struct ibv_sge sge = piece(&end, 0, 100);
  CHECK(post(&end, request(&end, IBV_WR_RDMA_WRITE, &sge, 500)) == 0);
  expect(&end, IBV_WC_SUCCESS);
  CHECK(has_pattern(end.bytes + 500, 100, 1, 0));
}
