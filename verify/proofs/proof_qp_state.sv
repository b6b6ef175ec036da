// An event finds in plait_qp_state what its QP's previous event left there, and that event is done with it.
module proof_qp_state
  import plait_transport_pkg::*;
#(
  parameter int READ  = 0,
  parameter int WRITE = LAST_WRITE,
  parameter bit WIPED = 1'b0
) (
  input logic       clk_i, rst_i, valid_i, s1_connect_i,
  input wipe_t      wipe_i,
  input qp_t        qp_i,
  input logic [1:0] state_i, initial_i
);

  localparam int QPS = 4;

  pipe_t             pipe;
  logic [STAGES-1:0] mine;
  logic [1:0]        watched, state, last_q;
  logic              known_q, is_alone;

  plait_stages u_stages (.clk_i, .rst_i, .wipe_i, .valid_i, .qp_i, .s1_connect_i, .pipe_o(pipe));

  plait_qp_state #(.T(logic [1:0]), .QPS(QPS), .READ(READ), .WRITE(WRITE), .WIPED(WIPED)) u_dut (
    .clk_i, .pipe_i(pipe), .state_o(state), .state_i, .initial_i
  );

  turnstile #(.QPS(QPS)) u_turnstile (
    .clk_i, .rst_i, .valid_i, .qp_i, .pipe_i(pipe), .watched_o(watched), .stages_o(mine)
  );

  // The tables are wiped before the first event.
  always_comb if (wipe_i.valid) assume (pipe.valid == '0);

  always_ff @(posedge clk_i) begin
    if (mine[WRITE]) {known_q, last_q} <= {1'b1, pipe.connect[WRITE] ? initial_i : state_i};
    if (WIPED && wipe_i.valid && wipe_i.index[1:0] == watched) {known_q, last_q} <= {1'b1, 2'b0};
    if (rst_i) known_q <= 1'b0;
  end

  assign is_alone = (mine & ~(~STAGES'(0) << WRITE + 1)) >> READ + 2 == '0;

  claim u_claim (
    .clk_i, .rst_i, .holds_i(!mine[READ+1] || (is_alone && (!known_q || state == last_q))), .lemmas_i(1'b1)
  );

endmodule
