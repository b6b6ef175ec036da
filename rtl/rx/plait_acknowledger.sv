// Releases the answers and the completions of packets whose writes have ended.
//
// The receiver has already counted a packet that then cannot be written. So each QP's earliest such request,
// and its earliest such response, are kept here as holes. Nothing from a hole on is ever acknowledged or
// completed as good.
//
// Latency: two cycles. Throughput: one write in three cycles, and two more to fail a receive.
module plait_acknowledger
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  ticks_t      now_i,

  input  logic        valid_i,
  input  sequel_t     sequel_i,
  input  logic        error_i,
  output logic        pop_o,

  // For one of each of these, and three completions.
  input  logic        room_i,
  output logic        feedback_valid_o,
  output outgoing_t   feedback_o,
  output logic        owed_valid_o,
  output owed_t       owed_o,
  output logic        notice_valid_o,
  output notice_t     notice_o,
  // In the cycle after a notice that the whole QP fails. `notice_o` still names it.
  output logic        failed_o,
  output logic        completion_valid_o,
  output completion_t completion_o
);

  typedef logic [$clog2(QPS)-1:0] number_t;

  typedef struct packed {
    mishap_e mishap;  // MISHAP_NONE if there is no hole
    psn_t    psn;
  } hole_t;

  typedef struct packed {
    hole_t      request;
    hole_t      response;
    logic       in_send;   // The request was a SEND, for this receive entry
    index_t     entry;
    logic [1:0] untold;    // Completions still due for that: of the entries before it, and its own
    logic       passed;    // Every request before the hole has been carried out
    index_t     told;      // The end of the last completion
  } state_t;

  sequel_t s1_q, s2_q;
  state_t  s1_state, s2_stored_q, s2_state, s2_state_d;
  ticks_t  s2_waited_q;
  logic    s1_valid_q, s2_valid_q, s2_first_q, s2_stays, unused;

  assign pop_o = valid_i && !s1_valid_q && !s2_valid_q && room_i;

  plait_ram #(.T(state_t), .DEPTH(QPS), .BLOCK(1'b1)) u_holes (
    .clk_i, .write_i(s2_valid_q), .write_at_i(number_t'(s2_q.qp)), .item_i(s2_state_d),
    .read_i(pop_o), .read_at_i(number_t'(sequel_i.qp)), .item_o(s1_state)
  );

  // ---- s1: compare it with both holes

  typedef struct packed {
    logic replaced;  // This packet has failed, and is the hole from now on
    logic open;      // There is a hole, if only from now on
    logic same;
    logic behind;    // The hole lies before the cumulative PSN
  } relation_t;

  relation_t s2_request_q, s2_response_q, s2_relation;
  logic      s1_fails, s2_responds_q, s2_own_behind_q;

  assign s1_fails = s1_q.mishap != MISHAP_NONE && !s1_q.connect;

  function automatic relation_t relate(hole_t hole, logic fails);
    return '{
      replaced: fails && (hole.mishap == MISHAP_NONE || is_backward(s1_q.label.psn - hole.psn)),
      open: fails || hole.mishap != MISHAP_NONE,
      same: hole.psn == s1_q.label.psn,
      behind: is_backward(hole.psn - s1_q.ruling.feedback.cumulative)
    };
  endfunction

  always_ff @(posedge clk_i) begin
    {s2_valid_q, s2_first_q, s1_valid_q} <= rst_i ? '0 : {s1_valid_q || s2_stays, s1_valid_q, pop_o};
    if (s2_valid_q) s2_stored_q <= s2_state_d;
    if (s1_valid_q) begin
      {s2_q, s2_stored_q, s2_waited_q} <= {s1_q, s1_state, now_i - s1_q.since};
      s2_request_q <=
          relate(s1_state.request, s1_fails && !is_response(s1_q.operation) && !s1_state.passed);
      s2_response_q   <= relate(s1_state.response, s1_fails && is_response(s1_q.operation));
      s2_responds_q   <= is_response(s1_q.operation);
      s2_own_behind_q <= is_backward(s1_q.label.psn - s1_q.ruling.feedback.cumulative);
      if (s1_q.connect) s2_stored_q <= '{request: '0, response: '0, told: s1_q.entry, default: '0};
    end
    if (pop_o) begin
      s1_q <= sequel_i;
      if (error_i) s1_q.mishap <= MISHAP_DMA;
    end
  end

  // ---- s2: note a failure

  always_comb begin
    s2_relation = s2_responds_q ? s2_response_q : s2_request_q;
    if (s2_relation.replaced) {s2_relation.same, s2_relation.behind} = {1'b1, s2_own_behind_q};

    s2_state = s2_stored_q;
    if (s2_response_q.replaced) s2_state.response = '{s2_q.mishap, s2_q.label.psn};
    if (s2_request_q.replaced) begin
      s2_state.request                   = '{s2_q.mishap, s2_q.label.psn};
      {s2_state.in_send, s2_state.entry} = {s2_q.operation == OP_SEND, s2_q.entry};
      if (s2_first_q) s2_state.untold = s2_q.operation == OP_SEND ? 2'd2 : 2'd0;
    end
  end

  // ---- s2: amend the answer

  hole_t       s2_hole;
  ruling_t     s2_ruling;
  label_t      s2_label;
  status_e     s2_status;
  index_t      s2_last_news, s2_last_entry_news;
  logic [24:0] s2_held;
  logic        s2_holed, s2_beyond, s2_passes, s2_leaves;

  // How a mishap in this NIC's own list is known to its software.
  function automatic status_e local_status(mishap_e mishap);
    return mishap == MISHAP_ACCESS ? STATUS_LOCAL_ACCESS : mishap == MISHAP_DMA ? STATUS_LOCAL_DMA
        : STATUS_REMOTE_LENGTH;
  endfunction

  assign s2_hole     = s2_responds_q ? s2_state.response : s2_state.request;
  assign s2_holed    = s2_relation.open && !s2_q.connect;
  assign s2_beyond   = s2_holed && s2_relation.behind;
  assign s2_passes   = s2_q.closing && s2_holed && !s2_responds_q && !s2_state.passed
      && (s2_q.rc || (s2_q.ruling.reply == REPLY_FEEDBACK && s2_beyond));
  assign s2_stays    = s2_valid_q && s2_passes && s2_state.untold != '0;
  assign s2_leaves   = s2_valid_q && s2_q.closing && !s2_stays;
  assign s2_held     = 25'(s2_waited_q) + 25'(s2_q.label.stamp.held);
  assign unused      = ^{s2_q, s2_ruling, s2_last_news, s2_last_entry_news};

  always_comb begin
    if (s2_responds_q) s2_status = local_status(s2_hole.mishap);
    else if (s2_hole.mishap == MISHAP_LENGTH) s2_status = STATUS_REMOTE_LENGTH;
    else if (s2_hole.mishap == MISHAP_ACCESS && !s2_state.in_send) s2_status = STATUS_REMOTE_ACCESS;
    else s2_status = STATUS_REMOTE_DMA;
  end

  always_comb begin
    s2_ruling = s2_q.ruling;
    s2_label  = s2_q.label;
    if (s2_holed && s2_ruling.reply inside {REPLY_FEEDBACK, REPLY_LANDED}) begin
      s2_ruling.feedback.received = '0;
      if (s2_beyond || s2_relation.same) s2_ruling.feedback.status = s2_status;
      // The hole's turn has come, and this QP may be flushed before it could be sent again.
      if (s2_beyond) {s2_ruling.feedback.cumulative, s2_label.psn, s2_ruling.lost} = {{2{s2_hole.psn}}, 1'b0};
    end else if (s2_holed && s2_ruling.reply == REPLY_RESPONSE && !s2_q.rc && s2_relation.same) begin
      {s2_ruling.reply, s2_ruling.lost} = {REPLY_FEEDBACK, 1'b0};
      s2_ruling.feedback = refusing(s2_label.psn, s2_status);
    end else if (s2_q.rc && s2_passes) begin
      {s2_ruling.reply, s2_ruling.fatal}                = {REPLY_ACKNOWLEDGE, 1'b1};
      {s2_ruling.feedback.cumulative, s2_ruling.aeth} =
          {s2_hole.psn, refusal(s2_status, s2_q.ruling.aeth.msn)};
    end else if (s2_q.rc && s2_holed && s2_ruling.reply inside {REPLY_RESPONSE, REPLY_ACKNOWLEDGE}) begin
      s2_ruling.reply = REPLY_NONE;
    end
    s2_label.link.valid = s2_ruling.lost;
  end

  always_comb begin
    feedback_valid_o = s2_leaves && (s2_ruling.reply == REPLY_FEEDBACK || s2_ruling.notify);
    feedback_o = '{
      qp: s2_q.qp,
      form: s2_q.rc ? {OP_CNP, 4'b1110} : {OP_FEEDBACK, 4'b0},
      label: s2_label,
      since: s2_q.since,
      marked: 1'b0,
      body: feedback_body(s2_ruling.feedback),
      payload: '0,
      status: STATUS_OK
    };
    if (s2_q.rc) feedback_o.label.psn = '0;

    owed_valid_o = s2_leaves && (s2_ruling.reply inside {REPLY_RESPONSE, REPLY_ACKNOWLEDGE} || s2_q.cancel);
    owed_o = '{
      s2_q.qp, s2_q.cancel, s2_q.rc, OP_ATOMIC_RESPONSE, s2_label, s2_q.since, s2_q.mtu, s2_q.domain,
      s2_q.message, s2_ruling.aeth
    };
    if (s2_q.operation == OP_READ) owed_o.operation = OP_READ_RESPONSE;
    if (s2_q.operation == OP_PULL_PROBE) owed_o.operation = OP_PROBE_RESPONSE;
    if (s2_ruling.reply == REPLY_ACKNOWLEDGE) begin
      {owed_o.operation, owed_o.label.psn} = {OP_ACKNOWLEDGE, s2_ruling.feedback.cumulative};
    end

    notice_valid_o = s2_leaves
        && (s2_ruling.reply inside {REPLY_LANDED, REPLY_ACK, REPLY_CNP} || s2_ruling.fatal);
    notice_o = '{EVENT_FLUSH, s2_q.qp, s2_label, s2_ruling.feedback};
    notice_o.label.stamp.held = s2_held > 25'hffff ? '1 : s2_held[15:0];
    if (s2_q.ruling.reply == REPLY_LANDED) notice_o.kind = EVENT_LANDED;
    if (s2_q.ruling.reply == REPLY_ACK) notice_o.kind = EVENT_ACK;
    if (s2_q.ruling.reply == REPLY_CNP) notice_o.kind = EVENT_CNP;
  end

  always_ff @(posedge clk_i) failed_o <= !rst_i && notice_valid_o && notice_o.kind == EVENT_FLUSH;

  // ---- s2: amend the completion

  logic s2_tells;

  // After a hole, the receiver's own completions may lag behind those made here.
  assign s2_last_news       = s2_q.completed.end_index + ~s2_state.told;
  assign s2_last_entry_news = s2_state.entry - s2_state.told - index_t'(s2_state.untold[1]);
  assign s2_tells = s2_stays ? !s2_last_entry_news[15]
      : s2_q.completed.valid && s2_q.closing && !(s2_state.in_send && s2_last_news[15]);
  assign completion_valid_o = s2_valid_q && s2_tells;

  always_comb begin
    completion_o = '{s2_q.qp, s2_q.completed.cq, s2_q.completed.end_index, s2_q.completed.status};
    if (s2_stays) begin
      completion_o.end_index = s2_state.entry + index_t'(s2_state.untold[0]);
      completion_o.status    = s2_state.untold[1] ? STATUS_OK : local_status(s2_state.request.mishap);
    end else if ((s2_passes || s2_state.passed) && s2_q.completed.status == STATUS_OK) begin
      completion_o.status = s2_state.in_send || s2_state.request.mishap != MISHAP_DMA ? STATUS_FLUSHED
          : STATUS_LOCAL_DMA;
    end

    s2_state_d = s2_state;
    if (s2_tells) s2_state_d.told = completion_o.end_index;
    if (s2_stays) s2_state_d.untold = s2_state.untold - 1'b1;
    else if (s2_passes) s2_state_d.passed = 1'b1;
  end

endmodule
