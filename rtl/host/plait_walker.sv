// Turns extents of virtual memory into pieces on the bus: it reads the segment list if there is one,
// checks each segment against its region, and reads the page table if the region has one.
//
// Latency: 12 cycles and those reads. Throughput: one segment in two cycles.
module plait_walker
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_engine_pkg::*;
#(
  // Of the queue of extents.
  parameter int DEPTH          = 8,
  parameter int SLACK          = 0,
  parameter int LISTS          = 16,
  parameter int FIRST_LIST_TAG = 0,
  parameter int FIRST_PAGE_TAG = 16
) (
  input  logic              clk_i,
  input  logic              rst_i,

  output region_ask_t       region_ask_o,
  input  logic              region_granted_i,
  input  region_t           region_i,

  input  logic              push_i,
  input  extent_t           extent_i,
  output logic              room_o,

  // Of pages, and of lists.
  output logic [1:0]        read_valid_o,
  output descriptor_t [1:0] read_o,
  input  logic [1:0]        read_pop_i,
  input  read_beat_t        beat_i,

  output logic              valid_o,
  output piece_t            piece_o,
  input  logic              pop_i
);

  localparam int CHECK_CYCLES = 3;

  typedef logic [PAGE_BITS-1:0] in_page_t;

  // A piece whose address may still be that of its page's entry.
  typedef struct packed {
    piece_t   piece;
    logic     paged;
    in_page_t in_page;
  } mapped_t;

  // ---- Segments

  extent_t                 queued, extent;
  segment_t [SEGMENTS-1:0] list;
  part_t                   part, checked;
  logic                    queued_valid, list_room, extent_valid, unreadable, extent_pop;
  logic                    asking, part_valid, checked_valid, mapped_room;
  logic [2:0]              unused;

  plait_fifo #(.T(extent_t), .DEPTH(DEPTH), .SLACK(SLACK)) u_extents (
    .clk_i, .rst_i, .push_i, .item_i(extent_i), .room_o,
    .valid_o(queued_valid), .head_o(queued), .pop_i(queued_valid && list_room), .empty_o(unused[0])
  );

  plait_lookup #(.T(extent_t), .BYTES(64), .TAGS(LISTS), .FIRST_TAG(FIRST_LIST_TAG)) u_lists (
    .clk_i, .rst_i, .push_i(queued_valid && list_room), .item_i(queued), .room_o(list_room),
    .wanted_i(queued.listed), .address_i(queued.message.address),
    .read_valid_o(read_valid_o[1]), .read_o(read_o[1]), .read_pop_i(read_pop_i[1]), .beat_i,
    .valid_o(extent_valid), .head_o(extent), .data_o(list), .error_o(unreadable), .pop_i(extent_pop)
  );

  plait_splitter u_splitter (
    .clk_i, .rst_i, .valid_i(extent_valid), .extent_i(extent), .list_i(list), .unreadable_i(unreadable),
    .pop_o(extent_pop), .room_i(mapped_room), .asking_o(asking), .granted_i(region_granted_i),
    .valid_o(part_valid), .part_o(part)
  );

  // ---- Regions

  rights_t     rights;
  domain_t     domain;
  in_page_t    in_page;
  mapped_t     found, mapped;
  logic [63:0] address;
  logic        paged, mapped_valid, mapped_pop;

  plait_regions u_regions (
    .clk_i, .valid_i(asking), .segment_i(part.segment), .skip_i(part.skip), .region_ask_o, .region_i,
    .rights_o(rights), .domain_o(domain), .paged_o(paged), .bus_address_o(address), .in_page_o(in_page)
  );

  plait_conveyor #(.T(part_t), .CYCLES(CHECK_CYCLES)) u_parts (
    .clk_i, .rst_i, .valid_i(part_valid), .item_i(part), .valid_o(checked_valid), .item_o(checked)
  );

  always_comb begin
    found = '{'{address, checked.len, checked.last, checked.mishap}, 1'b0, in_page};
    if (checked.mishap == MISHAP_NONE && checked.len != '0) begin
      if ((rights & checked.right) != '0 && domain == checked.domain) found.paged = paged;
      else found.piece.mishap = MISHAP_ACCESS;
    end
  end

  plait_fifo #(.T(mapped_t), .DEPTH(8), .SLACK(CHECK_CYCLES)) u_mapped (
    .clk_i, .rst_i, .push_i(checked_valid), .item_i(found), .room_o(mapped_room),
    .valid_o(mapped_valid), .head_o(mapped), .pop_i(mapped_pop), .empty_o(unused[1])
  );

  // ---- Pages. A piece is no longer than one, and so lies in two at most.

  mapped_t     cut, head;
  len_t        to_edge;
  logic [63:0] page;
  logic        page_room, crosses, second_q, unmapped;

  assign to_edge    = len_t'(2 ** PAGE_BITS) - len_t'(mapped.in_page);
  assign crosses    = mapped.paged && mapped.piece.len > to_edge && !second_q;
  assign mapped_pop = mapped_valid && page_room && !crosses;
  assign unused[2]  = ^{checked, page[PAGE_BITS-1:0]};

  always_comb begin
    cut = mapped;
    cut.piece.address += {60'b0, second_q, 3'b0};
    if (crosses) {cut.piece.len, cut.piece.last} = {to_edge, 1'b0};
    if (second_q) {cut.piece.len, cut.in_page} = {mapped.piece.len - to_edge, in_page_t'(0)};
  end

  always_ff @(posedge clk_i) begin
    if (mapped_valid && page_room) second_q <= crosses;
    if (rst_i) second_q <= 1'b0;
  end

  plait_lookup #(.T(mapped_t), .FIRST_TAG(FIRST_PAGE_TAG)) u_pages (
    .clk_i, .rst_i, .push_i(mapped_valid && page_room), .item_i(cut), .room_o(page_room),
    .wanted_i(cut.paged), .address_i(cut.piece.address),
    .read_valid_o(read_valid_o[0]), .read_o(read_o[0]), .read_pop_i(read_pop_i[0]), .beat_i,
    .valid_o, .head_o(head), .data_o(page), .error_o(unmapped), .pop_i
  );

  always_comb begin
    piece_o = head.piece;
    if (head.paged) piece_o.address = {page[63:PAGE_BITS], head.in_page};
    if (unmapped) piece_o.mishap = MISHAP_DMA;
  end

endmodule
