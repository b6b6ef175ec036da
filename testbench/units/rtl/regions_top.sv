// plait_regions, with the reset that every design must have.
module regions_top
  import plait_regs_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic                 clk_i,
  input  logic                 rst_i,
  input  logic                 valid_i,
  input  segment_t             segment_i,
  input  logic [31:0]          skip_i,
  output region_ask_t          region_ask_o,
  input  region_t              region_i,
  output rights_t              rights_o,
  output domain_t              domain_o,
  output logic                 paged_o,
  output logic [63:0]          bus_address_o,
  output logic [PAGE_BITS-1:0] in_page_o
);

  logic unused;

  assign unused = rst_i;

  plait_regions u_regions (.*);

endmodule
