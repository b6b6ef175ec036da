// plait_lookup, for items of 16 bits and reads of eight bytes.
module lookup_top
  import plait_engine_pkg::*;
#(
  parameter int TAGS      = 16,
  parameter int FIRST_TAG = 0
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        push_i,
  input  logic [15:0] item_i,
  input  logic        wanted_i,
  input  logic [63:0] address_i,
  output logic        room_o,
  output logic        read_valid_o,
  output descriptor_t read_o,
  input  logic        read_pop_i,
  input  read_beat_t  beat_i,
  output logic        valid_o,
  output logic [15:0] head_o,
  output logic [63:0] data_o,
  output logic        error_o,
  input  logic        pop_i
);

  plait_lookup #(.T(logic [15:0]), .BYTES(8), .TAGS(TAGS), .FIRST_TAG(FIRST_TAG)) u_lookup (.*);

endmodule
