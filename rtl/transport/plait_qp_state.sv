// One part of every QP's state, in block RAM beside a pipeline.
//
// The state of the QP in stage READ appears in the next stage, and is written back in stage WRITE.
// Where READ leaves time, the RAM is read a stage earlier and its output is registered.
// Throughput: one event a cycle.
module plait_qp_state
  import plait_transport_pkg::*;
#(
  parameter type T     = logic,
  parameter int  QPS   = 1024,
  parameter int  READ  = 0,
  parameter int  WRITE = LAST_WRITE,
  // Clear it after reset. Otherwise it means nothing until the QP connects.
  parameter bit  WIPED = 1'b0
) (
  input  logic  clk_i,
  input  pipe_t pipe_i,
  output T      state_o,
  input  T      state_i,
  // Written in place of `state_i` when the QP connects.
  input  T      initial_i
);

  localparam int ASK = READ > 0 ? READ - 1 : 0;

  if (WRITE - ASK > LAST_WRITE) begin : g_check
    $error("a QP's next event would read its state before this one has written it");
  end

  typedef logic [$clog2(QPS)-1:0] address_t;

  T     stored;
  logic wiping, unused;

  assign wiping = WIPED && pipe_i.wipe.valid;
  assign unused = ^pipe_i;

  plait_ram #(.T(T), .DEPTH(QPS), .BLOCK(1'b1)) u_ram (
    .clk_i,
    .write_i   (wiping || pipe_i.valid[WRITE]),
    .write_at_i(address_t'(wiping ? pipe_i.wipe.index : pipe_i.qp[WRITE])),
    .item_i    (wiping ? T'(0) : pipe_i.connect[WRITE] ? initial_i : state_i),
    .read_i    (pipe_i.valid[ASK]),
    .read_at_i (address_t'(pipe_i.qp[ASK])),
    .item_o    (stored)
  );

  if (ASK == READ) begin : g_direct
    assign state_o = stored;
  end else begin : g_registered
    always_ff @(posedge clk_i) if (pipe_i.valid[READ]) state_o <= stored;
  end

endmodule
