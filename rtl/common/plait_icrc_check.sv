// Whether a frame's covered bytes end in their own invariant CRC. All such frames leave the same state, so
// plait_icrc_sum must give that state after the zeros that it added.
//
// Latency: five cycles from the last covered beat to `good_o`, which then holds. Throughput: one beat a
// cycle.
module plait_icrc_check
  import plait_wire_pkg::*;
  import plait_icrc_pkg::*;
(
  input  logic  clk_i,
  // As for plait_icrc_sum.
  input  logic  valid_i,
  input  logic  first_i,
  input  logic  tagged_i,
  input  fill_t covered_i,
  input  row_t  data_i,
  output logic  good_o
);

  function automatic logic [15:0][31:0] residues();
    logic [15:0][31:0] states;
    states[0] = advance(32'hdebb_20e3, 16);
    for (int zeros = 1; zeros < 16; zeros++) states[zeros] = advance(states[zeros-1], 32);
    return states;
  endfunction

  localparam logic [15:0][31:0] RESIDUES = residues();

  crc_t       state;
  logic [3:0] zeros;
  logic       summed, good_q;

  plait_icrc_sum u_sum (
    .clk_i, .valid_i, .first_i, .tagged_i, .covered_i, .data_i,
    .valid_o(summed), .state_o(state), .zeros_o(zeros)
  );

  always_ff @(posedge clk_i) begin
    good_o <= good_q;
    if (summed) good_q <= state == RESIDUES[zeros];
  end

endmodule
