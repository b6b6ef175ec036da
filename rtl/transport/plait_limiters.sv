// The rate limiters of a QP's path slots.
//
// Each slot has a debt of ticks, which time pays off and each packet adds to. The slot may send while
// its debt is at most `share`, so an idle slot saves up that much for a burst.
//
// s2 lets time pass, s5 charges the slot that was used.
module plait_limiters
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS   = 1024,
  parameter int SLOTS = 16
) (
  input  logic                     clk_i,
  input  pipe_t                    pipe_i,
  input  logic [15:0]              first_share_i,

  input  ticks_t                   s2_elapsed_i,
  input  logic [15:0]              s2_share_i,
  output logic [SLOTS-1:0]         s3_allowed_o,

  input  logic [$clog2(SLOTS)-1:0] s4_slot_i,
  input  logic                     s5_charge_i,
  input  logic [15:0]              s5_ticks_i
);

  typedef logic [16:0] debt_t;
  typedef debt_t [SLOTS-1:0] debts_t;

  debts_t                   s2, s3_q, s4_q, s5_q;
  debts_t                   s5_d;
  debt_t                    s2_paid, s5_debt_q;
  logic [$clog2(SLOTS)-1:0] s5_slot_q;

  plait_qp_state #(.T(debts_t), .QPS(QPS), .READ(1), .WRITE(5)) u_state (
    .clk_i, .pipe_i, .state_o(s2), .state_i(s5_d), .initial_i({SLOTS{debt_t'(first_share_i)}})
  );

  assign s2_paid = s2_elapsed_i[23:17] != '0 ? '1 : debt_t'(s2_elapsed_i);

  function automatic debt_t pay(debt_t debt);
    logic [17:0] left = 18'(debt) - 18'(s2_paid);
    return left[17] ? '0 : debt_t'(left);
  endfunction

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) begin
      for (int slot = 0; slot < SLOTS; slot++) begin
        s3_q[slot]         <= pay(s2[slot]);
        s3_allowed_o[slot] <= 18'(s2[slot]) <= 18'(s2_paid) + 18'(s2_share_i);
      end
    end
    if (pipe_i.valid[3]) s4_q <= s3_q;
    if (pipe_i.valid[4]) {s5_q, s5_slot_q, s5_debt_q} <= {s4_q, s4_slot_i, s4_q[s4_slot_i]};
  end

  always_comb begin
    s5_d = s5_q;
    if (s5_charge_i) begin
      for (int slot = 0; slot < SLOTS; slot++) begin
        if (int'(s5_slot_q) == slot) s5_d[slot] = s5_debt_q + debt_t'(s5_ticks_i);
      end
    end
  end

endmodule
