// The arithmetic of RoCEv2's invariant CRC. All of it but `apply` is worked out during elaboration.
package plait_icrc_pkg;

  typedef logic [31:0] crc_t;
  // Row `b` marks the input bits whose parity is bit `b` of the output.
  typedef crc_t [31:0] matrix_t;

  localparam crc_t POLYNOMIAL = 32'hedb8_8320;
  // From a frame's last covered beat to the result of plait_icrc or plait_icrc_check.
  localparam int ICRC_LATENCY = 5;

  // The state after this many zeros.
  function automatic crc_t advance(crc_t crc, int bits);
    for (int at = 0; at < bits; at++) crc = crc >> 1 ^ (crc[0] ? POLYNOMIAL : '0);
    return crc;
  endfunction

  // What undoes this many bytes of zeros.
  function automatic matrix_t rewind(int bytes);
    crc_t    effect = 32'd1;
    matrix_t matrix = '0;
    for (int at = -8 * bytes; at < 32; at++) begin
      if (at >= 0) for (int row = 0; row < 32; row++) matrix[row][at] = effect[row];
      effect = effect[31] ? (effect ^ POLYNOMIAL) << 1 | 32'd1 : effect << 1;
    end
    return matrix;
  endfunction

  function automatic crc_t apply(matrix_t matrix, crc_t crc);
    crc_t product;
    for (int row = 0; row < 32; row++) product[row] = ^(matrix[row] & crc);
    return product;
  endfunction

endpackage
