// One deadline for each QP, and a scan that reports those that have passed.
//
// Latency: the scan visits one QP a cycle, up to the highest that has ever connected, rounded up to 16.
// A report that finds no room is made again on the next lap.
module plait_alarms
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic   clk_i,
  input  logic   rst_i,
  input  wipe_t  wipe_i,
  input  ticks_t now_i,

  input  logic   set_i,
  input  logic   connect_i,
  input  qp_t    qp_i,
  input  ticks_t from_i,
  input  wake_t  wake_i,

  output logic   due_o,
  output qp_t    due_qp_o
);

  typedef logic [$clog2(QPS)-1:0] number_t;

  typedef struct packed {
    logic   armed;
    ticks_t deadline;
  } alarm_t;

  // A lap is never shorter than it takes the sender to answer a report.
  localparam number_t SHORTEST_LAP = 15;

  number_t scan_q, scanned_qp_q, highest_q, qp_q;
  ticks_t  from_q;
  wake_t   wake_q;
  alarm_t  alarm;
  logic    set_q, scanned_q;

  plait_ram #(.T(alarm_t), .DEPTH(QPS), .BLOCK(1'b1)) u_deadlines (
    .clk_i, .write_i(set_q), .write_at_i(qp_q), .item_i({wake_q.valid, from_q + ticks_t'(wake_q.ticks)}),
    .read_i(1'b1), .read_at_i(scan_q), .item_o(alarm)
  );

  always_ff @(posedge clk_i) begin
    {set_q, qp_q}    <= {set_i || wipe_i.valid, number_t'(wipe_i.valid ? wipe_i.index : qp_i)};
    {from_q, wake_q} <= {from_i, wake_i};
    if (wipe_i.valid) wake_q.valid <= 1'b0;

    {scanned_q, scanned_qp_q} <= {!wipe_i.valid, scan_q};
    {due_o, due_qp_o} <=
        {scanned_q && alarm.armed && !is_backward(now_i - alarm.deadline), qp_t'(scanned_qp_q)};
    if (!wipe_i.valid) scan_q <= scan_q == highest_q ? '0 : scan_q + 1'b1;
    if (connect_i && number_t'(qp_i) > highest_q) highest_q <= number_t'(qp_i) | SHORTEST_LAP;
    if (rst_i) {scanned_q, due_o, scan_q, highest_q} <= {2'b0, number_t'(0), SHORTEST_LAP};
  end

endmodule
