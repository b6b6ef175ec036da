// The sender's timers. Each counts down, so none is upset when the clock wraps under an idle QP.
//
// s2 lets time pass, s3 finds what has expired, s4 acts on that and on feedback, s5 on a packet sent,
// and s6 and s7 find the next expiry.
module plait_timers
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic      clk_i,
  input  pipe_t     pipe_i,
  input  settings_t settings_i,

  input  ticks_t    s2_elapsed_i,
  input  logic      s3_timer_i,
  input  survey_t   s3_survey_i,
  // The feedback says that the receiver had no entry.
  input  logic      s3_not_ready_i,
  input  logic      s3_marked_i,
  // An RC QP waits as long as the NAK's code says, and never probes.
  input  logic      s3_rc_i,
  input  logic [4:0] s3_rnr_code_i,

  output logic      s4_paused_o,
  output logic      s4_not_ready_o,
  output logic      s4_timeout_o,
  output logic      s4_probe_o,
  input  rtt_t      s4_smoothed_i,
  // A timeout in shared congestion is not counted.
  input  logic      s4_congested_i,
  output logic      s5_retry_exceeded_o,
  output logic      s5_rnr_exceeded_o,

  input  logic      s5_data_sent_i,
  input  timer_t    s5_pause_i,

  input  logic      s6_busy_i,
  // What else the QP waits for: with `s6_flying_i`, the time to probe.
  input  logic      s6_flying_i,
  input  wake_t     s6_other_i,
  output logic      s6_paused_o,
  output wake_t     s7_wake_o
);

  // A probe waits at most 2 to this power times its usual time.
  localparam logic [2:0] MAX_BACKOFF = 4;
  localparam logic [2:0] RNR_FOREVER = 7;

  typedef struct packed {
    long_timer_t full_timeout;
    logic [2:0]  retry_limit;
    logic [19:0] rnr_delay;
    logic [2:0]  rnr_limit;
    long_timer_t pause;      // Until data may be sent
    logic        not_ready;  // The pause is for the receiver
    timer_t      probe;
    logic [2:0]  backoff;
    long_timer_t timeout;
    logic [2:0]  retries;
    logic [2:0]  rnr_retries;
  } state_t;

  // From 10 us for code 1 up to 491.52 ms for 31, and 655.36 ms for 0.
  function automatic long_timer_t rnr_ticks(logic [4:0] code);
    localparam long_timer_t TEN_US = 2500;
    if (code < 2) return code[0] ? TEN_US : TEN_US << 16;
    return (code[0] ? long_timer_t'(3 * TEN_US / 2) : TEN_US) << code[4:1];
  endfunction

  function automatic timer_t within_reach(long_timer_t timer);
    return timer > long_timer_t'({$bits(timer_t){1'b1}}) ? '1 : timer_t'(timer);
  endfunction

  function automatic wake_t sooner(wake_t a, wake_t b);
    return !a.valid || (b.valid && b.ticks < a.ticks) ? b : a;
  endfunction

  state_t     s2, s3_q, s4_q, s5_q, s6_q;
  logic       s4_heard_q, s4_progress_q, s4_refused_q, s4_oldest_q, s4_idle_q, s5_idle_q, unused;
  logic [2:0] s4_backoff, s4_rnr_retries;
  long_timer_t s4_rnr_delay_q;
  timer_t     s5_patience_q;
  wake_t      s7_stall_q, s7_probe_q;

  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(1)) u_state (
    .clk_i, .pipe_i, .state_o(s2), .state_i(s6_q),
    .initial_i(state_t'{
      full_timeout: settings_i.timeout,
      retry_limit: settings_i.retry_limit,
      rnr_delay: settings_i.rnr_delay,
      rnr_limit: settings_i.rnr_limit,
      default: '0
    })
  );

  assign s4_not_ready_o = s4_q.not_ready;
  assign s4_backoff     = s4_q.backoff + 3'(s4_q.backoff != MAX_BACKOFF);
  assign s4_rnr_retries = s4_progress_q ? '0 : s4_q.rnr_retries;
  assign s6_paused_o    = s6_q.pause != '0;
  assign s7_wake_o      = sooner(s7_stall_q, s7_probe_q);
  assign unused         = ^{settings_i, s3_survey_i};

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) begin
      s3_q           <= s2;
      s3_q.pause     <= count_down(s2.pause, s2_elapsed_i);
      s3_q.probe     <= timer_t'(count_down(long_timer_t'(s2.probe), s2_elapsed_i));
      s3_q.not_ready <= s2.not_ready && s2.pause > long_timer_t'(s2_elapsed_i);
      if (!s2.not_ready) s3_q.timeout <= count_down(s2.timeout, s2_elapsed_i);
    end

    if (pipe_i.valid[3]) begin
      s4_q          <= s3_q;
      s4_paused_o   <= s3_q.pause != '0;
      s4_timeout_o  <= s3_timer_i && s3_survey_i.busy && s3_q.timeout == '0;
      s4_probe_o    <= s3_timer_i && !s3_rc_i && s3_survey_i.flying != '0 && s3_q.timeout != '0
          && s3_q.probe == '0;
      s4_heard_q    <= s3_survey_i.accepted && !s3_marked_i;
      s4_progress_q <= s3_survey_i.advance != '0;
      s4_refused_q  <= s3_survey_i.accepted && s3_survey_i.outstanding && s3_not_ready_i
          && !(s3_rc_i && s3_q.not_ready);
      s4_rnr_delay_q <= s3_rc_i ? rnr_ticks(s3_rnr_code_i) : long_timer_t'(s3_q.rnr_delay);
      s4_oldest_q   <= s3_survey_i.oldest;
      s4_idle_q     <= !s3_survey_i.busy;
    end

    if (pipe_i.valid[4]) begin
      {s5_q, s5_idle_q}   <= {s4_q, s4_idle_q};
      // Probe if data goes unanswered for half as long again as usual.
      s5_patience_q       <= timer_t'(s4_smoothed_i) + timer_t'(s4_smoothed_i) / 2;
      s5_retry_exceeded_o <= s4_timeout_o && !s4_congested_i && s4_q.retries >= s4_q.retry_limit;
      s5_rnr_exceeded_o <= s4_refused_q && s4_oldest_q && s4_q.rnr_limit != RNR_FOREVER
          && s4_rnr_retries >= s4_q.rnr_limit;
      if (s4_heard_q) s5_q.backoff <= '0;
      if (s4_progress_q) {s5_q.timeout, s5_q.retries, s5_q.rnr_retries} <= {s4_q.full_timeout, 6'b0};
      if (s4_refused_q) {s5_q.pause, s5_q.not_ready} <= {s4_rnr_delay_q, 1'b1};
      if (s4_refused_q && s4_oldest_q) begin
        {s5_q.timeout, s5_q.retries} <= {s4_q.full_timeout, 3'b0};
        s5_q.rnr_retries <= s4_rnr_retries + 3'(s4_rnr_retries != RNR_FOREVER);
      end
      if (s4_timeout_o) s5_q.timeout <= s4_q.full_timeout;
      if (s4_timeout_o && !s4_congested_i) s5_q.retries <= s4_q.retries + 1'b1;
      if (s4_probe_o) {s5_q.backoff, s5_q.probe} <= {s4_backoff, timer_t'(s4_smoothed_i) << s4_backoff};
    end

    if (pipe_i.valid[5]) begin
      s6_q <= s5_q;
      if (s5_data_sent_i) begin
        {s6_q.probe, s6_q.backoff, s6_q.pause} <= {s5_patience_q, 3'b0, long_timer_t'(s5_pause_i)};
        if (s5_idle_q) {s6_q.timeout, s6_q.retries, s6_q.rnr_retries} <= {s5_q.full_timeout, 6'b0};
      end
    end

    if (pipe_i.valid[6]) begin
      s7_stall_q <= sooner({s6_paused_o, within_reach(s6_q.pause)},
                           {s6_busy_i && !s6_q.not_ready, within_reach(s6_q.timeout)});
      s7_probe_q <= s6_flying_i ? {1'b1, s6_q.probe} : s6_other_i;
    end
  end

endmodule
