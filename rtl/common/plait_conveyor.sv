// Carries an item beside a pipeline that cannot stall.
//
// Latency: CYCLES. Throughput: one item a cycle.
module plait_conveyor #(
  parameter type T      = logic,
  parameter int  CYCLES = 1
) (
  input  logic clk_i,
  input  logic rst_i,
  input  logic valid_i,
  input  T     item_i,
  output logic valid_o,
  output T     item_o
);

  logic [CYCLES-1:0] valid_q;
  T                  items_q[CYCLES];

  assign valid_o = valid_q[CYCLES-1];
  assign item_o  = items_q[CYCLES-1];

  always_ff @(posedge clk_i) begin
    valid_q <= rst_i ? '0 : CYCLES'({valid_q, valid_i});
    for (int at = CYCLES - 1; at > 0; at--) begin
      if (valid_q[at-1]) items_q[at] <= items_q[at-1];
    end
    if (valid_i) items_q[0] <= item_i;
  end

endmodule
