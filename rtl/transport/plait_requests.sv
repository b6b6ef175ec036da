// The way back from a PSN to its request, and so from an acknowledgement to a completion.
//
// One bit marks each outstanding PSN that ends a message. Counting those bits gives the request's index
// in the send ring, so no table of requests is needed and none can run out.
//
// The bits lie in a ring, as in plait_scoreboard. s3 marks the PSNs before one, s4 and s5 count the ends
// among them, s6 moves the head.
module plait_requests
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic      clk_i,
  input  pipe_t     pipe_i,
  input  index_t    first_i,

  // Feedback moves the head. A turn asks where the PSN that it would send lies, and a query the one it names.
  input  survey_t   s3_survey_i,
  input  logic      s3_turn_i,
  output index_t    s3_head_o,
  // That PSN has been sent, and ends its message.
  input  logic      s5_end_i,
  output position_t s6_position_o,

  // Complete the oldest request, or all of them, although their packets are not acknowledged.
  input  logic      s6_abandon_one_i,
  input  logic      s6_abandon_all_i,
  input  index_t    s6_tail_i,
  output logic      s6_completed_o,
  output index_t    s6_end_o
);

  typedef logic [BITMAP-1:0] bits_t;
  typedef logic [$clog2(BITMAP)-1:0] place_t;
  // Of an arc.
  typedef logic [$clog2(BITMAP):0] end_t;

  typedef struct packed {
    position_t head;  // Of the cumulative PSN
    bits_t     ends;
  } state_t;

  state_t    s3, s4_q, s5_q, s6_q, s6_d;
  count_t    s3_known, s4_at_q, s5_at_q, s5_ends;
  place_t    s3_origin, s4_place_q, s6_since_end;
  end_t      s3_to, s6_unused_place;
  bits_t     s4_earlier, s4_ends, s5_ends_q, s5_sent;
  position_t s6_counted_q;
  logic      s4_slide_q, s5_slide_q, s6_slide_q, s6_passed, unused;

  // The ring is cleared on its way to s6, by the registers' own resets.
  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(2)) u_state (
    .clk_i, .pipe_i, .state_o(s3), .state_i(s6_d),
    .initial_i(state_t'{head: '{entry: first_i, packet: '0}, ends: s6_q.ends})
  );

  function automatic bits_t reverse(bits_t bits);
    return {<<{bits}};
  endfunction

  assign s3_origin = place_t'(s3_survey_i.origin);
  assign s3_known = s3_turn_i ? s3_survey_i.count
      : s3_survey_i.accepted ? s3_survey_i.advance : s3_survey_i.at;
  assign s3_to = s3_turn_i && s3_survey_i.lost ? end_t'(s3_survey_i.first_lost)
      : end_t'(s3_origin) + end_t'(s3_known);
  assign s3_head_o = s3.head.entry;
  assign s4_ends   = s4_q.ends & s4_earlier;
  assign unused    = ^s3_survey_i;

  plait_arc #(.WIDTH(BITMAP)) u_earlier (
    .clk_i, .valid_i(pipe_i.valid[3]), .from_i(s3_origin), .to_i(s3_to), .wanted_i(1'b1), .marks_o(s4_earlier)
  );

  plait_tally #(.WIDTH(BITMAP)) u_ends (
    .clk_i, .valid_i(pipe_i.valid[4]), .bits_i(s4_ends), .count_o(s5_ends)
  );

  // It searches backwards, from the PSN before the one in question.
  plait_first_one #(.WIDTH(BITMAP)) u_last_end (
    .clk_i, .valid_i(pipe_i.valid[4]), .bits_i(reverse(s4_ends)), .from_i(-s4_place_q),
    .found_o(s6_passed), .distance_o(s6_since_end), .place_o(s6_unused_place)
  );

  plait_spot #(.WIDTH(BITMAP)) u_sent (
    .clk_i, .valid_i(pipe_i.valid[4]), .place_i(s4_place_q), .all_i(1'b0), .wanted_i(s5_end_i),
    .marks_o(s5_sent)
  );

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[3]) begin
      {s4_q, s4_slide_q, s4_place_q} <= {s3, s3_survey_i.accepted, place_t'(s3_to)};
      s4_at_q                        <= s3_turn_i ? s3_survey_i.send_at : s3_known;
    end
    if (pipe_i.valid[4]) begin
      {s5_q, s5_slide_q, s5_at_q} <= {s4_q, s4_slide_q, s4_at_q};
      s5_ends_q                   <= s4_slide_q ? s4_ends : '0;
    end
    if (pipe_i.valid[5]) begin
      {s6_q.head, s6_slide_q} <= {s5_q.head, s5_slide_q};
      s6_q.ends               <= s5_q.ends & ~s5_ends_q | s5_sent;
      s6_counted_q            <= '{s5_q.head.entry + index_t'(s5_ends), s5_q.head.packet + 24'(s5_at_q)};
    end
    if (pipe_i.connect[5]) s6_q.ends <= '0;
  end

  assign s6_position_o = '{s6_counted_q.entry, s6_passed ? 24'(s6_since_end) : s6_counted_q.packet};

  always_comb begin
    s6_d           = s6_q;
    s6_completed_o = s6_slide_q && s6_passed;
    if (s6_slide_q) s6_d.head = s6_position_o;
    if ((s6_abandon_one_i || s6_abandon_all_i) && s6_q.head.entry != s6_tail_i) begin
      s6_d.head.entry = s6_abandon_one_i ? s6_q.head.entry + 1'b1 : s6_tail_i;
      s6_completed_o  = 1'b1;
    end
    s6_end_o = s6_d.head.entry;
  end

endmodule
