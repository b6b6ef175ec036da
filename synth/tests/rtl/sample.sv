// A design whose figures can be worked out on paper.

module sample_ram #(
    parameter int WIDTH = 1,
    parameter int DEPTH = 2
) (
    input  logic                     clk_i,
    input  logic                     write_i,
    input  logic [$clog2(DEPTH)-1:0] address_i,
    input  logic [        WIDTH-1:0] data_i,
    output logic [        WIDTH-1:0] data_o
);
  logic [WIDTH-1:0] mem[DEPTH];

  always_ff @(posedge clk_i) begin
    if (write_i) mem[address_i] <= data_i;
    data_o <= mem[address_i];
  end
endmodule

// Three memories: a wide and a narrow one that follow QPS, and one that does not.
module sample_state #(
    parameter int QPS = 16
) (
    input  logic        clk_i,
    input  logic        write_i,
    input  logic [12:0] address_i,
    input  logic [31:0] data_i,
    output logic [34:0] data_o
);
  localparam int BITS = $clog2(QPS);

  sample_ram #(32, QPS) u_wide (clk_i, write_i, address_i[BITS-1:0], data_i, data_o[31:0]);
  sample_ram #(1, QPS / 16) u_narrow (clk_i, write_i, address_i[BITS-5:0], data_i[0], data_o[32]);
  sample_ram #(2, 32) u_fixed (clk_i, write_i, address_i[4:0], data_i[1:0], data_o[34:33]);
endmodule

// One LUT.
module sample_parity (
    input  logic [3:0] bits_i,
    output logic       parity_o
);
  assign parity_o = ^bits_i;
endmodule

// Two LUTs in series, in two instances, between two registers; and a latch.
module sample #(
    parameter int QPS = 16
) (
    input  logic        clk_i,
    input  logic        write_i,
    input  logic [12:0] address_i,
    input  logic [31:0] data_i,
    output logic [34:0] data_o,
    output logic        parity_o,
    output logic        latched_o
);
  logic [6:0] source_q;
  logic half, parity, parity_q;

  sample_state #(QPS) u_state (.*);
  sample_parity u_first (source_q[3:0], half);
  sample_parity u_second ({source_q[6:4], half}, parity);

  always_ff @(posedge clk_i) begin
    source_q <= data_i[6:0];
    parity_q <= parity;
  end
  assign parity_o = parity_q;

  always_latch if (write_i) latched_o = data_i[0];
endmodule

// One memory, in an instance.
module sample_lone #(
    parameter int QPS = 16
) (
    input  logic        clk_i,
    input  logic        write_i,
    input  logic [12:0] address_i,
    input  logic [31:0] data_i,
    output logic [31:0] data_o
);
  sample_ram #(32, QPS) u_only (clk_i, write_i, address_i[$clog2(QPS)-1:0], data_i, data_o);
endmodule
