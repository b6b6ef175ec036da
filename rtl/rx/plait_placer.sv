// Starts the writes of each placement, and holds its sequel until they and all earlier ones have ended.
//
// A placement has a write for each of its pieces, and may have one more: of its receive entry, or of an
// atomic's record. An atomic waits for all earlier writes to end, and everything behind it waits too.
// Once an RC request has had a mishap, no later one of its QP is carried out.
//
// Latency: 12 cycles to a write job, and the reads of lists and pages. Throughput: one write a cycle, and
// one placement in three.
module plait_placer
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic              clk_i,
  input  logic              rst_i,

  output region_ask_t       region_ask_o,
  input  logic              region_granted_i,
  input  region_t           region_i,

  input  logic              push_i,
  input  placement_t        placement_i,
  input  extent_t           extent_i,
  // Set while there is room for every event in the receiver.
  output logic              room_o,

  // The reads of pages, of lists and of atomics.
  output logic [2:0]        short_valid_o,
  output descriptor_t [2:0] short_o,
  input  logic [2:0]        short_pop_i,
  input  read_beat_t        read_beat_i,

  input  logic              job_room_i,
  output logic              job_valid_o,
  output write_job_t        job_o,
  input  write_status_t     status_i,

  output logic              valid_o,
  output sequel_t           sequel_o,
  output logic              error_o,
  input  logic              pop_i,

  // An atomic leaves; and it has read memory.
  output logic              atomic_left_o,
  output logic              atomic_read_o,
  output logic              idle_o
);

  localparam int DEPTH = 64;

  placement_t  placement;
  piece_t      walked, piece;
  sequel_t     sequel;
  operation_e  operation;
  len_t        placed_q;
  logic [63:0] original, updated;
  logic [7:0]  tag;
  logic        waiting, piece_valid, none_waiting, none_writing, tag_room, start, finish, unused;
  logic        executes, replays, reads, read_done, found, changes, has_epilogue, epilogue_q;
  logic        in_order, asked_q, looked_q, spoilt, spoilt_q;

  plait_fifo #(.T(placement_t), .DEPTH(DEPTH), .SLACK(STAGES)) u_placements (
    .clk_i, .rst_i, .push_i, .item_i(placement_i), .room_o,
    .valid_o(waiting), .head_o(placement), .pop_i(finish), .empty_o(none_waiting)
  );

  plait_walker #(.DEPTH(DEPTH), .FIRST_LIST_TAG(RX_LIST_TAGS), .FIRST_PAGE_TAG(RX_PAGE_TAGS)) u_walker (
    .clk_i, .rst_i, .region_ask_o, .region_granted_i, .region_i,
    .push_i, .extent_i, .room_o(unused),
    .read_valid_o(short_valid_o[1:0]), .read_o(short_o[1:0]), .read_pop_i(short_pop_i[1:0]),
    .beat_i(read_beat_i), .valid_o(piece_valid), .piece_o(walked), .pop_i(start && !epilogue_q)
  );

  assign in_order = placement.sequel.rc && placement.sequel.ruling.accept && !is_response(operation);

  plait_ram #(.DEPTH(QPS), .BLOCK(1'b1)) u_spoilt (
    .clk_i, .write_i(start && (placement.sequel.connect || (in_order && sequel.mishap != MISHAP_NONE))),
    .write_at_i($clog2(QPS)'(placement.sequel.qp)), .item_i(!placement.sequel.connect),
    .read_i(!asked_q), .read_at_i($clog2(QPS)'(placement.sequel.qp)), .item_o(spoilt)
  );

  always_comb begin
    piece = walked;
    if (in_order && spoilt_q) piece.mishap = MISHAP_ACCESS;
  end

  assign operation    = placement.sequel.operation;
  assign executes     = is_atomic(operation) && placement.sequel.ruling.accept;
  assign replays      = is_atomic(operation) && placement.sequel.ruling.replay;
  assign reads        = (executes || replays) && piece.mishap == MISHAP_NONE;
  assign has_epilogue = placement.fills_entry || executes;
  assign start  = looked_q && job_room_i && tag_room
      && (epilogue_q || (piece_valid && (read_done || !reads)));
  assign finish = start && sequel.closing;

  assign {atomic_left_o, atomic_read_o} = {finish && is_atomic(operation), read_done};

  plait_atomics u_atomics (
    .clk_i, .rst_i, .start_i(looked_q && piece_valid && reads && !epilogue_q && none_writing),
    .replay_i(replays), .address_i(replays ? placement.entry_address : piece.address),
    .add_i(operation == OP_FETCH_ADD), .operand_i(placement.extra), .compare_i(placement.compare),
    .psn_i(placement.sequel.label.psn), .next_record_i(placement.next_record), .finish_i(finish),
    .read_valid_o(short_valid_o[2]), .read_o(short_o[2]), .read_pop_i(short_pop_i[2]), .beat_i(read_beat_i),
    .done_o(read_done), .found_o(found), .original_o(original), .changes_o(changes), .updated_o(updated)
  );

  logic [63:0] result;

  assign result = read_done && found ? original : '0;

  always_comb begin
    sequel         = placement.sequel;
    sequel.closing = epilogue_q || (piece.last && !has_epilogue);
    if (!epilogue_q) sequel.mishap = executes && reads && !found ? MISHAP_DMA : piece.mishap;
    if (is_atomic(operation)) sequel.message.address = result;
    if (replays && !found) sequel.ruling.reply = REPLY_NONE;
  end

  always_comb begin
    job_o = '{
      descriptor: '{piece.address, piece.mishap == MISHAP_NONE ? piece.len : '0, tag},
      is_word: executes || operation == OP_ATOMIC_RESPONSE,
      word: {64'b0, executes ? updated : placement.compare >> {placed_q[2:0], 3'b0}},
      start: len_t'(placement.start) + placed_q,
      rows: piece.last ? placement.rows : '0
    };
    if (executes && !changes) job_o.descriptor.len = '0;
    if (epilogue_q) begin
      {job_o.descriptor.address, job_o.is_word, job_o.rows} = {placement.entry_address, 1'b1, fill_t'(0)};
      job_o.descriptor.len = executes ? 13'd16 : operation == OP_SEND ? 13'd12 : 13'd8;
      if (executes) begin
        job_o.word = record_t'{'0, 1'b1, placement.sequel.label.psn, result};
      end else begin
        job_o.word = 128'(receive_entry_t'{
          verb: placement.immediate ? 32'(VERB_SEND_IMMEDIATE) : 32'(VERB_SEND),
          immediate: placement.immediate ? placement.extra.immediate : '0,
          length: placement.sequel.message.length
        });
      end
    end
  end

  assign job_valid_o = start && (job_o.descriptor.len != '0 || job_o.rows != '0);

  always_ff @(posedge clk_i) begin
    if (start) begin
      epilogue_q <= !epilogue_q && piece.last && has_epilogue;
      placed_q   <= epilogue_q || piece.last ? '0 : placed_q + piece.len;
    end
    {asked_q, looked_q, spoilt_q} <= {waiting && !finish, asked_q && !finish, spoilt};
    if (rst_i) {asked_q, looked_q, epilogue_q, placed_q} <= '0;
  end

  plait_reorder #(.T(sequel_t), .TAGS(64)) u_writes (
    .clk_i, .rst_i, .open_i(start), .item_i(sequel), .ended_i(job_o.descriptor.len == '0), .tag_o(tag),
    .room_o(tag_room), .end_i(status_i), .valid_o, .head_o(sequel_o), .error_o, .pop_i, .empty_o(none_writing)
  );

  assign idle_o = none_waiting && none_writing;

endmodule
