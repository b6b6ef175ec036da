// Hands out DMA tags, and returns the items they stand for in order, however their transfers end.
//
// Latency: three cycles from the end of the oldest transfer to `valid_o`. Throughput: one item a cycle.
module plait_reorder
  import plait_engine_pkg::*;
#(
  parameter type T         = logic,
  parameter int  TAGS      = 16,
  // A multiple of TAGS.
  parameter int  FIRST_TAG = 0
) (
  input  logic          clk_i,
  input  logic          rst_i,

  input  logic          open_i,
  input  T              item_i,
  // The item has no transfer, and only keeps its place in the order.
  input  logic          ended_i,
  output logic [7:0]    tag_o,
  output logic          room_o,

  // Tags outside this module's range are ignored.
  input  write_status_t end_i,

  output logic          valid_o,
  output T              head_o,
  output logic          error_o,
  input  logic          pop_i,
  output logic          empty_o
);

  typedef logic [$clog2(TAGS)-1:0] slot_t;

  slot_t           next_q, oldest_q;
  logic [TAGS-1:0] ended_q, failed_q;
  logic            ending, passing;
  logic [2:0]      unused;

  assign tag_o   = 8'(FIRST_TAG) | 8'(next_q);
  assign ending  = end_i.valid && (end_i.tag & ~8'(TAGS - 1)) == 8'(FIRST_TAG);
  assign passing = ended_q[oldest_q];

  always_ff @(posedge clk_i) begin
    if (passing) begin
      ended_q[oldest_q] <= 1'b0;
      oldest_q <= oldest_q + 1'b1;
    end
    if (open_i) begin
      {ended_q[next_q], failed_q[next_q]} <= {ended_i, 1'b0};
      next_q <= next_q + 1'b1;
    end
    if (ending) {ended_q[slot_t'(end_i.tag)], failed_q[slot_t'(end_i.tag)]} <= {1'b1, end_i.error};
    if (rst_i) {next_q, oldest_q, ended_q} <= '0;
  end

  plait_fifo #(.T(T), .DEPTH(TAGS)) u_items (
    .clk_i, .rst_i, .push_i(open_i), .item_i, .room_o, .valid_o(unused[0]), .head_o, .pop_i, .empty_o
  );

  plait_fifo #(.T(logic), .DEPTH(TAGS)) u_results (
    .clk_i, .rst_i, .push_i(passing), .item_i(failed_q[oldest_q]), .room_o(unused[1]),
    .valid_o, .head_o(error_o), .pop_i, .empty_o(unused[2])
  );

endmodule
