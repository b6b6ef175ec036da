// plait_multipath_receiver, with its plait_rx_bitmap, accepts no PSN twice, and its cumulative PSN never
// moves back or passes one that it has not accepted. That holds for requests and for responses, from any
// first PSN and for any number of laps: a PSN becomes new again when it is half the space behind.
//
// It watches any one PSN, in either bitmap of any one QP.
module proof_bitmap
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int BITMAP = 64
) (
  input logic     clk_i, rst_i, valid_i, s1_connect_i, s0_response_i, s1_restart_i,
  input logic     s3_heard_i, s3_fills_entry_i,
  input qp_t      qp_i,
  input psn_t     first_i, s1_base_i,
  input count_t   size_i,
  input arrival_t s0_arrival_i,
  input mtu_t     s2_mtu_i,
  input status_e  s3_status_i
);

  localparam int QPS = 2, BITS = $clog2(BITMAP);

  pipe_t             pipe;
  ruling_t           ruling;
  logic [STAGES-1:0] mine;
  logic              qp;

  plait_stages u_stages (.clk_i, .rst_i, .wipe_i('0), .valid_i, .qp_i, .s1_connect_i, .pipe_o(pipe));

  plait_multipath_receiver #(.QPS(QPS), .BITMAP(BITMAP)) u_dut (
    .clk_i, .pipe_i(pipe), .first_i, .size_i, .s0_arrival_i, .s0_response_i, .s1_restart_i, .s1_base_i,
    .s2_mtu_i, .s3_heard_i, .s3_status_i, .s3_fills_entry_i, .s6_ruling_o(ruling),
    .s6_early_o(), .s6_beyond_o(), .s6_entries_o()
  );

  turnstile #(.QPS(QPS)) u_turnstile (
    .clk_i, .rst_i, .valid_i, .qp_i, .pipe_i(pipe), .watched_o(qp), .stages_o(mine)
  );

  // ---- What each event has brought

  psn_t [6:1] psn_q;
  psn_t [6:2] base_q;
  logic [6:1] response_q;
  logic [6:2] restart_q;

  always_ff @(posedge clk_i) begin
    {psn_q, response_q} <= {psn_q[5:1], s0_arrival_i.label.psn, response_q[5:1], s0_response_i};
    {base_q, restart_q} <= {base_q[5:2], s1_base_i, restart_q[5:2], s1_restart_i};
  end

  // plait_registers bounds the size. Only a response restarts its bitmap, and a CONNECT is none.
  always_comb assume (int'(size_i) <= BITMAP && (response_q[1] ? !s1_connect_i : !s1_restart_i));

  // ---- The watched PSN

  psn_t watched_q, cumulative_q, from, to;
  logic responses_q, connected_q, live_q, seen_q;
  logic connects, arrives, was_seen, is_accepted, was_behind, is_behind;

  assign connects    = mine[6] && pipe.connect[6];
  assign arrives     = mine[6] && !connects && response_q[6] == responses_q
      && (restart_q[6] ? connected_q : live_q);
  assign from        = restart_q[6] ? base_q[6] : cumulative_q;
  assign to          = ruling.feedback.cumulative;
  assign was_behind  = is_backward(watched_q - from);
  assign is_behind   = is_backward(watched_q - to);
  assign was_seen    = restart_q[6] ? was_behind : seen_q;
  assign is_accepted = ruling.accept && psn_q[6] == watched_q;

  always_ff @(posedge clk_i) begin
    if (arrives) begin
      {live_q, cumulative_q} <= {1'b1, to};
      seen_q                 <= was_behind ? is_behind : was_seen || is_accepted;
    end
    if (connects) begin
      {connected_q, live_q, cumulative_q} <= {1'b1, !responses_q, first_i};
      seen_q                              <= is_backward(watched_q - first_i);
    end
    if (rst_i) {connected_q, live_q, watched_q, responses_q} <= {2'b00, first_i, s0_response_i};
  end

  logic is_once, passes_no_hole, goes_forward;

  assign is_once        = !(is_accepted && was_seen);
  assign passes_no_hole = was_behind || !is_behind || was_seen || is_accepted;
  assign goes_forward   = to - from <= psn_t'(BITMAP);

  // ---- What the memories must hold

  logic [BITMAP-1:0] placed, unused_completing;
  logic [BITS-1:0]   unused_highest;
  psn_t              cumulative, ahead;
  count_t            size;
  logic              is_kept;

  assign {cumulative, unused_highest, placed} = u_dut.u_bitmap.u_bitmaps.g_block.items[{responses_q, qp}];
  assign {size, unused_completing}            = u_dut.u_bitmap.u_shared.u_ram.g_block.items[qp];
  assign ahead = watched_q - cumulative_q;
  assign is_kept = connected_q && cumulative == cumulative_q && !placed[cumulative[BITS-1:0]]
      && seen_q == (ahead < psn_t'(BITMAP) ? placed[watched_q[BITS-1:0]] : is_backward(ahead));

  claim u_claim (
    .clk_i, .rst_i, .holds_i(!arrives || (is_once && passes_no_hole && goes_forward)),
    .lemmas_i((!connected_q || int'(size) <= BITMAP) && (!live_q || is_kept))
  );

endmodule
