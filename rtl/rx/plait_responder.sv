// Takes arrivals and the host's orders through the region check and the receiver. Orders go first.
//
// Latency: ten cycles. Throughput: one packet a cycle, and one in seven for the same QP.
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
  input  region_load_t region_load_i,
  input  logic         hold_i,

  input  logic         order_i,
  input  order_t       order_item_i,
  output logic         order_room_o,
  output logic         orders_idle_o,
  input  logic         arrival_i,
  input  incoming_t    arrival_item_i,
  output logic         arrival_room_o,

  input  logic         placement_room_i,
  output logic         placement_valid_o,
  output placement_t   placement_o,

  output counts_t      counts_o
);

  // The stage in which the region check ends.
  localparam int CHECKED = 2;

  // What the receiver does not carry along itself.
  typedef struct packed {
    label_t         label;
    ticks_t         since;
    len_t           payload;
    fill_t          rows;
    logic           immediate;
    receive_entry_t entry;
  } luggage_t;

  pipe_t       pipe;
  order_t      order;
  incoming_t   incoming;
  luggage_t    s7_luggage;
  verdict_t    s7_verdict;
  logic [63:0] s2_address, s7_address;
  logic        order_valid, arrival_valid, allow, take_order, take_arrival, s2_permitted, s7_arrival;
  logic [2:0]  unused;

  plait_fifo #(.T(order_t), .DEPTH(16)) u_orders (
    .clk_i, .rst_i, .push_i(order_i), .item_i(order_item_i), .room_o(order_room_o),
    .valid_o(order_valid), .head_o(order), .pop_i(take_order), .empty_o(orders_idle_o)
  );

  plait_fifo #(.T(incoming_t), .DEPTH(128)) u_arrivals (
    .clk_i, .rst_i, .push_i(arrival_i), .item_i(arrival_item_i), .room_o(arrival_room_o),
    .valid_o(arrival_valid), .head_o(incoming), .pop_i(take_arrival), .empty_o(unused[0])
  );

  assign allow        = placement_room_i && !wipe_i.valid;
  assign take_order   = allow && order_valid && may_enter(pipe.valid, pipe.qp, order.qp);
  assign take_arrival = allow && arrival_valid && !hold_i && !take_order
      && may_enter(pipe.valid, pipe.qp, incoming.qp);

  plait_regions #(.REMOTE(1'b1)) u_regions (
    .clk_i, .load_i(region_load_i), .valid_i(take_arrival), .key_i(incoming.arrival.write.key),
    .address_i(incoming.arrival.write.address), .length_i(incoming.arrival.write.length),
    .offset_i(incoming.arrival.write.offset), .permitted_o(s2_permitted), .bus_address_o(s2_address)
  );

  plait_receiver #(.QPS(QPS), .BITMAP(BITMAP)) u_receiver (
    .clk_i, .rst_i, .wipe_i, .settings_i, .valid_i(take_order || take_arrival),
    .event_i(receiver_event_t'{
      kind: take_order ? order.kind : EVENT_PACKET,
      qp: take_order ? order.qp : incoming.qp,
      tail: order.tail,
      arrival: incoming.arrival
    }),
    .pipe_o(pipe), .s2_permitted_i(s2_permitted), .s7_verdict_o(s7_verdict)
  );

  plait_conveyor #(.T(luggage_t), .CYCLES(STAGES)) u_luggage (
    .clk_i, .rst_i, .valid_i(take_arrival),
    .item_i(luggage_t'{
      label: incoming.arrival.label,
      since: incoming.since,
      payload: incoming.arrival.payload,
      rows: incoming.rows,
      immediate: incoming.arrival.immediate,
      entry: {incoming.arrival.write.immediate, incoming.arrival.write.length}
    }),
    .valid_o(s7_arrival), .item_o(s7_luggage)
  );

  plait_conveyor #(.T(logic [63:0]), .CYCLES(STAGES - 1 - CHECKED)) u_addresses (
    .clk_i, .rst_i, .valid_i(pipe.valid[CHECKED]), .item_i(s2_address),
    .valid_o(unused[1]), .item_o(s7_address)
  );

  assign unused[2]         = ^pipe;
  assign counts_o          = s7_verdict.counts;
  assign placement_valid_o = s7_arrival || s7_verdict.completed.valid || pipe.connect[7];
  assign placement_o = '{
    address: s7_address,
    len: s7_verdict.place ? s7_luggage.payload : '0,
    immediate: s7_luggage.immediate,
    rows: s7_arrival ? s7_luggage.rows : '0,
    has_entry: s7_verdict.place && s7_luggage.immediate,
    entry_address: s7_verdict.entry_address,
    entry: s7_luggage.entry,
    sequel: '{
      qp: pipe.qp[7],
      connect: pipe.connect[7],
      reply: s7_verdict.reply,
      label: '{
        psn: s7_luggage.label.psn,
        stamp: s7_luggage.label.stamp,
        link: '{s7_verdict.lost, s7_luggage.label.link.distance}
      },
      since: s7_luggage.since,
      feedback: s7_verdict.feedback,
      completed: s7_verdict.completed
    }
  };

endmodule
