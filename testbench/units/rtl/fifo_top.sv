// plait_fifo, for items of 16 bits.
module fifo_top #(
  parameter int DEPTH = 4,
  parameter int SLACK = 0
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        push_i,
  input  logic [15:0] item_i,
  output logic        room_o,
  output logic        valid_o,
  output logic [15:0] head_o,
  input  logic        pop_i,
  output logic        empty_o
);

  plait_fifo #(.T(logic [15:0]), .DEPTH(DEPTH), .SLACK(SLACK)) u_fifo (.*);

endmodule
