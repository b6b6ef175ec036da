// plait_icrc and plait_icrc_check on the same beats, with the reset that every design must have.
module icrc_top
  import plait_wire_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        valid_i,
  input  logic        first_i,
  input  logic        tagged_i,
  input  fill_t       covered_i,
  input  row_t        data_i,
  output logic [31:0] crc_o,
  output logic        good_o
);

  logic unused;

  assign unused = rst_i;

  plait_icrc u_icrc (.*);
  plait_icrc_check u_check (.*);

endmodule
