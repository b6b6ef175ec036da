// Reads host memory with many transfers in flight, and returns them whole and in order.
//
// Latency: three cycles from a transfer's last beat to `valid_o`. Throughput: one request and one beat
// a cycle.
module plait_dma_reader
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
#(
  // What each request carries along.
  parameter type T         = logic,
  parameter int  TAGS      = 128,
  parameter int  FIRST_TAG = 0,
  parameter int  ROWS      = 512,
  parameter int  MOST_ROWS = 64
) (
  input  logic         clk_i,
  input  logic         rst_i,

  // A request with no length reads nothing, but keeps its place. The caller sends the descriptor.
  output logic         room_o,
  output logic [7:0]   tag_o,
  input  logic         request_i,
  input  len_t         len_i,
  input  T             item_i,

  input  read_beat_t   beat_i,

  // The oldest request, whose data starts at row 0 of the buffer.
  output logic         valid_o,
  output T             head_o,
  output logic         error_o,
  input  logic         pop_i,
  input  row_request_t rows_i,
  output row_t         row_o,
  output logic         empty_o
);

  typedef logic [$clog2(ROWS)-1:0] pointer_t;
  typedef logic [$clog2(TAGS)-1:0] slot_t;

  read_beat_t beat_q;
  pointer_t   tail, first_row, rows_seen_q;
  logic       ours, failed_q, tags_room, rows_room;

  assign ours   = beat_i.valid && (beat_i.tag & ~8'(TAGS - 1)) == 8'(FIRST_TAG);
  assign room_o = tags_room && rows_room;

  always_ff @(posedge clk_i) begin
    if (beat_q.valid) begin
      rows_seen_q <= beat_q.last ? '0 : rows_seen_q + 1'b1;
      failed_q    <= !beat_q.last && (failed_q || beat_q.error);
    end
    if (ours) beat_q <= beat_i;
    beat_q.valid <= ours;
    if (rst_i) {beat_q.valid, rows_seen_q, failed_q} <= '0;
  end

  plait_reorder #(.T(T), .TAGS(TAGS), .FIRST_TAG(FIRST_TAG)) u_order (
    .clk_i, .rst_i, .open_i(request_i), .item_i, .ended_i(len_i == '0), .tag_o, .room_o(tags_room),
    .end_i({beat_q.valid && beat_q.last, beat_q.tag, failed_q || beat_q.error}),
    .valid_o, .head_o, .error_o, .pop_i, .empty_o
  );

  plait_ram #(.T(pointer_t), .DEPTH(TAGS)) u_first_rows (
    .clk_i, .write_i(request_i), .write_at_i(slot_t'(tag_o)), .item_i(tail),
    .read_i(ours), .read_at_i(slot_t'(beat_i.tag)), .item_o(first_row)
  );

  plait_row_buffer #(.ROWS(ROWS), .SPARE(MOST_ROWS)) u_rows (
    .clk_i, .rst_i, .room_o(rows_room), .tail_o(tail), .claim_i(request_i), .claim_rows_i(rows_for(len_i)),
    .write_i(beat_q.valid), .write_at_i(first_row + rows_seen_q), .row_i(beat_q.data),
    .request_i(rows_i), .row_o
  );

endmodule
