// The receiving half of every QP: judges a packet, and says what to place, answer and complete.
//
// This module keeps each QP's phase and its receive ring. The rules of the two modes are in its parts.
//
// Latency: eight cycles. Throughput: one event a cycle, and one in seven cycles for the same QP.
module plait_receiver
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic            clk_i,
  input  logic            rst_i,
  input  wipe_t           wipe_i,
  input  settings_t       settings_i,

  input  logic            valid_i,
  input  receiver_event_t event_i,
  output pipe_t           pipe_o,

  // What the packet's key allows over the whole message, and to which domain.
  input  rights_t         s2_rights_i,
  input  domain_t         s2_domain_i,
  // There is no time for an atomic.
  input  logic            s2_busy_i,
  // Zero when s7 is empty.
  output verdict_t        s7_verdict_o
);

  typedef enum logic [1:0] {
    IDLE,
    RUNNING,
    FLUSHED
  } phase_e;

  typedef struct packed {
    phase_e      phase;
    logic [7:0]  epoch;
    logic        rc;
    mtu_t        mtu;
    domain_t     domain;
    rights_t     accepts;
    logic [15:0] cq;
    ring_t       ring;
    index_t      head;  // The receive entries from `head` up to `tail` are posted and not complete
    index_t      tail;
    logic [3:0]  next_record;
  } state_t;

  typedef struct packed {
    logic       cancel;
    logic       stale;
    logic       unasked;
    logic       heard;
    logic       trimmed;
    operation_e operation;
    message_t   message;
    index_t     entry;
  } facts_t;

  receiver_event_t s0_event_q, s1_event_q;
  state_t          s1, s2_q, s3_q, s4_q, s5_q, s6_q, s6_d;
  facts_t          s2_facts_q, s3_facts_q, s4_facts_q, s5_facts_q, s6_facts_q;

  plait_stages u_stages (
    .clk_i, .rst_i, .wipe_i, .valid_i, .qp_i(event_i.qp), .pipe_o,
    .s1_connect_i(s1_event_q.kind == EVENT_CONNECT && s1.phase == IDLE)
  );

  plait_qp_state #(.T(state_t), .QPS(QPS), .WIPED(1'b1)) u_state (
    .clk_i, .pipe_i(pipe_o), .state_o(s1), .state_i(s6_d),
    .initial_i(state_t'{
      phase: RUNNING,
      epoch: settings_i.epoch,
      rc: settings_i.rc,
      mtu: settings_i.mtu,
      domain: settings_i.domain,
      accepts: settings_i.accepts,
      cq: settings_i.receive_cq,
      ring: settings_i.receive_ring,
      head: index_t'(settings_i.receive_psn),
      tail: index_t'(settings_i.receive_psn),
      next_record: '0
    })
  );

  // ---- s0 to s2: the packet against the QP

  message_t    s1_message;
  psn_t        s1_base_q;
  logic [31:0] s2_end;
  logic        s0_response, s1_restart_q, s1_asked_q, s2_named_q, s2_current, unused;

  assign unused      = ^settings_i;
  assign s0_response = s0_event_q.kind == EVENT_PACKET && is_response(s0_event_q.arrival.form.operation);
  assign s2_current  = s2_named_q && s2_q.phase == RUNNING;

  function automatic facts_t examine(event_e kind, arrival_t arrival);
    logic unused_arrival = ^arrival;
    // Until s2 knows whether the packet is for this connection.
    return '{
      cancel: kind == EVENT_RESET && s1.phase != IDLE,
      stale: kind == EVENT_PACKET,
      unasked: kind == EVENT_PACKET && !s1_asked_q,
      heard: kind == EVENT_PACKET && s1_asked_q,
      trimmed: arrival.trimmed,
      operation: arrival.form.operation,
      message: s1_message,
      entry: arrival.form.rc ? s1.head : arrival.entry
    };
  endfunction

  always_ff @(posedge clk_i) begin
    if (pipe_o.valid[0]) begin
      s1_event_q   <= s0_event_q;
      s1_base_q    <= s0_event_q.arrival.label.psn - psn_t'(s0_event_q.sighting.at);
      s1_restart_q <= s0_response && s0_event_q.sighting.expected && s0_event_q.sighting.restart;
      s1_asked_q <= !s0_response || (s0_event_q.sighting.expected && s0_event_q.arrival.form.operation
          != (s0_event_q.sighting.atomic ? OP_READ_RESPONSE : OP_ATOMIC_RESPONSE));
    end
    if (valid_i) s0_event_q <= event_i;

    if (pipe_o.valid[1]) begin
      {s2_q, s2_facts_q} <= {s1, examine(s1_event_q.kind, s1_event_q.arrival)};
      s2_named_q <= {s1_event_q.arrival.epoch, s1_event_q.arrival.form.rc} == {s1.epoch, s1.rc};
      if (s1_event_q.kind == EVENT_POSTED) s2_q.tail <= s1_event_q.tail;
      if (s1_event_q.kind == EVENT_FLUSH && s1.phase == RUNNING) s2_q.phase <= FLUSHED;
      if (s1_event_q.kind == EVENT_RESET) s2_q.phase <= IDLE;
    end

    if (pipe_o.valid[2]) begin
      {s3_q, s3_facts_q} <= {s2_q, s2_facts_q};
      if (s2_current) s3_facts_q.stale <= 1'b0;
      else {s3_facts_q.unasked, s3_facts_q.heard} <= '0;
      if (s2_facts_q.operation == OP_SEND) s3_facts_q.message.length <= s2_end;
    end
  end

  // ---- The parts

  status_e s3_status;
  ruling_t s4_rc_ruling, s5_rc_ruling_q, s6_rc_ruling_q, s6_multipath_ruling, s6_ruling;
  count_t  s6_entries;
  logic    s3_fills_entry, s4_rc_early, s6_early, s6_beyond, s2_posted;
  index_t  s2_entry_at_q, s2_entries_q;

  assign s2_posted = s2_entry_at_q < s2_entries_q;

  always_ff @(posedge clk_i) begin
    s2_entry_at_q <= s1_event_q.arrival.form.rc ? '0 : s1_event_q.arrival.entry - s1.head;
    s2_entries_q  <= s1.tail - s1.head;
  end

  plait_admission u_admission (
    .clk_i, .pipe_i(pipe_o),
    .s1_form_i       (s1_event_q.arrival.form),
    .s1_message_i    (s1_message),
    .s1_payload_i    (s1_event_q.arrival.payload),
    .s1_mtu_i        (s1.mtu),
    .s2_accepts_i    (s2_q.accepts),
    .s2_rights_i     (s2_domain_i == s2_q.domain ? s2_rights_i : '0),
    .s2_posted_i     (s2_posted),
    .s2_busy_i,
    .s2_end_o        (s2_end),
    .s3_status_o     (s3_status),
    .s3_fills_entry_o(s3_fills_entry)
  );

  plait_multipath_receiver #(.QPS(QPS), .BITMAP(BITMAP)) u_multipath (
    .clk_i, .pipe_i(pipe_o), .first_i(settings_i.receive_psn), .size_i(settings_i.bitmap),
    .s0_arrival_i    (s0_event_q.arrival),
    .s0_response_i   (s0_response),
    .s1_restart_i    (s1_restart_q),
    .s1_base_i       (s1_base_q),
    .s2_mtu_i        (s2_q.mtu),
    .s3_heard_i      (s3_facts_q.heard && !s3_q.rc),
    .s3_status_i     (s3_status),
    .s3_fills_entry_i(s3_fills_entry),
    .s6_ruling_o     (s6_multipath_ruling),
    .s6_early_o      (s6_early),
    .s6_beyond_o     (s6_beyond),
    .s6_entries_o    (s6_entries)
  );

  plait_rc_receiver #(.QPS(QPS)) u_rc (
    .clk_i, .pipe_i(pipe_o), .first_i(settings_i.receive_psn), .rnr_code_i(settings_i.rnr_code),
    .s0_form_i   (s0_event_q.arrival.form),
    .s1_event_i  (s1_event_q),
    .s1_restart_i(s1_restart_q),
    .s1_base_i   (s1_base_q),
    .s1_message_o(s1_message),
    .s2_mtu_i    (s2_q.mtu),
    .s3_heard_i  (s3_facts_q.heard && s3_q.rc),
    .s3_status_i (s3_status),
    .s4_ruling_o (s4_rc_ruling),
    .s4_early_o  (s4_rc_early)
  );

  // ---- s3 to s6: the packet against the receive ring

  logic [63:0] s5_entry_offset_q, s5_list_offset_q, s6_entry_offset, s6_record_offset_q, s6_entry_offset_q;
  logic [6:4]  fills_entry_q;
  logic [6:5]  rc_early_q;
  logic        s6_flushing, s6_completes, s6_atomic;

  assign s6_ruling    = s6_q.rc ? s6_rc_ruling_q : s6_multipath_ruling;
  assign s6_flushing  = s6_q.phase == FLUSHED;
  assign s6_completes = s6_q.rc ? s6_ruling.accept && fills_entry_q[6] : s6_entries != '0;
  assign s6_atomic    = is_atomic(s6_facts_q.operation);
  // The log follows the ring and its lists.
  assign s6_entry_offset = !s6_atomic ? s6_entry_offset_q
      : s6_ruling.replay ? ring_bytes(s6_q.ring.log_size) << 1 : s6_record_offset_q;

  always_comb begin
    s6_d      = s6_q;
    s6_d.head = s6_flushing ? s6_q.tail : s6_q.head + index_t'(s6_entries);
    s6_d.next_record += 4'(s6_ruling.accept && s6_atomic);
  end

  function automatic counts_t count(ruling_t ruling, facts_t facts);
    counts_t counts = '0;
    logic    pull = facts.operation == OP_READ || s6_atomic;
    logic    unused_count = ^{ruling, facts};
    status_e status = ruling.reply == REPLY_ACK ? STATUS_OK : ruling.feedback.status;
    counts[COUNT_RX_STALE]            = facts.stale;
    counts[COUNT_RX_UNASKED]          = facts.unasked;
    counts[COUNT_RX_TRIMMED]          = facts.heard && facts.trimmed;
    counts[COUNT_RX_PLACED]           = ruling.accept && !pull;
    counts[COUNT_RX_READS]            = ruling.accept && facts.operation == OP_READ;
    counts[COUNT_RX_ATOMICS]          = ruling.accept && s6_atomic;
    counts[COUNT_RX_REPLAYS]          = ruling.replay;
    counts[COUNT_RX_DUPLICATES]       = ruling.feedback.duplicate && !pull;
    counts[COUNT_RX_BITMAP_OVERFLOWS] = s6_beyond;
    counts[COUNT_RX_OUT_OF_ORDER]     = s6_early || rc_early_q[6];
    counts[COUNT_RX_NOT_READY]        = status == STATUS_NOT_READY;
    counts[COUNT_RX_REFUSED]          = !(status inside {STATUS_OK, STATUS_NOT_READY});
    counts[COUNT_RX_CNPS]             = ruling.reply == REPLY_CNP;
    return counts;
  endfunction

  always_ff @(posedge clk_i) begin
    fills_entry_q <= {fills_entry_q[5:4], s3_fills_entry};
    rc_early_q    <= {rc_early_q[5], s4_rc_early};
    if (pipe_o.valid[3]) {s4_q, s4_facts_q} <= {s3_q, s3_facts_q};

    if (pipe_o.valid[4]) begin
      {s5_q, s5_facts_q, s5_rc_ruling_q} <= {s4_q, s4_facts_q, s4_rc_ruling};
      if (s4_rc_ruling.fatal) s5_q.phase <= FLUSHED;
      s5_entry_offset_q <= ring_offset(s4_q.ring.log_size, s4_facts_q.entry);
      s5_list_offset_q  <= ring_offset(s4_q.ring.log_size, s4_facts_q.entry) | ring_bytes(s4_q.ring.log_size);
    end

    if (pipe_o.valid[5]) begin
      {s6_q, s6_facts_q, s6_rc_ruling_q} <= {s5_q, s5_facts_q, s5_rc_ruling_q};
      if (s5_rc_ruling_q.accept && fills_entry_q[5]) s6_q.head <= s5_q.head + 1'b1;
      if (pipe_o.connect[5]) s6_facts_q.entry <= index_t'(settings_i.receive_psn);
      s6_entry_offset_q  <= s5_entry_offset_q;
      s6_record_offset_q <= 64'(24'((ring_bytes(s5_q.ring.log_size) << 1) + 64'({s5_q.next_record, 6'b0})));
      if (s5_facts_q.operation == OP_SEND) s6_facts_q.message.address <= s5_q.ring.base + s5_list_offset_q;
    end

    s7_verdict_o <= '0;
    if (pipe_o.valid[6] && !rst_i) begin
      s7_verdict_o <= '{
        ruling: s6_ruling,
        cancel: s6_facts_q.cancel,
        rc: s6_q.rc,
        mtu: s6_q.mtu,
        domain: s6_q.domain,
        message: s6_facts_q.message,
        entry: s6_facts_q.entry,
        fills_entry: s6_ruling.accept && fills_entry_q[6],
        entry_address: s6_q.ring.base + s6_entry_offset,
        next_record: s6_q.next_record,
        completed: '{
          valid: s6_flushing ? s6_q.head != s6_q.tail : s6_completes,
          cq: s6_q.cq,
          end_index: s6_d.head,
          status: s6_flushing ? STATUS_FLUSHED : STATUS_OK
        },
        counts: count(s6_ruling, s6_facts_q)
      };
    end
  end

endmodule
