// How far past the cumulative PSN the sender may go.
//
// Up to the receiver's bitmap nothing can overflow it. Beyond, the sender bets that its paths stay close
// together: it stops betting when they drift apart, and takes it up again slowly.
//
// s3 compares and s4 updates.
module plait_reach
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic        clk_i,
  input  pipe_t       pipe_i,
  input  count_t      bitmap_i,
  input  count_t      span_i,

  // A packet is late when it lags by half the bitmap.
  input  logic [15:0] s2_lag_i,
  output logic        s3_late_o,

  input  logic        s3_accepted_i,
  input  logic        s3_overflow_i,
  input  count_t      s3_send_at_i,
  output logic        s4_covered_o
);

  // The reach counts 16ths of a PSN, and gains one with each feedback.
  typedef struct packed {
    count_t     whole;
    logic [3:0] parts;
  } reach_t;

  typedef struct packed {
    count_t bitmap;
    count_t span;
    reach_t reach;
  } state_t;

  state_t s2, s3_q, s4_q, s4_d;
  logic   s4_falls_q, s4_rises_q;

  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(1), .WRITE(4)) u_state (
    .clk_i, .pipe_i, .state_o(s2), .state_i(s4_d), .initial_i(state_t'{bitmap_i, span_i, '{span_i, '0}})
  );

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) {s3_q, s3_late_o} <= {s2, s2_lag_i > 16'(s2.bitmap) / 2};

    if (pipe_i.valid[3]) begin
      s4_q         <= s3_q;
      s4_covered_o <= s3_send_at_i < s3_q.reach.whole;
      s4_falls_q   <= s3_accepted_i && (s3_overflow_i || s3_late_o) && s3_q.bitmap < s3_q.span;
      s4_rises_q   <= s3_accepted_i && s3_q.reach.whole != s3_q.span;
    end
  end

  always_comb begin
    s4_d = s4_q;
    if (s4_falls_q) s4_d.reach = '{s4_q.bitmap, '0};
    else if (s4_rises_q) s4_d.reach = s4_q.reach + 1'b1;
  end

endmodule
