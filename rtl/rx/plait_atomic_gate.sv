// Keeps atomics from crowding out other packets.
//
// An atomic holds up everything behind it for a DMA read, so they are let in one at a time. While packets
// pile up, only one is carried out after each rest, and the others are told that the receiver is not ready.
//
// Latency: one cycle.
module plait_atomic_gate
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic  clk_i,
  input  logic  rst_i,

  // A packet comes to wait for the receiver, and one leaves. Rows of the ingress buffer are claimed and
  // freed.
  input  logic  arrival_i,
  input  logic  taken_i,
  input  fill_t claimed_i,
  input  fill_t freed_i,
  // An atomic enters the receiver, and one leaves the placer, perhaps having read memory.
  input  logic  entered_i,
  input  logic  left_i,
  input  logic  read_i,

  // What to do with an atomic that is next; with neither, let it in.
  output logic  hold_o,
  output logic  refuse_o
);

  // A quarter of each queue; and long enough to clear what one atomic leaves behind at line rate.
  localparam logic [7:0] MANY_PACKETS = 8'(ARRIVALS / 4);
  localparam logic [10:0] MANY_ROWS = 256;
  localparam logic [11:0] REST = 2048;

  logic [7:0]  packets, atomics;
  logic [10:0] rows_q, rows_left;
  logic [11:0] rest_q;
  logic        refuse;

  plait_level u_packets (.clk_i, .rst_i, .up_i(arrival_i), .down_i(taken_i), .level_o(packets));
  plait_level u_atomics (.clk_i, .rst_i, .up_i(entered_i), .down_i(left_i), .level_o(atomics));

  assign rows_left = rows_q - 11'(freed_i);
  assign refuse    = (packets > MANY_PACKETS || rows_q > MANY_ROWS) && rest_q != '0;

  always_ff @(posedge clk_i) begin
    rows_q   <= arrival_i ? rows_left + 11'(claimed_i) : rows_left;
    rest_q   <= left_i && read_i ? REST : rest_q - 12'(rest_q != '0);
    refuse_o <= refuse;
    hold_o   <= !refuse && (atomics != '0 || entered_i);
    if (rst_i) {rows_q, rest_q, refuse_o, hold_o} <= '0;
  end

endmodule
