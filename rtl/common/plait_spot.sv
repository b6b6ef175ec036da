// Marks one place of a ring, or all of them. The registers hold its row and its column, as in plait_arc.
//
// Latency: one cycle. Throughput: one place a cycle.
module plait_spot #(
  parameter int WIDTH = 256
) (
  input  logic                     clk_i,
  input  logic                     valid_i,
  input  logic [$clog2(WIDTH)-1:0] place_i,
  input  logic                     all_i,
  // In the next cycle. Without it nothing is marked.
  input  logic                     wanted_i,
  output logic [WIDTH-1:0]         marks_o
);

  typedef logic [WIDTH/16-1:0] rows_t;

  rows_t       row_q;
  logic [15:0] column_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      {row_q, column_q} <= all_i ? '1 : {rows_t'(1) << place_i[$clog2(WIDTH)-1:4], 16'd1 << place_i[3:0]};
    end
  end

  for (genvar row = 0; row < WIDTH / 16; row++) begin : g_row
    assign marks_o[16*row+:16] = {16{wanted_i && row_q[row]}} & column_q;
  end

endmodule
