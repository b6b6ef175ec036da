// Path slots: which UDP source port a packet takes, and how fast each may go.
//
// Timely feedback earns its slot a credit, and slots with credits go first, so traffic follows the
// feedback. A slot that is worse than the QP's others has its limiter cut, and at last its port replaced.
//
// What a choice needs is read for all slots at once. The rest is read only for the slot concerned:
// s3 chooses it, s4 examines it, s5 updates both.
//
// It is mapped on its own, which keeps it shallow.
(* keep_hierarchy = "yes" *)
module plait_paths
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS   = 1024,
  parameter int SLOTS = 16
) (
  input  logic          clk_i,
  input  pipe_t         pipe_i,
  input  settings_t     settings_i,

  input  rtt_t          s1_base_i,
  input  logic [2:0]    s1_dither_i,
  input  ticks_t        s2_elapsed_i,
  // The event is feedback on a packet that took its path's queues.
  input  logic          s3_timed_i,
  input  logic          s3_late_i,
  input  sender_event_t s3_event_i,
  input  logic          s3_cap_i,
  input  survey_t       s3_survey_i,
  input  sample_t       s3_sample_i,

  // For a turn: a probe is due; else, a limiter allows data; the PSN that the slot sent last.
  output logic          s4_probe_o,
  output logic          s4_allowed_o,
  output psn_t          s4_last_o,

  input  logic          s4_round_over_i,
  // Replace every slot's port.
  input  logic          s4_redraw_i,
  input  logic          s4_request_probes_i,

  input  send_t         s5_send_i,
  input  psn_t          s5_psn_i,
  input  len_t          s5_payload_i,
  input  logic          s5_last_outstanding_i,

  // The route of the packet sent.
  output logic [3:0]    s6_slot_o,
  output logic [15:0]   s6_port_o,
  output logic          s6_linked_o,
  output psn_t          s6_link_o,

  output logic          s6_probe_due_o,
  output logic          s6_cut_o,
  output logic          s6_changed_o
);

  localparam logic [1:0] MAX_CREDITS = 3, MAX_STRIKES = 3;
  // Source ports come from the dynamic range, 0xc000 and up.
  localparam logic [1:0] PORT_RANGE = 2'b11;

  typedef logic [$clog2(SLOTS)-1:0] number_t;
  typedef logic [SLOTS-1:0] slots_t;
  // A rate, as ticks per full packet.
  typedef logic [15:0] gap_t;

  typedef struct packed {
    logic [11:0]           packet_time;
    mtu_t                  mtu;
    logic [SLOTS-1:0][1:0] credits;
    number_t               current;     // The slot chosen last,
    logic signed [13:0]    grant;       // and the bytes that it may still take
    number_t               rover;       // The slot chosen last among those with no credit
    logic [13:0]           draw;        // The last port drawn
    slots_t                capped;      // Software has given them a cap
    slots_t                blank;       // They get a new port when they are next used
    slots_t                trial;       // They carry only a probe, until it returns in good time
    slots_t                owed;        // Their last packet has not been answered
    slots_t                unanswered;  // They have sent since their last answer,
    slots_t                silent;      // and had when the round began
    slots_t                to_probe;
  } state_t;

  typedef struct packed {
    logic [13:0] port;
    psn_t        last;
    gap_t        gap;
    gap_t        cap;
    ticks_t      cut_at;
    logic [1:0]  strikes;  // Cuts since the last good feedback
  } slot_t;

  // How feedback compares with that of the QP's other paths.
  typedef struct packed {
    logic good;
    logic bad;
    logic hopeless;
    logic fails_trial;
    logic crowded;
  } rating_t;

  // What an event has in hand for its slot.
  typedef struct packed {
    number_t slot;
    logic    probe_answer;
    logic    cap;
    logic    stays;  // The slot's grant is not used up
    logic    spare;  // More than a quarter of the slots are in use
    rating_t rating;
    ticks_t  now;
  } visit_t;

  // The gap of a slot that carries an equal share of line rate.
  function automatic gap_t share(logic [11:0] packet_time);
    return gap_t'(packet_time) * gap_t'(SLOTS);
  endfunction

  state_t s1, s2_q, s3_q, s4_q, s5_q, s6_q;
  visit_t s4_visit_q, s5_visit_q;

  plait_qp_state #(.T(state_t), .QPS(QPS)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s6_q),
    .initial_i(state_t'{
      packet_time: settings_i.packet_time,
      mtu: settings_i.mtu,
      draw: settings_i.seed,
      blank: '1,
      default: '0
    })
  );

  // ---- s1 and s2

  // Two sets of slots, the preferred one in the low half.
  typedef logic [2*SLOTS-1:0] ranking_t;

  // The members of `set` in the order in which they follow `slot`, going round.
  function automatic ranking_t following(number_t slot, slots_t set);
    return {set, set & ~slots_t'(1) << slot};
  endfunction

  function automatic number_t best(ranking_t ranking);
    return number_t'(lowest(32'(ranking)));
  endfunction

  function automatic logic [20:0] base_if(logic wanted);
    return wanted ? 21'(s1_base_i) : '0;
  endfunction

  function automatic logic [2:0] ones(logic [3:0] bits);
    return {&bits, &bits[1:0] ^ &bits[3:2] ^ (^bits[1:0] && ^bits[3:2]), ^bits};
  endfunction

  // The slots on trial: of each four, and in all.
  logic [SLOTS/4-1:0][2:0] s2_trials_q;
  logic [4:0]              s2_on_trial;

  always_comb begin
    s2_on_trial = '0;
    for (int four = 0; four < SLOTS / 4; four++) s2_on_trial += 5'(s2_trials_q[four]);
  end

  slots_t     s2_usable, s2_credited, s3_within_limit;
  ranking_t   s3_credited_q, s3_usable_q;
  number_t    s3_probe_slot_q;
  logic       s3_spare_q;
  // The delay past the mean that still earns a credit: from none to seven eighths of the base.
  logic [20:0] s2_by_low_q, s2_by_high_q;
  rtt_t        s3_allowance_q;
  // And that which still passes a trial. On a path of fewer hops than its head start assumes, a probe
  // looks up to two packets late.
  rtt_t        s2_slack_q, s3_slack_q;

  assign s2_usable = s2_on_trial > 5'(SLOTS - SLOTS / 4) ? '1 : ~s2_q.trial;

  always_comb for (int slot = 0; slot < SLOTS; slot++) s2_credited[slot] = s2_q.credits[slot] != '0;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[1]) begin
      for (int four = 0; four < SLOTS / 4; four++) s2_trials_q[four] <= ones(s1.trial[4*four+:4]);
      s2_q         <= s1;
      s2_slack_q   <= s1_base_i / 16;
      s2_by_low_q  <= base_if(s1_dither_i[0]);
      s2_by_high_q <= (base_if(s1_dither_i[1]) << 1) + (base_if(s1_dither_i[2]) << 2);
    end
    if (pipe_i.valid[2]) begin
      s3_slack_q      <= s2_slack_q + rtt_t'({s2_q.packet_time, 1'b0});
      s3_allowance_q  <= rtt_t'((s2_by_low_q + s2_by_high_q) / 21'd8);
      s3_q            <= s2_q;
      s3_credited_q   <= following(s2_q.current, s2_usable & s2_credited);
      s3_usable_q     <= following(s2_q.rover, s2_usable);
      s3_spare_q      <= s2_on_trial < 5'(SLOTS - SLOTS / 4);
      s3_probe_slot_q <= best(following(s2_q.current, s2_q.to_probe));
    end
  end

  // ---- s3

  // The further behind a path is, the more of its credits it loses. Losing all would empty it.
  // Unmarked delay is held against a path only while it may be a queue and not distance.
  function automatic rating_t rate(sample_t sample, logic late);
    logic [19:0] delay = 20'(sample.delay), mean = 20'(sample.mean), base = 20'(sample.base);
    logic timely = delay < base / 16 || delay <= mean + 20'(s3_allowance_q);
    logic unused_sample = ^{sample.age, sample.probe};
    return '{
      good: !late && (timely || (!sample.marked && mean > base)),
      bad: late || (sample.marked && delay > mean + base / 4),
      hopeless: late || delay > mean + base + base / 2,
      // A marked probe passes. If every path is congested, redrawing would only flood them with probes.
      fails_trial: !sample.marked && delay > mean + 20'(s3_slack_q),
      crowded: sample.marked && mean > base - base / 4
    };
  endfunction

  ranking_t   s3_credited, s3_allowed;
  number_t    s3_slot;
  logic [3:0] s3_named;
  logic       s3_probe, s3_stays, s4_answer_q, unused;
  // When the packet was sent, with a bit that says whether the clock has wrapped since.
  logic [24:0] s4_sent_q;
  psn_t       s4_psn_q;
  logic [15:0] s4_port_q;

  assign s3_credited = s3_credited_q & {2{s3_within_limit}};
  assign s3_allowed  = s3_usable_q & {2{s3_within_limit}};
  assign s3_named    = s3_cap_i ? settings_i.cap_slot : s3_event_i.answer.label.stamp.slot;
  assign s3_probe    = s3_q.to_probe != '0 && s3_survey_i.busy;
  assign s3_stays    = s3_q.grant > 0 && !s3_survey_i.lost;
  assign unused      = ^{settings_i, s3_event_i, s3_survey_i};

  always_comb begin
    if (!pipe_i.valid[3] || s3_event_i.kind != EVENT_TURN) s3_slot = number_t'(s3_named);
    else if (s3_probe) s3_slot = s3_probe_slot_q;
    else if (s3_stays) s3_slot = s3_q.current;
    else if (s3_credited[SLOTS+:SLOTS] != '0) s3_slot = best(s3_credited);
    else s3_slot = best(s3_allowed);
  end

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[3]) begin
      s4_q         <= s3_q;
      s4_probe_o   <= s3_probe;
      s4_allowed_o <= s3_stays || s3_allowed[SLOTS+:SLOTS] != '0;
      s4_answer_q  <= s3_timed_i && 5'(s3_named) < 5'(SLOTS);
      s4_sent_q    <= 25'(s3_event_i.now) - 25'(s3_sample_i.age);
      s4_psn_q     <= s3_event_i.answer.label.psn;
      s4_port_q    <= s3_event_i.answer.label.stamp.port;
      s4_visit_q <= '{
        slot: s3_slot,
        probe_answer: s3_sample_i.probe,
        cap: s3_cap_i && 5'(s3_named) < 5'(SLOTS),
        stays: s3_stays,
        spare: s3_spare_q,
        rating: rate(s3_sample_i, s3_late_i),
        now: s3_event_i.now
      };
    end
  end

  // ---- s4

  slot_t  s4_slot, s5_slot_q, s6_slot_q;
  logic   s5_answer_q, s5_cut_after_q, s5_cut_before_q, s5_wrapped_q;
  logic   s5_on_trial_q, s5_credited_q, s6_store_q;
  logic   s5_round_over_q, s5_redraw_q, s5_request_probes_q;
  slots_t s5_chosen_q;
  gap_t   s5_lessened_q;
  psn_t   s5_answered_psn_q;
  // By halves.
  logic [1:0] s5_same_port_q;

  typedef logic [$clog2(QPS)-1:0] row_index_t;

  plait_ram #(.T(slot_t), .DEPTH(QPS * SLOTS), .BLOCK(1'b1)) u_slots (
    .clk_i,
    .write_i   (pipe_i.valid[6] && s6_store_q),
    .write_at_i({row_index_t'(pipe_i.qp[6]), number_t'(s6_slot_o)}),
    .item_i    (s6_slot_q),
    .read_i    (pipe_i.valid[3]),
    .read_at_i ({row_index_t'(pipe_i.qp[3]), s3_slot}),
    .item_o    (s4_slot)
  );

  function automatic gap_t at_least(gap_t gap, gap_t least);
    return gap > least ? gap : least;
  endfunction

  assign s4_last_o = s4_slot.last;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[4]) begin
      {s5_q, s5_visit_q, s5_slot_q} <= {s4_q, s4_visit_q, s4_slot};
      {s5_round_over_q, s5_redraw_q} <= {s4_round_over_i, s4_redraw_i};
      s5_request_probes_q <= s4_request_probes_i;
      s5_chosen_q   <= slots_t'(1) << s4_visit_q.slot;
      s5_on_trial_q <= s4_q.trial[s4_visit_q.slot];
      s5_credited_q <= s4_q.credits[s4_visit_q.slot] != '0;
      s5_answer_q   <= s4_answer_q && !s4_q.blank[s4_visit_q.slot] && s4_port_q[15:14] == PORT_RANGE;
      s5_lessened_q <= s4_slot.gap - s4_slot.gap / 4;
      {s5_answered_psn_q, s5_wrapped_q} <= {s4_psn_q, s4_sent_q[24]};
      s5_same_port_q  <= {s4_port_q[13:7] == s4_slot.port[13:7], s4_port_q[6:0] == s4_slot.port[6:0]};
      s5_cut_after_q  <= s4_slot.cut_at > ticks_t'(s4_sent_q);
      s5_cut_before_q <= s4_slot.cut_at <= s4_visit_q.now;
      if (!s4_q.capped[s4_visit_q.slot]) s5_slot_q.cap <= '0;
      // What a blank slot becomes if it is used. The generator visits all 16,384 ports.
      if (s4_q.blank[s4_visit_q.slot]) begin
        s5_slot_q.port <= s4_q.draw * 14'd5 + 14'h2f1d;
        s5_slot_q.gap  <= share(s4_q.packet_time) >> (s4_q.trial[s4_visit_q.slot] ? 1 : 2);
        {s5_slot_q.cut_at, s5_slot_q.strikes} <= {s4_visit_q.now, 2'b0};
      end
    end
  end

  // ---- s5

  logic s5_data, s5_chooses, s5_judged, s5_rewarded, s5_cut, s5_struck_out;
  logic s5_explores, s5_gives_up, s5_replaced, s5_matches, s5_may_cut;
  gap_t s5_faster, s5_slower;

  assign s5_faster = at_least(s5_lessened_q, gap_t'(s5_q.packet_time));
  assign s5_slower = s5_slot_q.gap[15] ? '1 : at_least(s5_slot_q.gap << 1, share(s5_q.packet_time));

  assign s5_matches    = s5_answer_q && &s5_same_port_q;
  // Once a round trip: the last cut may not lie between the packet's sending and now.
  assign s5_may_cut =
      !(s5_wrapped_q ? s5_cut_after_q || s5_cut_before_q : s5_cut_after_q && s5_cut_before_q);
  assign s5_data       = s5_send_i.resend || s5_send_i.fresh;
  assign s5_chooses    = s5_data && !s5_visit_q.stays;
  assign s5_judged     = s5_matches && !s5_on_trial_q && !s5_visit_q.probe_answer;
  assign s5_rewarded   = s5_judged && s5_visit_q.rating.good;
  assign s5_cut        = s5_judged && s5_visit_q.rating.bad && s5_may_cut;
  assign s5_struck_out = s5_slot_q.strikes >= (s5_may_cut ? MAX_STRIKES - 1'b1 : MAX_STRIKES);
  // When all its paths are full, a QP tries a new port each round: there may be a path that it lacks.
  assign s5_explores   = s5_round_over_q && s5_visit_q.rating.crowded;
  assign s5_gives_up   = s5_visit_q.rating.bad && (s5_visit_q.rating.hopeless || s5_struck_out);
  assign s5_replaced = s5_visit_q.spare && (s5_on_trial_q ? s5_matches && s5_visit_q.rating.fails_trial
      : s5_judged && (s5_gives_up || s5_explores));

  plait_limiters #(.QPS(QPS), .SLOTS(SLOTS)) u_limiters (
    .clk_i, .pipe_i, .first_share_i(share(settings_i.packet_time)),
    .s2_elapsed_i, .s2_share_i(share(s2_q.packet_time)), .s3_allowed_o(s3_within_limit),
    .s4_slot_i(s4_visit_q.slot), .s5_charge_i(s5_chooses), .s5_ticks_i(at_least(s5_slot_q.gap, s5_slot_q.cap))
  );

  function automatic state_t after_sending(state_t state);
    // A choice is good for one full packet. A resend's length is not known yet, and counts as full.
    len_t granted = s5_chooses ? mtu_bytes(state.mtu) : -overhead(1'b0, 1'b0);
    if ((state.blank & s5_chosen_q) != '0) state.draw = s5_slot_q.port;
    state.blank &= ~s5_chosen_q;
    state.unanswered |= s5_chosen_q;
    if (s5_send_i.probe) begin
      state.to_probe &= ~s5_chosen_q;
      if (!s5_last_outstanding_i) state.owed &= ~s5_chosen_q;
    end else begin
      state.grant = s5_send_i.resend ? '0 : state.grant + {!s5_chooses, granted} - 14'(s5_payload_i);
      state.current = s5_visit_q.slot;
      state.owed |= s5_chosen_q;
      if (s5_chooses && !s5_credited_q) state.rover = s5_visit_q.slot;
      for (int slot = 0; slot < SLOTS; slot++) begin
        if (s5_chooses && s5_credited_q && s5_chosen_q[slot]) state.credits[slot] -= 1'b1;
      end
    end
    return state;
  endfunction

  slots_t s5_answered, s5_replacing, s5_dead;

  assign s5_answered  = s5_matches ? s5_chosen_q : '0;
  // Slots that were silent for the whole round.
  assign s5_dead      = s5_round_over_q ? s5_q.silent & ~s5_answered : '0;
  assign s5_replacing = s5_dead | (s5_replaced ? s5_chosen_q : '0);

  function automatic state_t after_news(state_t state);
    slots_t forgotten = s5_redraw_q ? '1 : s5_replacing;
    // When few ports work, a probe's credit leads the resends to those that do.
    logic   earns = s5_rewarded || (s5_matches && s5_visit_q.probe_answer);
    // Besides the slots that are owed an answer, a different one each time, so that some probe finds a path.
    if (s5_request_probes_q) begin
      state.rover += 1'b1;
      state.to_probe |= state.owed | slots_t'(1) << state.rover;
    end
    if (s5_visit_q.cap) state.capped |= s5_chosen_q;
    if (s5_slot_q.last == s5_answered_psn_q) state.owed &= ~s5_answered;
    if (forgotten[state.current]) state.grant = '0;
    for (int slot = 0; slot < SLOTS; slot++) begin
      if (earns && s5_chosen_q[slot] && state.credits[slot] != MAX_CREDITS) state.credits[slot] += 1'b1;
      if (forgotten[slot]) state.credits[slot] = '0;
    end
    state.silent = (s5_round_over_q ? state.unanswered : state.silent) & ~s5_answered & ~forgotten;
    state.unanswered &= ~s5_answered & ~forgotten;
    state.owed &= ~forgotten;
    state.blank |= forgotten;
    state.to_probe |= forgotten;
    state.trial = state.trial & ~s5_answered | forgotten;
    return state;
  endfunction

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[5]) begin
      s6_q         <= s5_send_i != '0 ? after_sending(s5_q) : after_news(s5_q);
      s6_slot_o    <= 4'(s5_visit_q.slot);
      s6_linked_o  <= (s5_q.owed & s5_chosen_q) != '0 && s5_last_outstanding_i;
      s6_link_o    <= s5_slot_q.last;
      s6_cut_o     <= s5_cut;
      s6_changed_o <= s5_replacing != '0;

      s6_store_q <= s5_send_i != '0 || s5_judged || s5_visit_q.cap;
      s6_slot_q  <= s5_slot_q;
      if (s5_data) s6_slot_q.last <= s5_psn_i;
      if (s5_visit_q.cap) s6_slot_q.cap <= settings_i.cap_gap;
      if (s5_rewarded && !s5_visit_q.rating.bad) {s6_slot_q.gap, s6_slot_q.strikes} <= {s5_faster, 2'b0};
      if (s5_cut) begin
        {s6_slot_q.gap, s6_slot_q.cut_at} <= {s5_slower, s5_visit_q.now};
        s6_slot_q.strikes <= s5_slot_q.strikes + 2'(s5_slot_q.strikes != MAX_STRIKES);
      end
    end
  end

  assign s6_port_o      = {PORT_RANGE, s6_slot_q.port};
  assign s6_probe_due_o = s6_q.to_probe != '0;

endmodule
