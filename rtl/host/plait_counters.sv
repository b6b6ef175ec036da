// The event counters.
//
// Latency: an event shows two cycles later; reads are combinational, and zero at other addresses.
module plait_counters
  import plait_regs_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,
  input  counts_t     counts_i,
  input  logic [15:0] address_i,
  output logic [31:0] data_o
);

  counts_t                   counts_q;
  logic [COUNTERS-1:0][31:0] totals_q;
  logic [5:0]                counter;

  assign counter = address_i[7:2];
  assign data_o  = (address_i & 16'hff03) == COUNTER_BASE && counter < 6'(COUNTERS) ? totals_q[counter] : '0;

  always_ff @(posedge clk_i) begin
    if (counts_q != '0) begin
      for (int at = 0; at < COUNTERS; at++) if (counts_q[at]) totals_q[at] <= totals_q[at] + 1'b1;
    end
    counts_q <= counts_i;
    if (rst_i) {counts_q, totals_q} <= '0;
  end

endmodule
