// Rotates 64 lanes, so that lane `lanes_i` comes first.
//
// Latency: none; three LUT levels.
module plait_rotator #(
  parameter int LANE = 8
) (
  input  logic [64*LANE-1:0] bits_i,
  input  logic [5:0]         lanes_i,
  output logic [64*LANE-1:0] bits_o
);

  logic [64*LANE-1:0] coarse, fine;

  plait_choice #(.WIDTH(64 * LANE), .STEP(16 * LANE)) u_sixteens (
    .bits_i({bits_i[0+:48*LANE], bits_i}), .way_i(lanes_i[5:4]), .bits_o(coarse)
  );

  plait_choice #(.WIDTH(64 * LANE), .STEP(4 * LANE)) u_fours (
    .bits_i({coarse[0+:12*LANE], coarse}), .way_i(lanes_i[3:2]), .bits_o(fine)
  );

  plait_choice #(.WIDTH(64 * LANE), .STEP(LANE)) u_ones (
    .bits_i({fine[0+:3*LANE], fine}), .way_i(lanes_i[1:0]), .bits_o
  );

endmodule
