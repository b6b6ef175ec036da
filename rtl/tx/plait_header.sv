// Builds a packet's headers, with its QP's peer and the time it has been held.
//
// Latency: two cycles; the result holds until the next. Throughput: one packet a cycle.
module plait_header
  import plait_wire_pkg::*;
  import plait_opcodes_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic      clk_i,
  input  nic_t      nic_i,
  input  ticks_t    now_i,

  input  logic      connect_i,
  input  qp_t       connect_qp_i,
  input  peer_t     peer_i,

  input  logic      valid_i,
  input  outgoing_t packet_i,
  output header_t   header_o
);

  localparam logic [15:0] DONT_FRAGMENT = 16'h4000, DEFAULT_PARTITION = 16'hffff;
  localparam logic [7:0] TTL = 64, BECN = 8'h40;
  localparam logic [1:0] RC_PORTS = 2'b11;
  // The IP length and the destination.
  localparam logic [9:0] LATE = 10'b01_0000_0011;

  typedef logic [$clog2(QPS)-1:0] number_t;
  typedef logic [18:0] sum_t;

  peer_t       peer;
  outgoing_t   packet_q;
  header_t     header_q;
  logic [15:0] ip_length_q;
  logic [16:0] folded;
  // The words of the IP header that are LATE, and the others, added apart.
  sum_t        late_q, early_q, sum;
  logic        valid_q, unused;

  assign unused = ^{connect_qp_i, packet_q, nic_i.vlan, nic_i.cnp_gap, nic_i.tuning};

  plait_ram #(.T(peer_t), .DEPTH(QPS), .BLOCK(1'b1)) u_peers (
    .clk_i, .write_i(connect_i), .write_at_i(number_t'(connect_qp_i)), .item_i(peer_i),
    .read_i(valid_i), .read_at_i(number_t'(packet_i.qp)), .item_o(peer)
  );

  function automatic header_t build();
    operation_e  operation = packet_q.form.operation;
    logic        urgent = operation inside {OP_FEEDBACK, OP_CNP};
    logic        answers = urgent || operation == OP_ACKNOWLEDGE;
    ticks_t      waited = now_i - packet_q.since;
    logic [24:0] held = 25'(waited) + 25'(packet_q.label.stamp.held);
    header_t header = '{
      destination_mac: peer.address.mac,
      source_mac: nic_i.address.mac,
      ethertype: ETHERTYPE_IPV4,
      ip_version: IPV4_NO_OPTIONS,
      dscp: urgent ? nic_i.feedback_dscp : nic_i.data_dscp,
      ecn: answers ? ECN_NOT_CAPABLE : packet_q.marked ? ECN_CONGESTED : ECN_CAPABLE,
      ip_length: ip_length_q,
      fragment: DONT_FRAGMENT,
      ttl: TTL,
      protocol: PROTOCOL_UDP,
      source_ip: nic_i.address.ip,
      destination_ip: peer.address.ip,
      source_port: packet_q.form.rc ? {RC_PORTS, peer.port} : packet_q.label.stamp.port,
      destination_port: ROCE_PORT,
      udp_length: ip_length_q - 16'(IP_BYTES),
      opcode: encode(packet_q.form),
      pad: -packet_q.payload[1:0],
      partition: DEFAULT_PARTITION,
      congestion: operation == OP_CNP ? BECN : '0,
      qp: peer.qp,
      ack_request: !answers && !is_response(operation),
      psn: packet_q.label.psn,
      epoch: peer.epoch,
      resend: packet_q.label.stamp.resend,
      linked: packet_q.label.link.valid,
      slot: packet_q.label.stamp.slot,
      sent: packet_q.label.stamp.sent,
      held: held > 25'hffff ? '1 : held[15:0],
      link_distance: packet_q.label.link.valid ? packet_q.label.link.distance : '0,
      body: packet_q.body,
      default: '0
    };
    if (packet_q.form.rc) begin
      header[EXTENSION_END-1-:$bits(rc_extension_t)] = to_rc(packet_q.form, packet_q.body);
    end
    return header;
  endfunction

  function automatic sum_t sum_ip_words(header_t header, logic [9:0] wanted);
    logic [159:0] words = header[$bits(header_t)-1-8*int'(ETHERNET_BYTES)-:160];
    logic         unused_header = ^header;
    sum_t         total = '0;
    for (int at = 0; at < 10; at++) if (wanted[at]) total += sum_t'(words[16*at+:16]);
    return total;
  endfunction

  always_ff @(posedge clk_i) begin
    if (valid_q) begin
      {header_q, late_q, early_q} <= {build(), sum_ip_words(build(), LATE), sum_ip_words(build(), ~LATE)};
    end
    valid_q <= valid_i;
    if (valid_i) begin
      packet_q    <= packet_i;
      ip_length_q <= 16'(len_t'(
          padded(packet_i.payload) + len_t'(header_bytes(packet_i.form)) - (ETHERNET_BYTES - ICRC_BYTES)));
    end
  end

  assign sum    = late_q + early_q;
  assign folded = 17'(sum[15:0]) + 17'(sum[18:16]);

  always_comb begin
    header_o             = header_q;
    // If that carries, what is left is small.
    header_o.ip_checksum = ~{folded[15:3], folded[2:0] ^ {3{folded[16]}} & {&folded[1:0], folded[0], 1'b1}};
  end

endmodule
