// Merges the engine's frames with the host's. While both have some, they send one each in turn.
//
// The engine's have sidebands of zero: queue 0, port 0, class 0, and a tag without the host's top bit.
//
// Latency: three cycles, and one more if the other had the last turn. Throughput: one beat a cycle.
module plait_app_tx
  import plait_app_pkg::*;
#(
  parameter int SIDE_BITS = 34
) (
  input  logic                 clk_i,
  input  logic                 rst_i,

  input  logic                 engine_valid_i,
  output logic                 engine_ready_o,
  input  tap_beat_t            engine_beat_i,

  input  logic                 host_valid_i,
  output logic                 host_ready_o,
  input  tap_beat_t            host_beat_i,
  input  logic [SIDE_BITS-1:0] host_side_i,

  output logic                 valid_o,
  input  logic                 ready_i,
  output tap_beat_t            beat_o,
  output logic [SIDE_BITS-1:0] side_o
);

  tap_beat_t            beat, beat_q;
  logic [SIDE_BITS-1:0] side_q;
  logic                 hosts_turn_q, inside_q, taken_q, room, offered, take, between, unused;

  assign {host_ready_o, engine_ready_o} = {room && hosts_turn_q, room && !hosts_turn_q};
  assign {offered, beat} = hosts_turn_q ? {host_valid_i, host_beat_i} : {engine_valid_i, engine_beat_i};
  assign take            = offered && room;
  assign between         = take ? beat.last : !inside_q && !offered;

  always_ff @(posedge clk_i) begin
    {taken_q, beat_q} <= {take, beat};
    side_q <= hosts_turn_q ? host_side_i : '0;
    if (take) inside_q <= !beat.last;
    if (between && (hosts_turn_q ? engine_valid_i : host_valid_i)) hosts_turn_q <= !hosts_turn_q;
    if (rst_i) {hosts_turn_q, inside_q, taken_q} <= '0;
  end

  plait_fifo #(.T(logic [$bits(tap_beat_t)+SIDE_BITS-1:0]), .DEPTH(8), .SLACK(1)) u_beats (
    .clk_i, .rst_i, .push_i(taken_q), .item_i({beat_q, side_q}), .room_o(room),
    .valid_o, .head_o({beat_o, side_o}), .pop_i(valid_o && ready_i), .empty_o(unused)
  );

endmodule
