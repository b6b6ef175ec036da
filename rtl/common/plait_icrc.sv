// The invariant CRC of a frame: the state that plait_icrc_sum gives, wound back over the zeros that it added.
//
// Latency: five cycles from the last covered beat to `crc_o`, which then holds. Throughput: one beat a cycle.
module plait_icrc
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
  output crc_t  crc_o
);

  localparam matrix_t BACK_2 = rewind(2), BACK_34 = rewind(34);
  localparam matrix_t BACK_16 = rewind(16), BACK_8 = rewind(8), BACK_4 = rewind(4);

  function automatic crc_t rewind_far(crc_t crc, logic [1:0] steps);
    crc_t partial = steps[1] ? apply(BACK_34, crc) : apply(BACK_2, crc);
    return steps[0] ? apply(BACK_16, partial) : partial;
  endfunction

  function automatic crc_t rewind_near(crc_t crc, logic [1:0] steps);
    crc_t partial = steps[1] ? apply(BACK_8, crc) : crc;
    return steps[0] ? apply(BACK_4, partial) : partial;
  endfunction

  crc_t       state, far_q;
  logic [3:0] zeros;
  logic [1:0] near_q;
  logic       summed, far_valid_q;

  plait_icrc_sum u_sum (
    .clk_i, .valid_i, .first_i, .tagged_i, .covered_i, .data_i,
    .valid_o(summed), .state_o(state), .zeros_o(zeros)
  );

  always_ff @(posedge clk_i) begin
    {far_valid_q, near_q} <= {summed, zeros[1:0]};
    if (far_valid_q) crc_o <= ~rewind_near(far_q, near_q);
    if (summed) far_q <= rewind_far(state, zeros[3:2]);
  end

endmodule
