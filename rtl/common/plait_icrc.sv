// The invariant CRC of RoCEv2 over IPv4, for frames that arrive 64 bytes a beat.
//
// A beat is always taken whole, with zeros past the bytes covered, and the CRC is then wound back over
// those zeros. Every RoCE frame is 2 bytes more than a multiple of 4, so there are only 16 such cases.
//
// Latency: five cycles from the last covered beat to `crc_o`, which then holds. Throughput: one beat a cycle.
module plait_icrc
  import plait_wire_pkg::*;
(
  input  logic        clk_i,
  input  logic        valid_i,
  input  logic        first_i,
  // With the first beat: the frame has a VLAN tag.
  input  logic        tagged_i,
  // 64 until the last covered beat, and 0 after it.
  input  fill_t       covered_i,
  input  row_t        data_i,
  output logic [31:0] crc_o
);

  typedef logic [31:0] crc_t;
  // Row `b` marks the input bits whose parity is bit `b` of the output.
  typedef crc_t [31:0] matrix_t;

  localparam crc_t POLYNOMIAL = 32'hedb8_8320;

  function automatic row_t beat_taps(logic [4:0] output_bit);
    crc_t effect = 32'd1;
    row_t taps = '0;
    for (int at = $bits(row_t) - 1; at >= 0; at--) begin
      effect   = effect >> 1 ^ (effect[0] ? POLYNOMIAL : '0);
      taps[at] = effect[output_bit];
    end
    return taps;
  endfunction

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

  // The fields that switches may rewrite count as ones, and so do eight bytes in place of the Ethernet
  // header. The CRC's initial value cancels the first four of those.
  localparam header_t MASKED = '{
    source_mac: 48'hffff, ethertype: '1, dscp: '1, ecn: ECN_CONGESTED, ttl: '1, ip_checksum: '1,
    udp_checksum: '1, congestion: '1, default: '0
  };

  function automatic row_t first_beat(header_t header);
    row_t row;
    for (int at = 0; at < 64; at++) row[8*at+:8] = header[$bits(header_t)-1-8*at-:8];
    return row;
  endfunction

  localparam row_t ONES = first_beat(MASKED);
  localparam row_t KEPT = ~first_bytes(fill_t'(ETHERNET_BYTES));
  localparam matrix_t BACK_2 = rewind(2), BACK_34 = rewind(34);
  localparam matrix_t BACK_16 = rewind(16), BACK_8 = rewind(8), BACK_4 = rewind(4);

  // Zeros in front change nothing, so a tag only moves the mask.
  function automatic row_t masked(row_t data, logic has_tag);
    return has_tag ? data & KEPT << 8 * TAG_BYTES | ONES << 8 * TAG_BYTES : data & KEPT | ONES;
  endfunction

  function automatic crc_t rewind_far(crc_t crc, logic [1:0] steps);
    crc_t partial = steps[1] ? apply(BACK_34, crc) : apply(BACK_2, crc);
    return steps[0] ? apply(BACK_16, partial) : partial;
  endfunction

  function automatic crc_t rewind_near(crc_t crc, logic [1:0] steps);
    crc_t partial = steps[1] ? apply(BACK_8, crc) : crc;
    return steps[0] ? apply(BACK_4, partial) : partial;
  endfunction

  logic [4:1]      valid_q;
  logic [2:1]      first_q, last_q;
  // The zeros after the covered bytes: two, and this many times four.
  logic [3:1][3:0] zeros_q;
  logic [1:0]      near_q;
  row_t            data_q;
  crc_t            term_q, state_q, far_q;

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[3], valid_q[2] && last_q[2], valid_q[1], valid_i && covered_i != '0};
    first_q <= {first_q[1], first_i};
    last_q  <= {last_q[1], covered_i < fill_t'(ROW_BYTES)};
    zeros_q <= {zeros_q[2:1], ~covered_i[5:2]};
    near_q  <= zeros_q[3][1:0];
    if (valid_q[4]) crc_o <= ~rewind_near(far_q, near_q);
    if (valid_q[3]) far_q <= rewind_far(state_q, zeros_q[3][3:2]);
    if (valid_i) data_q <= (first_i ? masked(data_i, tagged_i) : data_i) & first_bytes(covered_i);
  end

  // The state enters a beat as its first 32 bits do.
  for (genvar at = 0; at < 32; at++) begin : g_bit
    localparam row_t TAPS = beat_taps(at);

    always_ff @(posedge clk_i) begin
      if (valid_q[2]) state_q[at] <= term_q[at] ^ (!first_q[2] && ^(state_q & TAPS[31:0]));
      if (valid_q[1]) term_q[at] <= ^(data_q & TAPS);
    end
  end

endmodule
