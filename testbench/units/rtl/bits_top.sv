// Both kinds of plait_first_one, and plait_tally, on the same bits.
module bits_top
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic             valid_i,
  input  logic [WIDTH-1:0] bits_i,
  output count_t           early_index_o,
  output count_t           late_index_o,
  output count_t           count_o
);

  logic unused;

  assign unused = rst_i;

  plait_first_one #(.WIDTH(WIDTH), .CHOOSE_LATE(1'b0)) u_early (.index_o(early_index_o), .*);
  plait_first_one #(.WIDTH(WIDTH), .CHOOSE_LATE(1'b1)) u_late (.index_o(late_index_o), .*);
  plait_tally #(.WIDTH(WIDTH)) u_tally (.*);

endmodule
