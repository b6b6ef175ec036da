// The send entries on chip: the rings that QPs borrow, and one place for each QP.
//
// Latency: one cycle. Throughput: one write and one read a cycle.
module plait_shelves
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic     clk_i,
  input  logic     write_i,
  input  shelf_t   write_at_i,
  input  request_t request_i,
  input  logic     read_i,
  input  shelf_t   read_at_i,
  output request_t request_o
);

  typedef logic [$clog2(QPS)-1:0] owner_t;

  request_t from_ring, from_own;
  logic     in_ring_q, unused;

  plait_ram #(.T(request_t), .DEPTH(RINGS * RING_ENTRIES), .BLOCK(1'b1)) u_rings (
    .clk_i, .write_i(write_i && write_at_i.in_ring), .write_at_i({write_at_i.ring, write_at_i.index}),
    .item_i(request_i), .read_i, .read_at_i({read_at_i.ring, read_at_i.index}), .item_o(from_ring)
  );

  plait_ram #(.T(request_t), .DEPTH(QPS), .BLOCK(1'b1)) u_own (
    .clk_i, .write_i(write_i && !write_at_i.in_ring), .write_at_i(owner_t'(write_at_i.qp)),
    .item_i(request_i), .read_i, .read_at_i(owner_t'(read_at_i.qp)), .item_o(from_own)
  );

  always_ff @(posedge clk_i) if (read_i) in_ring_q <= read_at_i.in_ring;

  assign request_o = in_ring_q ? from_ring : from_own;
  assign unused    = ^{write_at_i.qp, read_at_i.qp};

endmodule
