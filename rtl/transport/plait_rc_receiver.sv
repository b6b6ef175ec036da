// The rules of standard RC for what a QP receives: requests and responses only in order, one NAK for a gap,
// and duplicates answered but not carried out. It runs beside the receiver's pipeline.
//
// s1 finds a PSN's distance, s2 its standing, s3 rules and moves on.
module plait_rc_receiver
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic            clk_i,
  input  pipe_t           pipe_i,
  input  psn_t            first_i,
  input  logic [4:0]      rnr_code_i,

  input  form_t           s0_form_i,
  input  receiver_event_t s1_event_i,
  // Responses start afresh from this PSN.
  input  logic            s1_restart_i,
  input  psn_t            s1_base_i,
  // The packet's message, which in RC only the first packet describes.
  output message_t        s1_message_o,
  input  mtu_t            s2_mtu_i,

  // It is for this QP; and what the checks of its length, key and receive entry found.
  input  logic            s3_heard_i,
  input  status_e         s3_status_i,
  output ruling_t         s4_ruling_o,
  output logic            s4_early_o
);

  typedef struct packed {
    logic [4:0]  rnr_code;
    psn_t        expected;
    psn_t        last_push;   // The latest PSN of a WRITE or a SEND
    logic [23:0] msn;
    logic        complained;  // A NAK has been sent for `expected`
    logic        writing;     // `message` is under way
    logic        sending;
    message_t    message;
    psn_t        awaited;     // The next response
    logic        notified;
    ticks_t      notified_at;
  } state_t;

  typedef struct packed {
    form_t    form;
    psn_t     psn;
    logic     ack_request;
    logic     marked;
    ticks_t   since;
    message_t message;
  } packet_t;

  state_t      s1, s2_q, s3_q, s4_q;
  packet_t     s2_packet_q, s3_packet_q;
  psn_t        s1_next, s2_at_q, s3_more_q;
  ticks_t      s2_quiet_q;
  logic [19:0] s2_gap_q;
  logic [31:0] s2_last_byte_q;
  logic [4:0]  s3_step_q;
  logic        s1_response_q, s1_continues_q, s3_due_q, s3_past_q, s3_may_notify_q, s3_fits_q, unused;
  // It is a request; a READ or an atomic; a response, or a request that fits.
  logic        s2_request, s2_fits, s3_request_q, s3_pull_q, s3_takes_q;
  operation_e  s2_operation;

  plait_qp_state #(.T(state_t), .QPS(QPS), .WRITE(4)) u_state (
    .clk_i, .pipe_i, .state_o(s1), .state_i(s4_q),
    .initial_i(state_t'{rnr_code: rnr_code_i, expected: first_i, last_push: first_i - 1'b1, default: '0})
  );

  assign s1_next      = !s1_response_q ? s1.expected : s1_restart_i ? s1_base_i : s1.awaited;
  assign s1_message_o = s1_continues_q ? s1.message : s1_event_i.arrival.message;
  assign unused       = ^{s0_form_i, s1_event_i};

  assign s2_operation = s2_packet_q.form.operation;
  assign s2_request   = !is_response(s2_operation) && !(s2_operation inside {OP_ACKNOWLEDGE, OP_CNP});
  assign s2_fits = s2_packet_q.form.first ? !s2_q.writing && !s2_q.sending
      : s2_operation == OP_WRITE ? s2_q.writing : s2_q.sending;

  always_ff @(posedge clk_i) begin
    s1_response_q  <= is_response(s0_form_i.operation);
    s1_continues_q <= s0_form_i.rc && !s0_form_i.first && !is_response(s0_form_i.operation);

    if (pipe_i.valid[1]) begin
      s2_q <= s1;
      if (s1_restart_i) s2_q.awaited <= s1_base_i;
      s2_packet_q <= '{
        s1_event_i.arrival.form, s1_event_i.arrival.label.psn, s1_event_i.arrival.ack_request,
        s1_event_i.arrival.marked, s1_event_i.since, s1_message_o
      };
      s2_at_q                <= s1_event_i.arrival.label.psn - s1_next;
      {s2_quiet_q, s2_gap_q} <= {s1_event_i.since - s1.notified_at, s1_event_i.cnp_gap};
      s2_last_byte_q         <=
          s1_event_i.arrival.message.length - 32'(s1_event_i.arrival.message.length != '0);
    end

    if (pipe_i.valid[2]) begin
      {s3_q, s3_packet_q}   <= {s2_q, s2_packet_q};
      {s3_due_q, s3_past_q} <= {s2_at_q == '0, is_backward(s2_at_q)};
      s3_may_notify_q       <= !s2_q.notified || s2_quiet_q >= ticks_t'(s2_gap_q);
      s3_step_q             <= 5'd1 << s2_mtu_i;
      // A READ has one PSN for each packet of its response.
      s3_more_q <= s2_operation == OP_READ ? psn_t'(s2_last_byte_q >> 8) >> s2_mtu_i : '0;
      {s3_request_q, s3_fits_q} <= {s2_request, s2_fits};
      s3_pull_q  <= s2_operation == OP_READ || is_atomic(s2_operation);
      s3_takes_q <= s2_request ? s2_fits : is_response(s2_operation);
    end
  end

  // ---- s3

  operation_e  s3_operation;
  status_e     s3_status;
  ruling_t     s3_ruling;
  aeth_t       s3_refusal;
  logic [23:0] s3_next_msn;
  logic        s3_accepts;

  assign s3_operation = s3_packet_q.form.operation;
  assign s3_accepts   = s3_heard_i && s3_due_q && s3_status_i == STATUS_OK && s3_takes_q;
  assign s3_status    = s3_fits_q ? s3_status_i : STATUS_REMOTE_LENGTH;
  assign s3_refusal   = s3_status_i == STATUS_NOT_READY ? {SYNDROME_RNR, s3_q.rnr_code, s3_q.msn}
      : refusal(s3_status_i, s3_q.msn);
  assign s3_next_msn  = s3_q.msn + 24'(s3_packet_q.form.last);

  function automatic ruling_t rule_on_request();
    ruling_t ruling = '0;
    ruling.reply               = REPLY_ACKNOWLEDGE;
    ruling.feedback.cumulative = s3_packet_q.psn;
    ruling.feedback.duplicate  = s3_past_q;
    ruling.aeth                = '{SYNDROME_ACK, NO_CREDITS, s3_q.msn};
    if (s3_past_q) begin
      if (!s3_pull_q) ruling.feedback.cumulative = s3_q.last_push;
      else if (s3_status_i == STATUS_OK) {ruling.replay, ruling.reply} = {1'b1, REPLY_RESPONSE};
      else {ruling.feedback.status, ruling.aeth} = {s3_status_i, s3_refusal};
    end else if (!s3_due_q) begin
      ruling.feedback.cumulative = s3_q.expected;
      ruling.aeth                = '{SYNDROME_NAK, NAK_SEQUENCE, s3_q.msn};
      if (s3_q.complained) ruling.reply = REPLY_NONE;
    end else if (s3_status == STATUS_OK) begin
      {ruling.accept, ruling.aeth.msn} = {1'b1, s3_next_msn};
      if (s3_pull_q) ruling.reply = REPLY_RESPONSE;
      else if (!s3_packet_q.ack_request) ruling.reply = REPLY_NONE;
    end else if (s3_status == STATUS_NOT_READY) begin
      {ruling.feedback.status, ruling.aeth} = {s3_status, s3_refusal};
    end else begin
      {ruling.feedback.status, ruling.aeth, ruling.fatal} = {s3_status, refusal(s3_status, s3_q.msn), 1'b1};
    end
    return ruling;
  endfunction

  function automatic ruling_t rule_on_response();
    ruling_t ruling = '0;
    ruling.accept              = s3_due_q && s3_status_i == STATUS_OK;
    ruling.reply               = s3_past_q ? REPLY_NONE : REPLY_LANDED;
    ruling.feedback.cumulative = ruling.accept ? s3_q.awaited + 1'b1 : s3_q.awaited;
    ruling.feedback.status     = s3_due_q ? s3_status_i : STATUS_OK;
    ruling.feedback.duplicate  = s3_past_q;
    ruling.feedback.overflow   = !s3_due_q && !s3_past_q;
    return ruling;
  endfunction

  function automatic ruling_t translate(aeth_t aeth);
    ruling_t ruling = '0;
    logic    unused_aeth = ^aeth;
    ruling.reply               = REPLY_ACK;
    ruling.feedback.cumulative = s3_packet_q.psn + psn_t'(aeth.kind[1:0] == 2'(SYNDROME_ACK));
    casez ({1'b0, aeth.kind[1:0], aeth.value})
      {SYNDROME_ACK, 5'b?????}:        ;
      {SYNDROME_RNR, 5'b?????}:        {ruling.feedback.status, ruling.feedback.lag} =
          {STATUS_NOT_READY, 16'(aeth.value)};
      {SYNDROME_NAK, NAK_SEQUENCE}:    ruling.feedback.overflow = 1'b1;
      {SYNDROME_NAK, NAK_ACCESS}:      ruling.feedback.status = STATUS_REMOTE_ACCESS;
      {SYNDROME_NAK, NAK_OPERATIONAL}: ruling.feedback.status = STATUS_REMOTE_DMA;
      default:                         ruling.feedback.status = STATUS_REMOTE_LENGTH;
    endcase
    return ruling;
  endfunction

  always_comb begin
    s3_ruling = '0;
    if (pipe_i.valid[3] && s3_heard_i) begin
      if (s3_operation == OP_CNP) begin
        s3_ruling.reply = REPLY_CNP;
      end else if (s3_operation == OP_ACKNOWLEDGE) begin
        s3_ruling = translate(s3_packet_q.message.key);
      end else begin
        s3_ruling        = s3_request_q ? rule_on_request() : rule_on_response();
        s3_ruling.notify = s3_packet_q.marked && s3_may_notify_q;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[3]) begin
      {s4_q, s4_ruling_o} <= {s3_q, s3_ruling};
      s4_early_o <= s3_heard_i && (s3_request_q || is_response(s3_operation)) && !s3_due_q && !s3_past_q;
      if (s3_ruling.notify) {s4_q.notified, s4_q.notified_at} <= {1'b1, s3_packet_q.since};
      if (s3_heard_i && s3_request_q && !s3_past_q) s4_q.complained <= !s3_accepts;
      if (s3_accepts && !s3_request_q) s4_q.awaited <= s3_q.awaited + 1'b1;
      if (s3_accepts && s3_request_q) begin
        {s4_q.expected, s4_q.msn} <= {s3_q.expected + s3_more_q + 1'b1, s3_next_msn};
        if (!s3_pull_q) s4_q.last_push <= s3_packet_q.psn;
        s4_q.writing        <= !s3_packet_q.form.last && s3_operation == OP_WRITE;
        s4_q.sending        <= !s3_packet_q.form.last && s3_operation == OP_SEND;
        s4_q.message        <= s3_packet_q.message;
        s4_q.message.offset <= s3_packet_q.message.offset + 24'(s3_step_q);
      end
    end
  end

endmodule
