// The rules of the multipath mode for what a QP receives. It runs beside the receiver's pipeline, and keeps
// no state per path.
//
// Requests and responses have a bitmap each. Feedback on a response goes to this NIC's own sender.
//
// s1 and s2 look the PSN up, s3 rules, s4 to s6 fill in the feedback.
module plait_multipath_receiver
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic     clk_i,
  input  pipe_t    pipe_i,
  input  psn_t     first_i,
  input  count_t   size_i,

  input  arrival_t s0_arrival_i,
  input  logic     s0_response_i,
  // Responses start afresh from this PSN.
  input  logic     s1_restart_i,
  input  psn_t     s1_base_i,
  input  mtu_t     s2_mtu_i,

  // It is for this QP; and what the checks of its length, key and receive entry found.
  input  logic     s3_heard_i,
  input  status_e  s3_status_i,
  input  logic     s3_fills_entry_i,
  output ruling_t  s6_ruling_o,
  // It is an atomic that came before its turn; it is beyond the bitmap.
  output logic     s6_early_o,
  output logic     s6_beyond_o,
  // Receive entries that the cumulative PSN has passed.
  output count_t   s6_entries_o
);

  typedef struct packed {
    operation_e operation;
    logic       probe;
    logic       atomic;
    logic       trimmed;
    logic       resend;
    logic       linked;
    logic       self_linked;
    logic       marked;
  } facts_t;

  facts_t [3:1] facts_q;
  psn_t         s1_psn_q, s1_link_q, s6_cumulative;
  len_t         s1_payload_q, s2_payload_q;
  size_e        s3_size_q;
  standing_e    s3_standing, s3_link_standing;
  ruling_t      s4_q, s5_q, s6_q;
  count_t       s4_lag;
  logic [63:0]  s5_neighbours;
  logic [5:4]   early_q, beyond_q;
  logic         s3_due, s3_probe, s3_pull, s3_data, s3_fresh, s3_early, s3_again, s3_place, s4_lags_q, unused;

  assign unused   = ^s0_arrival_i;
  assign s3_probe = facts_q[3].probe;
  assign s3_pull  = facts_q[3].operation == OP_READ || facts_q[3].atomic;
  assign s3_data  = s3_heard_i && !s3_probe;
  assign s3_fresh = s3_data && s3_standing == STANDING_MISSING;
  assign s3_early = s3_fresh && facts_q[3].atomic && !s3_due;
  assign s3_again = s3_data && s3_standing == STANDING_PLACED && s3_pull;
  assign s3_place = s3_fresh && !s3_early && s3_status_i == STATUS_OK;

  plait_rx_bitmap #(.QPS(QPS), .BITMAP(BITMAP)) u_bitmap (
    .clk_i, .pipe_i, .first_i, .size_i, .s0_response_i, .s1_restart_i, .s1_base_i,
    .s1_psn_i          (s1_psn_q),
    .s1_link_i         (s1_link_q),
    .s3_standing_o     (s3_standing),
    .s3_link_standing_o(s3_link_standing),
    .s3_due_o          (s3_due),
    .s3_place_i        (s3_place),
    .s3_completes_i    (s3_fills_entry_i),
    .s4_lag_o          (s4_lag),
    .s5_neighbours_o   (s5_neighbours),
    .s6_cumulative_o   (s6_cumulative),
    .s6_entries_o
  );

  function automatic ruling_t rule(facts_t facts);
    ruling_t ruling = '0;
    logic    unused_facts = ^facts;
    ruling.accept             = s3_place;
    ruling.replay             = s3_again && s3_status_i == STATUS_OK;
    ruling.feedback.status    = (s3_fresh && !s3_early) || s3_again ? s3_status_i : STATUS_OK;
    ruling.feedback.marked    = facts.marked;
    ruling.feedback.duplicate = s3_data && s3_standing == STANDING_PLACED;
    ruling.feedback.overflow  = (s3_data && s3_standing == STANDING_BEYOND) || s3_early || facts.trimmed;
    ruling.feedback.size      = s3_probe ? SIZE_PROBE : s3_size_q;
    // A copy of a packet would report the same loss twice, and a resend may follow itself on a path.
    ruling.lost = facts.linked && s3_link_standing == STANDING_MISSING && !ruling.feedback.duplicate
        && !(s3_data && facts.self_linked);
    ruling.reply = is_response(facts.operation) ? REPLY_LANDED : REPLY_FEEDBACK;
    // A response carries the back-link on, for the requester's bitmap to judge.
    if ((s3_pull && (s3_place || ruling.replay)) || facts.operation == OP_PULL_PROBE) begin
      {ruling.reply, ruling.lost} = {REPLY_RESPONSE, facts.linked};
    end
    return ruling;
  endfunction

  always_ff @(posedge clk_i) begin
    facts_q[3:2] <= facts_q[2:1];
    if (pipe_i.valid[0]) begin
      facts_q[1] <= '{
        operation: s0_arrival_i.form.operation,
        probe: s0_arrival_i.form.operation inside {OP_PROBE, OP_PULL_PROBE, OP_PROBE_RESPONSE},
        atomic: is_atomic(s0_arrival_i.form.operation),
        trimmed: s0_arrival_i.trimmed,
        resend: s0_arrival_i.label.stamp.resend,
        linked: s0_arrival_i.label.link.valid,
        self_linked: s0_arrival_i.label.link.distance == '0,
        marked: s0_arrival_i.marked
      };
      {s1_psn_q, s1_payload_q} <= {s0_arrival_i.label.psn, s0_arrival_i.payload};
      s1_link_q <= follow_link(s0_arrival_i.label.psn, s0_arrival_i.label.link.distance);
    end
    if (pipe_i.valid[1]) s2_payload_q <= s1_payload_q;
    if (pipe_i.valid[2]) begin
      if (s2_payload_q >= mtu_bytes(s2_mtu_i)) s3_size_q <= SIZE_FULL;
      else s3_size_q <= s2_payload_q >= mtu_bytes(s2_mtu_i) / 2 ? SIZE_LONG : SIZE_SHORT;
    end

    {s6_early_o, early_q}   <= {early_q, s3_early};
    {s6_beyond_o, beyond_q} <= {beyond_q, s3_data && s3_standing == STANDING_BEYOND};
    if (pipe_i.valid[3]) begin
      s4_q      <= s3_heard_i ? rule(facts_q[3]) : '0;
      s4_lags_q <= s3_fresh && !facts_q[3].resend;
    end
    if (pipe_i.valid[4]) begin
      s5_q <= s4_q;
      if (s4_lags_q) s5_q.feedback.lag <= 16'(s4_lag);
    end
    if (pipe_i.valid[5]) begin
      s6_q                   <= s5_q;
      s6_q.feedback.received <= s5_neighbours;
    end
  end

  always_comb begin
    s6_ruling_o                     = s6_q;
    s6_ruling_o.feedback.cumulative = s6_cumulative;
  end

endmodule
