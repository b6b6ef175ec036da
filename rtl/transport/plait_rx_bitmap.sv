// The placement bitmaps: which PSNs past the cumulative one are in memory. A QP has one for its peer's
// requests, and one for the responses to its own.
//
// The bits lie in a ring, at their PSNs' low bits. That of the cumulative PSN is always clear. So a packet
// either sets its own bit, or is the cumulative one and clears the run of bits behind it: in both cases it
// flips an arc.
//
// s2 looks a PSN up, s1 and s2 measure that run, s3 marks the arc, s4 flips it, s5 counts what it has
// cleared.
module plait_rx_bitmap
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic        clk_i,
  input  pipe_t       pipe_i,
  input  psn_t        first_i,
  input  count_t      size_i,

  input  logic        s0_response_i,
  // The bitmap of responses starts afresh, from this PSN.
  input  logic        s1_restart_i,
  input  psn_t        s1_base_i,
  input  psn_t        s1_psn_i,
  input  psn_t        s1_link_i,
  output standing_e   s3_standing_o,
  output standing_e   s3_link_standing_o,
  // The PSN is the cumulative one.
  output logic        s3_due_o,

  // Record the PSN, which must be missing; its packet may complete a receive entry.
  input  logic        s3_place_i,
  input  logic        s3_completes_i,
  // How far the PSN was behind the highest one placed.
  output count_t      s4_lag_o,
  // The 64 bits that end with that of the PSN; zero if it is outside the bitmap.
  output logic [63:0] s5_neighbours_o,
  output psn_t        s6_cumulative_o,
  // Receive entries that the cumulative PSN has passed.
  output count_t      s6_entries_o
);

  typedef logic [BITMAP-1:0] bits_t;
  typedef logic [$clog2(BITMAP)-1:0] place_t;

  typedef logic [$clog2(QPS)-1:0] number_t;

  typedef struct packed {
    psn_t   cumulative;
    place_t highest;  // The highest placed PSN; zero if there is none
    bits_t  placed;
  } bitmap_t;

  typedef struct packed {
    count_t size;
    bits_t  completing;  // The placed requests that complete a receive entry
  } shared_t;

  typedef struct packed {
    count_t size;
    bits_t  completing;
    psn_t   cumulative;
    place_t highest;
    bits_t  placed;
  } state_t;

  state_t     s2_q, s3_q, s4_q, s5_q, s6_q;
  bitmap_t    s1_bitmap;
  shared_t    s1_shared;
  pipe_t      requests;
  logic [6:1] response_q;

  always_comb begin
    requests          = pipe_i;
    requests.valid[6] = pipe_i.valid[6] && !response_q[6];
  end

  // The rings are cleared on their way to s6, by the registers' own resets.
  plait_qp_state #(.T(shared_t), .QPS(QPS)) u_shared (
    .clk_i, .pipe_i(requests), .state_o(s1_shared), .state_i({s6_q.size, s6_q.completing}),
    .initial_i({size_i, s6_q.completing})
  );

  plait_ram #(.T(bitmap_t), .DEPTH(2 * QPS), .BLOCK(1'b1)) u_bitmaps (
    .clk_i, .write_i(pipe_i.valid[6]), .write_at_i({response_q[6], number_t'(pipe_i.qp[6])}),
    .item_i({pipe_i.connect[6] ? first_i : s6_q.cumulative, s6_q.highest, s6_q.placed}),
    .read_i(pipe_i.valid[0]), .read_at_i({s0_response_i, number_t'(pipe_i.qp[0])}), .item_o(s1_bitmap)
  );

  // ---- s1 and s2: look it up

  psn_t        s1_cumulative, s2_at_q, s2_link_at_q;
  place_t      s2_place_q, s2_link_q, s3_at_q;
  logic [63:0] s2_neighbours, s3_neighbours_q;
  logic        s2_link_placed, s3_inside_q;

  assign s1_cumulative = s1_restart_i ? s1_base_i : s1_bitmap.cumulative;

  plait_funnel #(.WIDTH(64), .WAYS(BITMAP)) u_neighbours (
    .bits_i({s2_q.placed, s2_q.placed[BITMAP-1-:63]}), .steps_i(s2_place_q), .bits_o(s2_neighbours)
  );

  plait_funnel #(.WAYS(BITMAP)) u_link (.bits_i(s2_q.placed), .steps_i(s2_link_q), .bits_o(s2_link_placed));

  function automatic standing_e standing(psn_t at, logic placed);
    if (is_backward(at)) return STANDING_PLACED;
    if (at >= psn_t'(s2_q.size)) return STANDING_BEYOND;
    return placed ? STANDING_PLACED : STANDING_MISSING;
  endfunction

  always_ff @(posedge clk_i) begin
    response_q <= {response_q[5:1], s0_response_i};
    if (pipe_i.valid[1]) begin
      s2_q                    <= {s1_shared, s1_cumulative, s1_bitmap.highest, s1_bitmap.placed};
      {s2_at_q, s2_link_at_q} <= {s1_psn_i - s1_cumulative, s1_link_i - s1_cumulative};
      {s2_place_q, s2_link_q} <= {place_t'(s1_psn_i), place_t'(s1_link_i)};
      if (s1_restart_i) {s2_q.highest, s2_q.placed} <= '0;
      if (response_q[1]) s2_q.completing <= '0;
    end

    if (pipe_i.valid[2]) begin
      {s3_q, s3_at_q, s3_neighbours_q} <= {s2_q, place_t'(s2_at_q), s2_neighbours};
      s3_inside_q        <= s2_at_q < psn_t'(s2_q.size);
      s3_due_o           <= s2_at_q == '0;
      s3_standing_o      <= standing(s2_at_q, s2_neighbours[63]);
      s3_link_standing_o <= standing(s2_link_at_q, s2_link_placed);
    end
  end

  // ---- s1 to s5: record it

  place_t      s3_run, s3_from_q;
  count_t      s4_advance_q, s5_behind;
  bits_t       s4_flipped, s4_placed;
  logic [63:0] s4_neighbours_q;
  logic [5:0]  s4_unknown_q;
  logic [3:2]  restart_q;
  logic        s4_completes_q, s5_own_q, unused;

  logic [$clog2(BITMAP):0] s3_hole;

  // It matters only if the PSN is the cumulative one.
  plait_first_one #(.WIDTH(BITMAP)) u_next_hole (
    .clk_i, .valid_i(pipe_i.valid[1]), .bits_i(~s1_bitmap.placed), .from_i(place_t'(s1_psn_i) + 1'b1),
    .found_o(unused), .distance_o(s3_run), .place_o(s3_hole)
  );

  plait_arc #(.WIDTH(BITMAP)) u_flipped (
    .clk_i, .valid_i(pipe_i.valid[3]), .from_i(s3_from_q),
    .to_i(s3_due_o ? s3_hole : {1'b0, s3_from_q} + 1'b1),
    .wanted_i(s3_place_i && !(s3_due_o && restart_q[3])), .marks_o(s4_flipped)
  );

  plait_tally #(.WIDTH(BITMAP)) u_entries (
    .clk_i, .valid_i(pipe_i.valid[4]), .bits_i(s4_q.completing & s4_flipped), .count_o(s5_behind)
  );

  assign s4_placed = s4_q.placed ^ s4_flipped;

  always_ff @(posedge clk_i) begin
    restart_q <= {restart_q[2], s1_restart_i};
    if (pipe_i.valid[2]) s3_from_q <= s2_at_q == '0 ? s2_place_q + 1'b1 : s2_place_q;

    if (pipe_i.valid[3]) begin
      {s4_q, s4_completes_q} <= {s3_q, s3_completes_i};
      s4_advance_q <= !s3_place_i || !s3_due_o ? '0 : restart_q[3] ? count_t'(1) : count_t'(s3_run) + 1'b1;
      s4_lag_o     <= s3_q.highest > s3_at_q ? count_t'(s3_q.highest) - count_t'(s3_at_q) : '0;
      if (s3_place_i && s3_at_q > s3_q.highest) s4_q.highest <= s3_at_q;
      s4_neighbours_q <= s3_inside_q ? s3_neighbours_q | {s3_place_i, 63'b0} : '0;
      // Before the cumulative PSN, the ring holds PSNs from its other end.
      s4_unknown_q    <= s3_at_q >> 6 != '0 ? '0 : ~s3_at_q[5:0];
    end

    if (pipe_i.valid[4]) begin
      {s5_own_q, s5_neighbours_o} <=
          {s4_completes_q && s4_advance_q != '0, s4_neighbours_q & ~64'b0 << s4_unknown_q};
      s5_q <= '{
        size: s4_q.size,
        cumulative: s4_q.cumulative + psn_t'(s4_advance_q),
        highest: count_t'(s4_q.highest) > s4_advance_q ? s4_q.highest - place_t'(s4_advance_q) : '0,
        placed: s4_placed,
        completing: s4_placed & (s4_q.completing | {BITMAP{s4_completes_q}} & ~s4_q.placed)
      };
    end

    if (pipe_i.valid[5]) {s6_q, s6_entries_o} <= {s5_q, s5_behind + count_t'(s5_own_q)};
    if (pipe_i.connect[5]) {s6_q.highest, s6_q.placed, s6_q.completing} <= '0;
  end

  assign s6_cumulative_o = s6_q.cumulative;

endmodule
