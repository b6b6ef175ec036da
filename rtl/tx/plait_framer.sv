// Makes frames of packets, feedback before data, no faster than line rate. A packet that cannot be sent
// is reported to its sender instead.
//
// A frame is stamped as it starts, and nothing queues after that but its own beats.
//
// Latency: nine cycles. Throughput: one beat a cycle.
module plait_framer
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic         clk_i,
  input  logic         rst_i,
  input  nic_t         nic_i,
  input  ticks_t       now_i,
  input  logic         connect_i,
  input  qp_t          connect_qp_i,
  input  peer_t        peer_i,

  input  logic         feedback_i,
  input  outgoing_t    feedback_packet_i,
  output logic         feedback_room_o,
  output logic         feedback_idle_o,
  output logic         feedback_sent_o,

  input  logic         data_valid_i,
  input  outgoing_t    data_packet_i,
  input  logic         data_unreadable_i,
  output logic         data_pop_o,
  output row_request_t rows_o,
  input  row_t         row_i,

  input  logic         fault_room_i,
  output logic         fault_o,
  output fault_t       fault_item_o,

  output logic         tx_valid_o,
  input  logic         tx_ready_i,
  output beat_t        tx_o,

  output counts_t      counts_o
);

  localparam int ICRC_LATENCY = 5, LATENCY = 2 + ICRC_LATENCY;
  // The bits of header in a frame's second beat.
  localparam int TAIL = 8 * int'(len_t'(HEADER_BYTES - ROW_BYTES));
  localparam int IMMEDIATE_TAIL = 8 * int'(len_t'(IMMEDIATE_HEADER_BYTES - ROW_BYTES));

  // One beat of a frame. Its bytes are headers and payload, then pad, then ICRC.
  typedef struct packed {
    logic  first;
    logic  second;
    logic  last;
    logic  immediate;
    fill_t filled;
    fill_t covered;
    fill_t len;
  } plan_t;

  // ---- Choose a packet, and plan its beats

  outgoing_t feedback, packet;
  plan_t     s1_plan_q, s2_plan_q;
  logic      feedback_valid, faulty, out_room, paid, start, step, last;
  logic      busy_q, immediate_q, s1_valid_q, s2_valid_q;
  len_t      left_q, unfilled_q, charge_q;
  fill_t     index_q, rows_q;

  plait_fifo #(.T(outgoing_t), .DEPTH(32)) u_feedback (
    .clk_i, .rst_i, .push_i(feedback_i), .item_i(feedback_packet_i), .room_o(feedback_room_o),
    .valid_o(feedback_valid), .head_o(feedback), .pop_i(start && feedback_valid), .empty_o(feedback_idle_o)
  );

  // A charge lands two cycles after its frame starts, so the burst must cover three cycles' bytes.
  plait_pacer #(.BURST(3 * int'(ROW_BYTES))) u_shaper (
    .clk_i, .rst_i, .rate_i(nic_i.line_rate), .bytes_i(14'(charge_q)), .open_o(paid)
  );

  assign faulty     = data_unreadable_i || data_packet_i.status != STATUS_OK;
  assign packet     = feedback_valid ? feedback : data_packet_i;
  assign start      = !busy_q && out_room && paid && (feedback_valid || (data_valid_i && !faulty));
  assign step       = busy_q && out_room;
  assign last       = left_q <= ROW_BYTES;
  assign fault_o    = !busy_q && data_valid_i && faulty && fault_room_i;
  assign data_pop_o = fault_o || (start && !feedback_valid);
  assign fault_item_o = '{
    data_packet_i.qp, data_packet_i.label.psn, data_unreadable_i ? STATUS_LOCAL_DMA : data_packet_i.status
  };
  assign rows_o = '{
    read: step,
    index: index_q,
    free: step && last ? rows_q : fault_o ? rows_for(data_packet_i.payload) : '0
  };

  always_comb begin
    counts_o                    = '0;
    counts_o[COUNT_TX_FEEDBACK] = feedback_sent_o;
    counts_o[COUNT_TX_FAULTS]   = fault_o;
  end

  assign feedback_sent_o = start && feedback_valid;

  function automatic fill_t fill_before(len_t trailer);
    return left_q > trailer ? beat_fill(left_q - trailer) : '0;
  endfunction

  always_ff @(posedge clk_i) begin
    {s2_valid_q, s1_valid_q} <= {s1_valid_q, start || step};
    s2_plan_q <= s1_plan_q;
    charge_q  <= '0;
    if (start) begin
      {busy_q, index_q, rows_q} <= {1'b1, fill_t'(0), rows_for(packet.payload)};
      immediate_q <= packet.opcode == OP_WRITE_IMMEDIATE;
      left_q      <= frame_bytes(packet.opcode == OP_WRITE_IMMEDIATE, packet.payload) - ROW_BYTES;
      charge_q    <= frame_bytes(packet.opcode == OP_WRITE_IMMEDIATE, packet.payload) + LINE_OVERHEAD;
      unfilled_q  <= ICRC_BYTES + {11'b0, -packet.payload[1:0]};
      s1_plan_q   <= '{first: 1'b1, second: 1'b0, last: 1'b0, immediate: 1'b0, default: fill_t'(ROW_BYTES)};
    end
    if (step) begin
      {busy_q, index_q, left_q} <= {!last, index_q + 1'b1, left_q - ROW_BYTES};
      s1_plan_q <= '{
        first: 1'b0,
        second: index_q == '0,
        last: last,
        immediate: immediate_q,
        filled: fill_before(unfilled_q),
        covered: fill_before(ICRC_BYTES),
        len: beat_fill(left_q)
      };
    end
    if (rst_i) {busy_q, s1_valid_q, s2_valid_q, charge_q} <= '0;
  end

  // ---- Put the payload behind the headers

  header_t                    header;
  logic [$bits(header_t)-1:0] lanes;
  logic [IMMEDIATE_TAIL-1:0]  s2_carry_q;
  row_t                       s2_row_q, s2_data;

  plait_header #(.QPS(QPS)) u_header (
    .clk_i, .nic_i, .now_i, .connect_i, .connect_qp_i, .peer_i,
    .valid_i(start), .packet_i(packet), .header_o(header)
  );

  always_ff @(posedge clk_i) begin
    if (s2_valid_q) s2_carry_q <= s2_row_q[$bits(row_t)-1-:IMMEDIATE_TAIL];
    if (s1_valid_q) s2_row_q <= row_i;
  end

  always_comb begin
    lanes = '0;
    if (s2_valid_q && (s2_plan_q.first || s2_plan_q.second)) lanes = swap_bytes(header);
    if (s2_plan_q.first) begin
      s2_data = row_t'(lanes);
    end else if (s2_plan_q.immediate) begin
      s2_data = row_t'({s2_row_q, s2_plan_q.second ? lanes[$bits(row_t)+:IMMEDIATE_TAIL] : s2_carry_q});
    end else begin
      s2_data = row_t'({
        s2_row_q, s2_plan_q.second ? lanes[$bits(row_t)+:TAIL] : s2_carry_q[IMMEDIATE_TAIL-1-:TAIL]
      });
    end
    s2_data &= first_bytes(s2_plan_q.filled);
  end

  // ---- Append the ICRC

  typedef struct packed {
    row_t  data;
    logic  last;
    fill_t covered;
    fill_t len;
  } draft_t;

  draft_t      draft;
  logic [31:0] crc;
  logic        draft_valid, unused;

  plait_icrc u_icrc (
    .clk_i, .valid_i(s2_valid_q), .first_i(s2_plan_q.first), .covered_i(s2_plan_q.covered),
    .data_i(s2_data), .crc_o(crc)
  );

  plait_conveyor #(.T(draft_t), .CYCLES(ICRC_LATENCY)) u_drafts (
    .clk_i, .rst_i, .valid_i(s2_valid_q),
    .item_i({s2_data, s2_plan_q.last, s2_plan_q.covered, s2_plan_q.len}),
    .valid_o(draft_valid), .item_o(draft)
  );

  // The ICRC always starts two bytes into a 32-bit word, so each byte lane can take only one of its bytes.
  function automatic beat_t seal(draft_t beat);
    row_t icrc = {16{crc[15:0], crc[31:16]}} & first_bytes(beat.len) & ~first_bytes(beat.covered);
    return '{data: beat.data | icrc, keep: ~(~64'b0 << beat.len), last: beat.last};
  endfunction

  // Refilling takes fewer cycles than the beats left inside, so a frame that has started has no gap.
  plait_fifo #(.T(beat_t), .DEPTH(32), .SLACK(LATENCY)) u_out (
    .clk_i, .rst_i, .push_i(draft_valid), .item_i(seal(draft)), .room_o(out_room),
    .valid_o(tx_valid_o), .head_o(tx_o), .pop_i(tx_valid_o && tx_ready_i), .empty_o(unused)
  );

endmodule
