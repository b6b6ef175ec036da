// When evidence of loss is believed: the rounds of the sweep, and trust in back-links.
//
// s1 and s2 work out the margin for reordering, s3 weighs the feedback, s4 updates.
module plait_loss
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic        clk_i,
  input  pipe_t       pipe_i,
  input  rtt_t        base_rtt_i,
  input  logic [11:0] packet_time_i,
  input  count_t      span_i,

  input  ticks_t      s1_now_i,
  input  rtt_t        s1_age_i,
  input  rtt_t        s1_base_i,
  input  rtt_t        s1_smoothed_i,

  // Feedback to weigh; or the report of a trimmed packet. Those behind that on its path will report the
  // same loss, and must not be believed about the resend; so the round begins again, with no sweep.
  input  logic        s3_accepted_i,
  input  logic        s3_trimmed_i,
  input  logic        s3_probe_i,
  // The packet answered was a resend of a PSN that had arrived.
  input  logic        s3_needless_i,
  input  ticks_t      s4_now_i,
  output evidence_t   s4_evidence_o
);

  // What a needless resend adds to the doubt. A round takes one away, and two steps end the trust.
  localparam logic [7:0] DOUBT_STEP = 8'd16;

  typedef logic [$bits(rtt_t):0] margin_t;

  typedef struct packed {
    margin_t    reach;       // The time to send a quarter of the span
    ticks_t     round_start;
    rtt_t       fastest;     // The least and the greatest age of feedback in this round
    rtt_t       slowest;
    rtt_t       reordering;  // The spread of earlier rounds, decaying
    logic [7:0] doubt;
  } state_t;

  function automatic margin_t larger(margin_t a, margin_t b);
    return a > b ? a : b;
  endfunction

  function automatic margin_t smaller(margin_t a, margin_t b);
    return a < b ? a : b;
  endfunction

  function automatic margin_t quarter_span_time(count_t span, logic [11:0] packet_time);
    margin_t ticks = margin_t'(packet_time);
    for (int at = 3; at < $bits(count_t); at++) if (span[at]) ticks = margin_t'(packet_time) << at - 2;
    return ticks;
  endfunction

  state_t  s1, s2_q, s3_q, s4_q, s4_d;
  rtt_t    s2_age_q, s3_age_q, s4_age_q, s2_spread_q, s3_widest_q, s4_decayed_q, s4_grown_q;
  margin_t first_reach_q, s2_wanted_q, s2_limit_q, s3_margin_q;
  ticks_t  s2_round_age_q, s3_into_round_q;
  logic    s3_current_q, s4_measured_q, s4_needless_q, s4_trimmed_q;

  plait_qp_state #(.T(state_t), .QPS(QPS), .WRITE(4)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s4_d),
    .initial_i(state_t'{first_reach_q, s4_now_i, base_rtt_i, base_rtt_i, '0, '0})
  );

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[1]) begin
      first_reach_q    <= quarter_span_time(span_i, packet_time_i);
      {s2_q, s2_age_q} <= {s1, s1_age_i};
      s2_round_age_q   <= s1_now_i - s1.round_start;
      s2_spread_q      <= s1.slowest - s1.fastest;
      s2_wanted_q      <= margin_t'(s1.slowest) - margin_t'(s1.fastest) + margin_t'(s1_base_i) / 4;
      // Past this limit, resending is cheaper than stalling on a full span.
      s2_limit_q       <= larger(margin_t'(s1_smoothed_i), s1.reach);
    end

    if (pipe_i.valid[2]) begin
      {s3_q, s3_age_q} <= {s2_q, s2_age_q};
      s3_margin_q      <= smaller(larger(margin_t'(s2_q.reordering), s2_wanted_q), s2_limit_q);
      s3_widest_q      <= s2_q.reordering > s2_spread_q ? s2_q.reordering : s2_spread_q;
      s3_current_q     <= s2_round_age_q >= ticks_t'(s2_age_q);
      s3_into_round_q  <= s2_round_age_q - ticks_t'(s2_age_q);
    end

    if (pipe_i.valid[3]) begin
      {s4_q, s4_age_q} <= {s3_q, s3_age_q};
      s4_measured_q    <= s3_accepted_i && !s3_probe_i;
      s4_needless_q    <= s3_accepted_i && s3_needless_i;
      s4_trimmed_q     <= s3_trimmed_i;
      s4_decayed_q     <= s3_widest_q - s3_widest_q / 4;
      s4_grown_q <= rtt_t'(smaller(margin_t'(s3_widest_q) + margin_t'(s3_widest_q) / 4, margin_t'(MAX_RTT)));
      s4_evidence_o <= '{
        current: s3_accepted_i && s3_current_q,
        links_trusted: s3_accepted_i && s3_q.doubt < 2 * DOUBT_STEP,
        round_over: s3_accepted_i && s3_current_q && s3_into_round_q >= ticks_t'(s3_margin_q)
      };
    end
  end

  always_comb begin
    s4_d = s4_q;
    if (s4_evidence_o.round_over) begin
      {s4_d.round_start, s4_d.fastest, s4_d.slowest} = {s4_now_i, s4_age_q, s4_age_q};
      s4_d.reordering = s4_decayed_q;
      s4_d.doubt      = s4_q.doubt - 8'(s4_q.doubt != '0);
    end else if (s4_measured_q) begin
      if (s4_age_q < s4_q.fastest) s4_d.fastest = s4_age_q;
      if (s4_age_q > s4_q.slowest) s4_d.slowest = s4_age_q;
    end
    if (s4_trimmed_q) s4_d.round_start = s4_now_i;
    if (s4_needless_q) begin
      s4_d.reordering = s4_grown_q;
      s4_d.doubt      = s4_q.doubt > ~DOUBT_STEP ? '1 : s4_q.doubt + DOUBT_STEP;
    end
  end

endmodule
