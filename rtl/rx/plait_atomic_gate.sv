// Keeps atomics from crowding out other packets, and those of one QP from crowding out another's.
//
// An atomic holds up everything behind it for a DMA read, so they are let in one at a time. While packets
// pile up, only one is carried out after each rest, and the others are told that the receiver is not ready.
//
// A flood would take every such turn. So a QP that has had none in this round or the last may borrow one,
// which doubles the next rest. A round ends only when nobody has wanted a loan for all of LULL, so every QP
// that tries that often gets its turn, however many others flood.
//
// Latency: one cycle; two from a new packet, while a loan is on offer.
module plait_atomic_gate
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic  clk_i,
  input  logic  rst_i,
  input  wipe_t wipe_i,

  // A packet comes to wait for the receiver, one is next, and that one leaves. Rows of the ingress buffer are
  // claimed and freed.
  input  logic  arrival_i,
  input  logic  next_i,
  input  qp_t   next_qp_i,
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
  localparam logic [12:0] REST = 2048;
  // 65 us, which is several of the usual waits for a receiver that is not ready.
  localparam int LULL = 16384;

  typedef logic [$clog2(QPS)-1:0] number_t;
  // It wraps, so a QP that has long been idle sits out two rounds in sixteen.
  typedef logic [3:0] round_t;

  logic [7:0]              packets, atomics;
  logic [10:0]             rows_q, rows_left;
  logic [12:0]             rest_q, repaying_q;
  logic [$clog2(LULL)-1:0] lull_q;
  round_t                  round_q, last_round;
  number_t                 guest_q;
  logic                    served, rationed, offers, looked_q, known, had_turn, refuse, offered_q, on_loan_q;
  logic                    unused;

  plait_level u_packets (.clk_i, .rst_i, .up_i(arrival_i), .down_i(taken_i), .level_o(packets));
  plait_level u_atomics (.clk_i, .rst_i, .up_i(entered_i), .down_i(left_i), .level_o(atomics));

  // The round of each QP's last turn.
  plait_ram #(.T(round_t), .DEPTH(QPS), .BLOCK(1'b1)) u_rounds (
    .clk_i, .write_i(wipe_i.valid || served), .write_at_i(wipe_i.valid ? number_t'(wipe_i.index) : guest_q),
    .item_i(wipe_i.valid ? '0 : round_q),
    .read_i(next_i), .read_at_i(number_t'(next_qp_i)), .item_o(last_round)
  );

  assign unused    = ^{wipe_i, next_qp_i};
  assign rows_left = rows_q - 11'(freed_i);
  assign served    = left_i && read_i;
  assign rationed  = (packets > MANY_PACKETS || rows_q > MANY_ROWS) && rest_q != '0;
  assign offers    = rationed && repaying_q == '0;
  assign known     = looked_q && !taken_i;
  assign had_turn  = last_round == round_q || last_round == round_q - 1'b1;
  assign refuse    = offers ? known && had_turn : rationed;

  always_ff @(posedge clk_i) begin
    rows_q    <= arrival_i ? rows_left + 11'(claimed_i) : rows_left;
    looked_q  <= next_i && !taken_i && !served;
    offered_q <= offers;
    refuse_o  <= refuse;
    hold_o    <= !refuse && (atomics != '0 || entered_i || (offers && !known));
    // An atomic that is not refused finds no other inside.
    if (atomics == '0) {guest_q, on_loan_q} <= {number_t'(next_qp_i), offered_q};

    rest_q     <= rest_q - 13'(rest_q != '0);
    repaying_q <= repaying_q - 13'(repaying_q != '0);
    lull_q     <= repaying_q == '0 ? lull_q + 1'b1 : '0;
    if (lull_q == '1) round_q <= round_q + 1'b1;
    if (served) rest_q <= REST;
    if (served && on_loan_q) {rest_q, repaying_q} <= {2{REST + REST}};

    if (rst_i) begin
      {rows_q, rest_q, repaying_q, lull_q, looked_q, offered_q, refuse_o, hold_o} <= '0;
      round_q <= 2;
    end
  end

endmodule
