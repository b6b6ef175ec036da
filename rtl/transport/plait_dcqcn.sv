// The rate limiter of an RC QP, under DCQCN. It rests until a CNP comes, and again once back at line rate.
//
// s2 multiplies, s3 cuts the rate or raises its target, s4 bounds them, s5 moves the rate and charges a
// packet.
module plait_dcqcn
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic    clk_i,
  input  pipe_t   pipe_i,
  // As the event enters.
  input  tuning_t tuning_i,

  input  ticks_t  s1_elapsed_i,
  input  ticks_t  s2_elapsed_i,
  input  logic    s3_cnp_i,
  output logic    s4_allowed_o,
  // Zero unless a packet is sent.
  input  len_t    s5_bytes_i,
  input  logic    s6_running_i,
  output wake_t   s6_wake_o,
  output rate_t   s7_rate_o
);

  // About 100 Mb/s.
  localparam logic [15:0] LEAST_RATE = 13;
  // Periods before the target rises by a step, and by eight.
  localparam logic [3:0] ADDITIVE = 5, HYPER = 10;

  typedef struct packed {
    logic        limited;
    logic [15:0] rate;
    logic [16:0] target;
    logic [15:0] alpha;
    logic [3:0]  periods;  // Since the last CNP
    logic [19:0] timer;
    arrears_t    debt;
  } state_t;

  state_t        s1, s2_q, s3_q, s4_q, s5_q, s6_q, s6_d;
  tuning_t [6:0] tuning_q;
  lapse_t        s2_lapse_q;
  earnings_t     s3_earned_q;
  logic [28:0]   s4_balance_q;
  logic [15:0]   s3_cut_q, s3_decayed;
  logic [10:0]   s3_step;
  logic          s3_rises, s4_rises_q, s5_rises_q, unused;

  plait_qp_state #(.T(state_t), .QPS(QPS)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s6_d), .initial_i('0)
  );

  assign s3_rises   = s3_q.limited && s3_q.timer == '0 && !s3_cnp_i;
  assign s3_decayed = s3_q.alpha - s3_q.alpha / 256;
  assign s3_step    = s3_q.periods < ADDITIVE ? '0 : 11'(tuning_q[3].step) << (s3_q.periods < HYPER ? 0 : 3);
  assign s6_wake_o  = '{s6_d.limited, timer_t'(s6_q.timer)};
  assign unused     = ^{tuning_q[6], s4_balance_q};

  assign s4_allowed_o = s4_balance_q[28] || s4_balance_q[21:20] == '0 || s4_balance_q[21:0] == BURST_ARREARS;

  always_comb begin
    s6_d         = s6_q;
    s6_d.limited = s6_q.limited && s6_q.rate < tuning_q[6].line_rate;
  end

  always_ff @(posedge clk_i) begin
    tuning_q <= {tuning_q[5:0], tuning_i};
    if (pipe_i.valid[1]) begin
      {s2_q, s2_lapse_q} <= {s1, lapse(s1_elapsed_i)};
      if (!s1.limited) {s2_q.rate, s2_q.alpha, s2_q.debt} <= {tuning_q[1].line_rate, 16'hffff, arrears_t'(0)};
    end

    if (pipe_i.valid[2]) begin
      s3_q        <= s2_q;
      s3_q.timer  <= 20'(count_down(long_timer_t'(s2_q.timer), s2_elapsed_i));
      s3_earned_q <= earn(s2_lapse_q, s2_q.rate);
      s3_cut_q    <= 16'(24'(s2_q.rate) * 24'(s2_q.alpha[15:8]) >> 9);
    end

    if (pipe_i.valid[3]) begin
      {s4_q, s4_rises_q} <= {s3_q, s3_rises};
      s4_balance_q       <= balance(s3_q.debt, s3_earned_q);
      if (s3_cnp_i) begin
        {s4_q.limited, s4_q.periods, s4_q.timer} <= {1'b1, 4'b0, tuning_q[3].period};
        {s4_q.target, s4_q.rate, s4_q.alpha} <= {17'(s3_q.rate), s3_q.rate - s3_cut_q, s3_decayed + 16'd255};
      end
      if (s3_rises) begin
        {s4_q.periods, s4_q.timer} <= {s3_q.periods + 4'(s3_q.periods != HYPER), tuning_q[3].period};
        {s4_q.target, s4_q.alpha}  <= {s3_q.target + 17'(s3_step), s3_decayed};
      end
    end

    if (pipe_i.valid[4]) begin
      {s5_q, s5_rises_q} <= {s4_q, s4_rises_q};
      s5_q.debt <= s4_balance_q[28] ? '0 : arrears_t'(s4_balance_q);
      if (s4_q.rate < LEAST_RATE) s5_q.rate <= LEAST_RATE;
      if (s4_q.target > 17'(tuning_q[4].line_rate)) s5_q.target <= 17'(tuning_q[4].line_rate);
    end

    if (pipe_i.valid[5]) begin
      s6_q      <= s5_q;
      s6_q.debt <= s5_q.debt + arrears_t'({s5_bytes_i, 8'b0});
      if (s5_rises_q) s6_q.rate <= 16'((17'(s5_q.rate) + s5_q.target + 1'b1) >> 1);
    end

    if (pipe_i.valid[6]) s7_rate_o <= '{s6_d.limited && s6_running_i, s6_q.rate};
  end

endmodule
