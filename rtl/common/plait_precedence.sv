// The first of two queues goes before the second, but only 32 times while the second waits.
//
// Latency: one cycle.
module plait_precedence (
  input  logic clk_i,
  input  logic rst_i,
  input  logic first_goes_i,
  input  logic second_waits_i,
  input  logic second_goes_i,
  // The first may not go.
  output logic yields_o
);

  logic [5:0] passed_q;

  assign yields_o = passed_q[5];

  always_ff @(posedge clk_i) begin
    if (first_goes_i) passed_q <= passed_q + 1'b1;
    if (rst_i || !second_waits_i || second_goes_i) passed_q <= '0;
  end

endmodule
