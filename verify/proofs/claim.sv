// What a harness claims of every cycle after the first, which is a reset. Lemmas are proved with it, and
// give induction what it needs to know of the state.
//
// With STEP defined, this is the step of an induction: from any state, that many good cycles lead to another.
module claim (
  input logic clk_i,
  input logic rst_i,
  input logic holds_i,
  input logic lemmas_i
);

  logic [5:0] age_q;
  logic       good;

  initial age_q = '0;

`ifdef NO_LEMMAS
  assign good = holds_i;
`else
  assign good = holds_i && lemmas_i;
`endif

`ifdef STEP
  always @(posedge clk_i) age_q <= age_q + 6'(age_q < `STEP);

  always_comb begin
    if (age_q < `STEP) assume (good);
    else assert (good);
  end
`else
  always @(posedge clk_i) age_q <= 6'd1;

  always_comb begin
    if (age_q == '0) assume (rst_i);
    else assert (good);
  end
`endif

endmodule
