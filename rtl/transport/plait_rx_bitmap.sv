// The placement bitmaps: which PSNs past the cumulative one are in memory. A QP has one for its peer's
// requests, and one for the responses to its own.
//
// s2 looks a PSN up, s3 records it, s4 finds the first hole, s5 slides to it.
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
  output count_t      s6_entries_o,
  output logic        s6_any_entries_o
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
  psn_t       s1_cumulative, s2_at_q, s2_link_at_q;
  place_t     s3_at_q, s4_at_q;
  logic [6:1] response_q;
  logic       s3_inside_q, s4_inside_q;
  count_t     s5_run;
  bits_t      s5_passed_q;

  always_comb begin
    requests          = pipe_i;
    requests.valid[6] = pipe_i.valid[6] && !response_q[6];
  end

  plait_qp_state #(.T(shared_t), .QPS(QPS)) u_shared (
    .clk_i, .pipe_i(requests), .state_o(s1_shared), .state_i({s6_q.size, s6_q.completing}),
    .initial_i({size_i, bits_t'(0)})
  );

  plait_ram #(.T(bitmap_t), .DEPTH(2 * QPS), .BLOCK(1'b1)) u_bitmaps (
    .clk_i, .write_i(pipe_i.valid[6]), .write_at_i({response_q[6], number_t'(pipe_i.qp[6])}),
    .item_i(pipe_i.connect[6] ? {first_i, place_t'(0), bits_t'(0)}
        : {s6_q.cumulative, s6_q.highest, s6_q.placed}),
    .read_i(pipe_i.valid[0]), .read_at_i({s0_response_i, number_t'(pipe_i.qp[0])}), .item_o(s1_bitmap)
  );

  function automatic standing_e standing(psn_t at);
    if (is_backward(at)) return STANDING_PLACED;
    if (at >= psn_t'(s2_q.size)) return STANDING_BEYOND;
    return s2_q.placed[place_t'(at)] ? STANDING_PLACED : STANDING_MISSING;
  endfunction

  // The set bits below the first clear one. There is no carry chain, so the depth is logarithmic.
  function automatic bits_t before_hole(bits_t placed);
    logic [BITMAP/16-1:0] reached = '1;
    bits_t                run;
    for (int group = 1; group < BITMAP / 16; group++) reached[group] = &placed[16*(group-1)+:16];
    for (int step = 1; step < BITMAP / 16; step *= 2) reached &= ~(~reached << step);
    for (int group = 0; group < BITMAP / 16; group++) begin
      logic [15:0] bits = placed[16*group+:16];
      for (int step = 1; step < 16; step *= 2) bits &= ~(~bits << step);
      run[16*group+:16] = reached[group] ? bits : '0;
    end
    return run;
  endfunction

  assign s1_cumulative   = s1_restart_i ? s1_base_i : s1_bitmap.cumulative;
  assign s6_cumulative_o = s6_q.cumulative;

  always_ff @(posedge clk_i) begin
    response_q <= {response_q[5:1], s0_response_i};
    if (pipe_i.valid[1]) begin
      s2_q         <= {s1_shared, s1_cumulative, s1_bitmap.highest, s1_bitmap.placed};
      s2_at_q      <= s1_psn_i - s1_cumulative;
      s2_link_at_q <= s1_link_i - s1_cumulative;
      if (s1_restart_i) {s2_q.highest, s2_q.placed} <= '0;
      if (response_q[1]) s2_q.completing <= '0;
    end

    if (pipe_i.valid[2]) begin
      {s3_q, s3_at_q}    <= {s2_q, place_t'(s2_at_q)};
      s3_inside_q        <= s2_at_q < psn_t'(s2_q.size);
      s3_due_o           <= s2_at_q == '0;
      s3_standing_o      <= standing(s2_at_q);
      s3_link_standing_o <= standing(s2_link_at_q);
    end

    if (pipe_i.valid[3]) begin
      {s4_q, s4_at_q, s4_inside_q} <= {s3_q, s3_at_q, s3_inside_q};
      s4_lag_o        <= s3_q.highest > s3_at_q ? count_t'(s3_q.highest) - count_t'(s3_at_q) : '0;
      s4_q.placed     <= s3_q.placed | bits_t'(s3_place_i) << s3_at_q;
      s4_q.completing <= s3_q.completing | bits_t'(s3_place_i && s3_completes_i) << s3_at_q;
      if (s3_place_i && s3_at_q > s3_q.highest) s4_q.highest <= s3_at_q;
    end

    if (pipe_i.valid[4]) begin
      s5_q            <= s4_q;
      s5_passed_q     <= s4_q.completing & before_hole(s4_q.placed);
      s5_neighbours_o <= s4_inside_q ? 64'({s4_q.placed, 63'b0} >> s4_at_q) : '0;
    end

    if (pipe_i.valid[5]) begin
      s6_any_entries_o <= s5_passed_q != '0;
      s6_q <= '{
        size: s5_q.size,
        cumulative: s5_q.cumulative + psn_t'(s5_run),
        highest: count_t'(s5_q.highest) > s5_run ? s5_q.highest - place_t'(s5_run) : '0,
        placed: s5_q.placed >> s5_run,
        completing: s5_q.completing >> s5_run
      };
    end
  end

  plait_first_one #(.WIDTH(BITMAP)) u_first_hole (
    .clk_i, .valid_i(pipe_i.valid[4]), .bits_i(~s4_q.placed), .index_o(s5_run)
  );

  // Large groups leave s6 time to add the count to the ring's head.
  plait_tally #(.WIDTH(BITMAP), .GROUP(64)) u_entries (
    .clk_i, .valid_i(pipe_i.valid[5]), .bits_i(s5_passed_q), .count_o(s6_entries_o)
  );

endmodule
