// Checks each frame, and passes on the packets that are whole and for this NIC.
//
// A frame's beats are written past the tail of the ingress buffer as they come, and claimed only
// if the frame is good.
//
// Latency: seven cycles from a frame's last beat. Throughput: one beat a cycle, which cannot be stalled.
module plait_parser
  import plait_wire_pkg::*;
  import plait_opcodes_pkg::*;
  import plait_icrc_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  address_t         local_i,
  input  vlan_t            vlan_i,
  input  ticks_t           now_i,

  input  logic             valid_i,
  input  beat_t            beat_i,
  // With the last beat: the MAC found the frame damaged.
  input  logic             bad_i,

  input  logic             answer_room_i,
  output logic             answer_o,
  output incoming_answer_t answer_item_o,
  input  logic             arrival_room_i,
  output logic             arrival_o,
  output incoming_t        arrival_item_o,
  // With each arrival that is a response.
  output logic             query_o,
  output query_t           query_item_o,

  input  row_request_t     rows_i,
  output row_t             row_o,

  output counts_t          counts_o
);

  localparam int ROWS = 1024;
  localparam fill_t MOST_BEATS = 66;
  // Up to the end of the BTH, and an ICRC.
  localparam logic [16:0] LEAST_BYTES = 58;

  // The start of a frame, in the order of its beats.
  typedef logic [$bits(header_t)+31:0] lanes_t;

  localparam int TAG_AT = 96;

  function automatic header_t read_header(lanes_t lanes, logic has_tag);
    return swap_bytes(has_tag ? {lanes[$bits(lanes_t)-1:TAG_AT+32], lanes[TAG_AT-1:0]}
        : $bits(header_t)'(lanes));
  endfunction

  // The length of the frame, by its IP header.
  function automatic logic [16:0] claimed_bytes(header_t header, logic has_tag);
    logic unused_header = ^header;
    return 17'(header.ip_length) + (has_tag ? 17'(ETHERNET_BYTES) + 17'(TAG_BYTES) : 17'(ETHERNET_BYTES));
  endfunction

  // ---- The envelope, and the bytes that the ICRC covers

  // What the first beat says.
  typedef struct packed {
    logic        has_tag;
    // Any bit says so: by its addresses, its VLAN or its protocol.
    logic [3:0]  foreign;
    form_t       form;
    fill_t       start;  // Of the payload, from the next cycle on
    logic [1:0]  pad;
    logic [16:0] bytes;
    logic        bad_envelope;
    logic        bad_bth;
    logic        bad_qp;
    logic        cut;    // A switch that trims a packet cuts its IP length and leaves its UDP length
  } glance_t;

  typedef struct packed {
    row_t    data;
    fill_t   len;
    logic    first;
    logic    last;
    logic    bad;
    glance_t glance;
  } slice_t;

  beat_t       beat_q;
  vlan_t       vlan_q;
  slice_t      entering, entered, measured, slice;
  logic [16:0] uncovered_q;
  logic        valid_q, first_q, bad_q, entered_valid, slice_valid, icrc_good, unused;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      if (beat_q.last) begin
        vlan_q      <= vlan_i;
        uncovered_q <= claimed_bytes(read_header(lanes_t'(beat_i.data), vlan_i.valid), vlan_i.valid);
      end else begin
        uncovered_q <= uncovered_q > 17'(ROW_BYTES) ? uncovered_q - 17'(ROW_BYTES) : '0;
      end
      {first_q, beat_q, bad_q} <= {beat_q.last, beat_i, bad_i};
    end
    valid_q <= valid_i;
    if (rst_i) {valid_q, beat_q.last} <= 2'b01;
  end

  function automatic glance_t glance_at(row_t data);
    header_t     header = read_header(lanes_t'(data), vlan_q.valid);
    logic [31:0] tag = {<<8{data[TAG_AT+:32]}};
    form_t       form = decode(header.opcode);
    logic        unused_glance = ^{header, tag, vlan_q};
    return '{
      has_tag: vlan_q.valid,
      foreign: {
        header.destination_mac != local_i.mac,
        header.destination_ip != local_i.ip,
        vlan_q.valid && {tag[31:16], tag[11:0]} != {ETHERTYPE_VLAN, vlan_q.tag[11:0]},
        header.ethertype != ETHERTYPE_IPV4 || header.ip_version != IPV4_NO_OPTIONS
            || header.fragment[13:0] != '0 || header.protocol != PROTOCOL_UDP
            || header.destination_port != ROCE_PORT
      },
      form: form,
      start: '0,
      pad: header.pad,
      bytes: uncovered_q,
      bad_envelope: 17'(header.ip_length) < LEAST_BYTES - 17'(ETHERNET_BYTES) || header.ip_length[1:0] != '0
          || header.udp_length != header.ip_length - 16'(IP_BYTES),
      // The top bit of a partition key is the membership, which may be either.
      bad_bth: header.bth_version != '0 || header.partition[14:0] != '1,
      // An RC QP's number has bit 15 set, and its epoch above that.
      bad_qp: form.rc ? !header.qp[15] || header.qp[14:0] >> $clog2(QPS) != '0
          : header.qp >> $clog2(QPS) != '0,
      cut: header.ip_length >= 16'(HEADER_BYTES) - 16'(ETHERNET_BYTES)
          && header.udp_length > header.ip_length - 16'(IP_BYTES)
    };
  endfunction

  always_comb begin
    entering = '{beat_q.data, fill_t'(ROW_BYTES), first_q, beat_q.last, bad_q, '0};
    if (valid_q && beat_q.last) entering.len = fill_t'($countones(beat_q.keep[31:0]));
    if (valid_q && first_q) entering.glance = glance_at(beat_q.data);
  end

  plait_icrc_check u_icrc (
    .clk_i, .valid_i(valid_q), .first_i(first_q), .tagged_i(vlan_q.valid), .data_i(beat_q.data),
    .covered_i(uncovered_q[16:6] == '0 ? fill_t'(uncovered_q) : fill_t'(ROW_BYTES)), .good_o(icrc_good)
  );

  plait_conveyor #(.T(slice_t)) u_entered (
    .clk_i, .rst_i, .valid_i(valid_q), .item_i(entering), .valid_o(entered_valid), .item_o(entered)
  );

  // The bytes of a last beat are counted in two halves, and added here.
  logic [5:0] entered_high_q;

  always_ff @(posedge clk_i) entered_high_q <= valid_q && beat_q.last ? 6'($countones(beat_q.keep[63:32]))
      : '0;

  always_comb begin
    measured = entered;
    measured.len += fill_t'(entered_high_q);
    measured.glance.start =
        header_bytes(entered.glance.form) + (entered.glance.has_tag ? fill_t'(TAG_BYTES) : '0);
  end

  plait_conveyor #(.T(slice_t), .CYCLES(ICRC_LATENCY - 1)) u_slices (
    .clk_i, .rst_i, .valid_i(entered_valid), .item_i(measured), .valid_o(slice_valid), .item_o(slice)
  );

  // ---- Gather the frame

  typedef struct packed {
    logic  trimmed;  // It has no ICRC
    logic  bad_contents;
    len_t  payload;
    fill_t rows;
  } shape_t;

  function automatic shape_t measure(glance_t glance);
    operation_e operation = glance.form.operation;
    len_t       payload_end = len_t'(glance.bytes) - (ICRC_BYTES + len_t'(glance.pad));
    logic       unused_glance = ^glance;
    logic trimmed = glance.cut && !glance.bad_bth && !glance.form.rc
        && !(operation inside {OP_PROBE, OP_PULL_PROBE, OP_PROBE_RESPONSE, OP_FEEDBACK, OP_FOREIGN});
    return '{
      trimmed: trimmed,
      bad_contents: glance.bad_bth || payload_end < len_t'(glance.start)
          || (!has_payload(operation) && payload_end != len_t'(glance.start)),
      payload: trimmed ? '0 : payload_end - len_t'(glance.start),
      rows: trimmed || payload_end == len_t'(glance.start) ? '0 : rows_for(payload_end)
    };
  endfunction

  // If it is feedback. Its status lies in the second beat.
  function automatic logic has_odd_status(header_t header);
    feedback_t feedback = header.body[$bits(body_t)-1-:$bits(feedback_t)];
    logic      unused_fields = ^{header, feedback};
    return feedback.status_high != '0 || feedback.status > STATUS_REMOTE_DMA;
  endfunction

  lanes_t                  lanes_q;
  row_t                    row_q;
  logic [$clog2(ROWS)-1:0] tail;
  glance_t                 glance_q;
  shape_t                  shape_q;
  fill_t                   beats_q, row_at_q;
  logic [16:0]             received_q;
  logic                    ended_q, store_q, damaged_q, oversized_q, icrc_good_q, odd_status_q, rows_room;

  always_ff @(posedge clk_i) begin
    ended_q <= slice_valid && slice.last;
    store_q <= slice_valid && beats_q != MOST_BEATS;
    if (slice_valid) begin
      if (slice.first) begin
        {lanes_q[0+:$bits(row_t)], glance_q, shape_q} <= {slice.data, slice.glance, measure(slice.glance)};
      end
      if (beats_q == 1) begin
        lanes_q[$bits(lanes_t)-1:$bits(row_t)] <= slice.data[$bits(lanes_t)-$bits(row_t)-1:0];
        odd_status_q <= has_odd_status(read_header(lanes_t'({slice.data, row_t'(0)}), glance_q.has_tag));
      end
      {row_q, row_at_q} <= {slice.data, beats_q};
      beats_q           <= slice.last ? '0 : beats_q + fill_t'(beats_q != MOST_BEATS);
      received_q        <= 17'(beats_q) * 17'(ROW_BYTES) + 17'(slice.len);
      oversized_q       <= beats_q == MOST_BEATS;
      {damaged_q, icrc_good_q} <= {slice.bad, icrc_good};
    end
    if (rst_i) {ended_q, beats_q} <= '0;
  end

  // A frame is kept only if there is then still room for the next to be written.
  plait_row_buffer #(.ROWS(ROWS), .SPARE(2 * int'(MOST_BEATS))) u_ingress (
    .clk_i, .rst_i, .room_o(rows_room), .tail_o(tail), .claim_i(arrival_o), .claim_rows_i(shape_q.rows),
    .write_i(store_q), .write_at_i(tail + $clog2(ROWS)'(row_at_q)), .row_i(row_q), .request_i(rows_i), .row_o
  );

  // ---- Judge it

  header_t   header;
  feedback_t feedback;
  logic      is_rc, is_feedback, is_whole, too_short, bad_status, has_room;

  assign header      = read_header(lanes_q, glance_q.has_tag);
  assign feedback    = header.body[$bits(body_t)-1-:$bits(feedback_t)];
  assign is_rc       = glance_q.form.rc;
  assign is_feedback = glance_q.form.operation == OP_FEEDBACK;
  assign is_whole    = !shape_q.trimmed;
  assign too_short   = received_q < (glance_q.has_tag ? LEAST_BYTES + 17'(TAG_BYTES) : LEAST_BYTES);
  assign bad_status  = is_feedback && odd_status_q;
  assign has_room    = is_feedback ? answer_room_i : arrival_room_i && rows_room;
  assign unused      = ^{header, glance_q};

  always_comb begin
    {counts_o, answer_o, arrival_o} = '0;
    if (ended_q) begin
      counts_o[COUNT_RX_FRAMES] = 1'b1;
      if (damaged_q) counts_o[COUNT_RX_MAC_ERRORS] = 1'b1;
      else if (too_short) counts_o[COUNT_RX_TRUNCATED] = 1'b1;
      else if (glance_q.foreign != '0) counts_o[COUNT_RX_FOREIGN] = 1'b1;
      else if (oversized_q) counts_o[COUNT_RX_OVERSIZED] = 1'b1;
      else if (received_q < glance_q.bytes) counts_o[COUNT_RX_TRUNCATED] = 1'b1;
      else if (is_whole && glance_q.bad_envelope) counts_o[COUNT_RX_MALFORMED] = 1'b1;
      else if (is_whole && !icrc_good_q) counts_o[COUNT_RX_BAD_ICRC] = 1'b1;
      else if (glance_q.form.operation == OP_FOREIGN) counts_o[COUNT_RX_FOREIGN] = 1'b1;
      else if (is_whole && (shape_q.bad_contents || bad_status)) counts_o[COUNT_RX_MALFORMED] = 1'b1;
      else if (glance_q.bad_qp) counts_o[COUNT_RX_NO_SUCH_QP] = 1'b1;
      else if (!has_room) counts_o[COUNT_RX_OVERRUNS] = 1'b1;
      else {answer_o, arrival_o} = {is_feedback, !is_feedback};
    end
  end

  // ---- Give both modes one form

  label_t     label;
  form_t      form;
  body_t      body;
  logic [7:0] epoch;

  assign epoch = is_rc ? header.qp[23:16] : header.epoch;
  assign label = '{
    psn: header.psn,
    stamp: '{header.slot, header.source_port, header.sent, header.held, header.resend},
    link: '{header.linked && is_whole && !is_rc, header.link_distance}
  };

  always_comb begin
    form = glance_q.form;
    body = is_rc ? from_rc(form, header[EXTENSION_END-1-:$bits(rc_extension_t)]) : header.body;
    if (is_atomic(form.operation)) {body.message.offset, body.message.length} = {24'd0, 32'd8};
    if (!is_whole) begin
      form = '{is_response(form.operation) ? OP_PROBE_RESPONSE : OP_PROBE, 1'b0, 1'b0, 1'b0, 1'b0};
    end
  end

  assign answer_item_o = '{qp: qp_t'(header.qp), answer: '{epoch, 1'b0, label, feedback}};
  assign query_o       = arrival_o && is_response(glance_q.form.operation);
  assign query_item_o  = '{qp_t'(header.qp), epoch, is_rc, header.psn};
  assign arrival_item_o = '{
    qp: qp_t'(header.qp),
    arrival: '{
      epoch: epoch,
      form: form,
      label: label,
      ack_request: header.ack_request,
      marked: header.ecn == ECN_CONGESTED || !is_whole,
      trimmed: !is_whole,
      message: body.message,
      entry: form.operation == OP_SEND ? index_t'(body.message.key) : body.extra.entry,
      payload: shape_q.payload
    },
    extra: body.extra,
    compare: body.compare,
    since: now_i,
    start: glance_q.start,
    rows: shape_q.rows
  };

endmodule
