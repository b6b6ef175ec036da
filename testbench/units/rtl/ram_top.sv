// Both kinds of plait_ram, with the same writes and the same reads.
module ram_top (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        write_i,
  input  logic [2:0]  write_at_i,
  input  logic [15:0] item_i,
  input  logic        read_i,
  input  logic [2:0]  read_at_i,
  output logic [15:0] any_item_o,
  output logic [15:0] block_item_o
);

  logic unused;

  assign unused = rst_i;

  plait_ram #(.T(logic [15:0]), .DEPTH(8), .BLOCK(1'b0)) u_any (.item_o(any_item_o), .*);
  plait_ram #(.T(logic [15:0]), .DEPTH(8), .BLOCK(1'b1)) u_block (.item_o(block_item_o), .*);

endmodule
