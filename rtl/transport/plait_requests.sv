// The way back from a PSN to its request, and so from an acknowledgement to a completion.
//
// One bit marks each outstanding PSN that ends a message. Counting those bits gives the request's index
// in the send ring, so no table of requests is needed and none can run out.
//
// s3 selects the ends before a PSN, s4 and s5 count them, s6 moves the head.
module plait_requests
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic      clk_i,
  input  pipe_t     pipe_i,
  input  index_t    first_i,

  // Feedback slides the PSNs by `s3_advance_i`; other events ask where the PSN at `s3_send_at_i` lies.
  input  logic      s3_slide_i,
  input  count_t    s3_advance_i,
  input  count_t    s3_send_at_i,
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

  typedef struct packed {
    position_t head;  // Of the cumulative PSN
    bits_t     ends;
  } state_t;

  state_t s3, s4_q, s5_q, s6_q, s6_d;
  count_t s3_at, s4_at_q, s5_at_q, s5_ends, s5_from_top;
  bits_t  s4_earlier_q, s4_reversed_q;
  logic   s4_slide_q, s5_slide_q, s6_slide_q, s6_passed_q;

  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(2)) u_state (
    .clk_i, .pipe_i, .state_o(s3), .state_i(s6_d),
    .initial_i(state_t'{head: '{entry: first_i, packet: '0}, ends: '0})
  );

  function automatic bits_t below(bits_t bits, count_t at);
    return bits & ~(~bits_t'(0) << at);
  endfunction

  function automatic bits_t reverse(bits_t bits);
    return {<<{bits}};
  endfunction

  assign s3_at     = s3_slide_i ? s3_advance_i : s3_send_at_i;
  assign s3_head_o = s3.head.entry;

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[3]) begin
      s4_q                  <= '{head: s3.head, ends: s3.ends >> s3_advance_i};
      {s4_slide_q, s4_at_q} <= {s3_slide_i, s3_at};
      s4_earlier_q          <= below(s3.ends, s3_at);
      s4_reversed_q         <= reverse(below(s3.ends, s3_at));
    end
    if (pipe_i.valid[4]) {s5_q, s5_slide_q, s5_at_q} <= {s4_q, s4_slide_q, s4_at_q};
  end

  plait_tally #(.WIDTH(BITMAP)) u_ends (
    .clk_i, .valid_i(pipe_i.valid[4]), .bits_i(s4_earlier_q), .count_o(s5_ends)
  );

  plait_first_one #(.WIDTH(BITMAP), .CHOOSE_LATE(1'b1)) u_last_end (
    .clk_i, .valid_i(pipe_i.valid[4]), .bits_i(s4_reversed_q), .index_o(s5_from_top)
  );

  logic   s5_passed;
  count_t s5_since_end;

  assign s5_passed    = s5_from_top != count_t'(BITMAP);
  assign s5_since_end = s5_at_q + s5_from_top - count_t'(BITMAP);

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[5]) begin
      s6_q                      <= '{head: s5_q.head, ends: s5_q.ends | bits_t'(s5_end_i) << s5_at_q};
      {s6_slide_q, s6_passed_q} <= {s5_slide_q, s5_passed};
      s6_position_o.entry       <= s5_q.head.entry + index_t'(s5_ends);
      s6_position_o.packet      <= s5_passed ? 24'(s5_since_end) : s5_q.head.packet + 24'(s5_at_q);
    end
  end

  always_comb begin
    s6_d           = s6_q;
    s6_completed_o = s6_slide_q && s6_passed_q;
    if (s6_slide_q) s6_d.head = s6_position_o;
    if ((s6_abandon_one_i || s6_abandon_all_i) && s6_q.head.entry != s6_tail_i) begin
      s6_d.head.entry = s6_abandon_one_i ? s6_q.head.entry + 1'b1 : s6_tail_i;
      s6_completed_o  = 1'b1;
    end
    s6_end_o = s6_d.head.entry;
  end

endmodule
