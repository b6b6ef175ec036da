// Turns completions into writes to their completion rings. One for a queue never set up is dropped.
// The last free place of a guarded queue gets a notice of overrun, and the queue is then as if never set up.
//
// Latency: four cycles to the write job. Throughput: one completion in three cycles.
module plait_completer
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic          clk_i,
  input  logic          rst_i,
  input  wipe_t         wipe_i,
  // The other two stand still for the six cycles that this can take.
  input  logic          load_i,
  input  logic [15:0]   load_index_i,
  input  cq_t           load_cq_i,
  // The queue, and the entries that software has read from it.
  input  logic          doorbell_i,
  input  logic [31:0]   doorbell_word_i,
  output logic          doorbell_room_o,

  input  logic          send_i,
  input  completion_t   send_item_i,
  // Set while there is room for every event in the sender to complete something.
  output logic          send_room_o,
  input  logic          receive_i,
  input  completion_t   receive_item_i,
  // Set while there is room for three.
  output logic          receive_room_o,

  input  logic          job_room_i,
  output logic          job_valid_o,
  output write_job_t    job_o,
  input  write_status_t status_i,

  output logic          overrun_o,
  output logic          idle_o
);

  typedef logic [$clog2(CQS)-1:0] number_t;

  typedef struct packed {
    logic        valid;
    cq_t         cq;
    logic [31:0] written;
    index_t      read;
  } state_t;

  typedef struct packed {
    logic        load;
    logic        doorbell;  // Its count is in `end_index`
    logic        receive;
    completion_t completion;
  } task_t;

  completion_t send, receive;
  task_t       picked, s1_task_q, s2_task_q;
  state_t      s1, s2_q, s2_d;
  logic        send_valid, receive_valid, no_sends, no_receives, no_writes, tag_room, ended;
  logic        load_q, doorbell_q, receive_first_q, free, pick, s1_valid_q, s2_valid_q, s2_phase, s2_full;
  logic [31:0] doorbell_word_q, s2_slot_q;
  index_t      s2_unread_q, s2_last_place_q;
  logic [7:0]  tag;
  logic [1:0]  unused;

  plait_fifo #(.T(completion_t), .DEPTH(32), .SLACK(STAGES)) u_sends (
    .clk_i, .rst_i, .push_i(send_i), .item_i(send_item_i), .room_o(send_room_o),
    .valid_o(send_valid), .head_o(send), .pop_i(pick && !picked.receive), .empty_o(no_sends)
  );

  plait_fifo #(.T(completion_t), .DEPTH(8), .SLACK(2)) u_receives (
    .clk_i, .rst_i, .push_i(receive_i), .item_i(receive_item_i), .room_o(receive_room_o),
    .valid_o(receive_valid), .head_o(receive), .pop_i(pick && picked.receive), .empty_o(no_receives)
  );

  assign doorbell_room_o = !doorbell_q;

  assign free = !s1_valid_q && !s2_valid_q;
  assign pick = free && !load_q && !doorbell_q && (send_valid || receive_valid) && job_room_i && tag_room;

  always_comb begin
    picked.load       = load_q;
    picked.doorbell   = doorbell_q;
    picked.receive    = receive_valid && (receive_first_q || !send_valid);
    picked.completion = picked.receive ? receive : send;
    if (load_q) picked.completion.cq = load_index_i;
    if (doorbell_q) {picked.completion.cq, picked.completion.end_index} = doorbell_word_q;
  end

  plait_ram #(.T(state_t), .DEPTH(CQS), .BLOCK(1'b1)) u_queues (
    .clk_i,
    .write_i   (wipe_i.valid || (s2_valid_q && (s2_q.valid || s2_task_q.load))),
    .write_at_i(number_t'(wipe_i.valid ? 16'(wipe_i.index) : s2_task_q.completion.cq)),
    .item_i    (s2_d),
    .read_i    (pick || (free && doorbell_q)),
    .read_at_i (number_t'(picked.completion.cq)),
    .item_o    (s1)
  );

  always_ff @(posedge clk_i) begin
    {s2_valid_q, s1_valid_q} <= {s1_valid_q, pick || (free && (load_q || doorbell_q))};
    if (s1_valid_q) begin
      {s2_task_q, s2_q} <= {s1_task_q, s1};
      s2_q.valid <= s1.valid && !s1_task_q.load && s1_task_q.completion.cq < 16'(CQS);
      s2_slot_q  <= s1.written & ~(~32'b0 << s1.cq.log_size);
      {s2_unread_q, s2_last_place_q} <= {index_t'(s1.written) - s1.read, ~(~index_t'(0) << s1.cq.log_size)};
    end
    if (free) {s1_task_q, load_q, doorbell_q} <= {picked, 2'b0};
    if (pick) receive_first_q <= !picked.receive;
    if (load_i) load_q <= 1'b1;
    if (doorbell_i) {doorbell_q, doorbell_word_q} <= {1'b1, doorbell_word_i};
    if (rst_i) {s1_valid_q, s2_valid_q, load_q, doorbell_q, receive_first_q} <= '0;
  end

  assign s2_phase = !s2_q.written[s2_q.cq.log_size];
  assign s2_full  = s2_q.cq.guarded && s2_unread_q >= s2_last_place_q;

  always_comb begin
    if (s2_task_q.load) s2_d = '{1'b1, load_cq_i, '0, '0};
    else if (s2_task_q.doorbell) s2_d = '{1'b1, s2_q.cq, s2_q.written, s2_task_q.completion.end_index};
    else s2_d = '{!s2_full, s2_q.cq, s2_q.written + 1'b1, s2_q.read};
    if (wipe_i.valid) s2_d.valid = 1'b0;
  end

  completion_entry_t s2_entry;

  always_comb begin
    s2_entry = '{phase: 8'(s2_phase), which: QUEUE_OVERRUN, default: '0};
    if (!s2_full) begin
      s2_entry.status    = 8'(s2_task_q.completion.status);
      s2_entry.which     = 8'(s2_task_q.receive);
      s2_entry.end_index = s2_task_q.completion.end_index;
      s2_entry.qp        = 16'(s2_task_q.completion.qp);
    end
  end

  assign job_valid_o = s2_valid_q && s2_q.valid && !s2_task_q.doorbell;
  assign overrun_o   = job_valid_o && s2_full;
  assign job_o = '{
    descriptor: '{s2_q.cq.base + 64'({s2_slot_q, 3'b0}), 13'($bits(completion_entry_t) / 8), tag},
    is_word: 1'b1,
    word: 128'(s2_entry),
    start: '0,
    rows: '0
  };

  plait_reorder #(.TAGS(64), .FIRST_TAG(128)) u_writes (
    .clk_i, .rst_i, .open_i(job_valid_o), .item_i(1'b0), .ended_i(1'b0), .tag_o(tag), .room_o(tag_room),
    .end_i(status_i), .valid_o(ended), .head_o(unused[0]), .error_o(unused[1]), .pop_i(ended),
    .empty_o(no_writes)
  );

  assign idle_o = no_sends && no_receives && no_writes;

endmodule
