// Checks the key and bounds of a run of bytes against its region, and finds a place in it on the bus.
//
// Latency: three cycles. Throughput: one lookup a cycle.
module plait_regions
  import plait_regs_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic                 clk_i,

  input  logic                 valid_i,
  input  segment_t             segment_i,
  input  logic [31:0]          skip_i,

  // The table answers two cycles later.
  output region_ask_t          region_ask_o,
  input  region_t              region_i,

  // None, unless the key and the bounds are good.
  output rights_t              rights_o,
  output domain_t              domain_o,
  // The address is then that of the page's entry in its table.
  output logic                 paged_o,
  output logic [63:0]          bus_address_o,
  output logic [PAGE_BITS-1:0] in_page_o
);

  segment_t    segment_q;
  logic [2:1]  valid_q;
  logic [31:0] skip_q, key_q;
  // One bit more, so that an end past the address space is past every region.
  logic [64:0] end_q;
  logic [63:0] start_q, place_q;
  logic        fits;

  assign region_ask_o = '{valid_i, segment_i.key[$clog2(REGIONS)-1:0]};

  assign fits = key_q == region_i.key && start_q >= region_i.start && end_q <= 65'(region_i.limit);

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1], valid_i};
    if (valid_q[2]) begin
      rights_o <= fits ? region_i.rights : '0;
      {domain_o, paged_o, in_page_o} <= {region_i.domain, region_i.paged, place_q[PAGE_BITS-1:0]};
      bus_address_o <= region_i.shift + (region_i.paged ? 64'({place_q[63:PAGE_BITS], 3'b0}) : place_q);
    end
    if (valid_q[1]) begin
      {key_q, start_q} <= {segment_q.key, segment_q.address};
      end_q            <= 65'(segment_q.address) + 65'(segment_q.length);
      place_q          <= segment_q.address + 64'(skip_q);
    end
    if (valid_i) {segment_q, skip_q} <= {segment_i, skip_i};
  end

endmodule
