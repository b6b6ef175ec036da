// The queue before the MAC. Its frames come in with gaps, so it starts one only when it has the whole
// frame, or a lead of beats that no gaps can use up.
//
// Latency: two cycles after that. Throughput: one beat a cycle.
module plait_outlet
  import plait_engine_pkg::*;
#(
  // The beats that may come after `room_o` falls.
  parameter int SLACK = 7
) (
  input  logic  clk_i,
  input  logic  rst_i,

  input  logic  push_i,
  input  beat_t beat_i,
  output logic  room_o,

  output logic  valid_o,
  input  logic  ready_i,
  output beat_t beat_o
);

  localparam int DEPTH = 32;
  // A gap for the headers and for each of eight pieces, and the queue's own latency.
  localparam logic [5:0] LEAD = 12;

  logic [5:0] beats_q, ends_q;
  logic       waiting, started_q, pop, unused;

  plait_fifo #(.T(beat_t), .DEPTH(DEPTH), .SLACK(SLACK)) u_beats (
    .clk_i, .rst_i, .push_i, .item_i(beat_i), .room_o,
    .valid_o(waiting), .head_o(beat_o), .pop_i(pop), .empty_o(unused)
  );

  assign valid_o = waiting && (started_q || ends_q != '0 || beats_q >= LEAD);
  assign pop     = valid_o && ready_i;

  always_ff @(posedge clk_i) begin
    beats_q <= beats_q + 6'(push_i) - 6'(pop);
    ends_q  <= ends_q + 6'(push_i && beat_i.last) - 6'(pop && beat_o.last);
    if (pop) started_q <= !beat_o.last;
    if (rst_i) {beats_q, ends_q, started_q} <= '0;
  end

endmodule
