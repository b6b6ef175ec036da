// The queue before the read port. Short reads go first, then send entries, then payloads.
//
// Latency: two cycles. Throughput: one read a cycle.
module plait_reads
  import plait_engine_pkg::*;
#(
  parameter int SHORT = 5
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  // The lowest goes first.
  input  logic [SHORT-1:0]        short_valid_i,
  input  descriptor_t [SHORT-1:0] short_i,
  output logic [SHORT-1:0]        short_pop_o,

  output logic                    entry_room_o,
  input  logic                    entry_i,
  input  descriptor_t             entry_descriptor_i,
  output logic                    payload_room_o,
  input  logic                    payload_i,
  input  descriptor_t             payload_descriptor_i,

  output logic                    valid_o,
  input  logic                    ready_i,
  output descriptor_t             descriptor_o
);

  descriptor_t chosen;
  logic        room, unused;

  assign entry_room_o   = room && short_valid_i == '0;
  assign payload_room_o = entry_room_o && !entry_i;

  always_comb begin
    {chosen, short_pop_o} = {entry_i ? entry_descriptor_i : payload_descriptor_i, SHORT'(0)};
    for (int at = SHORT - 1; at >= 0; at--) begin
      if (short_valid_i[at]) {chosen, short_pop_o} = {short_i[at], SHORT'(room) << at};
    end
  end

  plait_fifo #(.T(descriptor_t), .DEPTH(4)) u_queue (
    .clk_i, .rst_i, .push_i((room && short_valid_i != '0) || entry_i || payload_i), .item_i(chosen),
    .room_o(room),
    .valid_o, .head_o(descriptor_o), .pop_i(valid_o && ready_i), .empty_o(unused)
  );

endmodule
