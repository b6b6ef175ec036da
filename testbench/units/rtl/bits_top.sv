// plait_first_one and plait_tally, on the same bits.
module bits_top
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic             valid_i,
  input  logic [WIDTH-1:0] bits_i,
  output count_t           index_o,
  output count_t           count_o
);

  logic unused;

  assign unused = rst_i;

  plait_first_one #(.WIDTH(WIDTH)) u_first_one (.*);
  plait_tally #(.WIDTH(WIDTH)) u_tally (.*);

endmodule
