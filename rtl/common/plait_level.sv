// A count that goes up and down by one. It has no carry chain, so its inputs may come late in the cycle.
//
// Latency: one cycle.
module plait_level #(
  parameter int              BITS  = 8,
  parameter logic [BITS-1:0] START = '0
) (
  input  logic            clk_i,
  input  logic            rst_i,
  input  logic            up_i,
  input  logic            down_i,
  output logic [BITS-1:0] level_o
);

  // Counting up flips each bit that has only ones below it.
  function automatic logic [BITS-1:0] flips(logic [BITS-1:0] bits);
    logic [BITS-1:0] spoilt = ~bits << 1;
    for (int step = 1; step < BITS; step *= 2) spoilt |= spoilt << step;
    return ~spoilt;
  endfunction

  always_ff @(posedge clk_i) begin
    if (up_i != down_i) level_o <= level_o ^ (down_i ? flips(~level_o) : flips(level_o));
    if (rst_i) level_o <= START;
  end

endmodule
