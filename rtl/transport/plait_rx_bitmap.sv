// The placement bitmap: which PSNs past the cumulative one are in memory.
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

  input  psn_t        s1_psn_i,
  input  psn_t        s1_link_i,
  output standing_e   s3_standing_o,
  output standing_e   s3_link_standing_o,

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

  typedef struct packed {
    count_t size;
    psn_t   cumulative;
    place_t highest;     // The highest placed PSN; zero if there is none
    bits_t  placed;
    bits_t  completing;  // The placed packets that complete a receive entry
  } state_t;

  state_t s1, s2_q, s3_q, s4_q, s5_q, s6_q;
  psn_t   s2_at_q, s2_link_at_q;
  place_t s3_at_q, s4_at_q;
  logic   s3_inside_q, s4_inside_q;
  count_t s5_run;
  bits_t  s5_passed;

  plait_qp_state #(.T(state_t), .QPS(QPS)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s6_q),
    .initial_i(state_t'{size: size_i, cumulative: first_i, default: '0})
  );

  function automatic standing_e standing(psn_t at);
    if (is_backward(at)) return STANDING_PLACED;
    if (at >= psn_t'(s2_q.size)) return STANDING_BEYOND;
    return s2_q.placed[place_t'(at)] ? STANDING_PLACED : STANDING_MISSING;
  endfunction

  assign s5_passed       = s5_q.completing & ~(~bits_t'(0) << s5_run);
  assign s6_cumulative_o = s6_q.cumulative;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[1]) begin
      s2_q         <= s1;
      s2_at_q      <= s1_psn_i - s1.cumulative;
      s2_link_at_q <= s1_link_i - s1.cumulative;
    end

    if (pipe_i.valid[2]) begin
      {s3_q, s3_at_q}    <= {s2_q, place_t'(s2_at_q)};
      s3_inside_q        <= s2_at_q < psn_t'(s2_q.size);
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
      s5_neighbours_o <= s4_inside_q ? 64'({s4_q.placed, 63'b0} >> s4_at_q) : '0;
    end

    if (pipe_i.valid[5]) begin
      s6_any_entries_o <= s5_passed != '0;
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

  plait_tally #(.WIDTH(BITMAP)) u_entries (
    .clk_i, .valid_i(pipe_i.valid[5]), .bits_i(s5_passed), .count_o(s6_entries_o)
  );

endmodule
