// The Internet checksum of a stream of 16-bit words. It takes a beat every cycle, and gives a packet's
// checksum in the cycle after its last.
module checksum #(
    parameter int WORDS = 2
) (
    input  logic                   clk_i,
    input  logic                   rst_i,
    input  logic                   valid_i,
    input  logic                   last_i,
    input  logic [WORDS-1:0][15:0] words_i,
    output logic                   valid_o,
    output logic [           15:0] checksum_o
);
  logic [15:0] sum_d, sum_q;

  always_comb begin
    sum_d = sum_q;
    for (int i = 0; i < WORDS; i++) begin
      logic carry;
      {carry, sum_d} = 17'(sum_d) + 17'(words_i[i]);
      sum_d += 16'(carry);
    end
  end

  always_ff @(posedge clk_i) begin
    valid_o    <= !rst_i && valid_i && last_i;
    checksum_o <= ~sum_d;
    if (rst_i || valid_i && last_i) sum_q <= '0;
    else if (valid_i) sum_q <= sum_d;
  end
endmodule
