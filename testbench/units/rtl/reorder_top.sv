// plait_reorder, for items of 16 bits.
module reorder_top
  import plait_engine_pkg::*;
#(
  parameter int TAGS      = 16,
  parameter int FIRST_TAG = 0
) (
  input  logic          clk_i,
  input  logic          rst_i,
  input  logic          open_i,
  input  logic [15:0]   item_i,
  input  logic          ended_i,
  output logic [7:0]    tag_o,
  output logic          room_o,
  input  write_status_t end_i,
  output logic          valid_o,
  output logic [15:0]   head_o,
  output logic          error_o,
  input  logic          pop_i,
  output logic          empty_o
);

  plait_reorder #(.T(logic [15:0]), .TAGS(TAGS), .FIRST_TAG(FIRST_TAG)) u_reorder (.*);

endmodule
