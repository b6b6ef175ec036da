// plait_reorder returns its items in order, each once its transfer has ended and with that transfer's error,
// in whatever order the transfers end.
module proof_reorder
  import plait_engine_pkg::*;
#(
  parameter int TAGS = 4
) (
  input logic          clk_i, rst_i, open_i, item_i, ended_i, pop_i, pick_i,
  input write_status_t end_i
);

  localparam int FIRST_TAG = 32;

  typedef logic [$clog2(TAGS)-1:0] slot_t;

  logic [7:0]            tag;
  logic [TAGS-1:0]       running_q, failed_q;
  logic [$clog2(TAGS):0] count;
  slot_t                 oldest_q;
  logic                  room, valid, head, error, empty, ends, in_order;

  plait_reorder #(.TAGS(TAGS), .FIRST_TAG(FIRST_TAG)) u_dut (
    .clk_i, .rst_i, .open_i, .item_i, .ended_i, .tag_o(tag), .room_o(room), .end_i,
    .valid_o(valid), .head_o(head), .error_o(error), .pop_i, .empty_o(empty)
  );

  assign ends = end_i.valid && int'(end_i.tag) / TAGS == FIRST_TAG / TAGS;

  always_comb assume ((room || !open_i) && (valid || !pop_i) && (!ends || running_q[slot_t'(end_i.tag)]));

  always_ff @(posedge clk_i) begin
    if (open_i) {running_q[slot_t'(tag)], failed_q[slot_t'(tag)]} <= {!ended_i, 1'b0};
    if (ends) {running_q[slot_t'(end_i.tag)], failed_q[slot_t'(end_i.tag)]} <= {1'b0, end_i.error};
    oldest_q <= oldest_q + slot_t'(pop_i);
    if (rst_i) {running_q, oldest_q} <= '0;
  end

  order #(.MOST(TAGS), .PATIENCE(1)) u_order (
    .clk_i, .rst_i, .pick_i, .push_i(open_i), .item_i, .due_i(!running_q[oldest_q]),
    .valid_i(valid), .head_i(head), .pop_i, .count_o(count), .holds_o(in_order)
  );

  claim u_claim (
    .clk_i, .rst_i, .lemmas_i(1'b1),
    .holds_i(in_order && empty == (count == '0)
        && (!valid || (!running_q[oldest_q] && error == failed_q[oldest_q])))
  );

endmodule
