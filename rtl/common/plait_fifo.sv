// A queue whose head is a register.
//
// Latency: an item pushed in one cycle can be popped two cycles later, or three if it is REGISTERED.
// Throughput: one item a cycle. A pipeline that cannot stall feeds it by starting items only while `room_o`
// is set, with SLACK as the number that it can have under way.
module plait_fifo #(
  parameter type T          = logic,
  parameter int  DEPTH      = 4,
  parameter int  SLACK      = 0,
  parameter bit  BLOCK      = 1'b0,
  // The head is in flip-flops of its own, and not the late output of a block RAM.
  parameter bit  REGISTERED = 1'b0,
  // An item that finds a REGISTERED queue empty can be popped in the next cycle. It costs a LUT a bit.
  parameter bit  SHORTCUT   = 1'b0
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

  if (DEPTH != 2 ** $clog2(DEPTH) || DEPTH < 4 || SLACK >= DEPTH || SHORTCUT > REGISTERED) begin : g_check
    $error("DEPTH must be a power of two, at least 4 and above SLACK; SHORTCUT needs REGISTERED");
  end

  typedef logic [$clog2(DEPTH)-1:0] pointer_t;
  // The items inside, less those that there is room for.
  typedef logic signed [$clog2(DEPTH):0] excess_t;

  localparam excess_t EMPTY = excess_t'(SLACK - DEPTH);

  pointer_t write_q, read_q;
  excess_t  excess;
  T         fetched;
  logic     fetched_q, passes, refill, direct;

  assign room_o = excess[$clog2(DEPTH)];
  assign direct = SHORTCUT && empty_o;
  // The memory's output holds one item, so the memory is never full and equal pointers mean that it is empty.
  assign refill = write_q != read_q && (!fetched_q || passes);

  plait_level #(.BITS($bits(excess_t)), .START(EMPTY)) u_excess (
    .clk_i, .rst_i, .up_i(push_i), .down_i(pop_i), .level_o(excess)
  );

  always_ff @(posedge clk_i) begin
    if (push_i && !direct) write_q <= write_q + 1'b1;
    if (refill) read_q <= read_q + 1'b1;
    if (push_i != pop_i) empty_o <= pop_i && excess == EMPTY + 1'b1;
    fetched_q <= refill || (fetched_q && !passes);
    if (rst_i) {write_q, read_q, fetched_q, empty_o} <= {pointer_t'(0), pointer_t'(0), 2'b01};
  end

  plait_ram #(.T(T), .DEPTH(DEPTH), .BLOCK(BLOCK)) u_items (
    .clk_i, .write_i(push_i), .write_at_i(write_q), .item_i,
    .read_i(refill), .read_at_i(read_q), .item_o(fetched)
  );

  if (REGISTERED) begin : g_registered
    assign passes = !valid_o || pop_i;

    always_ff @(posedge clk_i) begin
      if (passes) {valid_o, head_o} <= direct ? {push_i, item_i} : {fetched_q, fetched};
      if (rst_i) valid_o <= 1'b0;
    end
  end else begin : g_direct
    assign passes            = pop_i;
    assign {valid_o, head_o} = {fetched_q, fetched};
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!rst_i && push_i) assert (excess != excess_t'(SLACK)) else $error("push into a full queue");
    if (!rst_i && pop_i) assert (valid_o) else $error("pop from an empty queue");
  end
`endif

endmodule
