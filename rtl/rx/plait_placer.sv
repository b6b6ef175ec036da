// Starts the writes of each placement, and holds its sequel until they and all earlier ones have ended.
//
// Latency: two cycles to a write job. Throughput: one write a cycle; a packet with a payload and an
// immediate has two.
module plait_placer
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic          clk_i,
  input  logic          rst_i,

  input  logic          push_i,
  input  placement_t    placement_i,
  // Set while there is room for every event in the receiver.
  output logic          room_o,

  input  logic          job_room_i,
  output logic          job_valid_o,
  output write_job_t    job_o,
  input  write_status_t status_i,

  output logic          valid_o,
  output sequel_t       sequel_o,
  output logic          error_o,
  input  logic          pop_i,

  output logic          idle_o
);

  placement_t placement;
  sequel_t    sequel;
  logic [7:0] tag;
  logic       waiting, none_waiting, none_writing, tag_room, start, entry_turn, more, payload_started_q;

  plait_fifo #(.T(placement_t), .DEPTH(32), .SLACK(STAGES)) u_placements (
    .clk_i, .rst_i, .push_i, .item_i(placement_i), .room_o,
    .valid_o(waiting), .head_o(placement), .pop_i(start && !more), .empty_o(none_waiting)
  );

  assign start       = waiting && job_room_i && tag_room;
  assign entry_turn  = placement.has_entry && (payload_started_q || placement.len == '0);
  assign more        = placement.has_entry && !entry_turn;
  assign job_valid_o = start && (entry_turn || placement.rows != '0);

  always_comb begin
    job_o = '{
      '{placement.address, placement.len, tag}, entry_turn, placement.entry, placement.immediate,
      placement.rows
    };
    if (entry_turn) begin
      job_o.descriptor = '{placement.entry_address, len_t'($bits(receive_entry_t) / 8), tag};
      job_o.rows       = '0;
    end
    sequel = placement.sequel;
    if (more) {sequel.reply, sequel.completed.valid} = '0;
  end

  always_ff @(posedge clk_i) begin
    if (start) payload_started_q <= more;
    if (rst_i) payload_started_q <= 1'b0;
  end

  plait_reorder #(.T(sequel_t), .TAGS(128)) u_writes (
    .clk_i, .rst_i, .open_i(start), .item_i(sequel), .ended_i(job_o.descriptor.len == '0), .tag_o(tag),
    .room_o(tag_room), .end_i(status_i), .valid_o, .head_o(sequel_o), .error_o, .pop_i, .empty_o(none_writing)
  );

  assign idle_o = none_waiting && none_writing;

endmodule
