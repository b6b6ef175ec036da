// Reads each packet's payload, piece by piece. A packet comes out, in order, when all of it is on the chip.
// A response that cannot be read turns into a refusal.
//
// Latency: 20 cycles and the reads. Throughput: one segment in two cycles.
module plait_gatherer
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic              clk_i,
  input  logic              rst_i,

  output region_ask_t       region_ask_o,
  input  logic              region_granted_i,
  input  region_t           region_i,

  input  logic              push_i,
  input  outgoing_t         packet_i,
  input  extent_t           extent_i,
  // For three packets.
  output logic              room_o,

  // The reads of pages and of lists, and those of payloads.
  output logic [1:0]        short_valid_o,
  output descriptor_t [1:0] short_o,
  input  logic [1:0]        short_pop_i,
  input  logic              read_room_i,
  output logic              read_o,
  output descriptor_t       descriptor_o,
  input  read_beat_t        read_beat_i,

  output logic              valid_o,
  output outgoing_t         packet_o,
  input  logic              pop_i,
  // Its pieces. It has at least one, even with no payload.
  output run_t              run_o,
  input  logic              run_pop_i,
  input  row_request_t      rows_i,
  output row_t              row_o,

  output logic              idle_o
);

  // Enough for two packets of four segments that each cross a page.
  localparam int RUNS = 16;

  typedef struct packed {
    run_t    run;
    mishap_e mishap;
  } read_t;

  outgoing_t  packet, gathered;
  piece_t     piece;
  read_t      arrived;
  mishap_e    mishap_q, mishap;
  logic       packet_room, extent_room, piece_valid, reader_room, request, arrived_valid, unreadable;
  logic       run_room, collect, completes, no_packets, none_gathered;
  logic [4:0] unused;

  assign room_o = packet_room && extent_room;
  assign idle_o = no_packets && none_gathered;

  plait_fifo #(.T(outgoing_t), .DEPTH(128), .SLACK(2)) u_packets (
    .clk_i, .rst_i, .push_i, .item_i(packet_i), .room_o(packet_room),
    .valid_o(unused[0]), .head_o(packet), .pop_i(completes), .empty_o(no_packets)
  );

  plait_walker #(
    .SLACK(2), .LISTS(8), .FIRST_LIST_TAG(TX_LIST_TAGS), .FIRST_PAGE_TAG(TX_PAGE_TAGS)
  ) u_walker (
    .clk_i, .rst_i, .region_ask_o, .region_granted_i, .region_i,
    .push_i, .extent_i, .room_o(extent_room),
    .read_valid_o(short_valid_o), .read_o(short_o), .read_pop_i(short_pop_i), .beat_i(read_beat_i),
    .valid_o(piece_valid), .piece_o(piece), .pop_i(request)
  );

  assign request              = piece_valid && reader_room && read_room_i;
  assign read_o               = request && descriptor_o.len != '0;
  assign descriptor_o.address = piece.address;
  assign descriptor_o.len     = piece.mishap == MISHAP_NONE ? piece.len : '0;

  plait_dma_reader #(.T(read_t)) u_reader (
    .clk_i, .rst_i, .room_o(reader_room), .tag_o(descriptor_o.tag), .request_i(request),
    .len_i(descriptor_o.len), .beat_i(read_beat_i),
    .item_i({rows_for(descriptor_o.len), fill_t'(6'(piece.len - 1'b1)) + 1'b1, piece.last, piece.mishap}),
    .valid_o(arrived_valid), .head_o(arrived), .error_o(unreadable), .pop_i(collect),
    .rows_i, .row_o, .empty_o(unused[1])
  );

  assign collect   = arrived_valid && run_room;
  assign completes = collect && arrived.run.last;
  assign mishap    = mishap_q != MISHAP_NONE ? mishap_q : unreadable ? MISHAP_DMA : arrived.mishap;

  always_ff @(posedge clk_i) begin
    if (collect) mishap_q <= arrived.run.last ? MISHAP_NONE : mishap;
    if (rst_i) mishap_q <= MISHAP_NONE;
  end

  plait_fifo #(.T(run_t), .DEPTH(RUNS)) u_runs (
    .clk_i, .rst_i, .push_i(collect), .item_i(arrived.run), .room_o(run_room),
    .valid_o(unused[2]), .head_o(run_o), .pop_i(run_pop_i), .empty_o(unused[3])
  );

  // A packet leaves before its pieces do, so there is always room for it.
  plait_fifo #(.T(outgoing_t), .DEPTH(RUNS)) u_gathered (
    .clk_i, .rst_i, .push_i(completes), .item_i(gathered), .room_o(unused[4]),
    .valid_o, .head_o(packet_o), .pop_i, .empty_o(none_gathered)
  );

  status_e refused;

  assign refused = mishap == MISHAP_ACCESS ? STATUS_REMOTE_ACCESS : STATUS_REMOTE_DMA;

  always_comb begin
    gathered = packet;
    if (mishap != MISHAP_NONE && packet.form.operation == OP_READ_RESPONSE) begin
      {gathered.payload, gathered.label.link.valid} = '0;
      gathered.form = packet.form.rc ? {OP_ACKNOWLEDGE, 4'b1110} : {OP_FEEDBACK, 4'b0};
      if (packet.form.rc) gathered.body.message.key = refusal(refused, packet.body.message.key[23:0]);
      else gathered.body = feedback_body(refusing(packet.label.psn, refused));
    end else if (mishap != MISHAP_NONE) begin
      gathered.status = mishap == MISHAP_ACCESS ? STATUS_LOCAL_ACCESS
          : mishap == MISHAP_DMA ? STATUS_LOCAL_DMA : STATUS_LOCAL_REQUEST;
    end
  end

endmodule
