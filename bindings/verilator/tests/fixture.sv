// A design for the tests of the binding: ports of every storage size, state that is never reset,
// a counter and an assertion.
module fixture #(
    parameter int WIDE = 65
) (
    input  logic            clk_i,
    input  logic            rst_i,
    input  logic [     4:0] tiny_i,
    input  logic [    11:0] short_i,
    input  logic [    22:3] word_i,
    input  logic [    40:0] long_i,
    input  logic [WIDE-1:0] wide_i,
    input  logic            forbidden_i,
    output logic [    77:0] joined_o,     // the four narrow inputs, at once
    output logic [WIDE-1:0] wide_o,       // wide_i, a cycle later
    output logic [    63:0] unreset_o,
    output logic [     7:0] count_o
);
  logic [63:0] ram[32];

  assign joined_o  = {long_i, word_i, short_i, tiny_i};
  assign unreset_o = ram[tiny_i];

  always_ff @(posedge clk_i) begin
    wide_o  <= wide_i;
    count_o <= rst_i ? '0 : count_o + 1'b1;
    if (&short_i) ram[tiny_i] <= 64'(long_i);
    assert (!forbidden_i) else $error("forbidden with tiny_i = %0d", tiny_i);
  end
endmodule
