// Parts the frames of an interface: RoCE for our address goes to the engine, and the rest to the host.
//
// It takes just the frames that the engine's parser would not call foreign. They wait behind the host's
// only when its queue here is full.
//
// Latency: two cycles to the engine, and four to the host. Throughput: one beat a cycle.
module plait_app_rx
  import plait_wire_pkg::*;
  import plait_app_pkg::*;
#(
  // Bit 0 of the sidebands marks a damaged frame.
  parameter int SIDE_BITS = 107
) (
  input  logic                 clk_i,
  input  logic                 rst_i,
  input  station_t             station_i,

  input  logic                 valid_i,
  output logic                 ready_o,
  input  tap_beat_t            beat_i,
  input  logic [SIDE_BITS-1:0] side_i,

  output logic                 engine_valid_o,
  output tap_beat_t            engine_beat_o,
  output logic                 engine_bad_o,

  output logic                 host_valid_o,
  input  logic                 host_ready_i,
  output tap_beat_t            host_beat_o,
  output logic [SIDE_BITS-1:0] host_side_o
);

  // In bytes: the VLAN tag, and the end of the UDP destination port of a frame without one.
  localparam int TAG_AT = 12, PORT_END = 38;

  function automatic logic is_ours(tap_beat_t first);
    row_t        untagged = {32'b0, first.data[$bits(row_t)-1:8*TAG_AT+32], first.data[8*TAG_AT-1:0]};
    header_t     header = swap_bytes($bits(header_t)'(station_i.has_vlan ? untagged : first.data));
    logic [31:0] tag = {<<8{first.data[8*TAG_AT+:32]}};
    logic        unused_fields = ^{header, tag, first};
    logic        in_vlan = {tag[31:16], tag[11:0]} == {ETHERTYPE_VLAN, station_i.vlan};
    return (station_i.has_vlan ? in_vlan && first.keep[PORT_END+int'(TAG_BYTES)-1] : first.keep[PORT_END-1])
        && {header.destination_mac, header.destination_ip} == {station_i.mac, station_i.ip}
        && header.ethertype == ETHERTYPE_IPV4 && header.ip_version == IPV4_NO_OPTIONS
        && header.fragment[13:0] == '0 && header.protocol == PROTOCOL_UDP
        && header.destination_port == ROCE_PORT;
  endfunction

  tap_beat_t            entered_q;
  logic [SIDE_BITS-1:0] entered_side_q, side_q;
  logic                 entered_valid_q, first_q, ours_q, ours, for_host_q, unused;

  assign ours         = first_q ? is_ours(entered_q) : ours_q;
  assign engine_bad_o = side_q[0];

  always_ff @(posedge clk_i) begin
    {entered_valid_q, entered_q, entered_side_q} <= {valid_i && ready_o, beat_i, side_i};
    {engine_valid_o, for_host_q} <= {entered_valid_q && ours, entered_valid_q && !ours};
    if (entered_valid_q) begin
      {first_q, ours_q, engine_beat_o, side_q} <= {entered_q.last, ours, entered_q, entered_side_q};
    end
    if (rst_i) {entered_valid_q, engine_valid_o, for_host_q, first_q} <= 4'b0001;
  end

  plait_fifo #(.T(logic [$bits(tap_beat_t)+SIDE_BITS-1:0]), .DEPTH(32), .SLACK(2)) u_host (
    .clk_i, .rst_i, .push_i(for_host_q), .item_i({engine_beat_o, side_q}), .room_o(ready_o),
    .valid_o(host_valid_o), .head_o({host_beat_o, host_side_o}), .pop_i(host_valid_o && host_ready_i),
    .empty_o(unused)
  );

endmodule
