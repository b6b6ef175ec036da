// The ring that is written a row at a time, and that Corundum's DMA engine copies to host memory.
//
// Rows lie in the segments as in plait_app_read_ram. Each segment answers its reads in order, and stalls
// by itself.
//
// Latency: four cycles from a read to its data. Throughput: a write, and a read of each segment, a cycle.
module plait_app_write_ram
  import plait_wire_pkg::*;
  import plait_app_pkg::*;
#(
  parameter int SEGMENT_BITS = 512,
  parameter int ADDRESS_BITS = 10
) (
  input  logic                                      clk_i,
  input  logic                                      rst_i,

  input  logic                                      write_i,
  input  ring_row_t                                 write_at_i,
  input  row_t                                      row_i,

  input  segments_t                                 read_i,
  output segments_t                                 read_room_o,
  input  logic [RAM_SEGMENTS-1:0][ADDRESS_BITS-1:0] read_at_i,
  output segments_t                                 valid_o,
  input  segments_t                                 ready_i,
  output logic [RAM_SEGMENTS-1:0][SEGMENT_BITS-1:0] data_o
);

  localparam int ABREAST = RAM_SEGMENTS * SEGMENT_BITS / $bits(row_t), DEPTH = RING_ROWS / ABREAST;

  typedef logic [$clog2(DEPTH)-1:0] line_t;
  typedef logic [SEGMENT_BITS-1:0] word_t;

  for (genvar segment = 0; segment < RAM_SEGMENTS; segment++) begin : g_segment
    line_t      at;
    word_t      word, word_q;
    logic       waiting, advance, read_q, valid_q;
    logic [1:0] unused;

    assign {valid_o[segment], data_o[segment]} = {valid_q, word_q};
    assign advance   = !valid_q || ready_i[segment];
    // A transfer that runs past the end of the ring wraps.
    assign unused[0] = ^read_at_i[segment];

    always_ff @(posedge clk_i) begin
      if (advance) {read_q, valid_q, word_q} <= {waiting, read_q, word};
      if (rst_i) {read_q, valid_q} <= '0;
    end

    plait_fifo #(.T(line_t), .DEPTH(4)) u_reads (
      .clk_i, .rst_i, .push_i(read_i[segment] && read_room_o[segment]), .item_i(line_t'(read_at_i[segment])),
      .room_o(read_room_o[segment]), .valid_o(waiting), .head_o(at), .pop_i(waiting && advance),
      .empty_o(unused[1])
    );

    plait_ram #(.T(word_t), .DEPTH(DEPTH), .BLOCK(1'b1)) u_words (
      .clk_i, .write_i(write_i && (ABREAST == 1 || write_at_i[0] == 1'(segment))),
      .write_at_i(write_at_i[$bits(ring_row_t)-1-:$bits(line_t)]),
      .item_i(row_i[SEGMENT_BITS*segment%$bits(row_t)+:SEGMENT_BITS]),
      .read_i(waiting && advance), .read_at_i(at), .item_o(word)
    );
  end

endmodule
