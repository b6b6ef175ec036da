// plait_fifo, for items of 16 bits; or with a DEPTH of 1, plait_mailbox.
module fifo_top #(
  parameter int DEPTH   = 4,
  parameter int SLACK   = 0,
  // Of an item that finds it empty.
  parameter int LATENCY = 2
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        push_i,
  input  logic [15:0] item_i,
  output logic        room_o,
  output logic        valid_o,
  output logic [15:0] head_o,
  input  logic        pop_i,
  output logic        empty_o
);

  if (DEPTH == 1) begin : g_mailbox
    assign empty_o = room_o;

    plait_mailbox #(.T(logic [15:0])) u_mailbox (.*);
  end else begin : g_fifo
    plait_fifo #(
      .T(logic [15:0]), .DEPTH(DEPTH), .SLACK(SLACK), .REGISTERED(LATENCY != 2), .SHORTCUT(LATENCY == 1)
    ) u_fifo (.*);
  end

endmodule
