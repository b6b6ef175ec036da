// A token bucket: `open_o` is set while everything charged has been paid for at the given rate.
//
// Latency: a charge shows in the next cycle. Throughput: one charge a cycle.
module plait_pacer #(
  // Bytes that an idle pacer saves up: 64 KB at most.
  parameter int BURST = 128
) (
  input  logic        clk_i,
  input  logic        rst_i,
  // In 1/256 bytes a cycle.
  input  logic [15:0] rate_i,
  input  logic [14:0] bytes_i,
  output logic        open_o
);

  // In 1/256 bytes, with the savings spent first: enough for 8 MB, past which charges are forgiven.
  typedef logic [31:0] debt_t;

  debt_t debt_q, debt_d;

  assign debt_d = (debt_q > debt_t'(rate_i) ? debt_q - debt_t'(rate_i) : '0)
      + (debt_q[31] ? '0 : debt_t'({bytes_i, 8'b0}));

  always_ff @(posedge clk_i) begin
    debt_q <= debt_d;
    // The same as `debt_d <= 256 * BURST`, without waiting for it.
    open_o <= 32'(bytes_i) <= BURST && debt_q[31:25] == '0
        && 26'(debt_q[24:0]) + 26'({bytes_i, 8'b0}) <= 26'(256 * BURST) + 26'(rate_i);
    if (rst_i) {debt_q, open_o} <= {debt_t'(0), 1'b1};
  end

endmodule
