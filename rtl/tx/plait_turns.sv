// The QPs that want a turn: a queue for each kind of turn, in which a QP stands at most once.
//
// Latency: a wish made in s7 can be granted in the next cycle if its queue is empty, and otherwise in three
// at the soonest. Throughput: one wish and one turn a cycle.
module plait_turns
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic    clk_i,
  input  logic    rst_i,
  input  pipe_t   pipe_i,

  // The queue that this event came from, if it is a turn, and the turns that it asks for.
  input  queues_t s7_served_i,
  input  queues_t s7_wanted_i,
  // The queues of which it becomes the head at once.
  output queues_t s7_straight_o,

  output queues_t valid_o,
  output qp_t     pull_qp_o,
  output qp_t     repair_qp_o,
  output qp_t     fresh_qp_o,
  input  queues_t pop_i
);

  typedef logic [$clog2(QPS)-1:0] number_t;

  queues_t s7_queued, s7_waiting;
  number_t heads[3];

  assign s7_waiting  = s7_queued & ~s7_served_i;
  assign pull_qp_o   = qp_t'(heads[2]);
  assign repair_qp_o = qp_t'(heads[1]);
  assign fresh_qp_o  = qp_t'(heads[0]);

  // A QP that connects again may still be queued.
  plait_qp_state #(.T(queues_t), .QPS(QPS), .READ(6), .WRITE(7), .WIPED(1'b1)) u_queued (
    .clk_i, .pipe_i, .state_o(s7_queued), .state_i(s7_waiting | s7_wanted_i), .initial_i(s7_queued)
  );

  for (genvar kind = 0; kind < 3; kind++) begin : g_queue
    logic joins, empty, unused_room;

    assign joins               = pipe_i.valid[7] && s7_wanted_i[kind] && !s7_waiting[kind];
    assign s7_straight_o[kind] = joins && empty;

    plait_fifo #(.T(number_t), .DEPTH(QPS), .BLOCK(1'b1), .REGISTERED(1'b1), .SHORTCUT(1'b1)) u_qps (
      .clk_i, .rst_i, .push_i(joins), .item_i(number_t'(pipe_i.qp[7])),
      .room_o(unused_room), .valid_o(valid_o[kind]), .head_o(heads[kind]), .pop_i(pop_i[kind]),
      .empty_o(empty)
    );
  end

endmodule
