// Chooses what enters the receiver: an order, or else an arrival, once its QP is far enough along in it.
//
// It is mapped on its own, which keeps it shallow. Latency: none.
(* keep_hierarchy = "yes" *)
module plait_usher
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  pipe_t pipe_i,
  // Each waits for nothing else.
  input  logic  order_i,
  input  qp_t   order_qp_i,
  input  logic  arrival_i,
  input  qp_t   arrival_qp_i,
  output logic  order_o,
  output logic  arrival_o
);

  logic unused;

  assign unused    = ^{pipe_i.wipe, pipe_i.connect};
  assign order_o   = order_i && may_enter(pipe_i.valid, pipe_i.qp, order_qp_i, QPS);
  assign arrival_o = arrival_i && !order_o && may_enter(pipe_i.valid, pipe_i.qp, arrival_qp_i, QPS);

endmodule
