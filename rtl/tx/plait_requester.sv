// Decides what every QP sends, and when: the sender with its scheduler, its timers and its send entries.
//
// Turns are given no faster than the link carries their packets and this NIC's answers, so a packet
// leaves soon after it is decided. Likewise READs are asked for, a piece at a time, no faster than the link
// can bring their responses.
//
// Latency: ten cycles from an event to its job. Throughput: one packet in three cycles, and one in nine
// for the same QP.
module plait_requester
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256,
  parameter int SLOTS  = 16
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  wipe_t            wipe_i,
  input  settings_t        settings_i,
  input  ticks_t           now_i,
  input  tuning_t          tuning_i,
  input  logic             tagged_i,
  input  logic             hold_transmit_i,
  input  logic             hold_receive_i,

  input  logic             order_i,
  input  order_t           order_item_i,
  output logic             order_room_o,
  input  logic             fault_i,
  input  fault_t           fault_item_i,
  output logic             fault_room_o,
  input  logic             answer_i,
  input  incoming_answer_t answer_item_i,
  output logic             answer_room_o,
  input  logic             notice_i,
  input  notice_t          notice_item_i,
  output logic             notice_room_o,
  input  logic             query_i,
  input  query_t           query_item_i,
  output logic             located_o,
  output located_t         located_item_o,

  // The link's other users, and whether it has time for more.
  input  logic             feedback_sent_i,
  input  len_t             reply_bytes_i,
  output logic             paid_o,

  input  logic             read_room_i,
  output logic             read_o,
  output descriptor_t      descriptor_o,
  input  read_beat_t       read_beat_i,

  input  logic             job_room_i,
  output logic             job_valid_o,
  output job_t             job_o,
  output logic             refetched_o,
  output request_t         refetched_request_o,
  input  logic             completion_room_i,
  output logic             completion_valid_o,
  output completion_t      completion_o,
  // Of the QP named in `job_o`, after each of its events.
  output logic             rate_valid_o,
  output rate_t            rate_o,

  output counts_t          counts_o,
  output logic             orders_idle_o,
  output logic             notices_idle_o,
  output logic             idle_o
);

  // An atomic counts as what could have come in the time that it takes its responder.
  localparam logic [14:0] ATOMIC_BYTES = 20480;

  pipe_t         pipe;
  sender_event_t next_event;
  progress_t     s2_progress;
  offer_t        s5_offer, s7_offer;
  outcome_t      s6_outcome;
  actions_t      s7_actions;
  wake_t         s7_wake;
  ticks_t        s7_now;
  terms_t        s4_terms;
  // By stage: the turn may begin an atomic or a piece of a READ; it would have to; and it has been put off.
  logic [4:0]    pulls_q;
  logic [4:3]    begins_q;
  logic [7:5]    deferred_q;
  logic          pulls, s4_defers, s7_defers, may_pull, was_paid_q, pushed_q;
  request_t      s7_request;
  fetch_t        s7_fetch;
  fetched_t      fetched_item;
  shelf_t        shelf;
  qp_t           timer_qp;
  len_t          s7_bytes, s7_extra;
  logic [3:0]    announced, s2_fetched;
  logic          next_valid, may_fetch, s2_may_fetch, s4_at_hand, s7_fetch_valid, s7_retry;
  logic          fetch_room, fetched, fetched_room, shelve, timer, scheduler_idle, fetcher_idle, unused;
  logic          link_free, merged, turn_waits, crowded;

  assign may_fetch = fetch_room && !hold_transmit_i;
  assign link_free = paid_o || !pushed_q;
  assign s4_defers = s4_at_hand && s4_terms.kind != KIND_PUSH && begins_q[4] && !pulls_q[4];
  assign s7_defers = deferred_q[7] && s7_actions.counts[COUNT_WAIT_FETCH];

  always_ff @(posedge clk_i) begin
    pulls_q    <= {pulls_q[3:0], pulls};
    begins_q   <= {begins_q[3], s2_progress.cursor.packet % 24'(READ_PIECE) == '0};
    deferred_q <= {deferred_q[6:5], s4_defers};
    // Requests for responses are small, and need not wait behind this NIC's own responses. So turns go on
    // until one has pushed.
    was_paid_q <= paid_o || rst_i;
    if (paid_o && !was_paid_q) pushed_q <= 1'b0;
    if ((job_valid_o && !s7_actions.pulling) || rst_i) pushed_q <= 1'b1;
  end

  plait_scheduler #(.QPS(QPS)) u_scheduler (
    .clk_i, .rst_i, .pipe_i(pipe), .now_i,
    .order_i, .order_item_i, .order_room_o, .fault_i, .fault_item_i, .fault_room_o,
    .fetched_i(fetched), .fetched_item_i(fetched_item), .fetched_room_o(fetched_room),
    .notice_i, .notice_item_i, .notice_room_o, .query_i, .query_item_i,
    .answer_i, .answer_item_i, .answer_room_o, .timer_i(timer), .timer_qp_i(timer_qp),
    .s7_wanted_i({s7_defers, s7_actions.turns.repair, s7_actions.turns.fresh || s7_retry}),
    .allow_i(completion_room_i && !wipe_i.valid), .allow_answer_i(!hold_receive_i),
    .link_free_i(link_free), .job_room_i, .may_fetch_i(may_fetch), .allow_pull_i(may_pull), .pulls_o(pulls),
    .valid_o(next_valid), .event_o(next_event), .fetched_o(announced),
    .merged_o(merged), .turn_waits_o(turn_waits), .crowded_o(crowded),
    .orders_idle_o, .notices_idle_o, .transmit_idle_o(scheduler_idle)
  );

  plait_sender #(.QPS(QPS), .BITMAP(BITMAP), .SLOTS(SLOTS)) u_sender (
    .clk_i, .rst_i, .wipe_i, .settings_i, .tuning_i, .valid_i(next_valid), .event_i(next_event),
    .pipe_o(pipe),
    .s2_progress_o(s2_progress), .s4_at_hand_i(s4_at_hand && !s4_defers), .s4_terms_i(s4_terms),
    .s5_offer_i(s5_offer),
    .s6_outcome_o(s6_outcome), .s7_actions_o(s7_actions), .s7_wake_o(s7_wake), .s7_now_o(s7_now),
    .s7_rate_o(rate_o)
  );

  plait_conveyor #(.T(logic [4:0]), .CYCLES(3)) u_to_prefetch (
    .clk_i, .rst_i, .valid_i(next_valid), .item_i({announced, may_fetch}),
    .valid_o(unused), .item_o({s2_fetched, s2_may_fetch})
  );

  plait_prefetch #(.QPS(QPS)) u_prefetch (
    .clk_i, .rst_i, .pipe_i(pipe), .first_i(index_t'(settings_i.send_psn)), .ring_i(settings_i.send_ring),
    .own_lists_i(settings_i.own_lists), .shelve_i(shelve), .shelf_i(shelf), .request_i(refetched_request_o),
    .s2_progress_i(s2_progress), .s2_fetched_i(s2_fetched), .s2_may_fetch_i(s2_may_fetch),
    .s4_at_hand_o(s4_at_hand), .s4_terms_o(s4_terms), .s5_offer_o(s5_offer), .s6_outcome_i(s6_outcome),
    .s7_fetch_valid_o(s7_fetch_valid), .s7_fetch_o(s7_fetch), .s7_retry_o(s7_retry),
    .s7_request_o(s7_request), .s7_refetched_o(job_o.refetched), .s7_offset_o(job_o.offset),
    .s7_mtu_o(job_o.mtu), .s7_offer_o(s7_offer)
  );

  plait_fetcher u_fetcher (
    .clk_i, .rst_i, .push_i(s7_fetch_valid), .fetch_i(s7_fetch), .room_o(fetch_room),
    .read_room_i, .read_o, .descriptor_o, .beat_i(read_beat_i),
    .request_o(refetched_request_o), .shelve_o(shelve), .shelf_o(shelf), .refetched_o,
    .fetched_room_i(fetched_room), .fetched_o(fetched), .fetched_item_o(fetched_item), .idle_o(fetcher_idle)
  );

  plait_alarms #(.QPS(QPS)) u_alarms (
    .clk_i, .rst_i, .wipe_i, .now_i, .set_i(pipe.valid[7]), .connect_i(pipe.connect[7]),
    .qp_i(pipe.qp[7]), .from_i(s7_now), .wake_i(s7_wake), .due_o(timer), .due_qp_o(timer_qp)
  );

  // A resend's length is not known yet, and counts as full.
  always_comb begin
    s7_extra = '0;
    if (s7_actions.rc && s7_request.operation == OP_WRITE && job_o.offset == '0) s7_extra = RETH_BYTES;
    if (!s7_actions.rc && s7_request.has_immediate && s7_offer.last) s7_extra = len_t'($bits(extra_t) / 8);
    s7_bytes = '0;
    if (s7_actions.send.resend && !s7_actions.pulling) s7_bytes = mtu_bytes(job_o.mtu);
    if (s7_actions.send.fresh && !s7_actions.pulling) s7_bytes = padded(s7_offer.payload) + s7_extra;
  end

  logic [14:0] charge, asked_q;
  len_t        s7_response, bytes_q, overhead_q, reply_q, feedback_q;

  assign s7_response = (s7_actions.send.fresh ? s7_offer.payload : mtu_bytes(job_o.mtu))
      + overhead(s7_actions.rc, tagged_i);

  always_ff @(posedge clk_i) begin
    {bytes_q, reply_q} <= {s7_bytes, reply_bytes_i};
    overhead_q <= job_valid_o ? overhead(s7_actions.rc, tagged_i) : '0;
    feedback_q <= feedback_sent_i ? overhead(1'b0, tagged_i) : '0;
    asked_q    <= '0;
    if (s7_actions.pulling && (s7_actions.send.fresh || s7_actions.send.resend)) begin
      asked_q <= s7_actions.send.fresh && is_atomic(s7_request.operation) ? ATOMIC_BYTES : 15'(s7_response);
    end
    if (rst_i) {bytes_q, overhead_q, reply_q, feedback_q, asked_q} <= '0;
  end

  assign charge = 15'(bytes_q) + 15'(overhead_q) + 15'(reply_q) + 15'(feedback_q);

  plait_pacer #(.BURST(2048)) u_pacer (
    .clk_i, .rst_i, .rate_i(tuning_i.line_rate), .bytes_i(charge), .open_o(paid_o)
  );

  // Its burst waits at the responders, and keeps the link full between two pieces.
  plait_pacer #(.BURST(32768)) u_inbound (
    .clk_i, .rst_i, .rate_i(tuning_i.line_rate), .bytes_i(asked_q), .open_o(may_pull)
  );

  always_comb begin
    counts_o = s7_actions.counts;
    if (s7_defers) {counts_o[COUNT_WAIT_FETCH], counts_o[COUNT_WAIT_ORDER]} = 2'b01;
    counts_o[COUNT_MERGED_FEEDBACK]  = merged;
    counts_o[COUNT_STALL_SAME_QP]    = crowded;
    counts_o[COUNT_STALL_PACER]      = turn_waits && !link_free;
    counts_o[COUNT_STALL_TRANSMIT]   = turn_waits && link_free && !(job_room_i && may_fetch);
    counts_o[COUNT_STALL_COMPLETION] = !completion_room_i;
  end

  always_comb begin
    job_o.request = s7_request;
    if (s7_actions.send.probe) begin
      {job_o.request.status, job_o.request.has_immediate, job_o.request.length} = '0;
      job_o.request.operation = s7_actions.pulling ? OP_PULL_PROBE : OP_PROBE;
    end
  end

  assign job_valid_o        = s7_actions.send != '0;
  assign job_o.qp           = pipe.qp[7];
  assign job_o.rc           = s7_actions.rc;
  assign job_o.label        = s7_actions.label;
  assign job_o.since        = s7_actions.label.stamp.sent;
  assign job_o.marked       = 1'b0;
  assign job_o.domain       = s7_actions.domain;
  assign located_o          = s7_actions.located;
  assign located_item_o     = '{s7_actions.sighting, job_o.offset, s7_fetch.address};
  assign completion_valid_o = s7_actions.completed.valid;
  assign completion_o = '{
    pipe.qp[7], s7_actions.completed.cq, s7_actions.completed.end_index, s7_actions.completed.status
  };
  assign rate_valid_o       = pipe.valid[7];
  assign idle_o             = scheduler_idle && fetcher_idle;

endmodule
