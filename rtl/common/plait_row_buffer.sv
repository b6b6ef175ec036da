// A ring of 512-bit rows, claimed and freed a packet at a time, in order.
//
// Latency: one cycle from a read to its row. Throughput: one write and one read a cycle.
module plait_row_buffer
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int ROWS  = 512,
  // `room_o` is set while this many rows are unclaimed.
  parameter int SPARE = 64
) (
  input  logic                    clk_i,
  input  logic                    rst_i,

  output logic                    room_o,
  // The first unclaimed row.
  output logic [$clog2(ROWS)-1:0] tail_o,
  input  logic                    claim_i,
  input  fill_t                   claim_rows_i,

  input  logic                    write_i,
  input  logic [$clog2(ROWS)-1:0] write_at_i,
  input  row_t                    row_i,

  input  row_request_t            request_i,
  output row_t                    row_o
);

  typedef logic [$clog2(ROWS)-1:0] pointer_t;
  // The unclaimed rows, less SPARE.
  typedef logic signed [$clog2(ROWS):0] surplus_t;

  pointer_t head_q;
  surplus_t surplus_q, after_claim;

  assign room_o      = !surplus_q[$clog2(ROWS)];
  assign after_claim = claim_i ? surplus_q - surplus_t'(claim_rows_i) : surplus_q;

  always_ff @(posedge clk_i) begin
    if (claim_i) tail_o <= tail_o + pointer_t'(claim_rows_i);
    head_q    <= head_q + pointer_t'(request_i.free);
    surplus_q <= after_claim + surplus_t'(request_i.free);
    if (rst_i) {head_q, tail_o, surplus_q} <= {pointer_t'(0), pointer_t'(0), surplus_t'(ROWS - SPARE)};
  end

  plait_ram #(.T(row_t), .DEPTH(ROWS), .BLOCK(1'b1)) u_rows (
    .clk_i, .write_i, .write_at_i, .item_i(row_i),
    .read_i(request_i.read), .read_at_i(head_q + pointer_t'(request_i.index)), .item_o(row_o)
  );

endmodule
