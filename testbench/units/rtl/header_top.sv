// plait_header, with the reset that every design must have.
module header_top
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic      clk_i,
  input  logic      rst_i,
  input  nic_t      nic_i,
  input  ticks_t    now_i,
  input  logic      connect_i,
  input  qp_t       connect_qp_i,
  input  peer_t     peer_i,
  input  logic      valid_i,
  input  outgoing_t packet_i,
  output header_t   header_o
);

  logic unused;

  assign unused = rst_i;

  plait_header #(.QPS(QPS)) u_header (.*);

endmodule
