// Takes arrivals and the host's orders through the region check and the receiver. Orders go first.
// A response waits until the sender has found its request.
//
// Latency: eleven cycles. Throughput: one packet a cycle, and one in seven for the same QP.
module plait_responder
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS    = 1024,
  parameter int BITMAP = 256
) (
  input  logic         clk_i,
  input  logic         rst_i,
  input  wipe_t        wipe_i,
  input  settings_t    settings_i,
  output region_ask_t  region_ask_o,
  input  region_t      region_i,
  input  logic [19:0]  cnp_gap_i,
  input  logic         hold_i,

  input  logic         order_i,
  input  order_t       order_item_i,
  output logic         order_room_o,
  output logic         orders_idle_o,
  // An RC QP has failed, and is flushed as if by an order.
  input  logic         fail_i,
  input  qp_t          fail_qp_i,
  output logic         failures_idle_o,
  input  logic         arrival_i,
  input  incoming_t    arrival_item_i,
  output logic         arrival_room_o,
  input  logic         located_i,
  input  located_t     located_item_i,

  input  logic         hold_atomic_i,
  input  logic         refuse_atomic_i,
  output logic         next_o,
  output qp_t          next_qp_o,
  output logic         taken_o,
  output logic         taken_atomic_o,

  input  logic         placement_room_i,
  output logic         placement_valid_o,
  output placement_t   placement_o,
  output extent_t      extent_o,

  output counts_t      counts_o
);

  // What the receiver does not carry along itself.
  typedef struct packed {
    operation_e  operation;
    logic        immediate;
    label_t      label;
    ticks_t      since;
    len_t        payload;
    fill_t       start;
    fill_t       rows;
    extra_t      extra;
    logic [63:0] compare;
  } luggage_t;

  pipe_t     pipe;
  order_t    order;
  incoming_t incoming;
  located_t  located;
  arrival_t  arrival;
  luggage_t  s7_luggage;
  verdict_t  s7_verdict;
  rights_t   s2_rights;
  domain_t   s2_domain;
  logic      order_valid, arrival_valid, located_valid, responds, allow, take_order, take_arrival, s7_arrival;
  logic      held;

  qp_t  next_failed_qp, failed_qp;
  logic failure_room, failure_waits, no_failures, failure_free, failure_valid, take_failure, atomic, s2_busy;

  logic [5:0]           unused;
  logic [63:0]          unused_address;
  logic [PAGE_BITS-1:0] unused_in_page;

  // Deeper than the packets that can be under way behind the receiver.
  plait_fifo #(.T(qp_t), .DEPTH(256)) u_failures (
    .clk_i, .rst_i, .push_i(fail_i && failure_room), .item_i(fail_qp_i), .room_o(failure_room),
    .valid_o(failure_waits), .head_o(next_failed_qp), .pop_i(failure_waits && failure_free),
    .empty_o(no_failures)
  );

  // It keeps `order_i`, which comes late in the cycle, away from that queue.
  plait_mailbox #(.T(qp_t)) u_failure (
    .clk_i, .rst_i, .push_i(failure_waits && failure_free), .item_i(next_failed_qp), .room_o(failure_free),
    .valid_o(failure_valid), .head_o(failed_qp), .pop_i(take_failure)
  );

  assign take_failure    = failure_valid && order_room_o && !order_i;
  assign failures_idle_o = no_failures && failure_free;

  plait_fifo #(.T(order_t), .DEPTH(16)) u_orders (
    .clk_i, .rst_i, .push_i(order_i || take_failure),
    .item_i(order_i ? order_item_i : order_t'{EVENT_FLUSH, failed_qp, '0}), .room_o(order_room_o),
    .valid_o(order_valid), .head_o(order), .pop_i(take_order), .empty_o(orders_idle_o)
  );

  plait_fifo #(.T(incoming_t), .DEPTH(ARRIVALS), .REGISTERED(1'b1)) u_arrivals (
    .clk_i, .rst_i, .push_i(arrival_i), .item_i(arrival_item_i), .room_o(arrival_room_o),
    .valid_o(arrival_valid), .head_o(incoming), .pop_i(take_arrival), .empty_o(unused[0])
  );

  plait_fifo #(.T(located_t), .DEPTH(ARRIVALS)) u_located (
    .clk_i, .rst_i, .push_i(located_i), .item_i(located_item_i), .room_o(unused[1]),
    .valid_o(located_valid), .head_o(located), .pop_i(take_arrival && responds), .empty_o(unused[2])
  );

  assign responds = is_response(incoming.arrival.form.operation);
  assign atomic   = is_atomic(incoming.arrival.form.operation);
  assign held     = hold_i || (responds && !located_valid) || (atomic && hold_atomic_i);
  assign allow    = placement_room_i && !wipe_i.valid;

  plait_usher #(.QPS(QPS)) u_usher (
    .pipe_i(pipe), .order_i(allow && order_valid), .order_qp_i(order.qp), .order_o(take_order),
    .arrival_i(allow && arrival_valid && !held), .arrival_qp_i(incoming.qp), .arrival_o(take_arrival)
  );

  assign {next_o, next_qp_o}       = {arrival_valid, incoming.qp};
  assign {taken_o, taken_atomic_o} = {take_arrival, take_arrival && atomic};

  always_comb begin
    arrival = incoming.arrival;
    if (responds) {arrival.message.offset, arrival.message.address} = {located.offset, located.list_address};
  end

  plait_regions u_regions (
    .clk_i, .region_ask_o, .region_i, .valid_i(take_arrival), .skip_i('0),
    .segment_i({arrival.message.key, arrival.message.length, incoming.arrival.message.address}),
    .rights_o(s2_rights), .domain_o(s2_domain),
    .paged_o(unused[3]), .bus_address_o(unused_address), .in_page_o(unused_in_page)
  );

  plait_receiver #(.QPS(QPS), .BITMAP(BITMAP)) u_receiver (
    .clk_i, .rst_i, .wipe_i, .settings_i, .valid_i(take_order || take_arrival),
    .event_i(receiver_event_t'{
      kind: take_order ? order.kind : EVENT_PACKET,
      qp: take_order ? order.qp : incoming.qp,
      tail: order.tail,
      since: incoming.since,
      cnp_gap: cnp_gap_i,
      arrival: arrival,
      sighting: located.sighting
    }),
    .pipe_o(pipe), .s2_rights_i(s2_rights), .s2_domain_i(s2_domain), .s2_busy_i(s2_busy),
    .s7_verdict_o(s7_verdict)
  );

  plait_conveyor #(.CYCLES(3)) u_busy (
    .clk_i, .rst_i, .valid_i(take_arrival), .item_i(refuse_atomic_i), .valid_o(unused[5]), .item_o(s2_busy)
  );

  plait_conveyor #(.T(luggage_t), .CYCLES(STAGES)) u_luggage (
    .clk_i, .rst_i, .valid_i(take_arrival),
    .item_i(luggage_t'{
      operation: arrival.form.operation,
      immediate: arrival.form.immediate,
      label: arrival.label,
      since: incoming.since,
      payload: arrival.payload,
      start: incoming.start,
      rows: incoming.rows,
      extra: incoming.extra,
      compare: responds ? incoming.arrival.message.address : incoming.compare
    }),
    .valid_o(s7_arrival), .item_o(s7_luggage)
  );

  operation_e s7_operation;

  assign s7_operation      = s7_arrival ? s7_luggage.operation : OP_PROBE;
  assign unused[4]         = ^pipe;
  assign counts_o          = s7_verdict.counts | counts_t'(!placement_room_i) << COUNT_STALL_PLACEMENT;
  assign placement_valid_o = s7_arrival || s7_verdict.completed.valid || s7_verdict.cancel || pipe.connect[7];

  always_comb begin
    extent_o = '{message: s7_verdict.message, domain: s7_verdict.domain, default: '0};
    if (s7_verdict.ruling.accept) begin
      extent_o.len = is_atomic(s7_operation) || s7_operation == OP_ATOMIC_RESPONSE ? 13'd8
          : s7_luggage.payload;
      // A response that is short must end its message, so even an empty one needs the list.
      extent_o.listed = is_response(s7_operation) || (s7_operation == OP_SEND && s7_luggage.payload != '0);
      extent_o.exact  = is_response(s7_operation) && s7_luggage.payload != mtu_bytes(s7_verdict.mtu);
    end
    if (is_atomic(s7_operation)) extent_o.right.remote_atomic = 1'b1;
    else if (s7_operation == OP_WRITE) extent_o.right.remote_write = 1'b1;
    else extent_o.right.local_write = 1'b1;
  end

  assign placement_o = '{
    start: s7_luggage.start,
    rows: s7_arrival ? s7_luggage.rows : '0,
    immediate: s7_luggage.immediate,
    fills_entry: s7_verdict.fills_entry,
    entry_address: s7_verdict.entry_address,
    next_record: s7_verdict.next_record,
    extra: s7_luggage.extra,
    compare: s7_luggage.compare,
    sequel: '{
      qp: pipe.qp[7],
      connect: pipe.connect[7],
      cancel: s7_verdict.cancel,
      closing: 1'b1,
      mishap: MISHAP_NONE,
      rc: s7_verdict.rc,
      operation: s7_operation,
      label: s7_luggage.label,
      since: s7_luggage.since,
      mtu: s7_verdict.mtu,
      domain: s7_verdict.domain,
      message: s7_verdict.message,
      entry: s7_verdict.entry,
      ruling: s7_verdict.ruling,
      completed: s7_verdict.completed
    }
  };

endmodule
