// Carries out the engine's writes with Corundum's DMA engine.
//
// Each write's beats go to the next rows of a ring, and its descriptor leaves once they are all there.
// Statuses come in any order, and go back to the engine in the order of the writes.
//
// Latency: two cycles from the last beat to the descriptor, and five for a status. Throughput: one
// descriptor in two cycles, as Corundum takes them, and one beat a cycle.
module plait_app_writer
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
  import plait_app_pkg::*;
#(
  parameter int SEGMENT_BITS = 512,
  parameter int ADDRESS_BITS = 10
) (
  input  logic                                      clk_i,
  input  logic                                      rst_i,

  input  logic                                      valid_i,
  output logic                                      ready_o,
  input  descriptor_t                               write_i,
  input  logic                                      beat_valid_i,
  output logic                                      beat_ready_o,
  input  write_beat_t                               beat_i,
  output write_status_t                             status_o,

  output logic                                      request_valid_o,
  input  logic                                      request_ready_i,
  output dma_request_t                              request_o,
  input  dma_status_t                               status_i,

  input  segments_t                                 ram_valid_i,
  output segments_t                                 ram_ready_o,
  input  logic [RAM_SEGMENTS-1:0][ADDRESS_BITS-1:0] ram_address_i,
  output segments_t                                 ram_data_valid_o,
  input  segments_t                                 ram_data_ready_i,
  output logic [RAM_SEGMENTS-1:0][SEGMENT_BITS-1:0] ram_data_o
);

  typedef struct packed {
    logic [7:0] tag;
    ring_mark_t limit;
  } open_t;

  // The rows from `head_q` to `asked_q` are being copied, and those from there to `tail_q` wait.
  ring_mark_t    head_q, asked_q, tail_q, limit;
  // Writes that have all their beats in the ring, and have not been asked for.
  ring_mark_t    whole_q;
  descriptor_t   write_q;
  write_status_t end_q;
  open_t         oldest;
  logic [7:0]    slot;
  logic          store, ask, slots_room, ended, failed, unused;

  assign store = beat_valid_i && beat_ready_o;
  assign ask   = !ready_o && whole_q != '0 && !request_valid_o && slots_room;
  assign limit = asked_q + ring_mark_t'(rows_for(write_q.len));

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) {ready_o, write_q} <= {1'b0, write_i};
    if (store) tail_q <= tail_q + 1'b1;
    if ((store && beat_i.last) != ask) whole_q <= whole_q + (ask ? '1 : ring_mark_t'(1));
    // It is a cycle late, so it keeps a row in hand.
    beat_ready_o <= tail_q - head_q < ring_mark_t'(RING_ROWS - 1);

    if (request_ready_i) request_valid_o <= 1'b0;
    if (ask) begin
      {ready_o, request_valid_o, asked_q} <= {2'b11, limit};
      request_o <= '{write_q.address, {ring_row_t'(asked_q), 6'b0}, write_q.len, slot};
    end

    end_q    <= '{status_i.valid, status_i.tag, status_i.error != '0};
    status_o <= '{ended, oldest.tag, failed};
    if (ended) head_q <= oldest.limit;
    if (rst_i) begin
      {ready_o, beat_ready_o} <= '1;
      {head_q, asked_q, tail_q, whole_q, request_valid_o, end_q.valid, status_o.valid} <= '0;
    end
  end

  plait_reorder #(.T(open_t), .TAGS(64)) u_order (
    .clk_i, .rst_i, .open_i(ask), .item_i({write_q.tag, limit}), .ended_i(1'b0), .tag_o(slot),
    .room_o(slots_room), .end_i(end_q),
    .valid_o(ended), .head_o(oldest), .error_o(failed), .pop_i(ended), .empty_o(unused)
  );

  plait_app_write_ram #(.SEGMENT_BITS(SEGMENT_BITS), .ADDRESS_BITS(ADDRESS_BITS)) u_ring (
    .clk_i, .rst_i, .write_i(store), .write_at_i(ring_row_t'(tail_q)), .row_i(beat_i.data),
    .read_i(ram_valid_i), .read_room_o(ram_ready_o), .read_at_i(ram_address_i),
    .valid_o(ram_data_valid_o), .ready_i(ram_data_ready_i), .data_o(ram_data_o)
  );

endmodule
