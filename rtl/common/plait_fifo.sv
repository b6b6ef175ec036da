// A queue whose head is a register.
//
// Latency: an item pushed in one cycle can be popped two cycles later. Throughput: one item a cycle.
// A pipeline that cannot stall feeds it by starting items only while `room_o` is set, with SLACK as
// the number that it can have under way.
module plait_fifo #(
  parameter type T     = logic,
  parameter int  DEPTH = 4,
  parameter int  SLACK = 0,
  parameter bit  BLOCK = 1'b0
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic push_i,
  input  T     item_i,
  output logic room_o,

  output logic valid_o,
  output T     head_o,
  input  logic pop_i,
  // Nothing is inside, not even on its way to the head.
  output logic empty_o
);

  if (DEPTH != 2 ** $clog2(DEPTH) || DEPTH < 4 || SLACK >= DEPTH) begin : g_check
    $error("DEPTH must be a power of two, at least 4 and above SLACK");
  end

  typedef logic [$clog2(DEPTH)-1:0] pointer_t;
  typedef logic [$clog2(DEPTH):0] level_t;

  pointer_t write_q, read_q;
  level_t   level_q;
  logic     refill;

  // The head holds one item, so the memory is never full and equal pointers mean that it is empty.
  assign refill = write_q != read_q && (!valid_o || pop_i);

  always_ff @(posedge clk_i) begin
    if (push_i) write_q <= write_q + 1'b1;
    if (refill) read_q <= read_q + 1'b1;
    if (refill || pop_i) valid_o <= refill;
    if (push_i && !pop_i) begin
      level_q <= level_q + 1'b1;
      room_o  <= level_q < level_t'(DEPTH - SLACK - 1);
      empty_o <= 1'b0;
    end else if (pop_i && !push_i) begin
      level_q <= level_q - 1'b1;
      room_o  <= level_q < level_t'(DEPTH - SLACK + 1);
      empty_o <= level_q == level_t'(1);
    end
    if (rst_i) begin
      {write_q, read_q, level_q, valid_o} <= '0;
      {room_o, empty_o} <= '1;
    end
  end

  plait_ram #(.T(T), .DEPTH(DEPTH), .BLOCK(BLOCK)) u_items (
    .clk_i, .write_i(push_i), .write_at_i(write_q), .item_i,
    .read_i(refill), .read_at_i(read_q), .item_o(head_o)
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!rst_i && push_i) assert (level_q != level_t'(DEPTH)) else $error("push into a full queue");
    if (!rst_i && pop_i) assert (valid_o) else $error("pop from an empty queue");
  end
`endif

endmodule
