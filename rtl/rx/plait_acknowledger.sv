// Releases the feedback and the completions of packets whose writes have ended.
//
// The bitmap has already counted a packet whose write then fails. So each QP's earliest such PSN is
// kept here, and nothing from it on is ever acknowledged or completed as good.
//
// Latency: two cycles. Throughput: one packet in three cycles.
module plait_acknowledger
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        valid_i,
  input  sequel_t     sequel_i,
  input  logic        error_i,
  output logic        pop_o,

  input  logic        feedback_room_i,
  output logic        feedback_valid_o,
  output outgoing_t   feedback_o,
  input  logic        completion_room_i,
  output logic        completion_valid_o,
  output completion_t completion_o
);

  typedef logic [$clog2(QPS)-1:0] number_t;

  typedef struct packed {
    logic valid;
    psn_t psn;
  } hole_t;

  sequel_t   s1_q, s2_q;
  hole_t     s1_hole, s2_hole_q;
  feedback_t s2_feedback;
  logic      s1_valid_q, s2_valid_q, s1_error_q, s2_passed, unused;

  assign pop_o = valid_i && !s1_valid_q && !s2_valid_q && feedback_room_i && completion_room_i;

  plait_ram #(.T(hole_t), .DEPTH(QPS), .BLOCK(1'b1)) u_holes (
    .clk_i, .write_i(s2_valid_q), .write_at_i(number_t'(s2_q.qp)), .item_i(s2_hole_q),
    .read_i(pop_o), .read_at_i(number_t'(sequel_i.qp)), .item_o(s1_hole)
  );

  always_ff @(posedge clk_i) begin
    {s2_valid_q, s1_valid_q} <= rst_i ? '0 : {s1_valid_q, pop_o};
    if (s1_valid_q) begin
      {s2_q, s2_hole_q} <= {s1_q, s1_hole};
      if (s1_error_q && (!s1_hole.valid || is_backward(s1_q.label.psn - s1_hole.psn))) begin
        s2_hole_q <= {1'b1, s1_q.label.psn};
      end
      if (s1_q.connect) s2_hole_q.valid <= 1'b0;
    end
    if (pop_o) {s1_q, s1_error_q} <= {sequel_i, error_i};
  end

  assign s2_passed = s2_hole_q.valid && is_backward(s2_hole_q.psn - s2_q.feedback.cumulative);
  assign unused    = s2_q.connect;

  always_comb begin
    s2_feedback = s2_q.feedback;
    if (s2_hole_q.valid) s2_feedback.received = '0;
    if (s2_hole_q.valid && s2_hole_q.psn == s2_q.label.psn) s2_feedback.status = STATUS_REMOTE_DMA;
    if (s2_passed) s2_feedback.cumulative = s2_hole_q.psn;
  end

  assign feedback_valid_o = s2_valid_q && s2_q.reply;
  assign feedback_o = '{
    qp: s2_q.qp,
    opcode: OP_FEEDBACK,
    label: s2_q.label,
    since: s2_q.since,
    body: {s2_feedback, {$bits(body_t) - $bits(feedback_t){1'b0}}},
    payload: '0,
    status: STATUS_OK
  };
  assign completion_valid_o = s2_valid_q && s2_q.completed.valid;
  assign completion_o = '{
    qp: s2_q.qp,
    cq: s2_q.completed.cq,
    end_index: s2_q.completed.end_index,
    status: s2_passed && s2_q.completed.status == STATUS_OK ? STATUS_LOCAL_DMA : s2_q.completed.status
  };

endmodule
