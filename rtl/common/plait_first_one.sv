// Finds the first set bit of a ring, going round from a given place. It searches every row of 16, and
// chooses between the rest of the row that it starts in and the first later row that has one.
//
// It is mapped on its own, which keeps it shallow.
//
// Latency: two cycles, and then a subtraction before `distance_o`. Throughput: one search a cycle.
(* keep_hierarchy = "yes" *)
module plait_first_one
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256
) (
  input  logic                     clk_i,
  input  logic                     valid_i,
  input  logic [WIDTH-1:0]         bits_i,
  input  logic [$clog2(WIDTH)-1:0] from_i,
  output logic                     found_o,
  output logic [$clog2(WIDTH)-1:0] distance_o,
  // `from_i` and the distance, added. Its top bit says that the search has passed the end of the ring.
  output logic [$clog2(WIDTH):0]   place_o
);

  localparam int BITS = $clog2(WIDTH), ROWS = WIDTH / 16;

  typedef logic [ROWS-1:0] rows_t;

  logic [ROWS-1:0][15:0] bits_q;
  rows_t                 found_q, later_q;
  logic [15:0]           first_row, first_row_q, onward_q;
  logic [BITS-1:0]       from_q, origin_q, place_q;
  logic                  valid_q;

  plait_funnel #(.WIDTH(16), .STEP(16), .WAYS(ROWS)) u_first_row (
    .bits_i, .steps_i(from_i[BITS-1:4]), .bits_o(first_row)
  );

  // Of a row that has one.
  function automatic logic [3:0] column(logic [15:0] row);
    return 4'(lowest(32'(row | 16'h8000)));
  endfunction

  function automatic logic [BITS-1:0] search();
    rows_t           later = found_q & later_q;
    rows_t           first = rows_t'(later != '0 ? lowest_only(32'(later)) : lowest_only(32'(found_q)));
    logic [15:0]     rest = first_row_q & onward_q;
    logic [BITS-1:0] place = '0;
    for (int row = 0; row < ROWS; row++) begin
      place |= {BITS{first[row]}} & {(BITS - 4)'(row), column(bits_q[row])};
    end
    return rest != '0 ? {from_q[BITS-1:4], column(rest)} : place;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_q <= valid_i;
    if (valid_q) {found_o, origin_q, place_q} <= {found_q != '0, from_q, search()};
    if (valid_i) begin
      {bits_q, from_q, first_row_q} <= {bits_i, from_i, first_row};
      {later_q, onward_q}           <= {~rows_t'(1) << from_i[BITS-1:4], 16'hffff << from_i[3:0]};
      for (int row = 0; row < ROWS; row++) found_q[row] <= bits_i[16*row+:16] != '0;
    end
  end

  assign {place_o[BITS], distance_o} = {1'b0, place_q} - {1'b0, origin_q};
  assign place_o[BITS-1:0]           = place_q;

endmodule
