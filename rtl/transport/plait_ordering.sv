// When a request may start, and what is known of a response.
//
// A QP's outstanding requests are all of one kind, so a request of another kind waits as a fenced one does.
// READs and atomics also wait while too many are outstanding.
//
// s3 counts the requests, s4 decides, s5 notes the kind that was sent.
module plait_ordering
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic       clk_i,
  input  pipe_t      pipe_i,
  input  logic [7:0] limit_i,

  output logic       s2_pulling_o,
  input  logic       s3_rc_i,
  input  position_t  s3_cursor_i,
  input  index_t     s3_head_i,
  input  survey_t    s3_survey_i,

  // Of the request at the cursor.
  input  terms_t     s4_terms_i,
  output logic       s4_pulling_o,
  output logic       s4_allowed_o,
  input  logic       s5_fresh_i,
  output logic       s6_pulling_o,

  // A response has come to a running QP.
  input  logic       s3_locate_i,
  output sighting_t  s6_sighting_o
);

  typedef struct packed {
    logic [7:0] limit;
    kind_e      kind;
    logic       sighted;  // A response has come since the kind changed
  } state_t;

  state_t     s1, s2_q, s3_q, s4_q, s5_q, s6_q;
  sighting_t  s4_sighting_q, s5_sighting_q;
  kind_e      s5_kind_q;
  logic [7:0] s3_limit_q;
  count_t     s3_requests;
  logic       s3_pulling, s3_asks, s4_starts_q, s4_full_q, unused;

  plait_qp_state #(.T(state_t), .QPS(QPS)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s6_q), .initial_i(state_t'{limit_i, KIND_PUSH, 1'b0})
  );

  assign s2_pulling_o = s2_q.kind != KIND_PUSH;
  assign s3_pulling   = s3_q.kind != KIND_PUSH;
  assign s4_pulling_o = s4_q.kind != KIND_PUSH;
  assign s6_pulling_o = s6_q.kind != KIND_PUSH;
  assign unused       = ^{s3_head_i, s3_cursor_i.entry, s3_survey_i, s4_terms_i};

  // In RC each piece of a READ is a request, and this is a bound on their number.
  assign s3_asks = s3_rc_i ? s3_cursor_i.packet % 24'(READ_PIECE) == '0 : s3_cursor_i.packet == '0;
  assign s3_requests = count_t'(s3_cursor_i.entry) - count_t'(s3_head_i)
      + (s3_rc_i ? (s3_survey_i.count + count_t'(READ_PIECE - 1)) / count_t'(READ_PIECE) : '0);
  assign s4_allowed_o = !s4_full_q && !(s4_starts_q && (s4_terms_i.fenced || s4_terms_i.kind != s4_q.kind));

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[1]) s2_q <= s1;
    if (pipe_i.valid[2]) begin
      s3_q       <= s2_q;
      s3_limit_q <= s2_q.kind == KIND_ATOMIC && s2_q.limit > 8'(ATOMIC_RESULTS) ? 8'(ATOMIC_RESULTS)
          : s2_q.limit;
    end

    if (pipe_i.valid[3]) begin
      s4_q        <= s3_q;
      s4_starts_q <= s3_survey_i.busy && s3_cursor_i.packet == '0;
      s4_full_q   <= s3_survey_i.busy && s3_pulling && s3_asks && s3_requests >= count_t'(s3_limit_q);
      s4_sighting_q <= '{
        expected: s3_locate_i && s3_pulling
            && (s3_survey_i.outstanding || (s3_survey_i.behind && s3_q.sighted)),
        atomic: s3_q.kind == KIND_ATOMIC,
        restart: !s3_q.sighted,
        at: s3_survey_i.at
      };
    end

    if (pipe_i.valid[4]) begin
      {s5_q, s5_kind_q, s5_sighting_q} <= {s4_q, s4_terms_i.kind, s4_sighting_q};
      if (s4_sighting_q.expected) s5_q.sighted <= 1'b1;
    end

    if (pipe_i.valid[5]) begin
      {s6_q, s6_sighting_o} <= {s5_q, s5_sighting_q};
      if (s5_fresh_i && s5_kind_q != s5_q.kind) {s6_q.kind, s6_q.sighted} <= {s5_kind_q, 1'b0};
    end
  end

endmodule
