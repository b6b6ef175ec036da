// plait_region_table, with the reset that every design must have.
module region_table_top
  import plait_engine_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  region_load_t load_i,
  input  region_ask_t  responder_ask_i,
  output region_t      responder_region_o,
  input  region_ask_t  placer_ask_i,
  output logic         placer_granted_o,
  input  region_ask_t  gatherer_ask_i,
  output logic         gatherer_granted_o,
  output region_t      walker_region_o
);

  logic unused;

  assign unused = rst_i;

  plait_region_table u_table (.*);

endmodule
