// A queue of one item, which takes no memory.
//
// Latency: one cycle. Throughput: one item in two cycles.
module plait_mailbox #(
  parameter type T = logic
) (
  input  logic clk_i,
  input  logic rst_i,

  input  logic push_i,
  input  T     item_i,
  output logic room_o,

  output logic valid_o,
  output T     head_o,
  input  logic pop_i
);

  assign room_o = !valid_o;

  always_ff @(posedge clk_i) begin
    if (room_o) head_o <= item_i;
    valid_o <= !rst_i && (push_i || (valid_o && !pop_i));
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (!rst_i && push_i) assert (room_o) else $error("push into a full mailbox");
    if (!rst_i && pop_i) assert (valid_o) else $error("pop from an empty mailbox");
  end
`endif

endmodule
