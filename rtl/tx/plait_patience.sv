// Bounds the wait under a fixed priority.
//
// A source is overdue once it has been passed over in 63 cycles in which it was able to go. Whenever it is able
// again, only overdue sources may go. Nobody else becomes overdue meanwhile, so the last of them goes too.
//
// Latency: none, but the answer is for the next cycle.
module plait_patience #(
  parameter int SOURCES = 10
) (
  input  logic               clk_i,
  input  logic               rst_i,
  // A source stops waiting for at least a cycle when it has gone.
  input  logic [SOURCES-1:0] waits_i,
  input  logic [SOURCES-1:0] able_i,
  output logic [SOURCES-1:0] may_go_o
);

  logic [SOURCES-1:0][5:0] passed_q;
  logic [SOURCES-1:0]      overdue;
  logic                    any_overdue_q;

  always_comb begin
    for (int source = 0; source < SOURCES; source++) begin
      overdue[source] = waits_i[source] && able_i[source] && passed_q[source] == '1;
    end
  end

  assign may_go_o = overdue != '0 ? overdue : '1;

  always_ff @(posedge clk_i) begin
    any_overdue_q <= overdue != '0;
    for (int source = 0; source < SOURCES; source++) begin
      if (!waits_i[source]) passed_q[source] <= '0;
      else if (able_i[source] && !any_overdue_q && passed_q[source] != '1) begin
        passed_q[source] <= passed_q[source] + 1'b1;
      end
    end
    if (rst_i) {passed_q, any_overdue_q} <= '0;
  end

endmodule
