// Makes frames of packets, feedback before data up to a point, no faster than line rate. A packet that cannot be sent
// is reported to its sender instead.
//
// A frame is stamped as it starts, and nothing queues after that but its own beats.
//
// Latency: ten cycles, and the outlet's lead. Throughput: a cycle for each row of a packet's headers and
// pieces, and one more if it has a payload or its ICRC spills over.
module plait_framer
  import plait_wire_pkg::*;
  import plait_opcodes_pkg::*;
  import plait_icrc_pkg::*;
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
  output logic         data_pop_o,
  input  run_t         run_i,
  output logic         run_pop_o,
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

  localparam int LATENCY = 2 + ICRC_LATENCY;

  // Where a cycle's bytes come from.
  typedef enum logic [2:0] {
    IDLE,
    HEADERS,
    MORE_HEADERS,
    PAYLOAD,
    LEFTOVERS
  } source_e;

  // A beat's bytes are headers and payload, then pad, then ICRC.
  typedef struct packed {
    source_e    source;
    fill_t      count;  // Bytes taken,
    logic [5:0] fill;   // to go behind this many
    vlan_t      vlan;
    logic       emit;
    logic       first;
    logic       last;
    fill_t      covered;
    fill_t      len;
  } plan_t;

  // ---- Choose a packet

  outgoing_t feedback, packet;
  source_e   source_q, source_d;
  logic      feedback_valid, faulty, out_room, paid, may_start, take_feedback, take_data, start;
  logic      feedback_waits, data_waits, yields, closing, choosing, data_next, discarding_q;

  plait_fifo #(.T(outgoing_t), .DEPTH(32)) u_feedback (
    .clk_i, .rst_i, .push_i(feedback_i), .item_i(feedback_packet_i), .room_o(feedback_room_o),
    .valid_o(feedback_waits), .head_o(feedback), .pop_i(take_feedback), .empty_o(feedback_idle_o)
  );

  plait_precedence u_precedence (
    .clk_i, .rst_i, .first_goes_i(take_feedback), .second_waits_i(data_waits), .second_goes_i(take_data),
    .yields_o(yields)
  );

  assign feedback_valid = feedback_waits && !yields;
  assign data_waits     = data_valid_i && !discarding_q && !faulty;

  assign faulty        = data_packet_i.status != STATUS_OK;
  assign choosing      = source_q == IDLE || closing;
  assign may_start     = choosing && out_room && paid;
  assign take_feedback = may_start && feedback_valid;
  assign data_next     = choosing && data_valid_i && !discarding_q;
  assign take_data     = may_start && !feedback_valid && data_next && !faulty;
  assign start         = take_feedback || take_data;
  assign packet        = feedback_valid ? feedback : data_packet_i;
  assign fault_o       = data_next && faulty && fault_room_i;
  assign fault_item_o  = '{data_packet_i.qp, data_packet_i.label.psn, data_packet_i.status};
  assign data_pop_o    = fault_o || take_data;

  assign feedback_sent_o = take_feedback;

  // The pieces of a packet that does not carry them are dropped after it, one a cycle.
  always_ff @(posedge clk_i) begin
    if (discarding_q) discarding_q <= !run_i.last;
    if (data_pop_o) discarding_q <= faulty || data_packet_i.payload == '0;
    if (rst_i) discarding_q <= 1'b0;
  end

  always_comb begin
    counts_o                    = '0;
    counts_o[COUNT_TX_FEEDBACK] = take_feedback && !feedback.form.rc;
    counts_o[COUNT_TX_CNPS]     = take_feedback && feedback.form.rc;
    counts_o[COUNT_TX_FAULTS]   = fault_o;
  end

  // ---- Plan its beats

  plan_t      plan, s1_plan_q, s2_plan_q;
  vlan_t      vlan_q;
  fill_t      headers, headers_q, row_q, total;
  len_t       left_q;
  logic [5:0] fill_q;
  logic       step, run_ends, carries_q, first_q, started_q, s1_valid_q, s2_valid_q;

  // A charge lands two cycles after its frame starts, so the burst must cover three cycles' bytes.
  plait_pacer #(.BURST(3 * int'(ROW_BYTES))) u_shaper (
    .clk_i, .rst_i, .rate_i(nic_i.tuning.line_rate),
    .bytes_i(started_q ? 15'(left_q) + 15'(LINE_OVERHEAD) : '0), .open_o(paid)
  );

  assign headers   = header_bytes(packet.form) + (nic_i.vlan.valid ? fill_t'(TAG_BYTES) : '0);
  // The next packet can be chosen during a last step that takes no payload.
  assign closing   = left_q <= ROW_BYTES && (source_q == LEFTOVERS || !carries_q);
  assign step      = source_q != IDLE && out_room;
  assign run_ends  = row_q == run_i.rows;
  assign run_pop_o = discarding_q || (step && source_q == PAYLOAD && run_ends);
  assign rows_o = '{
    read: step,
    index: '0,
    free: discarding_q ? run_i.rows : fill_t'(step && source_q == PAYLOAD)
  };

  always_comb begin
    plan = '{source: source_q, fill: fill_q, vlan: vlan_q, first: first_q, default: '0};
    source_d = carries_q ? PAYLOAD : LEFTOVERS;
    case (source_q)
      HEADERS: begin
        plan.count = beat_fill(len_t'(headers_q));
        if (headers_q > fill_t'(ROW_BYTES)) source_d = MORE_HEADERS;
      end
      MORE_HEADERS: plan.count = headers_q - fill_t'(ROW_BYTES);
      PAYLOAD: begin
        plan.count = run_ends ? run_i.tail : fill_t'(ROW_BYTES);
        if (run_ends && run_i.last) source_d = LEFTOVERS;
      end
      default: source_d = LEFTOVERS;
    endcase
    total        = fill_t'(fill_q) + plan.count;
    plan.emit    = total >= fill_t'(ROW_BYTES) || source_d == LEFTOVERS;
    plan.last    = plan.emit && left_q <= ROW_BYTES;
    plan.covered = left_q > ICRC_BYTES ? beat_fill(left_q - ICRC_BYTES) : '0;
    plan.len     = beat_fill(left_q);
  end

  always_ff @(posedge clk_i) begin
    {s2_valid_q, s1_valid_q, started_q} <= {s1_valid_q, step, start};
    s2_plan_q <= s1_plan_q;
    if (step) begin
      {s1_plan_q, fill_q} <= {plan, total[5:0]};
      source_q <= plan.last ? IDLE : source_d;
      if (source_q == PAYLOAD) row_q <= run_ends ? 7'd1 : row_q + 1'b1;
      if (plan.emit) {left_q, first_q} <= {left_q - ROW_BYTES, 1'b0};
    end
    if (start) begin
      {source_q, headers_q, vlan_q}       <= {HEADERS, headers, nic_i.vlan};
      {fill_q, row_q, first_q, carries_q} <= {6'd0, 7'd1, 1'b1, packet.payload != '0};
      left_q <= len_t'(headers) + padded(packet.payload) + ICRC_BYTES;
    end
    if (rst_i) {source_q, started_q, s1_valid_q, s2_valid_q} <= {IDLE, 3'b0};
  end

  // ---- Pack the bytes

  header_t     header;
  row_t        s2_bytes_q, s2_waiting_q, s2_turned, s2_data;
  // The bytes of the beat that are waiting already, and the turn that puts the new ones behind them.
  logic [63:0] s2_front_q;
  logic [5:0]  s2_turn_q;

  plait_header #(.QPS(QPS)) u_header (
    .clk_i, .nic_i, .now_i, .connect_i, .connect_qp_i, .peer_i,
    .valid_i(start), .packet_i(packet), .header_o(header)
  );

  function automatic row_t header_row(logic second);
    logic [$bits(header_t)-1:0] lanes = swap_bytes(header);
    logic [31:0]                tag = {<<8{ETHERTYPE_VLAN, s1_plan_q.vlan.tag}};
    logic [1023:0] rows = s1_plan_q.vlan.valid ? 1024'({lanes[$bits(header_t)-1:96], tag, lanes[95:0]})
        : 1024'(lanes);
    return second ? rows[1023:512] : rows[511:0];
  endfunction

  plait_rotator u_turn (.bits_i(s2_bytes_q), .lanes_i(s2_turn_q), .bits_o(s2_turned));

  assign s2_data = only_bytes(s2_waiting_q, s2_front_q) | only_bytes(s2_turned, ~s2_front_q);

  // Each byte has an enable and a reset, so its register does the masking.
  always_ff @(posedge clk_i) begin
    if (s2_valid_q) begin
      for (int at = 0; at < 64; at++) begin
        if (s2_plan_q.emit || !s2_front_q[at]) begin
          s2_waiting_q[8*at+:8] <= s2_plan_q.emit && !s2_front_q[at] ? '0 : s2_turned[8*at+:8];
        end
      end
    end
    if (s1_valid_q) begin
      {s2_front_q, s2_turn_q} <= {first_bytes(fill_t'(s1_plan_q.fill)), -s1_plan_q.fill};
      s2_bytes_q <= only_bytes(
          s1_plan_q.source == PAYLOAD ? row_i : header_row(s1_plan_q.source == MORE_HEADERS),
          first_bytes(s1_plan_q.count));
    end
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
  logic        draft_valid, s2_emit, unused;

  assign s2_emit = s2_valid_q && s2_plan_q.emit;
  assign unused  = ^{s2_plan_q.source, s2_plan_q.count, s2_plan_q.fill, s2_plan_q.vlan};

  plait_icrc u_icrc (
    .clk_i, .valid_i(s2_emit), .first_i(s2_plan_q.first), .tagged_i(s2_plan_q.vlan.valid),
    .covered_i(s2_plan_q.covered), .data_i(s2_data), .crc_o(crc)
  );

  plait_conveyor #(.T(draft_t), .CYCLES(ICRC_LATENCY)) u_drafts (
    .clk_i, .rst_i, .valid_i(s2_emit),
    .item_i({s2_data, s2_plan_q.last, s2_plan_q.covered, s2_plan_q.len}),
    .valid_o(draft_valid), .item_o(draft)
  );

  // The ICRC always starts two bytes into a 32-bit word, so each byte lane can take only one of its bytes.
  function automatic beat_t seal(draft_t beat);
    row_t icrc = only_bytes({16{crc[15:0], crc[31:16]}}, first_bytes(beat.len) & ~first_bytes(beat.covered));
    return '{data: beat.data | icrc, keep: first_bytes(beat.len), last: beat.last};
  endfunction

  plait_outlet #(.SLACK(LATENCY)) u_outlet (
    .clk_i, .rst_i, .push_i(draft_valid), .beat_i(seal(draft)), .room_o(out_room),
    .valid_o(tx_valid_o), .ready_i(tx_ready_i), .beat_o(tx_o)
  );

endmodule
