// Carries out write jobs: completions, which are words, before placements up to a point. It moves a payload
// from its place in the frame to the start of a beat.
//
// Latency: four cycles to the descriptor. Throughput: a word takes one cycle, and a payload one more
// than it has beats.
module plait_dma_writer
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,

  input  logic         completion_i,
  input  write_job_t   completion_job_i,
  output logic         completion_room_o,
  input  logic         placement_i,
  input  write_job_t   placement_job_i,
  output logic         placement_room_o,

  output row_request_t rows_o,
  input  row_t         row_i,

  output logic         write_valid_o,
  input  logic         write_ready_i,
  output descriptor_t  write_o,
  output logic         data_valid_o,
  input  logic         data_ready_i,
  output write_beat_t  data_o
);

  write_job_t completion, placement, job;
  logic       completion_valid, placement_valid, placement_has_bytes, write_room, data_room;
  logic       completion_waits, yields, start, has_bytes, step, ends_q, busy_q;
  logic [5:0] skip_q;
  len_t       left_q;
  fill_t      index_q, rows_q;
  logic [3:0] unused;

  plait_fifo #(.T(write_job_t), .DEPTH(4)) u_completions (
    .clk_i, .rst_i, .push_i(completion_i), .item_i(completion_job_i), .room_o(completion_room_o),
    .valid_o(completion_waits), .head_o(completion), .pop_i(start && completion_valid), .empty_o(unused[0])
  );

  plait_fifo #(.T(logic [$bits(write_job_t):0]), .DEPTH(4)) u_placements (
    .clk_i, .rst_i, .push_i(placement_i), .room_o(placement_room_o),
    .item_i({placement_job_i, !placement_job_i.is_word && placement_job_i.descriptor.len != '0}),
    .valid_o(placement_valid), .head_o({placement, placement_has_bytes}), .pop_i(start && !completion_valid),
    .empty_o(unused[1])
  );

  plait_precedence u_precedence (
    .clk_i, .rst_i, .first_goes_i(start && completion_valid), .second_waits_i(placement_valid),
    .second_goes_i(start && !completion_valid), .yields_o(yields)
  );

  assign completion_valid = completion_waits && !yields;

  // ---- Read the rows

  assign job         = completion_valid ? completion : placement;
  assign start       = !busy_q && (completion_valid || placement_valid) && write_room && data_room;
  assign has_bytes   = !completion_valid && placement_has_bytes;
  assign step        = busy_q && data_room;

  assign rows_o = '{
    read: start || step,
    index: busy_q ? index_q : fill_t'(job.start / ROW_BYTES),
    free: step && ends_q ? rows_q : start && !has_bytes ? job.rows : '0
  };

  always_ff @(posedge clk_i) begin
    if (start) begin
      {busy_q, left_q, index_q} <= {has_bytes, job.descriptor.len, fill_t'(job.start / ROW_BYTES) + 1'b1};
      {rows_q, skip_q, ends_q}  <= {job.rows, job.start[5:0], job.descriptor.len <= ROW_BYTES};
    end
    if (step) begin
      {busy_q, left_q, index_q} <= {!ends_q, left_q - ROW_BYTES, index_q + 1'b1};
      ends_q                    <= left_q <= 2 * ROW_BYTES;
    end
    if (rst_i) busy_q <= 1'b0;
  end

  // ---- Make a beat of each two

  logic         read_q, emit_q, is_word_q, last_q, beat_valid_q;
  logic [5:0]   shift_q;
  logic [127:0] word_q;
  fill_t        fill_q;
  row_t         previous_q, shifted;
  write_beat_t  beat_q;

  plait_funnel #(.WIDTH($bits(row_t)), .STEP(8), .WAYS(64)) u_shift (
    .bits_i({row_i[$bits(row_t)-9:0], previous_q}), .steps_i(shift_q), .bits_o(shifted)
  );

  always_ff @(posedge clk_i) begin
    if (emit_q) begin
      beat_q <=
          {only_bytes({shifted[511:128], is_word_q ? word_q : shifted[127:0]}, first_bytes(fill_q)), last_q};
    end
    if (read_q) previous_q <= row_i;
    {read_q, beat_valid_q, emit_q} <= {rows_o.read, emit_q, step || (start && job.is_word)};
    {is_word_q, word_q, shift_q}   <= {!busy_q, job.word, skip_q};
    {last_q, fill_q} <= {!busy_q || ends_q, beat_fill(busy_q ? left_q : job.descriptor.len)};
    if (rst_i) {beat_valid_q, emit_q} <= '0;
  end

  plait_fifo #(.T(write_beat_t), .DEPTH(8), .SLACK(2)) u_data (
    .clk_i, .rst_i, .push_i(beat_valid_q), .item_i(beat_q), .room_o(data_room),
    .valid_o(data_valid_o), .head_o(data_o), .pop_i(data_valid_o && data_ready_i), .empty_o(unused[2])
  );

  plait_fifo #(.T(descriptor_t), .DEPTH(4)) u_descriptors (
    .clk_i, .rst_i, .push_i(start && job.descriptor.len != '0), .item_i(job.descriptor), .room_o(write_room),
    .valid_o(write_valid_o), .head_o(write_o), .pop_i(write_valid_o && write_ready_i), .empty_o(unused[3])
  );

endmodule
