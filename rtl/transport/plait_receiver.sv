// The receiving half of every QP: judges a packet, and says what to place, answer and complete.
// It keeps no state per path.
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

  // The key and bounds of the whole message are good.
  input  logic            s2_permitted_i,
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
    mtu_t        mtu;
    logic [15:0] cq;
    ring_t       ring;
    index_t      head;  // The receive entries from `head` up to `tail` are posted and not complete
    index_t      tail;
  } state_t;

  // What is known of a packet before the bitmap is consulted.
  typedef struct packed {
    logic    stale;
    logic    heard;
    logic    data;
    logic    trimmed;
    logic    has_length;
    logic    immediate;
    logic    resend;
    logic    linked;
    logic    self_linked;
    logic    marked;
    size_e   size;
    status_e status;
  } facts_t;

  receiver_event_t s0_event_q, s1_event_q;
  state_t          s1, s2_q, s3_q, s4_q, s5_q, s6_q, s6_d;
  facts_t          s2_facts_q, s3_facts_q;
  verdict_t        s4_verdict_q, s5_verdict_q, s6_verdict_q;

  plait_stages u_stages (
    .clk_i, .rst_i, .wipe_i, .valid_i, .qp_i(event_i.qp), .pipe_o,
    .s1_connect_i(s1_event_q.kind == EVENT_CONNECT && s1.phase == IDLE)
  );

  plait_qp_state #(.T(state_t), .QPS(QPS), .WIPED(1'b1)) u_state (
    .clk_i, .pipe_i(pipe_o), .state_o(s1), .state_i(s6_d),
    .initial_i(state_t'{
      phase: RUNNING,
      epoch: settings_i.epoch,
      mtu: settings_i.mtu,
      cq: settings_i.receive_cq,
      ring: settings_i.receive_ring,
      head: index_t'(settings_i.receive_psn),
      tail: index_t'(settings_i.receive_psn)
    })
  );

  // ---- s0 to s2: the packet against the QP

  psn_t        s1_link_q;
  logic [32:0] s1_end_q;
  logic [63:0] s2_entry_offset_q, s3_entry_address_q;
  logic        unused;

  assign unused = ^{settings_i, s1_event_q};

  function automatic facts_t examine(logic is_packet, arrival_t arrival);
    facts_t facts;
    len_t   mtu = mtu_bytes(s1.mtu);
    logic   unused_arrival = ^arrival;
    facts.heard       = is_packet && s1.phase == RUNNING && arrival.epoch == s1.epoch;
    facts.stale       = is_packet && !facts.heard;
    facts.data        = facts.heard && !arrival.probe;
    facts.trimmed     = facts.heard && arrival.trimmed;
    facts.has_length  = arrival.write.length != '0;
    facts.immediate   = arrival.immediate;
    facts.resend      = arrival.label.stamp.resend;
    facts.linked      = arrival.label.link.valid;
    facts.self_linked = arrival.label.link.distance == '0;
    facts.marked      = arrival.marked;

    if (arrival.probe) facts.size = SIZE_PROBE;
    else if (arrival.payload >= mtu) facts.size = SIZE_FULL;
    else facts.size = arrival.payload >= mtu / 2 ? SIZE_LONG : SIZE_SHORT;

    if (arrival.write.length > MAX_MESSAGE || arrival.payload > mtu || s1_end_q > 33'(arrival.write.length)
        || (arrival.immediate && s1_end_q != 33'(arrival.write.length))) begin
      facts.status = STATUS_REMOTE_LENGTH;
    end else if (arrival.immediate && arrival.write.entry - s1.head >= s1.tail - s1.head) begin
      facts.status = STATUS_NOT_READY;
    end else begin
      facts.status = STATUS_OK;
    end
    return facts;
  endfunction

  always_ff @(posedge clk_i) begin
    if (pipe_o.valid[0]) begin
      s1_event_q <= s0_event_q;
      s1_link_q  <= follow_link(s0_event_q.arrival.label.psn, s0_event_q.arrival.label.link.distance);
      s1_end_q   <= 33'({s0_event_q.arrival.write.offset, 8'b0}) + 33'(s0_event_q.arrival.payload);
    end
    if (valid_i) s0_event_q <= event_i;

    if (pipe_o.valid[1]) begin
      s2_q              <= s1;
      s2_facts_q        <= examine(s1_event_q.kind == EVENT_PACKET, s1_event_q.arrival);
      s2_entry_offset_q <= ring_offset(s1.ring.log_size, s1_event_q.arrival.write.entry);
      if (s1_event_q.kind == EVENT_POSTED) s2_q.tail <= s1_event_q.tail;
      if (s1_event_q.kind == EVENT_FLUSH && s1.phase == RUNNING) s2_q.phase <= FLUSHED;
      if (s1_event_q.kind == EVENT_RESET) s2_q.phase <= IDLE;
    end

    if (pipe_o.valid[2]) begin
      {s3_q, s3_facts_q} <= {s2_q, s2_facts_q};
      s3_entry_address_q <= s2_q.ring.base + s2_entry_offset_q;
      if (s2_facts_q.status != STATUS_REMOTE_LENGTH && s2_facts_q.has_length && !s2_permitted_i) begin
        s3_facts_q.status <= STATUS_REMOTE_ACCESS;
      end
    end
  end

  // ---- s3 to s6: the packet against the bitmap

  standing_e   s3_standing, s3_link_standing;
  logic        s3_fresh, s3_place, s4_lags_q, s6_any_entries, s6_flushing;
  count_t      s4_lag, s6_entries;
  logic [63:0] s5_neighbours;
  psn_t        s6_cumulative;

  assign s3_fresh = s3_facts_q.data && s3_standing == STANDING_MISSING;
  assign s3_place = s3_fresh && s3_facts_q.status == STATUS_OK;

  plait_rx_bitmap #(.QPS(QPS), .BITMAP(BITMAP)) u_bitmap (
    .clk_i, .pipe_i(pipe_o), .first_i(settings_i.receive_psn), .size_i(settings_i.bitmap),
    .s1_psn_i          (s1_event_q.arrival.label.psn),
    .s1_link_i         (s1_link_q),
    .s3_standing_o     (s3_standing),
    .s3_link_standing_o(s3_link_standing),
    .s3_place_i        (s3_place),
    .s3_completes_i    (s3_facts_q.immediate),
    .s4_lag_o          (s4_lag),
    .s5_neighbours_o   (s5_neighbours),
    .s6_cumulative_o   (s6_cumulative),
    .s6_entries_o      (s6_entries),
    .s6_any_entries_o  (s6_any_entries)
  );

  function automatic verdict_t judge(facts_t facts);
    verdict_t verdict = '0;
    logic     unused_facts = ^facts;
    logic     is_beyond = facts.data && s3_standing == STANDING_BEYOND;
    verdict.reply              = facts.heard;
    verdict.place              = s3_place;
    verdict.entry_address      = s3_entry_address_q;
    verdict.feedback.status    = s3_fresh ? facts.status : STATUS_OK;
    verdict.feedback.marked    = facts.marked;
    verdict.feedback.duplicate = facts.data && s3_standing == STANDING_PLACED;
    verdict.feedback.overflow  = is_beyond || facts.trimmed;
    verdict.feedback.size      = facts.size;
    // A copy of a packet would report the same loss twice, and a resend may follow itself on a path.
    verdict.lost = facts.linked && s3_link_standing == STANDING_MISSING && !verdict.feedback.duplicate
        && !(facts.data && facts.self_linked);

    verdict.counts[COUNT_RX_STALE]            = facts.stale;
    verdict.counts[COUNT_RX_PLACED]           = s3_place;
    verdict.counts[COUNT_RX_DUPLICATES]       = verdict.feedback.duplicate;
    verdict.counts[COUNT_RX_BITMAP_OVERFLOWS] = is_beyond;
    verdict.counts[COUNT_RX_TRIMMED]          = facts.trimmed;
    verdict.counts[COUNT_RX_NOT_READY]        = verdict.feedback.status == STATUS_NOT_READY;
    verdict.counts[COUNT_RX_REFUSED] = !(verdict.feedback.status inside {STATUS_OK, STATUS_NOT_READY});
    return verdict;
  endfunction

  assign s6_flushing = s6_q.phase == FLUSHED;

  always_comb begin
    s6_d      = s6_q;
    s6_d.head = s6_flushing ? s6_q.tail : s6_q.head + index_t'(s6_entries);
  end

  always_ff @(posedge clk_i) begin
    if (pipe_o.valid[3]) begin
      {s4_q, s4_verdict_q} <= {s3_q, judge(s3_facts_q)};
      s4_lags_q <= s3_fresh && !s3_facts_q.resend;
    end

    if (pipe_o.valid[4]) begin
      {s5_q, s5_verdict_q} <= {s4_q, s4_verdict_q};
      if (s4_lags_q) s5_verdict_q.feedback.lag <= 16'(s4_lag);
    end

    if (pipe_o.valid[5]) begin
      {s6_q, s6_verdict_q} <= {s5_q, s5_verdict_q};
      s6_verdict_q.feedback.received <= s5_neighbours;
    end

    s7_verdict_o <= '0;
    if (pipe_o.valid[6] && !rst_i) begin
      s7_verdict_o                     <= s6_verdict_q;
      s7_verdict_o.feedback.cumulative <= s6_cumulative;
      s7_verdict_o.completed <= '{
        valid: s6_flushing ? s6_q.head != s6_q.tail : s6_verdict_q.place && s6_any_entries,
        cq: s6_q.cq,
        end_index: s6_d.head,
        status: s6_flushing ? STATUS_FLUSHED : STATUS_OK
      };
    end
  end

endmodule
