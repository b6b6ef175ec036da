// plait_conveyor gives out each item exactly CYCLES after it took it, and nothing else.
module proof_conveyor #(
  parameter int CYCLES = 1
) (
  input logic clk_i, rst_i, valid_i, item_i
);

  logic                   valid, item;
  logic [CYCLES-1:0][1:0] past_q;

  plait_conveyor #(.CYCLES(CYCLES)) u_dut (.clk_i, .rst_i, .valid_i, .item_i, .valid_o(valid), .item_o(item));

  always_ff @(posedge clk_i) past_q <= rst_i ? '0 : (2 * CYCLES)'({past_q, valid_i, valid_i && item_i});

  claim u_claim (.clk_i, .rst_i, .holds_i({valid, valid && item} == past_q[CYCLES-1]), .lemmas_i(1'b1));

endmodule
