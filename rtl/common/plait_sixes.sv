// One level of a tally. It counts the bits of each vector in sixes, and gives three shorter vectors for it:
// the ones, the twos and the fours of those counts. Mapped on its own, it is one LUT for each bit given.
(* keep_hierarchy = "yes" *)
module plait_sixes #(
  parameter  int VECTORS = 1,
  parameter  int WIDTH   = 6,
  localparam int SIXES   = (WIDTH + 5) / 6
) (
  input  logic [VECTORS-1:0][WIDTH-1:0]   bits_i,
  output logic [3*VECTORS-1:0][SIXES-1:0] bits_o
);

  typedef logic [SIXES-1:0] slice_t;

  // The twos, and the ones.
  function automatic logic [2*SIXES-1:0] add(slice_t a, slice_t b, slice_t c);
    return {a & b | c & (a | b), a ^ b ^ c};
  endfunction

  for (genvar vector = 0; vector < VECTORS; vector++) begin : g_vector
    slice_t [5:0] slices;
    slice_t [1:0] low, high;

    assign slices              = (6 * SIXES)'(bits_i[vector]);
    assign low                 = add(slices[0], slices[1], slices[2]);
    assign high                = add(slices[3], slices[4], slices[5]);
    assign bits_o[3*vector+:3] = {add(low[1], high[1], low[0] & high[0]), low[0] ^ high[0]};
  end

endmodule
