// In plait_sender, a path slot is chosen for a packet only if the ticks charged to it over any interval up to
// now are at most that interval, plus a burst. Each choice is charged the slot's gap, which is one full
// packet at its rate.
//
// `excess_q` is the most by which the charges of any interval exceed it: that is what a leaky bucket holds.
module proof_limiters
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int SLOTS = 4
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

  pipe_t                    pipe;
  logic [STAGES-1:0]        mine;
  logic [$clog2(SLOTS)-1:0] slot_q;
  logic [SLOTS-1:0][16:0]   debts;
  ticks_t [5:3]             elapsed_q;
  logic [5:3][15:0]         burst_q;
  ticks_t                   excess_q, s5_excess;
  logic                     qp, starting_q, s5_charged;

  plait_sender #(.QPS(QPS), .BITMAP(64), .SLOTS(SLOTS)) u_dut (
    .clk_i, .rst_i, .wipe_i, .settings_i, .tuning_i, .valid_i, .event_i, .pipe_o(pipe),
    .s4_at_hand_i, .s4_terms_i, .s5_offer_i,
    .s2_progress_o(), .s6_outcome_o(), .s7_actions_o(), .s7_wake_o(), .s7_now_o(), .s7_rate_o()
  );

  turnstile #(.QPS(QPS)) u_turnstile (
    .clk_i, .rst_i, .valid_i, .qp_i(event_i.qp), .pipe_i(pipe), .watched_o(qp), .stages_o(mine)
  );

  assign s5_excess  = excess_q > elapsed_q[5] ? excess_q - elapsed_q[5] : '0;
  assign s5_charged = mine[5] && u_dut.u_paths.s5_chooses && u_dut.u_paths.s5_visit_q.slot == slot_q;
  assign debts      = u_dut.u_paths.u_limiters.u_state.u_ram.g_block.items[qp];

  always_ff @(posedge clk_i) begin
    elapsed_q <= {elapsed_q[4:3], u_dut.s2_elapsed_q};
    burst_q   <= {burst_q[4:3], u_dut.u_paths.u_limiters.s2_share_i};
    if (mine[5]) excess_q <= s5_excess + (s5_charged ? ticks_t'(u_dut.u_paths.u_limiters.s5_ticks_i) : '0);
    // A new connection has saved up nothing. Until there is one, the slot owes whatever its memory says.
    if (mine[5] && pipe.connect[5]) excess_q <= ticks_t'(u_dut.u_paths.u_limiters.first_share_i);
    if (starting_q) excess_q <= ticks_t'(debts[slot_q]);
    if (rst_i) slot_q <= settings_i.cap_slot[$clog2(SLOTS)-1:0];
    starting_q <= rst_i;
  end

  claim u_claim (
    .clk_i, .rst_i, .holds_i(!s5_charged || s5_excess <= ticks_t'(burst_q[5])),
    .lemmas_i(starting_q || excess_q <= ticks_t'(debts[slot_q]))
  );

endmodule
