// The spine of a per-QP pipeline: which QP is in each stage.
//
// Latency: an event enters s0 in the next cycle. Throughput: one event a cycle, if `may_enter` allows it.
module plait_stages
  import plait_transport_pkg::*;
(
  input  logic  clk_i,
  input  logic  rst_i,
  input  wipe_t wipe_i,
  input  logic  valid_i,
  input  qp_t   qp_i,
  input  logic  s1_connect_i,
  output pipe_t pipe_o
);

  logic [STAGES-1:0] valid_q;
  logic [STAGES-1:2] connect_q;
  qp_t [STAGES-1:0]  qp_q;

  assign pipe_o = '{wipe: wipe_i, valid: valid_q, connect: {connect_q, 2'b0}, qp: qp_q};

  always_ff @(posedge clk_i) begin
    valid_q   <= {valid_q[STAGES-2:0], valid_i};
    connect_q <= {connect_q[STAGES-2:2], valid_q[1] && s1_connect_i};
    qp_q      <= {qp_q[STAGES-2:0], qp_i};
    if (rst_i) {valid_q, connect_q} <= '0;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!rst_i && valid_i) begin
      assert (may_enter(valid_q, qp_q, qp_i, 2 ** $bits(qp_t))) else $error("QP %0d is too soon", qp_i);
    end
  end
`endif

endmodule
