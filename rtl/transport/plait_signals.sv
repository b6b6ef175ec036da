// Leaves out the completions of a QP that has no signalled request outstanding. The next one covers them.
//
// It all happens in s7.
module plait_signals
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic       clk_i,
  input  pipe_t      pipe_i,

  // The last packet of a signalled request has been sent, and the cursor is now at this entry.
  input  logic       s7_signalled_i,
  input  index_t     s7_cursor_i,
  // The QP has just stopped, so its successes must be reported before its failures are.
  input  logic       s7_stopped_i,
  // Its `end_index` is the oldest request that is not complete, even if it is not valid.
  input  completed_t s7_completed_i,
  output logic       s7_report_o
);

  typedef struct packed {
    logic   awaited;     // A signalled request is outstanding,
    index_t newest_end;  // and this follows the last of them
    logic   unreported;
  } state_t;

  state_t s6, s7_q, s7_d;
  index_t s7_beyond;

  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(5), .WRITE(7)) u_state (
    .clk_i, .pipe_i, .state_o(s6), .state_i(s7_d), .initial_i('0)
  );

  always_ff @(posedge clk_i) if (pipe_i.valid[6]) s7_q <= s6;

  assign s7_beyond = s7_completed_i.end_index - s7_q.newest_end;
  assign s7_report_o = s7_completed_i.valid
      ? s7_q.awaited || s7_stopped_i || s7_completed_i.status != STATUS_OK : s7_stopped_i && s7_q.unreported;

  logic unused;

  assign unused = ^{s7_completed_i.cq, s7_beyond};

  always_comb begin
    s7_d = s7_q;
    if (s7_completed_i.valid || s7_report_o) s7_d.unreported = !s7_report_o;
    if (s7_completed_i.valid && !s7_beyond[$bits(index_t)-1]) s7_d.awaited = 1'b0;
    if (s7_signalled_i) {s7_d.awaited, s7_d.newest_end} = {1'b1, s7_cursor_i};
  end

endmodule
