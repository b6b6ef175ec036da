// The slice that starts `steps_i` times STEP bits into a vector. The widest steps come first, which takes the
// least logic.
//
// Latency: none; a LUT level for every two bits of `steps_i`.
module plait_funnel #(
  parameter int WIDTH = 1,
  parameter int STEP  = 1,
  // A power of two.
  parameter int WAYS  = 16
) (
  input  logic [WIDTH+STEP*(WAYS-1)-1:0] bits_i,
  input  logic [$clog2(WAYS)-1:0]        steps_i,
  output logic [WIDTH-1:0]               bits_o
);

  localparam int LEVELS = ($clog2(WAYS) + 1) / 2;

  for (genvar level = 0; level < LEVELS; level++) begin : g_level
    // The ways that later levels choose among, and those that this one does.
    localparam int LATER = level == LEVELS - 1 ? 1 : WAYS / 4 ** (level + 1);
    localparam int NOW = WAYS / 4 ** level / LATER;

    logic [WIDTH+STEP*(NOW*LATER-1)-1:0] wide;
    logic [WIDTH+STEP*(LATER-1)-1:0]     narrow;

    if (level == 0) begin : g_first
      assign wide = bits_i;
    end else begin : g_later
      assign wide = g_level[level-1].narrow;
    end

    plait_choice #(.WIDTH($bits(narrow)), .STEP(STEP * LATER), .WAYS(NOW)) u_choice (
      .bits_i(wide), .way_i(steps_i[$clog2(LATER)+:$clog2(NOW)]), .bits_o(narrow)
    );
  end

  assign bits_o = g_level[LEVELS-1].narrow;

endmodule
