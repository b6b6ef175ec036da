// Finds the cycles in which the MAC refuses a beat though its line must be idle, as it is under a pause.
// The line is taken to carry each beat, and each frame's padding and overhead, at `rate_i`.
//
// Latency: two cycles.
module plait_xmit_wait
  import plait_wire_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,
  // In 1/256 bytes a cycle.
  input  logic [15:0] rate_i,

  // The transmit port
  input  logic        valid_i,
  input  logic        ready_i,
  input  logic [63:0] keep_i,
  input  logic        last_i,

  output logic        waited_o
);

  localparam int SHORTEST_FRAME = 60;

  logic [6:0] bytes_q;
  logic [1:0] refused_q;
  logic       started_q, idle;

  // The byte times of a frame's last beat. Looking for the end of `keep` is shallower than counting it.
  function automatic logic [6:0] tail(logic [64:0] keep);
    tail = '0;
    for (int len = 1; len <= 64; len++) if (keep[len-1] && !keep[len]) tail |= 7'(len) + 7'(LINE_OVERHEAD);
  endfunction

  plait_pacer #(.BURST(0)) u_line (.clk_i, .rst_i, .rate_i, .bytes_i(15'(bytes_q)), .open_o(idle));

  assign waited_o = refused_q[1] && idle;

  always_ff @(posedge clk_i) begin
    bytes_q   <= '0;
    refused_q <= {refused_q[0], valid_i && !ready_i};
    if (valid_i && ready_i) begin
      if (last_i) bytes_q <= tail(65'(keep_i) | 65'({SHORTEST_FRAME{!started_q}}));
      else bytes_q <= 7'd64;
      started_q <= !last_i;
    end
    if (rst_i) {bytes_q, refused_q, started_q} <= '0;
  end

endmodule
