// Passes on the transmit completions of the host's frames, and swallows those of the engine's. Corundum
// sets the top bit of its own tags.
//
// Latency: two cycles. Throughput: one completion a cycle.
module plait_app_receipts #(
  parameter int TAG_BITS  = 16,
  parameter int TIME_BITS = 96
) (
  input  logic                 clk_i,
  input  logic                 rst_i,

  input  logic                 valid_i,
  output logic                 ready_o,
  input  logic [TAG_BITS-1:0]  tag_i,
  input  logic [TIME_BITS-1:0] time_i,

  output logic                 valid_o,
  input  logic                 ready_i,
  output logic [TAG_BITS-1:0]  tag_o,
  output logic [TIME_BITS-1:0] time_o
);

  logic unused;

  plait_fifo #(.T(logic [TAG_BITS+TIME_BITS-1:0]), .DEPTH(4)) u_receipts (
    .clk_i, .rst_i, .push_i(valid_i && ready_o && tag_i[TAG_BITS-1]), .item_i({tag_i, time_i}),
    .room_o(ready_o), .valid_o, .head_o({tag_o, time_o}), .pop_i(valid_o && ready_i), .empty_o(unused)
  );

endmodule
