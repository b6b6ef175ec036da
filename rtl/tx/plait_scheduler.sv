// Queues the sender's events, and picks one a cycle whose QP is not already in the pipeline.
//
// In order of priority: the host's orders, faults, fetched entries, the receiver's notices and queries,
// feedback, turns for repair, for pulls and for new data, and timers. Turns are at least three cycles apart.
// No queue is passed over for ever: see plait_patience.
//
// The head of a queue is compared with the pipeline for a cycle before it can be picked. A turn that finds
// its queue empty is compared on its way there.
//
// Latency: three cycles through most queues. Throughput: one event a cycle, and one in two from the same
// queue.
module plait_scheduler
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  pipe_t            pipe_i,
  input  ticks_t           now_i,

  input  logic             order_i,
  input  order_t           order_item_i,
  output logic             order_room_o,
  input  logic             fault_i,
  input  fault_t           fault_item_i,
  output logic             fault_room_o,
  input  logic             fetched_i,
  input  fetched_t         fetched_item_i,
  output logic             fetched_room_o,
  input  logic             notice_i,
  input  notice_t          notice_item_i,
  output logic             notice_room_o,
  // There are never more of these than packets that wait for the receiver.
  input  logic             query_i,
  input  query_t           query_item_i,
  input  logic             answer_i,
  input  incoming_answer_t answer_item_i,
  output logic             answer_room_o,
  input  logic             timer_i,
  input  qp_t              timer_qp_i,
  input  queues_t          s7_wanted_i,

  input  logic             allow_i,
  input  logic             allow_answer_i,
  // A turn needs all three.
  input  logic             link_free_i,
  input  logic             job_room_i,
  input  logic             may_fetch_i,
  input  logic             allow_pull_i,

  output logic             valid_o,
  output sender_event_t    event_o,
  output logic             pulls_o,
  // Entries that this event announces.
  output logic [3:0]       fetched_o,

  // For the counters: feedback has been merged; a turn waits; and in the last cycle, all that was allowed
  // to enter waited for its own QP.
  output logic             merged_o,
  output logic             turn_waits_o,
  output logic             crowded_o,

  output logic             orders_idle_o,
  output logic             notices_idle_o,
  output logic             transmit_idle_o
);

  typedef enum logic [3:0] {
    ORDER,
    FAULT,
    FETCHED,
    NOTICE,
    QUERY,
    ANSWER,
    REPAIR,
    PULL,
    FRESH,
    TIMER
  } source_e;

  localparam int SOURCES = 10;

  typedef logic [SOURCES-1:0] sources_t;

  order_t           order;
  fault_t           fault;
  fetched_t         fetched;
  notice_t          notice;
  query_t           query;
  incoming_answer_t answer;
  qp_t              timer_qp, repair_qp, pull_qp, fresh_qp, qps[SOURCES];
  sources_t         waiting, straight, seen_q, clear_q, able, allowed, may_go, free, ready, chosen;
  queues_t          granted, s7_served, s7_straight;
  logic             no_faults, none_fetched, timer_room, may_turn;
  logic [1:0]       recent_turns_q;
  logic [4:1]       unused;

  plait_fifo #(.T(order_t), .DEPTH(16)) u_orders (
    .clk_i, .rst_i, .push_i(order_i), .item_i(order_item_i), .room_o(order_room_o),
    .valid_o(waiting[ORDER]), .head_o(order), .pop_i(chosen[ORDER]), .empty_o(orders_idle_o)
  );

  plait_fifo #(.T(fault_t), .DEPTH(8)) u_faults (
    .clk_i, .rst_i, .push_i(fault_i), .item_i(fault_item_i), .room_o(fault_room_o),
    .valid_o(waiting[FAULT]), .head_o(fault), .pop_i(chosen[FAULT]), .empty_o(no_faults)
  );

  plait_fifo #(.T(fetched_t), .DEPTH(8), .SLACK(1)) u_fetched (
    .clk_i, .rst_i, .push_i(fetched_i), .item_i(fetched_item_i), .room_o(fetched_room_o),
    .valid_o(waiting[FETCHED]), .head_o(fetched), .pop_i(chosen[FETCHED]), .empty_o(none_fetched)
  );

  plait_fifo #(.T(notice_t), .DEPTH(8)) u_notices (
    .clk_i, .rst_i, .push_i(notice_i), .item_i(notice_item_i), .room_o(notice_room_o),
    .valid_o(waiting[NOTICE]), .head_o(notice), .pop_i(chosen[NOTICE]), .empty_o(notices_idle_o)
  );

  plait_fifo #(.T(query_t), .DEPTH(ARRIVALS)) u_queries (
    .clk_i, .rst_i, .push_i(query_i), .item_i(query_item_i), .room_o(unused[3]),
    .valid_o(waiting[QUERY]), .head_o(query), .pop_i(chosen[QUERY]), .empty_o(unused[4])
  );

  plait_answers u_answers (
    .clk_i, .rst_i, .push_i(answer_i), .item_i(answer_item_i), .room_o(answer_room_o), .merged_o,
    .valid_o(waiting[ANSWER]), .head_o(answer), .pop_i(chosen[ANSWER])
  );

  plait_turns #(.QPS(QPS)) u_turns (
    .clk_i, .rst_i, .pipe_i, .s7_served_i(s7_served), .s7_wanted_i,
    .valid_o({waiting[PULL], waiting[REPAIR], waiting[FRESH]}),
    .pull_qp_o(pull_qp), .repair_qp_o(repair_qp), .fresh_qp_o(fresh_qp), .pop_i(granted),
    .s7_straight_o(s7_straight)
  );

  plait_fifo #(.T(qp_t), .DEPTH(4)) u_timers (
    .clk_i, .rst_i, .push_i(timer_i && timer_room), .item_i(timer_qp_i), .room_o(timer_room),
    .valid_o(waiting[TIMER]), .head_o(timer_qp), .pop_i(chosen[TIMER]), .empty_o(unused[1])
  );

  plait_conveyor #(.T(queues_t), .CYCLES(STAGES)) u_served (
    .clk_i, .rst_i, .valid_i(valid_o), .item_i(granted),
    .valid_o(unused[2]), .item_o(s7_served)
  );

  assign qps = '{order.qp, fault.qp, fetched.qp, notice.qp, query.qp, answer.qp, repair_qp, pull_qp, fresh_qp,
      timer_qp};

  assign straight = sources_t'({s7_straight.fresh, s7_straight.pull, s7_straight.repair}) << REPAIR;

  // The stages that will still hold a QP up in the next cycle; and the one that is not known a cycle before.
  localparam logic [STAGES-1:0] LASTING = 2 ** (LAST_WRITE - 1) - 1, NEWEST = 1;

  for (genvar source = 0; source < SOURCES; source++) begin : g_source
    localparam bit IS_TURN = source >= int'(REPAIR) && source <= int'(FRESH);

    qp_t next;

    assign next         = IS_TURN && !waiting[source] ? pipe_i.qp[7] : qps[source];
    assign free[source] = clear_q[source] && may_enter(pipe_i.valid & NEWEST, pipe_i.qp, qps[source], QPS);

    always_ff @(posedge clk_i) begin
      if (waiting[source] || IS_TURN) begin
        clear_q[source] <= may_go[source] && may_enter(pipe_i.valid & LASTING, pipe_i.qp, next, QPS);
      end
    end
  end

  assign may_turn        = link_free_i && job_room_i && may_fetch_i;
  assign turn_waits_o    = seen_q[FRESH:REPAIR] != '0;
  assign transmit_idle_o = no_faults && none_fetched;

  always_comb begin
    able = '1;
    {able[ANSWER], able[REPAIR], able[FRESH]} = {allow_answer_i, may_turn, may_turn};
    able[PULL] = may_turn && allow_pull_i;
    allowed    = able;
    if (recent_turns_q != '0) allowed[FRESH:REPAIR] = '0;
  end

  plait_patience #(.SOURCES(SOURCES)) u_patience (
    .clk_i, .rst_i, .waits_i(seen_q), .able_i(allow_i ? able : '0), .may_go_o(may_go)
  );

  assign ready     = allow_i ? seen_q & allowed & free : '0;
  assign chosen    = sources_t'(lowest_only(32'(ready)));
  assign valid_o   = ready != '0;
  assign granted   = '{pull: chosen[PULL], repair: chosen[REPAIR], fresh: chosen[FRESH]};
  assign pulls_o   = chosen[PULL];
  assign fetched_o = chosen[FETCHED] ? fetched.count : '0;

  always_comb begin
    event_o = '{kind: EVENT_TURN, qp: '0, now: now_i, tail: order.tail, answer: answer.answer};
    for (int source = 0; source < SOURCES; source++) event_o.qp |= chosen[source] ? qps[source] : '0;
    if (chosen[ORDER]) event_o.kind = order.kind;
    if (chosen[FETCHED]) event_o.kind = EVENT_FETCHED;
    if (chosen[ANSWER]) event_o.kind = EVENT_PACKET;
    if (chosen[TIMER]) event_o.kind = EVENT_TIMER;
    if (chosen[NOTICE]) begin
      {event_o.kind, event_o.answer.label, event_o.answer.feedback} =
          {notice.kind, notice.label, notice.feedback};
    end
    if (chosen[QUERY]) begin
      {event_o.kind, event_o.answer.label.psn}  = {EVENT_LOCATE, query.psn};
      {event_o.answer.epoch, event_o.answer.rc} = {query.epoch, query.rc};
    end
    if (chosen[FAULT]) begin
      event_o.kind                   = EVENT_FAULT;
      event_o.answer.label.psn       = fault.psn;
      event_o.answer.feedback.status = fault.status;
    end
  end

  always_ff @(posedge clk_i) begin
    recent_turns_q <= {recent_turns_q[0], granted != '0};
    seen_q         <= waiting & ~chosen | straight;
    crowded_o      <= allow_i && (seen_q & allowed) != '0 && !valid_o;
    if (rst_i) {recent_turns_q, seen_q, crowded_o} <= '0;
  end

endmodule
