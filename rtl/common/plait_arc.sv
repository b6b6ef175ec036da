// Marks the places of a ring from `from_i` up to `to_i`.
//
// The ring is cut into rows of 16. The registers describe the rows and the columns, so that each mark is a
// function of five signals, and shares its LUT with the bit that it masks.
//
// Latency: one cycle. Throughput: one arc a cycle.
module plait_arc #(
  parameter int WIDTH = 256
) (
  input  logic                     clk_i,
  input  logic                     valid_i,
  input  logic [$clog2(WIDTH)-1:0] from_i,
  // At most WIDTH further on. Its top bit says that the arc passes the end of the ring.
  input  logic [$clog2(WIDTH):0]   to_i,
  // Without it nothing is marked. It may come late in the cycle.
  input  logic                     wanted_i,
  output logic [WIDTH-1:0]         marks_o
);

  localparam int BITS = $clog2(WIDTH), ROWS = WIDTH / 16;

  typedef logic [ROWS-1:0] rows_t;

  // The rows from that of the start on, and from that of the end on; the latter inverted if the arc goes
  // round.
  rows_t       from_start_q, from_end_q, start_row_q, end_row_q, rows;
  logic [15:0] before_start_q, before_end_q;

  assign rows = from_start_q ^ from_end_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      from_start_q <= ~rows_t'(0) << from_i[BITS-1:4];
      from_end_q   <= ~rows_t'(0) << to_i[BITS-1:4] ^ {ROWS{to_i[BITS]}};
      {start_row_q, before_start_q} <= {rows_t'(1) << from_i[BITS-1:4], ~(16'hffff << from_i[3:0])};
      {end_row_q, before_end_q}     <= {rows_t'(1) << to_i[BITS-1:4], ~(16'hffff << to_i[3:0])};
      if (!wanted_i) {from_start_q, from_end_q, start_row_q, end_row_q} <= '0;
    end
  end

  for (genvar row = 0; row < ROWS; row++) begin : g_row
    assign marks_o[16*row+:16] =
        {16{rows[row]}} ^ {16{start_row_q[row]}} & before_start_q ^ {16{end_row_q[row]}} & before_end_q;
  end

endmodule
