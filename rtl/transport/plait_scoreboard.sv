// The sender's two bits for each outstanding PSN. They lie in a ring, at the PSN's low bits, so none ever
// moves.
//
//   flying overdue
//     1      0      young: sent in this round
//     1      1      old: sent before it
//     0      1      lost: to be sent again
//     0      0      acknowledged, or not sent yet
//
// s1 and s2 survey, s3 and s4 mark what is acknowledged, lost or sent, s5 applies the marks.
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
  input  logic        s2_mute_i,
  input  logic        s2_answer_i,
  input  logic [63:0] s2_received_i,
  output survey_t     s3_survey_o,

  // The packet answered was dropped by the receiver; the one before it on its path never arrived.
  input  logic        s4_dropped_i,
  input  logic        s4_link_lost_i,
  input  evidence_t   s4_evidence_i,
  input  logic        s4_timeout_i,
  output logic        s5_link_loss_o,
  output logic        s6_sweep_loss_o,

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

  localparam int BITS = $clog2(BITMAP);

  typedef logic [BITMAP-1:0] bits_t;
  typedef logic [BITS-1:0] place_t;
  typedef logic [BITS:0] places_t;

  typedef struct packed {
    psn_t   cumulative;
    count_t outstanding;
    bits_t  flying;
    bits_t  overdue;
  } state_t;

  // The PSN that is answered, and its back-link's.
  typedef struct packed {
    place_t psn;
    place_t link;
  } named_t;

  state_t       s1, s2_q, s3_q, s4_q, s5_q, s6_q;
  named_t [4:2] named_q;

  // The rings are cleared on their way to s6, by the registers' own resets.
  plait_qp_state #(.T(state_t), .QPS(QPS)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s6_q),
    .initial_i(state_t'{first_i, '0, s6_q.flying, s6_q.overdue})
  );

  // ---- s1 and s2: survey

  // Distances from the cumulative PSN.
  psn_t    s2_at_q, s2_link_at_q, s2_ahead_q;
  count_t  s2_flying;
  survey_t s3_survey_q;
  place_t  s3_first_lost;
  places_t s3_lost_place;
  logic    s2_advances, s2_outstanding, s2_accepted, s3_lost;

  plait_tally #(.WIDTH(BITMAP)) u_flying (
    .clk_i, .valid_i(pipe_i.valid[1]), .bits_i(s1.flying), .count_o(s2_flying)
  );

  plait_first_one #(.WIDTH(BITMAP)) u_first_lost (
    .clk_i, .valid_i(pipe_i.valid[1]), .bits_i(s1.overdue & ~s1.flying), .from_i(place_t'(s1.cumulative)),
    .found_o(s3_lost), .distance_o(s3_first_lost), .place_o(s3_lost_place)
  );

  assign s2_advances    = s2_answer_i && !s2_mute_i && !is_backward(s2_ahead_q);
  assign s2_outstanding = s2_at_q < psn_t'(s2_q.outstanding);
  assign s2_accepted = s2_answer_i && (!s2_advances || s2_ahead_q <= psn_t'(s2_q.outstanding))
      && (is_backward(s2_at_q) || s2_outstanding);

  always_ff @(posedge clk_i) begin
    named_q <= {named_q[3:2], place_t'(s1_psn_i), place_t'(s1_link_i)};
    if (pipe_i.valid[1]) begin
      {s2_q, s2_ahead_q}      <= {s1, s1_cumulative_i - s1.cumulative};
      {s2_at_q, s2_link_at_q} <= {s1_psn_i - s1.cumulative, s1_link_i - s1.cumulative};
    end
    if (pipe_i.valid[2]) begin
      s3_q <= s2_q;
      s3_survey_q <= '{
        accepted: s2_accepted,
        outstanding: s2_outstanding,
        oldest: s2_advances ? s2_at_q == s2_ahead_q : s2_at_q == '0,
        behind: is_backward(s2_at_q),
        at: count_t'(s2_at_q),
        advance: s2_accepted && s2_advances ? count_t'(s2_ahead_q) : '0,
        origin: count_t'(s2_q.cumulative),
        count: s2_q.outstanding,
        flying: s2_flying,
        busy: s2_q.outstanding != '0,
        default: '0
      };
    end
  end

  always_comb begin
    s3_survey_o            = s3_survey_q;
    s3_survey_o.lost       = s3_lost;
    s3_survey_o.first_lost = count_t'(s3_lost_place);
    s3_survey_o.send_at    = s3_lost ? count_t'(s3_first_lost) : s3_q.outstanding;
  end

  // ---- s2 to s4: what is acknowledged

  // The feedback's 64 bits, each in the lane of its PSN's low bits; and how many of those PSNs before its own
  // are outstanding.
  logic [63:0] s2_lanes, s3_lanes_q, s4_lanes_q;
  logic [5:0]  s3_earlier_q;
  place_t      s3_told_from;
  bits_t       s4_passed, s4_told, s4_acknowledged, s5_acknowledged_q;
  logic        s3_mute_q, s3_tells;

  plait_rotator #(.LANE(1)) u_lanes (
    .bits_i(s2_received_i), .lanes_i(~named_q[2].psn[5:0]), .bits_o(s2_lanes)
  );

  assign s3_told_from = named_q[3].psn - place_t'(s3_earlier_q);
  assign s3_tells     = s3_survey_q.accepted && s3_survey_q.outstanding && !s3_mute_q;

  plait_arc #(.WIDTH(BITMAP)) u_told (
    .clk_i, .valid_i(pipe_i.valid[3]), .from_i(s3_told_from),
    .to_i(places_t'(s3_told_from) + places_t'(s3_earlier_q) + 1'b1), .wanted_i(s3_tells), .marks_o(s4_told)
  );

  plait_arc #(.WIDTH(BITMAP)) u_passed (
    .clk_i, .valid_i(pipe_i.valid[3]), .from_i(place_t'(s3_q.cumulative)),
    .to_i(places_t'(place_t'(s3_q.cumulative)) + places_t'(s3_survey_q.advance)),
    .wanted_i(1'b1), .marks_o(s4_passed)
  );

  assign s4_acknowledged = s4_passed | s4_told & {BITMAP / 64{s4_lanes_q}};

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) begin
      {s3_lanes_q, s3_mute_q} <= {s2_lanes, s2_mute_i};
      s3_earlier_q            <= s2_at_q[$bits(count_t)-1:6] != '0 ? '1 : s2_at_q[5:0];
    end
    if (pipe_i.valid[3]) begin
      {s4_q, s4_lanes_q} <= {s3_q, s3_lanes_q};
      s4_q.cumulative    <= s3_q.cumulative + psn_t'(s3_survey_q.advance);
      s4_q.outstanding   <= s3_q.outstanding - s3_survey_q.advance;
    end
    if (pipe_i.valid[4]) s5_acknowledged_q <= s4_acknowledged;
  end

  // ---- s2 to s4: what is lost, or sent

  count_t s4_send_at_q;
  psn_t   s5_last_at_q;
  bits_t  s5_own, s5_linked;
  logic   s3_link_inside_q, s3_link_flying, s3_link_overdue, s4_link_flying_q, s4_link_overdue_q, s4_inside_q;
  logic   s4_link_acknowledged, s5_link_acknowledged_q, s5_link_lost_q, s5_drops_q;
  logic   s5_loses_q, s5_round_over_q;
  logic   unused;

  plait_funnel #(.WAYS(BITMAP)) u_link_flying (
    .bits_i(s3_q.flying), .steps_i(named_q[3].link), .bits_o(s3_link_flying)
  );

  plait_funnel #(.WAYS(BITMAP)) u_link_overdue (
    .bits_i(s3_q.overdue), .steps_i(named_q[3].link), .bits_o(s3_link_overdue)
  );

  plait_funnel #(.WAYS(BITMAP)) u_link_acknowledged (
    .bits_i(s4_acknowledged), .steps_i(named_q[4].link), .bits_o(s4_link_acknowledged)
  );

  plait_spot #(.WIDTH(BITMAP)) u_own (
    .clk_i, .valid_i(pipe_i.valid[4]), .all_i(s4_timeout_i),
    .place_i(s4_dropped_i ? named_q[4].psn : place_t'(s4_q.cumulative) + place_t'(s4_send_at_q)),
    .wanted_i(s5_drops_q || s5_resend_i || s5_fresh_i), .marks_o(s5_own)
  );

  plait_spot #(.WIDTH(BITMAP)) u_linked (
    .clk_i, .valid_i(pipe_i.valid[4]), .all_i(1'b0), .place_i(named_q[4].link),
    .wanted_i(s5_link_loss_o), .marks_o(s5_linked)
  );

  assign unused = ^s2_link_at_q[BITS-1:0];

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) s3_link_inside_q <= s2_link_at_q[$bits(psn_t)-1:BITS] == '0;
    if (pipe_i.valid[3]) begin
      {s4_link_flying_q, s4_link_overdue_q} <= {s3_link_inside_q && s3_link_flying, s3_link_overdue};
      {s4_inside_q, s4_send_at_q}           <= {s3_survey_q.outstanding, s3_survey_o.send_at};
    end
    if (pipe_i.valid[4]) begin
      {s5_q, s5_round_over_q} <= {s4_q, s4_evidence_i.round_over};
      s5_drops_q <= s4_timeout_i || (s4_dropped_i && s4_inside_q);
      s5_loses_q <= s4_timeout_i || s4_dropped_i || s4_evidence_i.links_trusted;
      // A back-link's report holds for a young PSN only if the packet that carried it is of this round.
      s5_link_lost_q <= s4_link_lost_i && s4_evidence_i.links_trusted && s4_link_flying_q
          && (s4_evidence_i.current || s4_link_overdue_q)
          && !(s4_dropped_i && s4_inside_q && named_q[4].link == named_q[4].psn);
      s5_link_acknowledged_q <= s4_link_acknowledged;

      s5_last_at_q <= s4_last_i - s4_q.cumulative;
      s5_psn_o <= s4_q.cumulative + (s4_probe_i ? psn_t'(s4_q.outstanding) - 1'b1 : psn_t'(s4_send_at_q));
    end
  end

  // ---- s5

  // An event either loses the marked PSNs, or sends one.
  bits_t s5_marked, s5_flying, s5_overdue, s5_swept;
  // A bit for each four PSNs.
  logic [BITMAP/4-1:0] s6_swept_q;

  assign s5_marked  = s5_own | s5_linked;
  assign s5_flying  = s5_q.flying & ~s5_acknowledged_q;
  assign s5_overdue = s5_q.overdue & ~s5_acknowledged_q;
  assign s5_swept   = s5_flying & s5_overdue & ~s5_marked;

  assign s5_link_loss_o        = s5_link_lost_q && !s5_link_acknowledged_q;
  assign s5_last_outstanding_o = s5_last_at_q < psn_t'(s5_q.outstanding);

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[5]) begin
      {s6_q.cumulative, s6_q.outstanding} <= {s5_q.cumulative, s5_q.outstanding + count_t'(s5_fresh_i)};
      for (int at = 0; at < BITMAP / 4; at++) s6_swept_q[at] <= s5_round_over_q && s5_swept[4*at+:4] != '0;
      s6_q.flying <= (s5_loses_q ? s5_flying & ~s5_marked : s5_flying | s5_marked)
          & ~({BITMAP{s5_round_over_q}} & s5_overdue);
      s6_q.overdue <= (s5_loses_q ? s5_overdue | s5_flying & s5_marked : s5_overdue & ~s5_marked)
          | {BITMAP{s5_round_over_q}} & s5_flying;
    end
    if (pipe_i.connect[5]) {s6_q.flying, s6_q.overdue} <= '0;
  end

  assign s6_sweep_loss_o = s6_swept_q != '0;
  assign s6_busy_o       = s6_q.outstanding != '0;
  assign s6_flying_o     = s6_q.flying != '0;
  assign s6_lost_o       = (s6_q.overdue & ~s6_q.flying) != '0;

endmodule
