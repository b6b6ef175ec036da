// plait_conveyor, for items of 16 bits.
module conveyor_top #(
  parameter int CYCLES = 1
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        valid_i,
  input  logic [15:0] item_i,
  output logic        valid_o,
  output logic [15:0] item_o
);

  plait_conveyor #(.T(logic [15:0]), .CYCLES(CYCLES)) u_conveyor (.*);

endmodule
