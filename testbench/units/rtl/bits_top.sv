// The modules that work on a ring of bits, all on the same bits, place and count.
module bits_top
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256
) (
  input  logic                     clk_i,
  input  logic                     rst_i,
  input  logic                     valid_i,
  input  logic [WIDTH-1:0]         bits_i,
  input  logic [$clog2(WIDTH)-1:0] from_i,
  input  logic [$clog2(WIDTH):0]   count_i,
  input  logic                     all_i,
  input  logic                     wanted_i,
  output logic                     found_o,
  output logic [$clog2(WIDTH)-1:0] distance_o,
  output logic [$clog2(WIDTH):0]   place_o,
  output count_t                   count_o,
  output logic [WIDTH-1:0]         arc_o,
  output logic [WIDTH-1:0]         spot_o,
  output logic [7:0]               funnel_o,
  output logic [WIDTH-1:0]         rotated_o
);

  logic unused;

  assign unused = rst_i;

  plait_first_one #(.WIDTH(WIDTH)) u_first_one (.*);
  plait_tally #(.WIDTH(WIDTH)) u_tally (.*);
  plait_arc #(.WIDTH(WIDTH)) u_arc (.to_i({1'b0, from_i} + count_i), .marks_o(arc_o), .*);
  plait_spot #(.WIDTH(WIDTH)) u_spot (.place_i(from_i), .marks_o(spot_o), .*);
  plait_funnel #(.WIDTH(8), .WAYS(WIDTH)) u_funnel (
    .bits_i({7'b0, bits_i}), .steps_i(from_i), .bits_o(funnel_o)
  );
  plait_rotator #(.LANE(WIDTH / 64)) u_rotator (.bits_i, .lanes_i(from_i[5:0]), .bits_o(rotated_o));

endmodule
