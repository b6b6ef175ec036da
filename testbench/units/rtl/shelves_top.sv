// plait_shelves, with the reset that every design must have.
module shelves_top
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic     clk_i,
  input  logic     rst_i,
  input  logic     write_i,
  input  shelf_t   write_at_i,
  input  request_t request_i,
  input  logic     read_i,
  input  shelf_t   read_at_i,
  output request_t request_o
);

  logic unused;

  assign unused = rst_i;

  plait_shelves #(.QPS(QPS)) u_shelves (.*);

endmodule
