// While plait_pacer is open, the bytes charged over any interval up to now are at most its rate times that
// interval, plus BURST. The rate may change in every cycle. Its user must charge within LAG cycles of seeing
// it open.
//
// `excess_q` is the most by which any interval up to now is over the rate: that is what a leaky bucket holds.
module proof_pacer #(
  parameter int BURST = 128
) (
  input logic        clk_i, rst_i,
  input logic [15:0] rate_i,
  input logic [14:0] bytes_i
);

  localparam logic [6:0] LAG = 64;

  logic [39:0] excess_q;
  logic [6:0]  closed_q, closed;
  logic        open;

  plait_pacer #(.BURST(BURST)) u_dut (.clk_i, .rst_i, .rate_i, .bytes_i, .open_o(open));

  assign closed = open ? '0 : closed_q;

  always_comb if (closed == LAG) assume (bytes_i == '0);

  always_ff @(posedge clk_i) begin
    excess_q <= (excess_q > 40'(rate_i) ? excess_q - 40'(rate_i) : '0) + 40'({bytes_i, 8'b0});
    closed_q <= closed + 7'(closed != LAG);
    if (rst_i) {excess_q, closed_q} <= '0;
  end

  claim u_claim (
    .clk_i, .rst_i, .holds_i(!open || excess_q <= 40'(256 * BURST)),
    .lemmas_i(excess_q == 40'(u_dut.debt_q) && closed_q <= LAG
        && excess_q <= 40'(256 * BURST) + 40'({closed_q, 23'b0}))
  );

endmodule
