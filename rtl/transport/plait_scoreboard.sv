// The sender's two bits for each outstanding PSN, from the cumulative one in bit 0.
//
//   flying overdue
//     1      0      young: sent in this round
//     1      1      old: sent before it
//     0      1      lost: to be sent again
//     0      0      acknowledged
//
// s2 surveys, s3 acknowledges and slides, s4 declares losses, s5 records a packet sent.
module plait_scoreboard
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic        clk_i,
  input  pipe_t       pipe_i,
  input  psn_t        first_i,

  input  psn_t        s1_psn_i,
  input  psn_t        s1_link_i,
  input  psn_t        s1_cumulative_i,
  // The feedback may not acknowledge anything.
  input  logic        s1_mute_i,
  input  logic        s2_answer_i,
  input  logic [63:0] s2_received_i,
  output survey_t     s3_survey_o,

  // The packet answered was dropped by the receiver; the one before it on its path never arrived.
  input  logic        s4_dropped_i,
  input  logic        s4_link_lost_i,
  input  evidence_t   s4_evidence_i,
  input  logic        s4_timeout_i,
  output logic        s5_link_loss_o,
  output logic        s5_sweep_loss_o,

  // For a turn: whether it probes, and the PSN that its slot sent last.
  input  logic        s4_probe_i,
  input  psn_t        s4_last_i,
  output logic        s5_last_outstanding_o,
  // The PSN to send; for a probe, the newest sent.
  output psn_t        s5_psn_o,
  input  logic        s5_resend_i,
  input  logic        s5_fresh_i,

  output logic        s6_busy_o,
  output logic        s6_flying_o,
  output logic        s6_lost_o
);

  typedef logic [BITMAP-1:0] bits_t;

  typedef struct packed {
    psn_t   cumulative;
    count_t outstanding;
    bits_t  flying;
    bits_t  overdue;
  } state_t;

  // Distances from the cumulative PSN.
  typedef struct packed {
    psn_t psn;
    psn_t link;
  } places_t;

  typedef struct packed {
    logic                      in_range;
    logic [$clog2(BITMAP)-1:0] index;
  } spot_t;

  function automatic spot_t spot(psn_t at);
    return {at[$bits(psn_t)-1:$clog2(BITMAP)] == '0, at[$clog2(BITMAP)-1:0]};
  endfunction

  function automatic bits_t only(logic valid, spot_t at);
    return bits_t'(valid && at.in_range) << at.index;
  endfunction

  state_t  s1, s2_q, s3_q, s4_q, s5_q, s6_q;
  places_t s2_at_q, s3_at_q;

  plait_qp_state #(.T(state_t), .QPS(QPS)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s6_q),
    .initial_i(state_t'{cumulative: first_i, default: '0})
  );

  // ---- s1

  psn_t   s2_ahead_q;
  logic   s2_mute_q;
  count_t s2_flying, s2_first_lost;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[1]) begin
      s2_q       <= s1;
      s2_at_q    <= '{psn: s1_psn_i - s1.cumulative, link: s1_link_i - s1.cumulative};
      s2_ahead_q <= s1_mute_i ? '0 : s1_cumulative_i - s1.cumulative;
      s2_mute_q  <= s1_mute_i;
    end
  end

  plait_tally #(.WIDTH(BITMAP)) u_flying (
    .clk_i, .valid_i(pipe_i.valid[1]), .bits_i(s1.flying), .count_o(s2_flying)
  );

  plait_first_one #(.WIDTH(BITMAP), .CHOOSE_LATE(1'b1)) u_first_lost (
    .clk_i, .valid_i(pipe_i.valid[1]), .bits_i(s1.overdue & ~s1.flying), .index_o(s2_first_lost)
  );

  // ---- s2

  psn_t  s2_advance;
  logic  s2_outstanding, s2_accepted, s2_lost;
  bits_t s3_received_q;

  assign s2_advance = s2_answer_i && !is_backward(s2_ahead_q) ? s2_ahead_q : '0;
  assign s2_outstanding = s2_at_q.psn < psn_t'(s2_q.outstanding);
  assign s2_accepted = s2_answer_i && (is_backward(s2_ahead_q) || s2_ahead_q <= psn_t'(s2_q.outstanding))
      && (is_backward(s2_at_q.psn) || s2_outstanding);
  assign s2_lost = !s2_first_lost[$clog2(BITMAP)];

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) begin
      s3_q          <= s2_q;
      s3_at_q       <= s2_at_q;
      s3_received_q <= bits_t'((BITMAP + 63)'(s2_received_i) << s2_at_q.psn[$clog2(BITMAP)-1:0] >> 63);
      if (!s2_accepted || !s2_outstanding || s2_mute_q) s3_received_q <= '0;
      s3_survey_o <= '{
        accepted: s2_accepted,
        outstanding: s2_outstanding,
        oldest: s2_at_q.psn == s2_advance,
        behind: is_backward(s2_at_q.psn),
        at: count_t'(s2_at_q.psn),
        advance: s2_accepted ? count_t'(s2_advance) : '0,
        count: s2_q.outstanding,
        flying: s2_flying,
        busy: s2_q.outstanding != '0,
        lost: s2_lost,
        send_at: s2_lost ? s2_first_lost : s2_q.outstanding
      };
    end
  end

  // ---- s3

  function automatic state_t slide(state_t state, bits_t acknowledged, count_t advance);
    state.cumulative += psn_t'(advance);
    state.outstanding -= advance;
    state.flying  = (state.flying & ~acknowledged) >> advance[$clog2(BITMAP):0];
    state.overdue = (state.overdue & ~acknowledged) >> advance[$clog2(BITMAP):0];
    return state;
  endfunction

  count_t s4_send_at_q, s5_send_at_q;
  spot_t  s4_answered_q, s4_linked_q;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[3]) begin
      s4_q          <= slide(s3_q, s3_received_q, s3_survey_o.advance);
      s4_answered_q <= spot(s3_at_q.psn - psn_t'(s3_survey_o.advance));
      s4_linked_q   <= spot(s3_at_q.link - psn_t'(s3_survey_o.advance));
      s4_send_at_q  <= s3_survey_o.send_at;
    end
  end

  // ---- s4

  // One bit for each 16 PSNs. The next stage reduces these to one.
  typedef logic [BITMAP/16-1:0] groups_t;

  typedef struct packed {
    state_t  state;
    groups_t by_link;
    groups_t by_sweep;
  } losses_t;

  function automatic groups_t occupied(bits_t bits);
    groups_t groups;
    for (int at = 0; at < $bits(groups_t); at++) groups[at] = bits[16*at+:16] != '0;
    return groups;
  endfunction

  // A back-link's report holds for a young PSN only if the packet that carried it is of this round.
  function automatic losses_t find_losses(state_t state, bits_t dropped, bits_t linked, evidence_t evidence);
    bits_t left = state.flying & ~dropped;
    bits_t by_link = evidence.links_trusted ? left & linked & (evidence.current ? '1 : state.overdue) : '0;
    bits_t by_sweep = evidence.round_over ? left & ~by_link & state.overdue : '0;
    state.overdue |= evidence.round_over ? state.flying : state.flying & dropped | by_link;
    state.flying = left & ~by_link & ~by_sweep;
    return '{state: state, by_link: occupied(by_link), by_sweep: occupied(by_sweep)};
  endfunction

  groups_t s5_by_link_q, s5_by_sweep_q;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[4]) begin
      {s5_q, s5_by_link_q, s5_by_sweep_q} <= find_losses(
          s4_q, s4_timeout_i ? '1 : only(s4_dropped_i, s4_answered_q), only(s4_link_lost_i, s4_linked_q),
          s4_evidence_i);
      s5_last_outstanding_o <= s4_last_i - s4_q.cumulative < psn_t'(s4_q.outstanding);
      s5_psn_o <= s4_q.cumulative + (s4_probe_i ? psn_t'(s4_q.outstanding) - 1'b1 : psn_t'(s4_send_at_q));
      s5_send_at_q <= s4_send_at_q;
    end
  end

  // ---- s5

  assign s5_link_loss_o  = s5_by_link_q != '0;
  assign s5_sweep_loss_o = s5_by_sweep_q != '0;

  function automatic state_t record(state_t state, logic resend, logic fresh, count_t at);
    bits_t sent = only(resend || fresh, spot(psn_t'(at)));
    state.outstanding += count_t'(fresh);
    state.flying |= sent;
    state.overdue &= ~sent;
    return state;
  endfunction

  always_ff @(posedge clk_i) if (pipe_i.valid[5]) s6_q <= record(s5_q, s5_resend_i, s5_fresh_i, s5_send_at_q);

  assign s6_busy_o   = s6_q.outstanding != '0;
  assign s6_flying_o = s6_q.flying != '0;
  assign s6_lost_o   = (s6_q.overdue & ~s6_q.flying) != '0;

endmodule
