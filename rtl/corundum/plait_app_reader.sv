// Carries out the engine's reads with Corundum's DMA engine.
//
// Each read gets the next rows of a ring. Their bytes and their statuses come in any order, and the reads
// go back to the engine whole, in the order in which it asked. One that failed has the error on its beats.
//
// Latency: two cycles to the descriptor, and six from a status to the first beat. Throughput: one
// descriptor in two cycles, as Corundum takes them, and one beat a cycle.
module plait_app_reader
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
  import plait_app_pkg::*;
#(
  parameter int SEGMENT_BITS = 512,
  parameter int ADDRESS_BITS = 10
) (
  input  logic                                        clk_i,
  input  logic                                        rst_i,

  input  logic                                        valid_i,
  output logic                                        ready_o,
  input  descriptor_t                                 read_i,
  output read_beat_t                                  beat_o,

  output logic                                        request_valid_o,
  input  logic                                        request_ready_i,
  output dma_request_t                                request_o,
  input  dma_status_t                                 status_i,

  input  segments_t                                   ram_valid_i,
  input  logic [RAM_SEGMENTS-1:0][ADDRESS_BITS-1:0]   ram_address_i,
  input  logic [RAM_SEGMENTS-1:0][SEGMENT_BITS/8-1:0] ram_enables_i,
  input  logic [RAM_SEGMENTS-1:0][SEGMENT_BITS-1:0]   ram_data_i,
  output segments_t                                   ram_done_o
);

  localparam int PAGE_ROWS = 2 ** PAGE_BITS / int'(ROW_BYTES);

  typedef logic [$clog2(PAGE_ROWS)-1:0] page_row_t;

  // A read, or half of one.
  typedef struct packed {
    logic [7:0] tag;
    logic       last;
    page_row_t  last_row;  // Its low bits
  } piece_t;

  // ---- Ask

  descriptor_t read_q;
  ring_mark_t  tail_q, head_q, next_tail;
  logic [7:0]  slot;
  logic        whole_page, first_half_q, rows_room_q, slots_room, ask;

  // Where the host allows read requests of 4,096 bytes, Corundum follows one for a whole page with a
  // second, which overwrites it with the next page. So a page is read in halves.
  assign whole_page = read_i.len[PAGE_BITS] && read_i.address[PAGE_BITS-1:0] == '0;
  assign ask        = !ready_o && !request_valid_o && rows_room_q && slots_room;
  assign next_tail  = tail_q + ring_mark_t'(rows_for(read_q.len));

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) begin
      {ready_o, read_q, first_half_q} <= {1'b0, read_i, whole_page};
      if (whole_page) read_q.len[PAGE_BITS-:2] <= 2'b01;
    end
    if (request_ready_i) request_valid_o <= 1'b0;
    if (ask) begin
      {request_valid_o, tail_q} <= {1'b1, next_tail};
      request_o <= '{read_q.address, {ring_row_t'(tail_q), 6'b0}, read_q.len, slot};
      {ready_o, first_half_q, read_q.address[PAGE_BITS-1]} <= {!first_half_q, 2'b01};
    end
    // It is a cycle late, and no two cycles in a row ask.
    rows_room_q <= tail_q - head_q <= ring_mark_t'(RING_ROWS - PAGE_ROWS);
    if (rst_i) {ready_o, request_valid_o, tail_q} <= {2'b10, ring_mark_t'(0)};
  end

  // ---- Answer

  write_status_t end_q;
  piece_t        piece;
  row_t          row;
  logic [7:0]    tag_q;
  logic          ended, failed, at_end, valid_q, last_q, failed_q, unused;

  assign at_end = page_row_t'(head_q) == piece.last_row;

  always_ff @(posedge clk_i) begin
    end_q <= '{status_i.valid, status_i.tag, status_i.error != '0};
    if (ended) head_q <= head_q + 1'b1;
    {valid_q, tag_q, last_q, failed_q} <= {ended, piece.tag, piece.last && at_end, failed};
    beat_o <= '{valid: valid_q, data: row, tag: tag_q, last: last_q, error: failed_q};
    if (rst_i) {end_q.valid, head_q, valid_q, beat_o.valid} <= '0;
  end

  plait_reorder #(.T(piece_t), .TAGS(128)) u_order (
    .clk_i, .rst_i, .open_i(ask), .item_i({read_q.tag, !first_half_q, page_row_t'(next_tail - 1'b1)}),
    .ended_i(1'b0), .tag_o(slot), .room_o(slots_room), .end_i(end_q),
    .valid_o(ended), .head_o(piece), .error_o(failed), .pop_i(ended && at_end), .empty_o(unused)
  );

  plait_app_read_ram #(.SEGMENT_BITS(SEGMENT_BITS), .ADDRESS_BITS(ADDRESS_BITS)) u_ring (
    .clk_i, .rst_i, .write_i(ram_valid_i), .write_at_i(ram_address_i), .enables_i(ram_enables_i),
    .data_i(ram_data_i), .done_o(ram_done_o), .read_i(ended), .read_at_i(ring_row_t'(head_q)), .row_o(row)
  );

endmodule
