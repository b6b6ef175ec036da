// The state of the invariant CRC over a RoCEv2 frame that arrives 64 bytes a beat.
//
// A beat is always taken whole, with zeros past the bytes covered. Every RoCE frame is 2 bytes more than a
// multiple of 4, so there are only 16 such cases.
//
// Latency: three cycles from the last covered beat to `valid_o`. Throughput: one beat a cycle.
module plait_icrc_sum
  import plait_wire_pkg::*;
  import plait_icrc_pkg::*;
(
  input  logic       clk_i,
  input  logic       valid_i,
  input  logic       first_i,
  // With the first beat: the frame has a VLAN tag.
  input  logic       tagged_i,
  // 64 until the last covered beat, and 0 after it.
  input  fill_t      covered_i,
  input  row_t       data_i,

  output logic       valid_o,
  output crc_t       state_o,
  // The zeros after the covered bytes: two, and this many times four.
  output logic [3:0] zeros_o
);

  // The fields that switches may rewrite count as ones, and so do eight bytes in place of the Ethernet
  // header. The CRC's initial value cancels the first four of those.
  localparam header_t MASKED = '{
    source_mac: 48'hffff, ethertype: '1, dscp: '1, ecn: ECN_CONGESTED, ttl: '1, ip_checksum: '1,
    udp_checksum: '1, congestion: '1, default: '0
  };

  function automatic logic [63:0] masked_bytes();
    logic [63:0] bytes;
    for (int at = 0; at < 64; at++) bytes[at] = MASKED[$bits(header_t)-1-8*at];
    return bytes;
  endfunction

  localparam logic [63:0] ONES = masked_bytes(), KEPT = ~first_bytes(fill_t'(ETHERNET_BYTES) - 7'd4);

  // x^203 + x^186 + x^123 + x^85 + x^79 + 1 is a multiple of the polynomial. So a bit of a beat has the same
  // effect as the five bits that lie these distances before it, and the beat folds into its first 203 bits
  // for one LUT a bit. Taken straight to the state, a bit costs three.
  localparam int FOLDED = 203, NEAREST = 79;

  typedef logic [FOLDED-1:0] folded_t;

  function automatic folded_t fold(row_t bits);
    for (int low = FOLDED + 3 * NEAREST; low >= FOLDED; low -= NEAREST) begin
      row_t part = bits & ~row_t'(0) << low & ~(~row_t'(0) << low + NEAREST);
      bits ^= part >> NEAREST ^ part >> 85 ^ part >> 123 ^ part >> 186 ^ part >> FOLDED;
    end
    return folded_t'(bits);
  endfunction

  function automatic folded_t taps(logic [4:0] output_bit);
    crc_t    effect = advance(32'd1, $bits(row_t) - FOLDED);
    folded_t marked = '0;
    for (int at = FOLDED - 1; at >= 0; at--) begin
      effect     = advance(effect, 1);
      marked[at] = effect[output_bit];
    end
    return marked;
  endfunction

  logic [63:0]     ones, kept;
  logic [2:1]      valid_q, first_q, last_q;
  logic [2:1][3:0] zeros_q;
  row_t            data_q;
  folded_t         folded_q, entering;

  // Zeros in front change nothing, so a tag only moves the mask.
  assign ones = !first_i ? '0 : tagged_i ? ONES << TAG_BYTES : ONES;
  assign kept = first_bytes(covered_i) & (!first_i ? '1 : tagged_i ? KEPT << TAG_BYTES : KEPT);

  always_ff @(posedge clk_i) begin
    {valid_o, valid_q} <= {valid_q[2] && last_q[2], valid_q[1], valid_i && covered_i != '0};
    {first_q, last_q}  <= {first_q[1], first_i, last_q[1], covered_i < fill_t'(ROW_BYTES)};
    {zeros_o, zeros_q} <= {zeros_q, ~covered_i[5:2]};
    if (valid_q[1]) folded_q <= fold(data_q);
    if (valid_i) begin
      for (int at = 0; at < 64; at++) data_q[8*at+:8] <= kept[at] ? data_i[8*at+:8] | {8{ones[at]}} : '0;
    end
  end

  // The state enters a beat as its first 32 bits do.
  assign entering = folded_q ^ (first_q[2] ? '0 : folded_t'(state_o));

  for (genvar at = 0; at < 32; at++) begin : g_bit
    localparam folded_t TAPS = taps(at);

    always_ff @(posedge clk_i) if (valid_q[2]) state_o[at] <= ^(entering & TAPS);
  end

endmodule
