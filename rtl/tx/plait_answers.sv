// The feedback that waits for the sender.
//
// A QP has one event in seven cycles, and short messages would spend half of them on feedback. So while
// feedback on them comes thick and fast, and has nothing to tell but that the next PSN has arrived, each
// waits for the next, which says all that it does, and is replaced by it. Every eighth PSN ends such a run.
//
// Latency: five cycles, and up to 31 more for the last of a run. Throughput: one a cycle.
module plait_answers
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic             clk_i,
  input  logic             rst_i,

  input  logic             push_i,
  input  incoming_answer_t item_i,
  output logic             room_o,
  output logic             merged_o,

  output logic             valid_o,
  output incoming_answer_t head_o,
  input  logic             pop_i
);

  incoming_answer_t next_q, held_q;
  label_t           label, last;
  feedback_t        feedback;
  // Cycles since `held_q` came, up to 31.
  logic [4:0]       quiet_q;
  logic             pushed_q, plain_q, same_qp_q, follows_q, holding_q, waits_q, recent, passes;
  logic [1:0]       unused;

  assign {label, feedback, last} = {item_i.answer.label, item_i.answer.feedback, next_q.answer.label};
  assign unused[0]               = ^{label, feedback, last};

  assign recent   = quiet_q != '1;
  assign merged_o = pushed_q && holding_q && waits_q && plain_q && same_qp_q && follows_q;
  assign passes   = holding_q && (pushed_q ? !merged_o : !(waits_q && recent));

  always_ff @(posedge clk_i) begin
    if (push_i) begin
      {next_q, same_qp_q} <= {item_i, item_i.qp == next_q.qp};
      plain_q <= feedback.status == STATUS_OK && feedback.size == SIZE_SHORT && feedback.lag == '0
          && !(feedback.marked || feedback.duplicate || feedback.overflow)
          && !(label.link.valid || label.stamp.resend);
      // A run ends before the low bits of the PSN would carry.
      follows_q <= item_i.answer.epoch == next_q.answer.epoch
          && label.psn == {last.psn[23:3], last.psn[2:0] + 1'b1}
          && {label.stamp.slot, label.stamp.port} == {last.stamp.slot, last.stamp.port};
    end

    {pushed_q, holding_q} <= {push_i, pushed_q || (holding_q && !passes)};
    if (recent) quiet_q <= quiet_q + 1'b1;
    if (pushed_q) begin
      {held_q, waits_q, quiet_q} <= {next_q, plain_q && recent && same_qp_q && last.psn[2:0] != '1, 5'd0};
    end
    if (rst_i) {pushed_q, holding_q, quiet_q} <= {2'b0, 5'd31};
  end

  plait_fifo #(.T(incoming_answer_t), .DEPTH(128), .SLACK(2), .REGISTERED(1'b1)) u_queue (
    .clk_i, .rst_i, .push_i(passes), .item_i(held_q), .room_o, .valid_o, .head_o, .pop_i, .empty_o(unused[1])
  );

endmodule
