// A memory with one write port and one registered read port.
//
// Latency: one cycle; the output holds until the next read. A read of the entry being written gives
// its old value.
module plait_ram #(
  parameter type T     = logic,
  parameter int  DEPTH = 16,
  // Insist on block RAM. Otherwise synthesis chooses.
  parameter bit  BLOCK = 1'b0
) (
  input  logic                     clk_i,
  input  logic                     write_i,
  input  logic [$clog2(DEPTH)-1:0] write_at_i,
  input  T                         item_i,
  input  logic                     read_i,
  input  logic [$clog2(DEPTH)-1:0] read_at_i,
  output T                         item_o
);

  if (BLOCK) begin : g_block
    (* ram_style = "block" *) logic [$bits(T)-1:0] items[DEPTH];

    always_ff @(posedge clk_i) begin
      if (read_i) item_o <= T'(items[read_at_i]);
      if (write_i) items[write_at_i] <= item_i;
    end
  end else begin : g_any
    logic [$bits(T)-1:0] items[DEPTH];

    always_ff @(posedge clk_i) begin
      if (read_i) item_o <= T'(items[read_at_i]);
      if (write_i) items[write_at_i] <= item_i;
    end
  end

endmodule
