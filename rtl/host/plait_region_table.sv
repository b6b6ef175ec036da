// The region table. The responder has a port to itself. The walkers share the other with loads, which go
// first, and then the placer's.
//
// Latency: two cycles. Throughput: one read a cycle on each port.
module plait_region_table
  import plait_engine_pkg::*;
(
  input  logic         clk_i,
  input  region_load_t load_i,

  input  region_ask_t  responder_ask_i,
  output region_t      responder_region_o,

  input  region_ask_t  placer_ask_i,
  output logic         placer_granted_o,
  input  region_ask_t  gatherer_ask_i,
  output logic         gatherer_granted_o,
  output region_t      walker_region_o
);

  (* ram_style = "block" *) logic [$bits(region_t)-1:0] regions[REGIONS];

  region_t                    responder_q, walker_q;
  logic [$clog2(REGIONS)-1:0] shared_at;

  assign placer_granted_o   = !load_i.valid;
  assign gatherer_granted_o = !load_i.valid && !placer_ask_i.valid;
  assign shared_at          = load_i.valid ? load_i.index
      : placer_ask_i.valid ? placer_ask_i.index : gatherer_ask_i.index;

  always_ff @(posedge clk_i) begin
    if (responder_ask_i.valid) responder_q <= regions[responder_ask_i.index];
    if (load_i.valid || placer_ask_i.valid || gatherer_ask_i.valid) begin
      walker_q <= regions[shared_at];
      if (load_i.valid) regions[shared_at] <= load_i.region;
    end
    {responder_region_o, walker_region_o} <= {responder_q, walker_q};
  end

endmodule
