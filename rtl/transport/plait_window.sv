// The congestion window. A QP has one, and it answers only to congestion that all its paths share:
// a run of marked or delayed feedback. Trouble on some paths is for plait_paths to steer around.
//
// s2 looks at the state, s3 weighs what is in flight, s4 admits a packet and proposes a new size,
// s5 applies it.
module plait_window
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic    clk_i,
  input  pipe_t   pipe_i,
  input  count_t  window_i,
  input  mtu_t    mtu_i,

  input  count_t  s3_flying_i,
  output logic    s4_admits_o,

  input  logic    s3_accepted_i,
  input  sample_t s3_sample_i,

  output logic    s4_congested_o,
  input  logic    s4_timeout_i,
  input  rtt_t    s4_smoothed_i,
  // How long to wait after a packet, which is how a window below one packet is kept.
  output timer_t  s5_pause_o,
  input  logic    s5_resend_i,
  input  logic    s5_fresh_i,
  input  len_t    s5_payload_i,
  output logic    s6_cut_o
);

  // The window counts 256ths of a full packet.
  typedef logic [19:0] size_t;

  localparam size_t PACKET = 256;
  localparam size_t LEAST = PACKET / 16;
  // A window below this sees too few paths in a round trip to tell them apart, so every mark counts.
  localparam size_t SMALL = 16 * PACKET;
  // A packet's weight is its size in these parts of a full one.
  localparam logic [8:0] FULL_WEIGHT = 32;
  // How long a run means shared congestion: as a rule, and for a wary QP.
  localparam logic [3:0] RUN = 15, WARY_RUN = 8;
  // This many resends make a QP wary.
  localparam logic [1:0] WARY = 3;

  typedef struct packed {
    count_t     setting;
    mtu_t       mtu;
    size_t      size;
    logic [8:0] typical;       // Eight times the average weight of the packets sent
    logic [3:0] run_to_go;     // Before congestion counts as shared
    logic [1:0] trouble;       // Resends since the paths were last calm
    logic       doubts_delay;  // A deep cut has not brought the delay down, so only marks count
  } state_t;

  // What follows from the state alone, and is ready before the feedback is.
  typedef struct packed {
    logic [3:0] run;
    logic       excess;  // A mark takes something off
    logic       deep;    // The window has been cut deeply
    size_t      gentle;  // What ordinary feedback adds
  } outlook_t;

  function automatic outlook_t look(state_t state);
    logic  wary = state.trouble == WARY, is_small = state.size < SMALL, unused_state = ^state;
    size_t eighth = size_t'(state.setting) * (PACKET / 8), gentle = PACKET / 4;
    // Two packets a round trip. Many small windows at one bottleneck grow fairly only if they grow slowly.
    for (int at = 9; at < 12; at++) if (state.size[at] && wary) gentle = PACKET / 4 >> at - 8;
    for (int at = 12; at < $bits(size_t); at++) if (state.size[at]) gentle = 2 * PACKET >> at - 8;
    return '{
      run: is_small ? 4'd1 : wary ? WARY_RUN : RUN,
      excess: state.size > (wary ? (eighth << 2) + (eighth << 1) : eighth << 3),
      deep: state.size <= (eighth << 1) + eighth,
      gentle: gentle
    };
  endfunction

  function automatic logic [8:0] weight(len_t payload, mtu_t mtu);
    return payload >= mtu_bytes(mtu) ? FULL_WEIGHT : {4'b0, 5'(payload >> 3 >> mtu)} + 1'b1;
  endfunction

  state_t   s2, s3_q, s4_q, s5_q, s6_q;
  outlook_t s3_outlook_q;
  size_t    s4_down_q, s4_up_q, s5_proposed_q, s5_most_q;
  logic     s3_measured, s3_high, s3_calm, s3_settled, s5_resizes, unused;
  logic     s4_measured_q, s5_measured_q, s4_excess_q, s4_marked_q, s4_relaxes_q;

  // One mark is enough at first: a QP that joins an incast may hear nothing else.
  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(1)) u_state (
    .clk_i, .pipe_i, .state_o(s2), .state_i(s6_q),
    .initial_i(state_t'{window_i, mtu_i, size_t'(window_i) * PACKET, 9'd8 * FULL_WEIGHT, 4'd1, '0, '0})
  );

  logic [15:0] s4_load_q;

  assign s3_measured    = s3_accepted_i && !s3_sample_i.probe;
  assign s3_high        = s3_sample_i.marked || (s3_sample_i.delay > s3_sample_i.base && !s3_q.doubts_delay);
  assign s3_calm        = !s3_sample_i.marked && s3_sample_i.delay < s3_sample_i.base / 16;
  assign s3_settled     = s3_sample_i.mean < s3_sample_i.base / 4;
  assign s4_admits_o    = size_t'(s4_load_q) <= s4_q.size / 8;
  assign s4_congested_o = s4_q.run_to_go == '0;
  assign s5_resizes     = s5_measured_q || (s5_resend_i && s5_q.run_to_go == '0);
  assign unused         = ^s3_sample_i.age;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) {s3_q, s3_outlook_q} <= {s2, look(s2)};

    if (pipe_i.valid[3]) begin
      s4_q <= s3_q;
      // The weight of the packets in flight, and of one more.
      s4_load_q <=
          s3_flying_i == '0 ? '0 : 16'(s3_flying_i) * 16'(s3_q.typical[8:3]) + 16'(s3_q.typical[8:3]);
      s4_measured_q <= s3_measured;
      s4_marked_q   <= s3_sample_i.marked;
      s4_excess_q   <= s3_sample_i.marked && s3_outlook_q.excess;
      s4_relaxes_q  <= s3_calm && s3_settled;
      s4_up_q       <= s3_calm ? PACKET / 8 : s3_outlook_q.gentle;
      if (s3_accepted_i) s4_down_q <= s3_q.size >= 8 * PACKET ? PACKET : s3_q.size / 8;
      else s4_down_q <= s3_q.size >= 16 * PACKET ? 4 * PACKET : s3_q.size / 4;
      if (s3_accepted_i && s3_high) begin
        if (s3_q.run_to_go > s3_outlook_q.run) s4_q.run_to_go <= s3_outlook_q.run - 1'b1;
        else s4_q.run_to_go <= s3_q.run_to_go - 4'(s3_q.run_to_go != '0);
      end else if (s3_measured) begin
        s4_q.run_to_go <= s3_outlook_q.run;
      end
      if (s3_measured) s4_q.doubts_delay <= s3_outlook_q.deep || (s3_q.doubts_delay && !s3_settled);
    end

    if (pipe_i.valid[4]) begin
      {s5_q, s5_measured_q} <= {s4_q, s4_measured_q};
      // It takes a new mark to explain the next timeout by congestion.
      if (s4_timeout_i && s4_congested_o) {s5_q.size, s5_q.run_to_go} <= {LEAST, 4'd1};
      if (s4_measured_q && s4_congested_o && s4_marked_q) s5_q.trouble <= WARY;
      else if (s4_measured_q && s4_relaxes_q) s5_q.trouble <= '0;

      if (s4_congested_o) s5_proposed_q <= s4_q.size - s4_down_q;
      else if (s4_excess_q) s5_proposed_q <= s4_q.size > PACKET / 2 ? s4_q.size - PACKET / 2 : '0;
      else s5_proposed_q <= s4_q.size + s4_up_q;
      // Without marks the window may grow by half, to cover long paths and losses that are not yet missed.
      s5_most_q <= size_t'(s4_q.setting) * PACKET + size_t'(s4_q.setting) * (PACKET / 2);

      if (s4_q.size >= PACKET) s5_pause_o <= '0;
      else s5_pause_o <= timer_t'(s4_smoothed_i)
          << (s4_q.size[7] ? 0 : s4_q.size[6] ? 1 : s4_q.size[5] ? 2 : 3);
    end

    if (pipe_i.valid[5]) begin
      s6_q     <= s5_q;
      s6_cut_o <= s5_resizes && s5_q.run_to_go == '0;
      if (s5_resizes) begin
        if (s5_proposed_q < LEAST || s5_most_q == '0) s6_q.size <= LEAST;
        else s6_q.size <= s5_proposed_q < s5_most_q ? s5_proposed_q : s5_most_q;
      end
      if (s5_resend_i && s5_q.trouble != WARY) s6_q.trouble <= s5_q.trouble + 1'b1;
      if (s5_fresh_i) s6_q.typical <= s5_q.typical - s5_q.typical / 8 + weight(s5_payload_i, s5_q.mtu);
    end
  end

endmodule
