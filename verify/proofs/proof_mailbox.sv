// plait_mailbox loses and invents nothing, if it is pushed only when it has room.
module proof_mailbox (
  input logic clk_i, rst_i, push_i, item_i, pop_i, pick_i
);

  logic room, valid, head, count, in_order;

  plait_mailbox u_dut (
    .clk_i, .rst_i, .push_i, .item_i, .room_o(room), .valid_o(valid), .head_o(head), .pop_i
  );

  always_comb assume ((room || !push_i) && (valid || !pop_i));

  order #(.MOST(1), .PATIENCE(0)) u_order (
    .clk_i, .rst_i, .pick_i, .push_i, .item_i, .due_i(1'b1), .valid_i(valid), .head_i(head), .pop_i,
    .count_o(count), .holds_o(in_order)
  );

  claim u_claim (.clk_i, .rst_i, .holds_i(in_order && room == !count), .lemmas_i(1'b1));

endmodule
