// The congestion window. A QP has one, and it answers only to congestion that all its paths share:
// a run of marked feedback. Marks on some paths are for plait_paths to steer around.
//
// s3 decides whether a packet may be sent, s4 proposes a new size, s5 applies it.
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
  // The most that one feedback adds.
  localparam size_t STEP = PACKET / 8;
  // A packet's weight is its size in these parts of a full one.
  localparam logic [8:0] FULL_WEIGHT = 32;
  // This many marks in a row mean shared congestion.
  localparam logic [2:0] RUN = 5;

  typedef struct packed {
    count_t     setting;
    mtu_t       mtu;
    size_t      size;
    logic [8:0] typical;      // Eight times the average weight of the packets sent
    logic [2:0] marks_to_go;  // Before congestion counts as shared
  } state_t;

  // About two packets a round trip.
  function automatic size_t gentle_step(size_t size);
    size_t step = STEP;
    for (int at = 13; at < $bits(size_t); at++) if (size[at]) step = 2 * PACKET >> at - 8;
    return step;
  endfunction

  function automatic logic [8:0] weight(len_t payload, mtu_t mtu);
    return payload >= mtu_bytes(mtu) ? FULL_WEIGHT : {4'b0, 5'(payload >> 3 >> mtu)} + 1'b1;
  endfunction

  state_t     s2, s3_q, s4_q, s5_q, s6_q;
  size_t      s4_down_q, s4_up_q, s5_proposed_q, s5_most;
  logic       s4_measured_q, s5_measured_q, s4_excess_q, s5_resizes, unused;

  // One mark is enough at first: a QP that joins an incast may hear nothing else.
  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(1)) u_state (
    .clk_i, .pipe_i, .state_o(s2), .state_i(s6_q),
    .initial_i(state_t'{window_i, mtu_i, size_t'(window_i) * PACKET, 9'd8 * FULL_WEIGHT, 3'd1})
  );

  assign s4_congested_o = s4_q.marks_to_go == '0;

  // Without marks the window may double, to cover long paths and packets that are lost but not yet missed.
  assign s5_most    = size_t'(s5_q.setting) * 2 * PACKET;
  assign s5_resizes = s5_measured_q || (s5_resend_i && s5_q.marks_to_go == '0);
  assign unused     = ^{s3_sample_i.age, s3_sample_i.mean};

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) s3_q <= s2;

    if (pipe_i.valid[3]) begin
      s4_q <= s3_q;
      s4_admits_o <= s3_flying_i == '0
          || size_t'(s3_flying_i) * size_t'(s3_q.typical[8:3]) + size_t'(s3_q.typical[8:3]) <= s3_q.size / 8;
      s4_measured_q <= s3_accepted_i && !s3_sample_i.probe;
      s4_excess_q <= s3_sample_i.marked && s3_q.size > size_t'(s3_q.setting) * PACKET;
      s4_down_q <= s3_accepted_i && s3_q.size >= 2 * PACKET ? PACKET / 2 : s3_q.size / 4;
      s4_up_q <= !s3_sample_i.marked && s3_sample_i.delay < s3_sample_i.base / 16
          ? STEP : gentle_step(s3_q.size);
      if (s3_accepted_i && s3_sample_i.marked) begin
        s4_q.marks_to_go <= s3_q.marks_to_go - 3'(s3_q.marks_to_go != '0);
      end else if (s3_accepted_i && !s3_sample_i.probe) begin
        s4_q.marks_to_go <= RUN;
      end
    end

    if (pipe_i.valid[4]) begin
      {s5_q, s5_measured_q} <= {s4_q, s4_measured_q};
      // It takes a new mark to explain the next timeout by congestion.
      if (s4_timeout_i && s4_congested_o) {s5_q.size, s5_q.marks_to_go} <= {LEAST, 3'd1};

      if (s4_congested_o) s5_proposed_q <= s4_q.size - s4_down_q;
      else if (s4_excess_q) s5_proposed_q <= s4_q.size > PACKET / 2 ? s4_q.size - PACKET / 2 : '0;
      else s5_proposed_q <= s4_q.size + s4_up_q;

      if (s4_q.size >= PACKET) s5_pause_o <= '0;
      else s5_pause_o <= timer_t'(s4_smoothed_i)
          << (s4_q.size[7] ? 0 : s4_q.size[6] ? 1 : s4_q.size[5] ? 2 : 3);
    end

    if (pipe_i.valid[5]) begin
      s6_q     <= s5_q;
      s6_cut_o <= s5_resizes && s5_q.marks_to_go == '0;
      if (s5_resizes) begin
        if (s5_proposed_q < LEAST || s5_most == '0) s6_q.size <= LEAST;
        else s6_q.size <= s5_proposed_q < s5_most ? s5_proposed_q : s5_most;
      end
      if (s5_fresh_i) s6_q.typical <= s5_q.typical - s5_q.typical / 8 + weight(s5_payload_i, s5_q.mtu);
    end
  end

endmodule
