// A copy of the region table. Checks a message's key and bounds, and finds a packet's bus address.
//
// Latency: three cycles. Throughput: one lookup a cycle.
module plait_regions
  import plait_engine_pkg::*;
#(
  // Check for a peer's write, and not for a local read.
  parameter bit REMOTE = 1'b0
) (
  input  logic         clk_i,
  input  region_load_t load_i,

  input  logic         valid_i,
  input  logic [31:0]  key_i,
  input  logic [63:0]  address_i,
  input  logic [31:0]  length_i,
  // Of the packet in the message, in units of 256 bytes.
  input  logic [23:0]  offset_i,

  output logic         permitted_o,
  output logic [63:0]  bus_address_o
);

  region_t     region;
  logic [2:1]  valid_q;
  logic [31:0] key_q;
  // One bit more, so that an end past the address space is past every region.
  logic [64:0] end_q;
  logic [63:0] start_q, packet_q, bus_address_q;
  logic [2:0]  checks_q;

  plait_ram #(.T(region_t), .DEPTH(REGIONS), .BLOCK(1'b1)) u_table (
    .clk_i, .write_i(load_i.valid), .write_at_i(load_i.index), .item_i(load_i.region),
    .read_i(valid_i), .read_at_i(key_i[$clog2(REGIONS)-1:0]), .item_o(region)
  );

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1], valid_i};
    if (valid_q[2]) {permitted_o, bus_address_o} <= {&checks_q, bus_address_q};
    if (valid_q[1]) begin
      checks_q[0]   <= key_q == region.key && (REMOTE ? region.remote_write : region.local_read);
      checks_q[1]   <= start_q >= region.start;
      checks_q[2]   <= end_q <= 65'(region.limit);
      bus_address_q <= packet_q + region.shift;
    end
    if (valid_i) begin
      {key_q, start_q} <= {key_i, address_i};
      end_q            <= 65'(address_i) + 65'(length_i);
      packet_q         <= address_i + 64'({offset_i, 8'b0});
    end
  end

endmodule
