// Checks each frame, and passes on the packets that are whole and for this NIC.
//
// A frame's beats after the first are written past the tail of the ingress buffer as they come, and
// claimed only if the frame is good.
//
// Latency: seven cycles from a frame's last beat. Throughput: one beat a cycle, which cannot be stalled.
module plait_parser
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  address_t         local_i,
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

  input  row_request_t     rows_i,
  output row_t             row_o,

  output counts_t          counts_o
);

  localparam int ICRC_LATENCY = 5, ROWS = 512;
  // Bits of the header that come in the second beat.
  localparam int TAIL = $bits(header_t) - $bits(row_t);
  localparam fill_t MOST_BEATS = 66;
  // Up to the end of the BTH, and an ICRC.
  localparam logic [16:0] LEAST_BYTES = 58;
  // The CRC of any bytes followed by their own CRC.
  localparam logic [31:0] RESIDUE = 32'h2144_df1c;

  function automatic header_t read_header(logic [$bits(header_t)-1:0] lanes);
    return swap_bytes(lanes);
  endfunction

  // The length of the frame, by its IP header.
  function automatic logic [16:0] claimed_bytes(header_t header);
    logic unused_header = ^header;
    return 17'(header.ip_length) + 17'(ETHERNET_BYTES);
  endfunction

  // ---- The envelope, and the bytes that the ICRC covers

  typedef struct packed {
    row_t  data;
    fill_t len;
    logic  first;
    logic  last;
    logic  bad;
    logic  foreign;
  } piece_t;

  beat_t       beat_q;
  header_t     early;
  piece_t      entering, piece;
  logic [16:0] uncovered_q;
  logic [31:0] crc;
  logic        valid_q, first_q, bad_q, piece_valid, unused;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      if (beat_q.last) uncovered_q <= claimed_bytes(read_header($bits(header_t)'(beat_i.data)));
      else uncovered_q <= uncovered_q > 17'(ROW_BYTES) ? uncovered_q - 17'(ROW_BYTES) : '0;
      {first_q, beat_q, bad_q} <= {beat_q.last, beat_i, bad_i};
    end
    valid_q <= valid_i;
    if (rst_i) {valid_q, beat_q.last} <= 2'b01;
  end

  always_comb begin
    early = '0;
    if (valid_q && first_q) early = read_header($bits(header_t)'(beat_q.data));

    entering = '{beat_q.data, fill_t'(ROW_BYTES), first_q, beat_q.last, bad_q, 1'b0};
    if (valid_q && beat_q.last) entering.len = fill_t'($countones(beat_q.keep));
    entering.foreign = {early.destination_mac, early.destination_ip} != local_i
        || early.ethertype != ETHERTYPE_IPV4 || early.ip_version != IPV4_NO_OPTIONS
        || early.fragment[13:0] != '0 || early.protocol != PROTOCOL_UDP
        || early.destination_port != ROCE_PORT;
  end

  plait_icrc u_icrc (
    .clk_i, .valid_i(valid_q), .first_i(first_q), .data_i(beat_q.data), .crc_o(crc),
    .covered_i(fill_t'(uncovered_q < 17'(ROW_BYTES) ? uncovered_q : 17'(ROW_BYTES)))
  );

  plait_conveyor #(.T(piece_t), .CYCLES(ICRC_LATENCY)) u_pieces (
    .clk_i, .rst_i, .valid_i(valid_q), .item_i(entering), .valid_o(piece_valid), .item_o(piece)
  );

  // ---- Gather the frame

  // What the first beat says about the frame's shape.
  typedef struct packed {
    logic [16:0] bytes;
    logic        trimmed;
    logic        bad_envelope;
    logic        bad_opcode;
    logic        bad_contents;
    logic        bad_qp;
    len_t        payload;
    fill_t       rows;
  } shape_t;

  function automatic shape_t measure(header_t header);
    len_t payload_end = len_t'(header.ip_length) + (ETHERNET_BYTES - ICRC_BYTES - len_t'(header.pad));
    len_t payload_start = header_bytes(header.opcode == OP_WRITE_IMMEDIATE);
    // The top bit of a partition key is the membership, which may be either.
    logic bad_bth = header.bth_version != '0 || header.partition[14:0] != '1;
    return '{
      bytes: claimed_bytes(header),
      // A switch that trims data cuts its IP length and leaves its UDP length. The ICRC is lost.
      trimmed: header.opcode inside {OP_WRITE, OP_WRITE_IMMEDIATE} && !bad_bth
          && header.ip_length >= 16'(HEADER_BYTES) - 16'(ETHERNET_BYTES)
          && header.udp_length > header.ip_length - 16'(IP_BYTES),
      bad_envelope: 17'(header.ip_length) < LEAST_BYTES - 17'(ETHERNET_BYTES) || header.ip_length[1:0] != '0
          || header.udp_length != header.ip_length - 16'(IP_BYTES),
      bad_opcode: !(header.opcode inside {OP_WRITE, OP_WRITE_IMMEDIATE, OP_PROBE, OP_FEEDBACK}),
      bad_contents: bad_bth || payload_end < payload_start
          || (header.opcode inside {OP_PROBE, OP_FEEDBACK} && payload_end != payload_start),
      bad_qp: header.qp >= 24'(QPS),
      payload: payload_end - payload_start,
      rows: payload_end == payload_start ? '0 : fill_t'((payload_end - 1'b1) / ROW_BYTES)
    };
  endfunction

  logic [$bits(header_t)-1:0] lanes_q;
  logic [$clog2(ROWS)-1:0]    tail;
  header_t                    header;
  shape_t                     shape_q;
  fill_t                      beats_q;
  fill_t                      rows;
  logic [16:0]                received_q;
  logic                       ended_q, foreign_q, damaged_q, oversized_q, icrc_good_q, rows_room;

  always_ff @(posedge clk_i) begin
    ended_q <= piece_valid && piece.last;
    if (piece_valid) begin
      if (piece.first) begin
        lanes_q[0+:$bits(row_t)] <= piece.data;
        shape_q   <= measure(read_header($bits(header_t)'(piece.data)));
        foreign_q <= piece.foreign;
      end
      if (beats_q == 1) lanes_q[$bits(row_t)+:TAIL] <= piece.data[TAIL-1:0];
      beats_q     <= piece.last ? '0 : beats_q + fill_t'(beats_q != MOST_BEATS);
      received_q  <= 17'(beats_q) * 17'(ROW_BYTES) + 17'(piece.len);
      oversized_q <= beats_q == MOST_BEATS;
      {damaged_q, icrc_good_q} <= {piece.bad, crc == RESIDUE};
    end
    if (rst_i) {ended_q, beats_q} <= '0;
  end

  assign rows = shape_q.trimmed ? '0 : shape_q.rows;

  // A frame is kept only if there is then still room for the next to be written.
  plait_row_buffer #(.ROWS(ROWS), .SPARE(2 * (int'(MOST_BEATS) - 1))) u_ingress (
    .clk_i, .rst_i, .room_o(rows_room), .tail_o(tail), .claim_i(arrival_o), .claim_rows_i(rows),
    .write_i(piece_valid && !piece.first && beats_q != MOST_BEATS),
    .write_at_i(tail + $clog2(ROWS)'(beats_q) - 1'b1), .row_i(piece.data), .request_i(rows_i), .row_o
  );

  // ---- Judge it

  feedback_t feedback;
  label_t    label;
  logic      is_feedback, is_whole, bad_status, has_room;

  always_comb begin
    header = '0;
    if (ended_q) header = read_header(lanes_q);
  end

  assign feedback    = header.body[$bits(body_t)-1-:$bits(feedback_t)];
  assign is_feedback = header.opcode == OP_FEEDBACK;
  assign is_whole    = !shape_q.trimmed;
  assign bad_status  = is_feedback && {feedback.status_high, feedback.status} > 8'(STATUS_REMOTE_DMA);
  assign has_room    = is_feedback ? answer_room_i : arrival_room_i && rows_room;
  assign unused      = ^{early, header};

  always_comb begin
    {counts_o, answer_o, arrival_o} = '0;
    if (ended_q) begin
      counts_o[COUNT_RX_FRAMES] = 1'b1;
      if (damaged_q) counts_o[COUNT_RX_MAC_ERRORS] = 1'b1;
      else if (received_q < LEAST_BYTES) counts_o[COUNT_RX_TRUNCATED] = 1'b1;
      else if (foreign_q) counts_o[COUNT_RX_FOREIGN] = 1'b1;
      else if (oversized_q) counts_o[COUNT_RX_OVERSIZED] = 1'b1;
      else if (received_q < shape_q.bytes) counts_o[COUNT_RX_TRUNCATED] = 1'b1;
      else if (is_whole && shape_q.bad_envelope) counts_o[COUNT_RX_MALFORMED] = 1'b1;
      else if (is_whole && !icrc_good_q) counts_o[COUNT_RX_BAD_ICRC] = 1'b1;
      else if (shape_q.bad_opcode) counts_o[COUNT_RX_FOREIGN] = 1'b1;
      else if (is_whole && (shape_q.bad_contents || bad_status)) counts_o[COUNT_RX_MALFORMED] = 1'b1;
      else if (shape_q.bad_qp) counts_o[COUNT_RX_NO_SUCH_QP] = 1'b1;
      else if (!has_room) counts_o[COUNT_RX_OVERRUNS] = 1'b1;
      else {answer_o, arrival_o} = {is_feedback, !is_feedback};
    end
  end

  assign label = '{
    psn: header.psn,
    stamp: '{header.slot, header.source_port, header.sent, header.held, header.resend},
    link: '{header.linked && is_whole, header.link_distance}
  };
  assign answer_item_o = '{qp: qp_t'(header.qp), answer: '{header.epoch, label, feedback}};
  assign arrival_item_o = '{
    qp: qp_t'(header.qp),
    arrival: '{
      epoch: header.epoch,
      label: label,
      marked: header.ecn == ECN_CONGESTED || !is_whole,
      probe: header.opcode == OP_PROBE || !is_whole,
      trimmed: !is_whole,
      immediate: header.opcode == OP_WRITE_IMMEDIATE && is_whole,
      write: header.body,
      payload: is_whole ? shape_q.payload : '0
    },
    since: now_i,
    rows: rows
  };

endmodule
