// The AXI-Lite port, turned into single-cycle register accesses. Writes are whole words.
//
// Latency: two cycles from an address to its response. Throughput: one write in two cycles, and one
// read in three.
module plait_bus (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        awvalid_i,
  output logic        awready_o,
  input  logic [15:0] awaddr_i,
  input  logic        wvalid_i,
  output logic        wready_o,
  input  logic [31:0] wdata_i,
  output logic        bvalid_o,
  input  logic        bready_i,
  input  logic        arvalid_i,
  output logic        arready_o,
  input  logic [15:0] araddr_i,
  output logic        rvalid_o,
  input  logic        rready_i,
  output logic [31:0] rdata_o,

  input  logic        may_write_i,
  output logic        write_o,
  output logic [15:0] write_address_o,
  output logic [31:0] write_data_o,
  output logic [15:0] read_address_o,
  input  logic [31:0] read_data_i
);

  logic read_q;

  assign write_o = !awready_o && !wready_o && !bvalid_o && may_write_i;

  always_ff @(posedge clk_i) begin
    if (awvalid_i && awready_o) {awready_o, write_address_o} <= {1'b0, awaddr_i};
    if (wvalid_i && wready_o) {wready_o, write_data_o} <= {1'b0, wdata_i};
    if (bready_i) bvalid_o <= 1'b0;
    if (write_o) {awready_o, wready_o, bvalid_o} <= '1;

    read_q <= arvalid_i && arready_o;
    if (arvalid_i && arready_o) {arready_o, read_address_o} <= {1'b0, araddr_i};
    if (read_q) {rvalid_o, rdata_o} <= {1'b1, read_data_i};
    if (rvalid_o && rready_i) {rvalid_o, arready_o} <= 2'b01;

    if (rst_i) begin
      {awready_o, wready_o, arready_o} <= '1;
      {bvalid_o, read_q, rvalid_o}     <= '0;
    end
  end

endmodule
