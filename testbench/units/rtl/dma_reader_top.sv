// plait_dma_reader, for items of 16 bits.
module dma_reader_top
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int TAGS      = 128,
  parameter int FIRST_TAG = 0,
  parameter int ROWS      = 512
) (
  input  logic         clk_i,
  input  logic         rst_i,
  output logic         room_o,
  output logic [7:0]   tag_o,
  input  logic         request_i,
  input  len_t         len_i,
  input  logic [15:0]  item_i,
  input  read_beat_t   beat_i,
  output logic         valid_o,
  output logic [15:0]  head_o,
  output logic         error_o,
  input  logic         pop_i,
  input  row_request_t rows_i,
  output row_t         row_o,
  output logic         empty_o
);

  plait_dma_reader #(.T(logic [15:0]), .TAGS(TAGS), .FIRST_TAG(FIRST_TAG), .ROWS(ROWS)) u_reader (.*);

endmodule
