// Puts the engine's registers in the first 64 KB of the application BAR, and notes the address that
// software gives the engine.
//
// The rest of the BAR reads as zero and ignores writes. A write of part of a word is refused. A read
// never passes a write that was taken before it, as PCIe requires. A write that the engine has held
// for 2 ** PATIENCE cycles no longer holds the bus: until it is through, reads go by and writes are refused.
//
// Latency: two cycles more than the engine's for a read. Throughput: one write in four cycles.
module plait_app_bar
  import plait_regs_pkg::*;
  import plait_app_pkg::*;
(
  input  logic           clk_i,
  input  logic           rst_i,

  input  axil_request_t  host_i,
  output axil_response_t host_o,

  output axil_request_t  engine_o,
  input  axil_response_t engine_i,

  output station_t       station_o
);

  // A millisecond: well inside the 10 ms that PCIe advises as the least completion timeout.
  localparam int PATIENCE = 18;
  localparam logic [1:0] OKAY = 2'b00, SLAVE_ERROR = 2'b10;

  // ---- Accesses

  logic [PATIENCE:0] held_q;
  logic [15:2]       address_q;
  logic [31:0]       word_q;
  logic              outside_q, whole_q, writing_q, may_go, write, accepted, unused;
  // A read waits behind the write that was under way when it came, and then goes before the next.
  logic              behind_q, read_next_q, read_outside_q, arriving, write_under_way;

  assign may_go   = !writing_q || held_q[PATIENCE];
  assign write    = !host_o.awready && !host_o.wready && !host_o.bvalid && may_go && !read_next_q;
  assign accepted = whole_q && !writing_q;
  assign unused   = ^{host_i.awaddr[1:0], host_i.araddr[1:0], engine_i.bresp, engine_i.rresp};

  assign arriving        = host_i.arvalid && host_o.arready;
  assign write_under_way = !write && (!host_o.awready || !host_o.wready || host_i.awvalid || host_i.wvalid);

  always_ff @(posedge clk_i) begin
    if (host_i.awvalid && host_o.awready) begin
      {host_o.awready, outside_q, address_q} <= {1'b0, host_i.awoutside, host_i.awaddr[15:2]};
    end
    if (host_i.wvalid && host_o.wready) begin
      {host_o.wready, whole_q, word_q} <= {1'b0, &host_i.wstrb, host_i.wdata};
    end
    if (host_i.bready) host_o.bvalid <= 1'b0;
    if (engine_i.awready) engine_o.awvalid <= 1'b0;
    if (engine_i.wready) engine_o.wvalid <= 1'b0;
    if (engine_i.bvalid) writing_q <= 1'b0;
    if (write) begin
      {host_o.awready, host_o.wready, host_o.bvalid} <= '1;
      host_o.bresp <= accepted ? OKAY : SLAVE_ERROR;
      if (accepted && !outside_q) begin
        {engine_o.awvalid, engine_o.wvalid, writing_q} <= '1;
        {engine_o.awaddr, engine_o.wdata} <= {address_q, 2'b00, word_q};
      end
    end
    if (!writing_q) held_q <= '0;
    else if (!held_q[PATIENCE]) held_q <= held_q + 1'b1;

    if (arriving) begin
      {host_o.arready, read_outside_q} <= {1'b0, host_i.aroutside};
      {behind_q, read_next_q}          <= {write_under_way, !write_under_way};
      engine_o.araddr                  <= {host_i.araddr[15:2], 2'b00};
    end
    if (behind_q && write) {behind_q, read_next_q} <= 2'b01;
    if (engine_i.arready) engine_o.arvalid <= 1'b0;
    if (read_next_q && may_go) {read_next_q, engine_o.arvalid} <= 2'b01;
    if (engine_i.rvalid) {host_o.rvalid, host_o.rdata} <= {1'b1, read_outside_q ? 32'b0 : engine_i.rdata};
    if (host_o.rvalid && host_i.rready) {host_o.rvalid, host_o.arready} <= 2'b01;

    {engine_o.awoutside, engine_o.aroutside, host_o.rresp} <= {2'b00, OKAY};
    {engine_o.wstrb, engine_o.bready, engine_o.rready} <= '1;
    if (rst_i) begin
      {host_o.awready, host_o.wready, host_o.arready} <= '1;
      {host_o.bvalid, host_o.rvalid, engine_o.awvalid, engine_o.wvalid, engine_o.arvalid} <= '0;
      {writing_q, behind_q, read_next_q} <= '0;
    end
  end

  // ---- The engine's address

  always_ff @(posedge clk_i) begin
    if (engine_i.bvalid) begin
      case (engine_o.awaddr)
        REG_MAC_LO: station_o.mac[31:0] <= engine_o.wdata;
        REG_MAC_HI: station_o.mac[47:32] <= engine_o.wdata[15:0];
        REG_IP:     station_o.ip <= engine_o.wdata;
        REG_VLAN:   {station_o.has_vlan, station_o.vlan} <= {engine_o.wdata[16], engine_o.wdata[11:0]};
        default:    ;
      endcase
    end
    if (rst_i) station_o <= '0;
  end

endmodule
