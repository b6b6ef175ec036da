// A copy of the region table. Checks the key and bounds of a run of bytes, and finds a place in it on the
// bus.
//
// Latency: three cycles. Throughput: one lookup a cycle.
module plait_regions
  import plait_regs_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic                 clk_i,
  input  region_load_t         load_i,

  input  logic                 valid_i,
  input  segment_t             segment_i,
  input  logic [31:0]          skip_i,

  // None, unless the key and the bounds are good.
  output rights_t              rights_o,
  output domain_t              domain_o,
  // The address is then that of the page's entry in its table.
  output logic                 paged_o,
  output logic [63:0]          bus_address_o,
  output logic [PAGE_BITS-1:0] in_page_o
);

  typedef struct packed {
    rights_t              rights;
    domain_t              domain;
    logic                 paged;
    logic [63:0]          bus_address;
    logic [PAGE_BITS-1:0] in_page;
  } found_t;

  region_t     region;
  found_t      found_q;
  logic [2:1]  valid_q;
  logic [31:0] key_q;
  // One bit more, so that an end past the address space is past every region.
  logic [64:0] end_q;
  logic [63:0] start_q, place_q;
  logic [2:0]  checks_q;

  plait_ram #(.T(region_t), .DEPTH(REGIONS), .BLOCK(1'b1)) u_table (
    .clk_i, .write_i(load_i.valid), .write_at_i(load_i.index), .item_i(load_i.region),
    .read_i(valid_i), .read_at_i(segment_i.key[$clog2(REGIONS)-1:0]), .item_o(region)
  );

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1], valid_i};
    if (valid_q[2]) begin
      {rights_o, domain_o, paged_o, bus_address_o, in_page_o} <= found_q;
      if (checks_q != '1) rights_o <= '0;
    end
    if (valid_q[1]) begin
      checks_q <= {key_q == region.key, start_q >= region.start, end_q <= 65'(region.limit)};
      found_q <= '{
        rights: region.rights,
        domain: region.domain,
        paged: region.paged,
        bus_address: region.shift + (region.paged ? 64'({place_q[63:PAGE_BITS], 3'b0}) : place_q),
        in_page: place_q[PAGE_BITS-1:0]
      };
    end
    if (valid_i) begin
      {key_q, start_q} <= {segment_i.key, segment_i.address};
      end_q            <= 65'(segment_i.address) + 65'(segment_i.length);
      place_q          <= segment_i.address + 64'(skip_i);
    end
  end

endmodule
