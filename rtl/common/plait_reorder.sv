// Hands out DMA tags, and returns the items they stand for in order, however their transfers end.
//
// Latency: two cycles from the end of the oldest transfer to `valid_o`. Throughput: one item a cycle.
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
  // With a bit that counts laps.
  typedef logic [$clog2(TAGS):0] pointer_t;

  // Opening and ending each write a memory of their own. A slot's transfer runs while its two marks differ,
  // so any first contents would do; they are given only for simulators that have unknown values.
  localparam int MARK = 1, TRANSFERS = 0, FAILED = 0;

  logic [1:0] openings[TAGS], endings[TAGS];
  pointer_t   next_q, oldest_q;
  slot_t      next, oldest, ending;
  logic       ours, passing, unused;

  initial for (int slot = 0; slot < TAGS; slot++) begin
    openings[slot] = '0;
    endings[slot]  = '0;
  end

  assign next    = slot_t'(next_q);
  assign oldest  = slot_t'(oldest_q);
  assign ending  = slot_t'(end_i.tag);
  assign tag_o   = 8'(FIRST_TAG) | 8'(next);
  assign ours    = end_i.valid && (end_i.tag & ~8'(TAGS - 1)) == 8'(FIRST_TAG);
  assign passing = oldest_q != next_q && openings[oldest][MARK] == endings[oldest][MARK];

  always @(posedge clk_i) begin
    if (open_i) openings[next] <= {endings[next][MARK] ^ !ended_i, !ended_i};
    if (ours) endings[ending] <= {openings[ending][MARK], end_i.error};
  end

  always_ff @(posedge clk_i) begin
    if (open_i) next_q <= next_q + 1'b1;
    if (!valid_o || pop_i) begin
      {valid_o, error_o} <= {passing, openings[oldest][TRANSFERS] && endings[oldest][FAILED]};
      if (passing) oldest_q <= oldest_q + 1'b1;
    end
    if (rst_i) {next_q, oldest_q, valid_o} <= '0;
  end

  plait_fifo #(.T(T), .DEPTH(TAGS)) u_items (
    .clk_i, .rst_i, .push_i(open_i), .item_i, .room_o, .valid_o(unused), .head_o, .pop_i, .empty_o
  );

endmodule
