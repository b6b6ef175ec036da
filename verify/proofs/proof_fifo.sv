// plait_fifo loses, invents and reorders nothing, and tells its room and emptiness exactly, if it is never
// pushed when full or popped when it offers nothing.
module proof_fifo #(
  parameter int DEPTH      = 4,
  parameter int SLACK      = 0,
  parameter bit REGISTERED = 1'b0,
  parameter bit SHORTCUT   = 1'b0
) (
  input logic clk_i, rst_i, push_i, item_i, pop_i, pick_i
);

  logic                   room, valid, head, empty, in_order;
  logic [$clog2(DEPTH):0] count;

  plait_fifo #(.DEPTH(DEPTH), .SLACK(SLACK), .REGISTERED(REGISTERED), .SHORTCUT(SHORTCUT)) u_dut (
    .clk_i, .rst_i, .push_i, .item_i, .room_o(room), .valid_o(valid), .head_o(head), .pop_i, .empty_o(empty)
  );

  always_comb assume (!(push_i && int'(count) == DEPTH) && (valid || !pop_i));

  order #(.MOST(DEPTH), .PATIENCE(REGISTERED ? 2 : 1)) u_order (
    .clk_i, .rst_i, .pick_i, .push_i, .item_i, .due_i(1'b1), .valid_i(valid), .head_i(head), .pop_i,
    .count_o(count), .holds_o(in_order)
  );

  claim u_claim (
    .clk_i, .rst_i, .lemmas_i(1'b1),
    .holds_i(in_order && empty == (count == '0) && room == (int'(count) < DEPTH - SLACK))
  );

endmodule
