// What feedback says about time: the base round trip, and the queueing delay on top of it.
//
// s0 to s2 measure, s3 and s4 update the averages.
module plait_delay
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic        clk_i,
  input  pipe_t       pipe_i,
  input  rtt_t        base_rtt_i,
  input  logic [11:0] packet_time_i,

  input  ticks_t      s0_now_i,
  input  ticks_t      s0_sent_i,
  input  logic [15:0] s1_held_i,
  input  size_e       s1_size_i,
  input  logic        s1_marked_i,

  // The feedback's age; the QP's base round trip, and how long its feedback usually takes.
  output rtt_t        s1_age_o,
  output rtt_t        s1_base_o,
  output rtt_t        s1_smoothed_o,

  input  logic        s3_accepted_i,
  output sample_t     s3_sample_o,
  output rtt_t        s4_smoothed_o
);

  localparam int FRACTION = 5;

  typedef logic [$bits(rtt_t)+FRACTION-1:0] average_t;
  // Wide enough for a sum of three round trips, or a signed difference.
  typedef logic [$bits(rtt_t)+1:0] wide_t;

  typedef struct packed {
    logic [11:0] packet_time;
    rtt_t        base;
    average_t    smoothed;  // Of the age, with weight 1/8
    average_t    mean;      // Of the delay, with weight 1/32
  } state_t;

  function automatic rtt_t limit(ticks_t ticks);
    return ticks > ticks_t'(MAX_RTT) ? MAX_RTT : rtt_t'(ticks);
  endfunction

  function automatic rtt_t whole(average_t average);
    return rtt_t'(average >> FRACTION);
  endfunction

  // Each store-and-forward hop passes a short packet sooner than a full one. Three hops are assumed.
  function automatic wide_t head_start(size_e size, logic [11:0] packet_time);
    return (size != SIZE_FULL ? wide_t'(packet_time) : '0)
        + (size inside {SIZE_SHORT, SIZE_PROBE} ? wide_t'({packet_time, 1'b0}) : '0);
  endfunction

  state_t s1, s2_q, s3_q, s4_q, s4_d;
  rtt_t   first_smoothed_q, s2_age_q, s2_rtt_q, s3_rtt_q, s4_counted_q;
  wide_t  s2_bias_q, s2_delay, s3_ceiling_q;
  size_e  s2_size_q;
  logic   s2_marked_q, s3_full_q, s3_counts, s4_counts_q;

  plait_qp_state #(.T(state_t), .QPS(QPS), .WRITE(4)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s4_d),
    .initial_i(state_t'{packet_time_i, base_rtt_i, {first_smoothed_q, FRACTION'(0)}, '0})
  );

  assign s1_base_o     = s1.base;
  assign s1_smoothed_o = whole(s1.smoothed);
  assign s2_delay      = wide_t'(s2_rtt_q) + s2_bias_q;
  assign s3_counts     = s3_accepted_i && !s3_sample_o.probe;
  assign s4_smoothed_o = whole(s4_q.smoothed);

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[0]) begin
      s1_age_o         <= limit(s0_now_i - s0_sent_i);
      first_smoothed_q <= limit(ticks_t'(base_rtt_i) + ticks_t'(base_rtt_i) / 4);
    end

    if (pipe_i.valid[1]) begin
      {s2_q, s2_age_q, s2_size_q, s2_marked_q} <= {s1, s1_age_o, s1_size_i, s1_marked_i};
      s2_rtt_q  <= s1_age_o > rtt_t'(s1_held_i) ? s1_age_o - rtt_t'(s1_held_i) : '0;
      s2_bias_q <= head_start(s1_size_i, s1.packet_time) - wide_t'(s1.base);
    end

    if (pipe_i.valid[2]) begin
      {s3_q, s3_rtt_q, s3_full_q} <= {s2_q, s2_rtt_q, s2_size_q == SIZE_FULL};
      // One very slow path must not drag the mean up to where it looks ordinary.
      s3_ceiling_q <= wide_t'(whole(s2_q.mean)) + wide_t'({s2_q.base, 1'b0});
      s3_sample_o <= '{
        age: s2_age_q,
        delay: signed'(s2_delay) < 0 ? '0 : limit(ticks_t'(s2_delay)),
        mean: whole(s2_q.mean),
        base: s2_q.base,
        marked: s2_marked_q,
        probe: s2_size_q == SIZE_PROBE
      };
    end

    if (pipe_i.valid[3]) begin
      {s4_q, s4_counts_q} <= {s3_q, s3_counts};
      s4_counted_q <= wide_t'(s3_sample_o.delay) < s3_ceiling_q ? s3_sample_o.delay : rtt_t'(s3_ceiling_q);
      if (s3_counts) begin
        s4_q.smoothed <= s3_q.smoothed - s3_q.smoothed / 8 + (average_t'(s3_sample_o.age) << FRACTION - 3);
      end
      if (s3_accepted_i && s3_full_q && s3_rtt_q < s3_q.base) s4_q.base <= s3_rtt_q;
    end
  end

  always_comb begin
    s4_d = s4_q;
    if (s4_counts_q) s4_d.mean = s4_q.mean - average_t'(whole(s4_q.mean)) + average_t'(s4_counted_q);
  end

endmodule
