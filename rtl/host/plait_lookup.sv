// A queue in which an item may wait for a short read of host memory. Items leave in order.
//
// Latency: two cycles, after the read if there is one. Throughput: one item a cycle, or in two if it reads.
module plait_lookup
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter type T         = logic,
  // Of a read: 64 at most.
  parameter int  BYTES     = 8,
  parameter int  TAGS      = 16,
  parameter int  FIRST_TAG = 0
) (
  input  logic               clk_i,
  input  logic               rst_i,

  input  logic               push_i,
  input  T                   item_i,
  input  logic               wanted_i,
  input  logic [63:0]        address_i,
  output logic               room_o,

  output logic               read_valid_o,
  output descriptor_t        read_o,
  input  logic               read_pop_i,
  input  read_beat_t         beat_i,

  output logic               valid_o,
  output T                   head_o,
  output logic [8*BYTES-1:0] data_o,
  output logic               error_o,
  input  logic               pop_i
);

  typedef logic [$clog2(TAGS)-1:0] slot_t;

  logic [8*BYTES-1:0] data_q[TAGS];
  slot_t              head_q;
  logic [7:0]         tag;
  logic               tag_room, read_room;
  logic [1:0]         unused;

  assign room_o     = tag_room && read_room;
  assign data_o     = data_q[head_q];
  assign read_o.len = len_t'(BYTES);
  assign unused[1]  = ^beat_i;

  always_ff @(posedge clk_i) begin
    if (beat_i.valid && (beat_i.tag & ~8'(TAGS - 1)) == 8'(FIRST_TAG)) begin
      data_q[slot_t'(beat_i.tag)] <= beat_i.data[8*BYTES-1:0];
    end
    if (pop_i) head_q <= head_q + 1'b1;
    if (rst_i) head_q <= '0;
  end

  plait_reorder #(.T(T), .TAGS(TAGS), .FIRST_TAG(FIRST_TAG)) u_order (
    .clk_i, .rst_i, .open_i(push_i), .item_i, .ended_i(!wanted_i), .tag_o(tag), .room_o(tag_room),
    .end_i({beat_i.valid, beat_i.tag, beat_i.error}), .valid_o, .head_o, .error_o, .pop_i, .empty_o(unused[0])
  );

  plait_mailbox #(.T(logic [71:0])) u_read (
    .clk_i, .rst_i, .push_i(push_i && wanted_i), .item_i({address_i, tag}), .room_o(read_room),
    .valid_o(read_valid_o), .head_o({read_o.address, read_o.tag}), .pop_i(read_pop_i)
  );

endmodule
