// The sending half of every QP: takes one event, and says what to send, complete and wait for.
//
// This module keeps each QP's phase and its place in the send ring, and decides what a turn does.
// The rest of the state is in its parts, which work side by side. An RC QP uses the same scoreboard and
// timers, with DCQCN in place of the paths and the window; it goes back by declaring everything lost.
//
// Latency: eight cycles. Throughput: one event a cycle, and one in seven cycles for the same QP.
module plait_sender
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256,
  parameter int SLOTS  = 16
) (
  input  logic          clk_i,
  input  logic          rst_i,
  input  wipe_t         wipe_i,
  input  settings_t     settings_i,
  input  tuning_t       tuning_i,

  input  logic          valid_i,
  input  sender_event_t event_i,
  output pipe_t         pipe_o,

  // The request at the cursor comes from outside, if it is at hand.
  output progress_t     s2_progress_o,
  input  logic          s4_at_hand_i,
  input  terms_t        s4_terms_i,
  input  offer_t        s5_offer_i,
  output outcome_t      s6_outcome_o,

  // Zero when s7 is empty.
  output actions_t      s7_actions_o,
  // When to give the QP a timer event, counted from `s7_now_o`. This replaces any earlier wish.
  output wake_t         s7_wake_o,
  output ticks_t        s7_now_o,
  output rate_t         s7_rate_o
);

  typedef enum logic [1:0] {
    IDLE,
    RUNNING,
    FAILING,  // The oldest request is about to complete with `failure`
    FAILED
  } phase_e;

  typedef struct packed {
    phase_e      phase;
    status_e     failure;
    logic [7:0]  epoch;
    logic        rc;
    logic        gone_back;  // Since the last progress or timeout
    domain_t     domain;
    logic [15:0] cq;
    logic [11:0] packet_time;
    ticks_t      last_event;
    progress_t   progress;
  } state_t;

  // What the event means to a QP in its phase.
  typedef struct packed {
    phase_e was;
    logic   turn;
    logic   answer;
    logic   timer;
    logic   fault;
    logic   cap;
    logic   locate;
    logic   cnp;
  } step_t;

  sender_event_t event_q[LAST_WRITE+1];
  step_t         s2_step, step_q[3:LAST_WRITE];
  state_t        s1, s2_q, s3_q, s4_q, s5_q, s6_q;
  logic          s2_running, s2_named_q, s2_pulling, unused;

  plait_stages u_stages (
    .clk_i, .rst_i, .wipe_i, .valid_i, .qp_i(event_i.qp), .pipe_o,
    .s1_connect_i(event_q[1].kind == EVENT_CONNECT && s1.phase == IDLE)
  );

  plait_qp_state #(.T(state_t), .QPS(QPS), .WIPED(1'b1)) u_state (
    .clk_i, .pipe_i(pipe_o), .state_o(s1), .state_i(s6_q),
    .initial_i(state_t'{
      phase: RUNNING,
      failure: STATUS_OK,
      epoch: settings_i.epoch,
      rc: settings_i.rc,
      gone_back: 1'b0,
      domain: settings_i.domain,
      cq: settings_i.send_cq,
      packet_time: settings_i.packet_time,
      last_event: event_q[6].now,
      progress: '{'{index_t'(settings_i.send_psn), '0}, index_t'(settings_i.send_psn), settings_i.mtu}
    })
  );

  always_ff @(posedge clk_i) begin
    for (int stage = LAST_WRITE; stage > 0; stage--) begin
      if (pipe_o.valid[stage-1]) event_q[stage] <= event_q[stage-1];
    end
    if (valid_i) event_q[0] <= event_i;
  end

  // ---- s0 to s3: survey

  psn_t    s1_link_q;
  ticks_t  s1_elapsed, s2_elapsed_q;
  survey_t s3_survey, s4_survey_q;
  logic    s3_not_ready, s3_sprayed, s3_nak, s4_posted_q, s4_dropped_q, s4_goes_back_q, s4_timeout;

  assign s2_running    = s2_q.phase == RUNNING;
  assign s1_elapsed    = event_q[1].now - s1.last_event;
  assign s2_progress_o = s2_q.progress;
  assign s3_not_ready  = event_q[3].answer.feedback.status == STATUS_NOT_READY;
  assign s3_sprayed    = s3_survey.accepted && !s3_q.rc;
  assign s3_nak        = s3_survey.accepted && s3_survey.outstanding && s3_q.rc;

  assign s2_step = '{
    was: event_q[2].kind == EVENT_RESET ? IDLE : s2_q.phase,
    turn: s2_running && event_q[2].kind == EVENT_TURN,
    answer: s2_running
        && (event_q[2].kind == EVENT_PACKET ? s2_named_q : event_q[2].kind inside {EVENT_LANDED, EVENT_ACK}),
    timer: s2_running && event_q[2].kind == EVENT_TIMER,
    fault: s2_running && event_q[2].kind == EVENT_FAULT,
    cap: s2_running && event_q[2].kind == EVENT_CAP,
    locate: s2_running && s2_named_q && event_q[2].kind == EVENT_LOCATE,
    cnp: s2_running && event_q[2].kind == EVENT_CNP
  };

  logic s3_gap;

  // One loss can draw many NAKs and stray responses. Only the first is heeded.
  assign s3_gap = s3_nak && event_q[3].answer.feedback.overflow
      && (!s3_q.gone_back || s3_survey.advance != '0);

  always_ff @(posedge clk_i) begin
    if (pipe_o.valid[0]) begin
      s1_link_q <= follow_link(event_q[0].answer.label.psn, event_q[0].answer.label.link.distance);
    end

    for (int stage = LAST_WRITE; stage > 3; stage--) step_q[stage] <= step_q[stage-1];
    if (pipe_o.valid[1]) begin
      s2_q            <= s1;
      s2_q.last_event <= event_q[1].now;
      s2_elapsed_q    <= s1_elapsed;
      if (event_q[1].kind == EVENT_POSTED) s2_q.progress.tail <= event_q[1].tail;
      s2_named_q <= {event_q[1].answer.epoch, event_q[1].answer.rc} == {s1.epoch, s1.rc};
    end

    if (pipe_o.valid[2]) {s3_q, step_q[3]} <= {s2_q, s2_step};
    if (pipe_o.valid[3]) begin
      {s4_q, s4_survey_q} <= {s3_q, s3_survey};
      s4_posted_q  <= s3_q.progress.cursor.entry != s3_q.progress.tail;
      // Nothing else would make an RC QP try again a packet that it could not send.
      s4_dropped_q <= s3_q.rc ? step_q[3].fault
          : s3_survey.accepted && (event_q[3].answer.feedback.overflow || s3_not_ready);
      s4_goes_back_q <= s3_gap || (s3_nak && s3_not_ready);
      if (s3_gap || s3_survey.advance != '0) s4_q.gone_back <= s3_gap;
    end
  end

  // ---- s4: decide

  logic    s4_probe, s4_allowed, s4_admits, s4_covered, s4_paused, s4_not_ready, s5_refused_q;
  logic    s4_slot_probes, s4_slot_allowed, s4_window_admits, s4_rate_allowed, s4_in_order, s5_signalled_q;
  logic    s4_pulling, s5_pulls_q;
  send_t   s4_send, s5_send_q, s6_send_q;
  counts_t s4_counts, s5_counts_q, s6_counts_q;
  status_e s4_status;

  assign s4_status  = event_q[4].answer.feedback.status;
  assign s4_probe   = !s4_q.rc && s4_slot_probes;
  assign s4_admits  = s4_q.rc || s4_window_admits;
  assign s4_allowed = s4_q.rc ? s4_rate_allowed : s4_slot_allowed;

  always_comb begin
    s4_send   = '0;
    s4_counts = '0;
    if (step_q[4].turn && s4_probe) begin
      s4_send.probe = 1'b1;
    end else if (step_q[4].turn && (s4_survey_q.lost || s4_posted_q)) begin
      if (s4_not_ready) s4_counts[COUNT_WAIT_RNR] = 1'b1;
      else if (s4_paused || !s4_admits) s4_counts[COUNT_WAIT_WINDOW] = 1'b1;
      else if (!s4_covered) s4_counts[COUNT_WAIT_SPAN] = 1'b1;
      else if (!s4_survey_q.lost && !s4_at_hand_i) s4_counts[COUNT_WAIT_FETCH] = 1'b1;
      else if (!s4_survey_q.lost && !s4_in_order) s4_counts[COUNT_WAIT_ORDER] = 1'b1;
      else if (!s4_allowed) s4_counts[COUNT_WAIT_LIMITER] = 1'b1;
      else {s4_send.resend, s4_send.fresh} = {s4_survey_q.lost, !s4_survey_q.lost};
    end
    {s4_counts[COUNT_TX_PROBES], s4_counts[COUNT_TX_RESENDS], s4_counts[COUNT_TX_DATA]} = s4_send;
    s4_counts[COUNT_TIMEOUTS]       = s4_timeout;
    s4_counts[COUNT_GO_BACKS]       = s4_goes_back_q;
    s4_counts[COUNT_STALE_FEEDBACK] = event_q[4].kind inside {EVENT_PACKET, EVENT_LANDED, EVENT_ACK}
        && !s4_survey_q.accepted;
  end

  always_ff @(posedge clk_i) begin
    if (pipe_o.valid[4]) begin
      {s5_q, s5_send_q, s5_counts_q} <= {s4_q, s4_send, s4_counts};
      s5_signalled_q <= !s4_terms_i.unsignalled;
      s5_pulls_q     <= s4_survey_q.lost ? s4_pulling : s4_terms_i.kind != KIND_PUSH;
      if (s4_timeout) s5_q.gone_back <= 1'b0;
      // An error for a later packet comes up again when loss detection resends it.
      s5_refused_q <= s4_survey_q.outstanding && s4_survey_q.oldest
          && (step_q[4].fault || (s4_survey_q.accepted && !(s4_status inside {STATUS_OK, STATUS_NOT_READY})));
    end
  end

  // ---- s5: move on

  logic s5_link_loss, s5_retry_exceeded, s5_rnr_exceeded, s5_fails, s6_connected_q;
  logic s6_signalled_q;
  psn_t s5_psn, s6_psn_q;
  len_t s5_bytes;

  // What DCQCN charges. A resend's length is not known yet, and counts as full.
  always_comb begin
    s5_bytes = s5_pulls_q ? '0 : s5_send_q.fresh ? s5_offer_i.payload : mtu_bytes(s5_q.progress.mtu);
    s5_bytes = s5_send_q != '0 ? s5_bytes + overhead(1'b1, 1'b0) : '0;
  end

  assign s5_fails = s5_refused_q || s5_retry_exceeded || s5_rnr_exceeded;

  always_ff @(posedge clk_i) begin
    if (pipe_o.valid[5]) begin
      {s6_q, s6_send_q, s6_psn_q, s6_counts_q} <= {s5_q, s5_send_q, s5_psn, s5_counts_q};
      s6_signalled_q                  <= s5_send_q.fresh && s5_offer_i.last && s5_signalled_q;
      s6_connected_q                  <= s5_q.phase != IDLE;
      s6_counts_q[COUNT_LINK_LOSSES]  <= s5_link_loss;
      s6_counts_q[COUNT_QP_FAILURES]  <= s5_fails;

      if (s5_send_q.fresh) begin
        if (s5_offer_i.last) s6_q.progress.cursor <= '{s5_q.progress.cursor.entry + 1'b1, '0};
        else s6_q.progress.cursor.packet <= s5_q.progress.cursor.packet + 1'b1;
      end

      if (step_q[5].was == IDLE) s6_q.phase <= IDLE;
      else if (step_q[5].was != RUNNING || event_q[5].kind == EVENT_FLUSH) s6_q.phase <= FAILED;
      else if (s5_fails) s6_q.phase <= FAILING;

      if (s5_refused_q) s6_q.failure <= event_q[5].answer.feedback.status;
      if (s5_retry_exceeded) s6_q.failure <= STATUS_RETRY_EXCEEDED;
      if (s5_rnr_exceeded) s6_q.failure <= STATUS_NOT_READY_EXCEEDED;
    end
  end

  // ---- s6: plan

  logic        s6_busy, s6_flying, s6_lost, s6_paused, s6_probe_due, s6_may_send, s6_running;
  logic        s6_linked, s6_window_cut, s6_limiter_cut, s6_path_changed, s6_sweep_loss, s6_completed;
  logic [3:0]  s6_slot;
  logic [15:0] s6_port;
  psn_t        s6_link;
  index_t      s6_end;
  position_t   s6_position;
  sighting_t   s6_sighting;
  wake_t       s6_rise, s7_expiry;
  actions_t    s7_actions_q;
  index_t      s7_cursor_q;
  logic        s6_pulling, s7_running_q, s7_stopped_q, s7_signalled_q, s7_report;
  logic        s7_may_send_q, s7_lost_q;
  logic [11:0] s7_packet_time_q;

  assign s6_running  = s6_q.phase == RUNNING;
  // A turn that sent nothing has found the QP blocked, until some other event.
  assign s6_may_send = !s6_paused && (!step_q[6].turn || s6_send_q != '0);
  assign s6_outcome_o = '{
    connected: s6_connected_q,
    running: s6_running,
    resend: s6_send_q.resend,
    locate: event_q[6].kind == EVENT_LOCATE,
    position: s6_position,
    entry: s6_q.progress.cursor.entry
  };

  function automatic actions_t plan();
    actions_t actions = '0;
    psn_t     psn = s6_send_q.probe && s6_linked ? s6_link : s6_psn_q;
    actions.send        = s6_send_q;
    actions.label.psn   = psn;
    actions.label.stamp = '{s6_slot, s6_port, event_q[6].now, '0, s6_send_q.resend};
    actions.label.link  = '{s6_linked, 16'(psn - s6_link)};
    {actions.rc, actions.pulling, actions.domain} = {s6_q.rc, s6_pulling, s6_q.domain};
    {actions.located, actions.sighting}           = {s6_outcome_o.locate, s6_sighting};

    actions.completed = '{s6_completed, s6_q.cq, s6_end, STATUS_OK};
    if (step_q[6].was == FAILING) actions.completed.status = s6_q.failure;
    if (step_q[6].was == FAILED) actions.completed.status = STATUS_FLUSHED;

    // A QP that has just stopped needs further turns to complete its requests.
    if (s6_running) actions.turns.repair = s6_probe_due && s6_busy && !s6_q.rc;
    else actions.turns.repair = step_q[6].was inside {RUNNING, FAILING};
    actions.turns.fresh = s6_running && !actions.turns.repair && s6_may_send
        && s6_q.progress.cursor.entry != s6_q.progress.tail;

    actions.counts                     = s6_counts_q;
    actions.counts[COUNT_SWEEP_LOSSES] = s6_sweep_loss;
    actions.counts[COUNT_WINDOW_CUTS]  = s6_window_cut;
    actions.counts[COUNT_LIMITER_CUTS] = s6_limiter_cut;
    actions.counts[COUNT_PATH_CHANGES] = s6_path_changed;
    return actions;
  endfunction

  always_ff @(posedge clk_i) begin
    {s7_actions_q, s7_stopped_q, s7_may_send_q} <= '0;
    if (pipe_o.valid[6] && !rst_i) begin
      {s7_actions_q, s7_stopped_q}  <= {plan(), step_q[6].was == RUNNING && !s6_running};
      {s7_may_send_q, s7_lost_q}    <= {s6_running && s6_may_send, s6_lost};
      {s7_signalled_q, s7_cursor_q} <= {s6_signalled_q, s6_q.progress.cursor.entry};
      {s7_now_o, s7_running_q, s7_packet_time_q} <= {event_q[6].now, s6_running, s6_q.packet_time};
    end
  end

  always_comb begin
    s7_actions_o                 = s7_actions_q;
    s7_actions_o.completed.valid = s7_report;
    if (s7_may_send_q && s7_lost_q) s7_actions_o.turns = '{repair: 1'b1, fresh: 1'b0};
    s7_wake_o = s7_actions_q.counts[COUNT_WAIT_LIMITER] ? {1'b1, timer_t'(s7_packet_time_q)} : s7_expiry;
    s7_wake_o.valid &= s7_running_q;
  end

  // ---- The parts

  rtt_t      s1_age, s1_base, s1_smoothed, s4_smoothed;
  sample_t   s3_sample;
  evidence_t s4_evidence;
  logic      s3_late, s3_trimmed, s3_timed, s4_request_probes, s4_congested, s5_last_outstanding;
  psn_t      s4_last;
  index_t    s3_head;
  timer_t    s5_pause;
  send_t     s5_spray;

  // A trimmed packet has jumped the queues, so its time says nothing about its path or about others.
  assign s3_trimmed = s3_sprayed && s3_sample.probe && event_q[3].answer.feedback.overflow;
  assign s3_timed   = s3_sprayed && !s3_trimmed;
  assign s5_spray   = s5_q.rc ? '0 : s5_send_q;
  assign unused     = ^{s4_survey_q, event_q[6], step_q[6]};

  plait_scoreboard #(.QPS(QPS), .BITMAP(BITMAP)) u_scoreboard (
    .clk_i, .pipe_i(pipe_o), .first_i(settings_i.send_psn),
    .s1_psn_i             (event_q[1].answer.label.psn),
    .s1_link_i            (s1_link_q),
    .s1_cumulative_i      (event_q[1].answer.feedback.cumulative),
    // Only this NIC knows which responses have landed.
    .s2_mute_i            (s2_pulling && event_q[2].kind != EVENT_LANDED),
    .s2_answer_i          (s2_step.answer),
    .s2_received_i        (event_q[2].answer.feedback.received),
    .s3_survey_o          (s3_survey),
    .s4_dropped_i         (s4_dropped_q),
    .s4_link_lost_i       (event_q[4].answer.label.link.valid),
    .s4_evidence_i        (s4_evidence),
    .s4_timeout_i         (s4_timeout || s4_goes_back_q),
    .s5_link_loss_o       (s5_link_loss),
    .s6_sweep_loss_o      (s6_sweep_loss),
    .s4_probe_i           (s4_probe),
    .s4_last_i            (s4_last),
    .s5_last_outstanding_o(s5_last_outstanding),
    .s5_psn_o             (s5_psn),
    .s5_resend_i          (s5_send_q.resend),
    .s5_fresh_i           (s5_send_q.fresh),
    .s6_busy_o            (s6_busy),
    .s6_flying_o          (s6_flying),
    .s6_lost_o            (s6_lost)
  );

  plait_requests #(.QPS(QPS), .BITMAP(BITMAP)) u_requests (
    .clk_i, .pipe_i(pipe_o), .first_i(index_t'(settings_i.send_psn)),
    .s3_survey_i     (s3_survey),
    .s3_turn_i       (step_q[3].turn),
    .s3_head_o       (s3_head),
    .s5_end_i        (s5_send_q.fresh && s5_offer_i.last),
    .s6_position_o   (s6_position),
    .s6_abandon_one_i(step_q[6].was == FAILING),
    .s6_abandon_all_i(step_q[6].was == FAILED),
    .s6_tail_i       (s6_q.progress.tail),
    .s6_completed_o  (s6_completed),
    .s6_end_o        (s6_end)
  );

  plait_ordering #(.QPS(QPS)) u_ordering (
    .clk_i, .pipe_i(pipe_o), .limit_i(settings_i.read_limit),
    .s2_pulling_o (s2_pulling),
    .s3_rc_i      (s3_q.rc),
    .s3_cursor_i  (s3_q.progress.cursor),
    .s3_head_i    (s3_head),
    .s3_survey_i  (s3_survey),
    .s4_terms_i,
    .s4_pulling_o (s4_pulling),
    .s4_allowed_o (s4_in_order),
    .s5_fresh_i   (s5_send_q.fresh),
    .s6_pulling_o (s6_pulling),
    .s3_locate_i  (step_q[3].locate),
    .s6_sighting_o(s6_sighting)
  );

  plait_signals #(.QPS(QPS)) u_signals (
    .clk_i, .pipe_i(pipe_o),
    .s7_signalled_i(s7_signalled_q),
    .s7_cursor_i   (s7_cursor_q),
    .s7_stopped_i  (s7_stopped_q),
    .s7_completed_i(s7_actions_q.completed),
    .s7_report_o   (s7_report)
  );

  plait_dcqcn #(.QPS(QPS)) u_dcqcn (
    .clk_i, .pipe_i(pipe_o), .tuning_i,
    .s1_elapsed_i(s1_elapsed),
    .s2_elapsed_i(s2_elapsed_q),
    .s3_cnp_i    (step_q[3].cnp),
    .s4_allowed_o(s4_rate_allowed),
    .s5_bytes_i  (s5_bytes),
    .s6_running_i(s6_running),
    .s6_wake_o   (s6_rise),
    .s7_rate_o
  );

  plait_delay #(.QPS(QPS)) u_delay (
    .clk_i, .pipe_i(pipe_o), .base_rtt_i(settings_i.base_rtt), .packet_time_i(settings_i.packet_time),
    .s0_now_i     (event_q[0].now),
    .s0_sent_i    (event_q[0].answer.label.stamp.sent),
    .s1_held_i    (event_q[1].answer.label.stamp.held),
    .s1_size_i    (event_q[1].answer.feedback.size),
    .s1_marked_i  (event_q[1].answer.feedback.marked),
    .s1_age_o     (s1_age),
    .s1_base_o    (s1_base),
    .s1_smoothed_o(s1_smoothed),
    .s3_accepted_i(s3_sprayed),
    .s3_sample_o  (s3_sample),
    .s4_smoothed_o(s4_smoothed)
  );

  plait_loss #(.QPS(QPS)) u_loss (
    .clk_i, .pipe_i(pipe_o),
    .base_rtt_i(settings_i.base_rtt), .packet_time_i(settings_i.packet_time), .span_i(settings_i.span),
    .s1_now_i     (event_q[1].now),
    .s1_age_i     (s1_age),
    .s1_base_i    (s1_base),
    .s1_smoothed_i(s1_smoothed),
    .s3_accepted_i(s3_timed),
    .s3_trimmed_i (s3_trimmed),
    .s3_probe_i   (s3_sample.probe),
    .s3_needless_i(event_q[3].answer.feedback.duplicate && event_q[3].answer.label.stamp.resend),
    .s4_now_i     (event_q[4].now),
    .s4_evidence_o(s4_evidence)
  );

  plait_reach #(.QPS(QPS)) u_reach (
    .clk_i, .pipe_i(pipe_o), .bitmap_i(settings_i.bitmap), .span_i(settings_i.span),
    .s2_lag_i     (event_q[2].answer.feedback.lag),
    .s3_late_o    (s3_late),
    .s3_accepted_i(s3_sprayed && !s3_sample.probe),
    .s3_overflow_i(event_q[3].answer.feedback.overflow),
    .s3_send_at_i (s3_survey.send_at),
    .s4_covered_o (s4_covered)
  );

  plait_window #(.QPS(QPS)) u_window (
    .clk_i, .pipe_i(pipe_o), .window_i(settings_i.window), .mtu_i(settings_i.mtu),
    .s3_flying_i   (s3_survey.flying),
    .s4_admits_o   (s4_window_admits),
    .s3_accepted_i (s3_sprayed),
    .s3_sample_i   (s3_sample),
    .s4_congested_o(s4_congested),
    .s4_timeout_i  (s4_timeout && !s4_q.rc),
    .s4_smoothed_i (s4_smoothed),
    .s5_pause_o    (s5_pause),
    .s5_resend_i   (s5_spray.resend),
    .s5_fresh_i    (s5_spray.fresh),
    .s5_payload_i  (s5_offer_i.payload),
    .s6_cut_o      (s6_window_cut)
  );

  plait_paths #(.QPS(QPS), .SLOTS(SLOTS)) u_paths (
    .clk_i, .pipe_i(pipe_o), .settings_i,
    .s1_base_i            (s1_base),
    .s1_dither_i          (event_q[1].answer.label.psn[2:0] ^ event_q[1].answer.label.psn[6:4]),
    .s2_elapsed_i         (s2_elapsed_q),
    .s3_timed_i           (s3_timed),
    .s3_late_i            (s3_late),
    .s3_event_i           (event_q[3]),
    .s3_cap_i             (step_q[3].cap),
    .s3_survey_i          (s3_survey),
    .s3_sample_i          (s3_sample),
    .s4_probe_o           (s4_slot_probes),
    .s4_allowed_o         (s4_slot_allowed),
    .s4_last_o            (s4_last),
    .s4_round_over_i      (s4_evidence.round_over),
    // Full queues are no fault of the ports, and probing new ones would only add to them.
    .s4_redraw_i          (s4_timeout && !s4_congested && !s4_q.rc),
    .s4_request_probes_i  (s4_request_probes),
    .s5_send_i            (s5_spray),
    .s5_psn_i             (s5_psn),
    .s5_payload_i         (s5_offer_i.payload),
    .s5_last_outstanding_i(s5_last_outstanding),
    .s6_slot_o            (s6_slot),
    .s6_port_o            (s6_port),
    .s6_linked_o          (s6_linked),
    .s6_link_o            (s6_link),
    .s6_probe_due_o       (s6_probe_due),
    .s6_cut_o             (s6_limiter_cut),
    .s6_changed_o         (s6_path_changed)
  );

  plait_timers #(.QPS(QPS)) u_timers (
    .clk_i, .pipe_i(pipe_o), .settings_i,
    .s2_elapsed_i       (s2_elapsed_q),
    .s3_timer_i         (step_q[3].timer),
    .s3_survey_i        (s3_survey),
    .s3_not_ready_i     (s3_not_ready),
    .s3_marked_i        (s3_sample.marked),
    .s3_rc_i            (s3_q.rc),
    .s3_rnr_code_i      (event_q[3].answer.feedback.lag[4:0]),
    .s4_paused_o        (s4_paused),
    .s4_not_ready_o     (s4_not_ready),
    .s4_timeout_o       (s4_timeout),
    .s4_probe_o         (s4_request_probes),
    .s4_smoothed_i      (s4_smoothed),
    .s4_congested_i     (s4_congested && !s4_q.rc),
    .s5_retry_exceeded_o(s5_retry_exceeded),
    .s5_rnr_exceeded_o  (s5_rnr_exceeded),
    .s5_data_sent_i     (s5_send_q.resend || s5_send_q.fresh),
    .s5_pause_i         (s5_q.rc ? '0 : s5_pause),
    .s6_busy_i          (s6_busy),
    .s6_flying_i        (s6_flying && !s6_q.rc),
    .s6_other_i         (s6_rise),
    .s6_paused_o        (s6_paused),
    .s7_wake_o          (s7_expiry)
  );

endmodule
