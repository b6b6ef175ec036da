// The one rule for whoever feeds a per-QP pipeline: a QP waits for its previous event. It also picks any one
// QP to watch, at reset.
module turnstile
  import plait_transport_pkg::*;
#(
  parameter int QPS = 2
) (
  input  logic                   clk_i,
  input  logic                   rst_i,
  input  logic                   valid_i,
  input  qp_t                    qp_i,
  input  pipe_t                  pipe_i,
  output logic [$clog2(QPS)-1:0] watched_o,
  // The stages that hold an event of that QP.
  output logic [STAGES-1:0]      stages_o
);

  always_comb if (valid_i) assume (may_enter(pipe_i.valid, pipe_i.qp, qp_i, QPS));

  always_ff @(posedge clk_i) if (rst_i) watched_o <= qp_i[$clog2(QPS)-1:0];

  for (genvar stage = 0; stage < STAGES; stage++) begin : g_stage
    assign stages_o[stage] = pipe_i.valid[stage] && pipe_i.qp[stage][$clog2(QPS)-1:0] == watched_o;
  end

endmodule
