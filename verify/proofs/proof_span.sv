// plait_sender never sends a PSN that is its span or more past the cumulative one, and never has more than
// its span outstanding: in either mode, whatever its events say.
module proof_span
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int BITMAP = 64
) (
  input logic          clk_i, rst_i, valid_i, s4_at_hand_i,
  input wipe_t         wipe_i,
  input settings_t     settings_i,
  input tuning_t       tuning_i,
  input sender_event_t event_i,
  input terms_t        s4_terms_i,
  input offer_t        s5_offer_i
);

  localparam int QPS = 2;

  pipe_t               pipe;
  actions_t            actions;
  logic [STAGES-1:0]   mine;
  psn_t                cumulative;
  count_t              span_q, previous_span_q, outstanding, kept_span, unused_bitmap;
  logic [13:0]         reach;
  logic [2*BITMAP-1:0] unused_rings;
  logic                qp, live_q, sends;

  plait_sender #(.QPS(QPS), .BITMAP(BITMAP), .SLOTS(4)) u_dut (
    .clk_i, .rst_i, .wipe_i, .settings_i, .tuning_i, .valid_i, .event_i, .pipe_o(pipe),
    .s4_at_hand_i, .s4_terms_i, .s5_offer_i, .s7_actions_o(actions),
    .s2_progress_o(), .s6_outcome_o(), .s7_wake_o(), .s7_now_o(), .s7_rate_o()
  );

  turnstile #(.QPS(QPS)) u_turnstile (
    .clk_i, .rst_i, .valid_i, .qp_i(event_i.qp), .pipe_i(pipe), .watched_o(qp), .stages_o(mine)
  );

  // The arguments of a command stand still while it runs.
  always_comb if (pipe.connect != '0) assume (settings_i.span == previous_span_q);

  always_ff @(posedge clk_i) begin
    previous_span_q <= settings_i.span;
    if (mine[4] && pipe.connect[4]) live_q <= 1'b0;
    if (mine[6] && pipe.connect[6]) {live_q, span_q} <= {1'b1, settings_i.span};
    if (rst_i) live_q <= 1'b0;
  end

  assign {cumulative, outstanding, unused_rings} = u_dut.u_scoreboard.u_state.u_ram.g_block.items[qp];
  assign {unused_bitmap, kept_span, reach}       = u_dut.u_reach.u_state.u_ram.g_block.items[qp];
  assign sends = mine[7] && (actions.send.fresh || actions.send.resend);

  claim u_claim (
    .clk_i, .rst_i,
    .holds_i(!live_q || (outstanding <= span_q
        && (!sends || actions.label.psn - cumulative < psn_t'(span_q)))),
    .lemmas_i(!live_q || (kept_span == span_q && reach <= {span_q, 4'b0}))
  );

endmodule
