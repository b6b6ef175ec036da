// Both kinds of plait_regions, on the same table and the same lookups.
module regions_top
  import plait_engine_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  region_load_t load_i,
  input  logic         valid_i,
  input  logic [31:0]  key_i,
  input  logic [63:0]  address_i,
  input  logic [31:0]  length_i,
  input  logic [23:0]  offset_i,
  output logic         local_permitted_o,
  output logic [63:0]  local_address_o,
  output logic         remote_permitted_o,
  output logic [63:0]  remote_address_o
);

  logic unused;

  assign unused = rst_i;

  plait_regions #(.REMOTE(1'b0)) u_local (.permitted_o(local_permitted_o), .bus_address_o(local_address_o), .*);
  plait_regions #(.REMOTE(1'b1)) u_remote (.permitted_o(remote_permitted_o), .bus_address_o(remote_address_o), .*);

endmodule
