// The plait RDMA engine: from doorbells to Ethernet frames, and from frames to host memory.
//
// One clock, and a synchronous reset of one cycle or more. Every output comes from a register.
// docs/architecture.md describes the units, and docs/host-interface.md the ports.
module plait_engine
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS    = 1024,
  // The largest bitmap and span, in packets.
  parameter int BITMAP = 256,
  // Path slots per QP.
  parameter int SLOTS  = 16
) (
  input  logic         clk_i,
  input  logic         rst_i,

  // Control: AXI-Lite
  input  logic         bus_awvalid_i,
  output logic         bus_awready_o,
  input  logic [15:0]  bus_awaddr_i,
  input  logic         bus_wvalid_i,
  output logic         bus_wready_o,
  input  logic [31:0]  bus_wdata_i,
  output logic         bus_bvalid_o,
  input  logic         bus_bready_i,
  output logic [1:0]   bus_bresp_o,
  input  logic         bus_arvalid_i,
  output logic         bus_arready_o,
  input  logic [15:0]  bus_araddr_i,
  output logic         bus_rvalid_o,
  input  logic         bus_rready_i,
  output logic [31:0]  bus_rdata_o,
  output logic [1:0]   bus_rresp_o,

  // Ethernet: AXI-Stream
  input  logic         rx_tvalid_i,
  input  logic [511:0] rx_tdata_i,
  input  logic [63:0]  rx_tkeep_i,
  input  logic         rx_tlast_i,
  input  logic         rx_tuser_i,
  output logic         tx_tvalid_o,
  input  logic         tx_tready_i,
  output logic [511:0] tx_tdata_o,
  output logic [63:0]  tx_tkeep_o,
  output logic         tx_tlast_o,

  // Host memory: reads
  output logic         read_valid_o,
  input  logic         read_ready_i,
  output logic [63:0]  read_address_o,
  output logic [12:0]  read_len_o,
  output logic [7:0]   read_tag_o,
  input  logic         read_data_valid_i,
  input  logic [511:0] read_data_i,
  input  logic [7:0]   read_data_tag_i,
  input  logic         read_data_last_i,
  input  logic         read_data_error_i,

  // Host memory: writes
  output logic         write_valid_o,
  input  logic         write_ready_i,
  output logic [63:0]  write_address_o,
  output logic [12:0]  write_len_o,
  output logic [7:0]   write_tag_o,
  output logic         write_data_valid_o,
  input  logic         write_data_ready_i,
  output logic [511:0] write_data_o,
  output logic         write_data_last_o,
  input  logic         write_status_valid_i,
  input  logic [7:0]   write_status_tag_i,
  input  logic         write_status_error_i
);

  if (QPS != 2 ** $clog2(QPS) || QPS < 16 || QPS > 8192) begin : g_check_qps
    $error("QPS must be a power of two from 16 to 8192");
  end
  if (BITMAP != 2 ** $clog2(BITMAP) || BITMAP < 64 || BITMAP > 512) begin : g_check_bitmap
    $error("BITMAP must be a power of two from 64 to 512");
  end
  if (SLOTS != 4 && SLOTS != 8 && SLOTS != 16) begin : g_check_slots
    $error("SLOTS must be 4, 8 or 16");
  end

  // ---- Control

  nic_t          nic;
  ticks_t        now;
  arguments_t    arguments;
  wipe_t         wipe;
  region_load_t  region_load;
  order_t        order;
  counts_t       requester_counts, replier_counts, framer_counts;
  counts_t       parser_counts, responder_counts, own_counts;
  write_status_t write_status;
  logic [15:0]   write_address, read_address, command_index;
  logic [31:0]   write_word, register_word, counter_word;
  logic          write, busy, cq_load, hold_transmit, hold_receive, completion_job_valid;
  logic          cq_doorbell, cq_doorbell_room, cq_overrun, tx_waited;
  logic          sender_order, sender_order_room, sender_orders_idle;
  logic          receiver_order, receiver_order_room, receiver_orders_idle;
  logic          requester_idle, resolver_idle, gatherer_idle;
  logic          placer_idle, feedback_idle, replier_idle, notices_idle, failures_idle, completer_idle;

  assign {bus_bresp_o, bus_rresp_o} = '0;

  plait_bus u_bus (
    .clk_i, .rst_i,
    .awvalid_i(bus_awvalid_i), .awready_o(bus_awready_o), .awaddr_i(bus_awaddr_i),
    .wvalid_i(bus_wvalid_i), .wready_o(bus_wready_o), .wdata_i(bus_wdata_i),
    .bvalid_o(bus_bvalid_o), .bready_i(bus_bready_i),
    .arvalid_i(bus_arvalid_i), .arready_o(bus_arready_o), .araddr_i(bus_araddr_i),
    .rvalid_o(bus_rvalid_o), .rready_i(bus_rready_i), .rdata_o(bus_rdata_o),
    .may_write_i(!busy && sender_order_room && receiver_order_room && cq_doorbell_room),
    .write_o(write), .write_address_o(write_address), .write_data_o(write_word),
    .read_address_o(read_address), .read_data_i(register_word | counter_word)
  );

  plait_registers #(.QPS(QPS), .BITMAP(BITMAP), .SLOTS(SLOTS)) u_registers (
    .clk_i, .rst_i, .write_i(write), .write_address_i(write_address), .data_i(write_word),
    .read_address_i(read_address), .data_o(register_word),
    .busy_i(busy), .nic_o(nic), .now_o(now), .arguments_o(arguments)
  );

  assign write_status = '{write_status_valid_i, write_status_tag_i, write_status_error_i};

  always_comb begin
    own_counts                         = '0;
    own_counts[COUNT_DMA_WRITE_ERRORS] = write_status.valid && write_status.error;
    own_counts[COUNT_COMPLETIONS]      = completion_job_valid;
    own_counts[COUNT_CQ_OVERRUNS]      = cq_overrun;
    own_counts[COUNT_STALL_LINK]       = tx_tvalid_o && !tx_tready_i;
    own_counts[COUNT_XMIT_WAIT]        = tx_waited;
    own_counts[COUNT_STALL_READ]       = read_valid_o && !read_ready_i;
    own_counts[COUNT_STALL_WRITE] =
        (write_valid_o && !write_ready_i) || (write_data_valid_o && !write_data_ready_i);
  end

  plait_counters u_counters (
    .clk_i, .rst_i, .address_i(read_address), .data_o(counter_word),
    .counts_i(requester_counts | replier_counts | framer_counts | parser_counts | responder_counts
        | own_counts)
  );

  plait_commands #(.QPS(QPS)) u_commands (
    .clk_i, .rst_i, .write_i(write), .address_i(write_address), .data_i(write_word),
    .region_i(arguments.region), .busy_o(busy),
    .wipe_o(wipe), .region_load_o(region_load), .cq_load_o(cq_load), .index_o(command_index),
    .cq_doorbell_o(cq_doorbell), .order_o(order), .sender_order_o(sender_order),
    .receiver_order_o(receiver_order),
    .orders_idle_i(sender_orders_idle && receiver_orders_idle),
    .hold_transmit_o(hold_transmit), .transmit_idle_i(requester_idle && resolver_idle && gatherer_idle),
    .hold_receive_o(hold_receive),
    .receive_idle_i(placer_idle && feedback_idle && replier_idle && notices_idle && failures_idle
        && completer_idle)
  );

  region_ask_t responder_ask, placer_ask, gatherer_ask;
  region_t     responder_region, walker_region;
  logic        placer_granted, gatherer_granted;

  plait_region_table u_region_table (
    .clk_i, .load_i(region_load), .responder_ask_i(responder_ask), .responder_region_o(responder_region),
    .placer_ask_i(placer_ask), .placer_granted_o(placer_granted),
    .gatherer_ask_i(gatherer_ask), .gatherer_granted_o(gatherer_granted), .walker_region_o(walker_region)
  );

  // ---- Reads from the host

  read_beat_t        read_beat;
  descriptor_t       entry_descriptor, payload_descriptor;
  // The short reads: two of the gatherer's, then three of the placer's.
  descriptor_t [4:0] short_reads;
  logic [4:0]        short_valid, short_pop;
  logic              entry_room, entry_read, payload_room, payload_read;

  assign read_beat = '{read_data_valid_i, read_data_i, read_data_tag_i, read_data_last_i, read_data_error_i};

  plait_reads u_reads (
    .clk_i, .rst_i, .short_valid_i(short_valid), .short_i(short_reads), .short_pop_o(short_pop),
    .entry_room_o(entry_room), .entry_i(entry_read), .entry_descriptor_i(entry_descriptor),
    .payload_room_o(payload_room), .payload_i(payload_read), .payload_descriptor_i(payload_descriptor),
    .valid_o(read_valid_o), .ready_i(read_ready_i), .descriptor_o({read_address_o, read_len_o, read_tag_o})
  );

  // ---- Transmit

  incoming_answer_t answer;
  notice_t          notice;
  query_t           query;
  located_t         located;
  owed_t            owed;
  job_t             job, reply;
  rate_t            rate;
  request_t         refetched_request;
  outgoing_t        resolved, data_packet, feedback;
  extent_t          resolved_extent;
  run_t             run;
  fault_t           fault;
  completion_t      send_completion;
  row_request_t     payload_rows;
  row_t             payload_row;
  len_t             reply_bytes;
  qp_t              connected_qp;
  logic             answer_valid, answer_room, notice_valid, notice_room, query_valid, located_valid;
  logic             fault_valid, fault_room, job_valid, job_room, refetched, rate_valid, paid, connected;
  logic             owed_valid, owed_room, reply_valid, reply_room, resolved_valid, resolved_room;
  logic             data_valid, data_pop, run_pop, feedback_valid, feedback_room, feedback_sent;
  logic             send_completion_valid, send_completion_room;

  plait_requester #(.QPS(QPS), .BITMAP(BITMAP), .SLOTS(SLOTS)) u_requester (
    .clk_i, .rst_i, .wipe_i(wipe), .settings_i(arguments.settings), .now_i(now),
    .tuning_i(nic.tuning), .tagged_i(nic.vlan.valid),
    .hold_transmit_i(hold_transmit), .hold_receive_i(hold_receive),
    .order_i(sender_order), .order_item_i(order), .order_room_o(sender_order_room),
    .fault_i(fault_valid), .fault_item_i(fault), .fault_room_o(fault_room),
    .answer_i(answer_valid), .answer_item_i(answer), .answer_room_o(answer_room),
    .notice_i(notice_valid), .notice_item_i(notice), .notice_room_o(notice_room),
    .query_i(query_valid), .query_item_i(query), .located_o(located_valid), .located_item_o(located),
    .feedback_sent_i(feedback_sent), .reply_bytes_i(reply_bytes), .paid_o(paid),
    .read_room_i(entry_room), .read_o(entry_read), .descriptor_o(entry_descriptor), .read_beat_i(read_beat),
    .job_room_i(job_room), .job_valid_o(job_valid), .job_o(job),
    .refetched_o(refetched), .refetched_request_o(refetched_request),
    .completion_room_i(send_completion_room), .completion_valid_o(send_completion_valid),
    .completion_o(send_completion), .rate_valid_o(rate_valid), .rate_o(rate), .counts_o(requester_counts),
    .orders_idle_o(sender_orders_idle), .notices_idle_o(notices_idle), .idle_o(requester_idle)
  );

  plait_replier #(.QPS(QPS)) u_replier (
    .clk_i, .rst_i, .wipe_i(wipe), .now_i(now), .tagged_i(nic.vlan.valid), .hold_i(hold_transmit),
    .push_i(owed_valid), .owed_i(owed), .room_o(owed_room),
    .rate_valid_i(rate_valid), .rate_qp_i(job.qp), .rate_i(rate), .paid_i(paid), .bytes_o(reply_bytes),
    .job_room_i(reply_room), .job_valid_o(reply_valid), .job_o(reply),
    .counts_o(replier_counts), .idle_o(replier_idle)
  );

  plait_resolver u_resolver (
    .clk_i, .rst_i, .job_i(job_valid), .job_item_i(job), .job_room_o(job_room),
    .refetched_i(refetched), .refetched_request_i(refetched_request),
    .reply_i(reply_valid), .reply_item_i(reply), .reply_room_o(reply_room),
    .room_i(resolved_room), .valid_o(resolved_valid), .packet_o(resolved), .extent_o(resolved_extent),
    .idle_o(resolver_idle)
  );

  plait_gatherer u_gatherer (
    .clk_i, .rst_i,
    .region_ask_o(gatherer_ask), .region_granted_i(gatherer_granted), .region_i(walker_region),
    .push_i(resolved_valid), .packet_i(resolved), .extent_i(resolved_extent), .room_o(resolved_room),
    .short_valid_o(short_valid[4:3]), .short_o(short_reads[4:3]), .short_pop_i(short_pop[4:3]),
    .read_room_i(payload_room), .read_o(payload_read), .descriptor_o(payload_descriptor),
    .read_beat_i(read_beat),
    .valid_o(data_valid), .packet_o(data_packet), .pop_i(data_pop), .run_o(run), .run_pop_i(run_pop),
    .rows_i(payload_rows), .row_o(payload_row), .idle_o(gatherer_idle)
  );

  plait_framer #(.QPS(QPS)) u_framer (
    .clk_i, .rst_i, .nic_i(nic), .now_i(now),
    .connect_i(connected), .connect_qp_i(connected_qp), .peer_i(arguments.peer),
    .feedback_i(feedback_valid), .feedback_packet_i(feedback), .feedback_room_o(feedback_room),
    .feedback_idle_o(feedback_idle), .feedback_sent_o(feedback_sent),
    .data_valid_i(data_valid), .data_packet_i(data_packet), .data_pop_o(data_pop),
    .run_i(run), .run_pop_o(run_pop), .rows_o(payload_rows), .row_i(payload_row),
    .fault_room_i(fault_room), .fault_o(fault_valid), .fault_item_o(fault),
    .tx_valid_o(tx_tvalid_o), .tx_ready_i(tx_tready_i), .tx_o({tx_tdata_o, tx_tkeep_o, tx_tlast_o}),
    .counts_o(framer_counts)
  );

  plait_xmit_wait u_xmit_wait (
    .clk_i, .rst_i, .rate_i(nic.tuning.line_rate), .waited_o(tx_waited),
    .valid_i(tx_tvalid_o), .ready_i(tx_tready_i), .keep_i(tx_tkeep_o), .last_i(tx_tlast_o)
  );

  // ---- Receive

  incoming_t    arrival;
  placement_t   placement;
  extent_t      placement_extent;
  sequel_t      sequel;
  completion_t  receive_completion;
  write_job_t   placement_job, completion_job;
  row_request_t ingress_rows;
  row_t         ingress_row;
  qp_t          next_qp;
  logic         arrival_valid, arrival_room, placement_valid, placement_room;
  logic         sequel_valid, sequel_error, sequel_pop, receive_completion_valid, receive_completion_room;
  logic         placement_job_valid, placement_job_room, completion_job_room;
  logic         hold_atomic, refuse_atomic, next, taken, taken_atomic, atomic_left, atomic_read, failed;

  plait_parser #(.QPS(QPS)) u_parser (
    .clk_i, .rst_i, .local_i(nic.address), .vlan_i(nic.vlan), .now_i(now),
    .valid_i(rx_tvalid_i), .beat_i({rx_tdata_i, rx_tkeep_i, rx_tlast_i}), .bad_i(rx_tuser_i),
    .answer_room_i(answer_room), .answer_o(answer_valid), .answer_item_o(answer),
    .arrival_room_i(arrival_room), .arrival_o(arrival_valid), .arrival_item_o(arrival),
    .query_o(query_valid), .query_item_o(query),
    .rows_i(ingress_rows), .row_o(ingress_row), .counts_o(parser_counts)
  );

  plait_responder #(.QPS(QPS), .BITMAP(BITMAP)) u_responder (
    .clk_i, .rst_i, .wipe_i(wipe), .settings_i(arguments.settings),
    .region_ask_o(responder_ask), .region_i(responder_region),
    .cnp_gap_i(nic.cnp_gap), .hold_i(hold_receive),
    .order_i(receiver_order), .order_item_i(order), .order_room_o(receiver_order_room),
    .orders_idle_o(receiver_orders_idle),
    .arrival_i(arrival_valid), .arrival_item_i(arrival), .arrival_room_o(arrival_room),
    .fail_i(failed), .fail_qp_i(notice.qp),
    .failures_idle_o(failures_idle),
    .hold_atomic_i(hold_atomic), .refuse_atomic_i(refuse_atomic),
    .next_o(next), .next_qp_o(next_qp), .taken_o(taken), .taken_atomic_o(taken_atomic),
    .located_i(located_valid), .located_item_i(located),
    .placement_room_i(placement_room), .placement_valid_o(placement_valid), .placement_o(placement),
    .extent_o(placement_extent), .counts_o(responder_counts)
  );

  assign {connected, connected_qp} = {placement_valid && placement.sequel.connect, placement.sequel.qp};

  plait_atomic_gate #(.QPS(QPS)) u_atomic_gate (
    .clk_i, .rst_i, .wipe_i(wipe), .arrival_i(arrival_valid), .next_i(next), .next_qp_i(next_qp),
    .taken_i(taken), .claimed_i(arrival.rows), .freed_i(ingress_rows.free),
    .entered_i(taken_atomic), .left_i(atomic_left), .read_i(atomic_read),
    .hold_o(hold_atomic), .refuse_o(refuse_atomic)
  );

  plait_placer #(.QPS(QPS)) u_placer (
    .clk_i, .rst_i, .region_ask_o(placer_ask), .region_granted_i(placer_granted), .region_i(walker_region),
    .push_i(placement_valid), .placement_i(placement), .extent_i(placement_extent), .room_o(placement_room),
    .short_valid_o(short_valid[2:0]), .short_o(short_reads[2:0]), .short_pop_i(short_pop[2:0]),
    .read_beat_i(read_beat),
    .job_room_i(placement_job_room), .job_valid_o(placement_job_valid), .job_o(placement_job),
    .status_i(write_status),
    .valid_o(sequel_valid), .sequel_o(sequel), .error_o(sequel_error), .pop_i(sequel_pop),
    .atomic_left_o(atomic_left), .atomic_read_o(atomic_read), .idle_o(placer_idle)
  );

  plait_acknowledger #(.QPS(QPS)) u_acknowledger (
    .clk_i, .rst_i, .now_i(now),
    .valid_i(sequel_valid), .sequel_i(sequel), .error_i(sequel_error), .pop_o(sequel_pop),
    .room_i(feedback_room && owed_room && notice_room && receive_completion_room),
    .feedback_valid_o(feedback_valid), .feedback_o(feedback), .owed_valid_o(owed_valid), .owed_o(owed),
    .notice_valid_o(notice_valid), .notice_o(notice), .failed_o(failed),
    .completion_valid_o(receive_completion_valid), .completion_o(receive_completion)
  );

  // ---- Writes to the host

  plait_completer u_completer (
    .clk_i, .rst_i, .wipe_i(wipe), .load_i(cq_load), .load_index_i(command_index), .load_cq_i(arguments.cq),
    .doorbell_i(cq_doorbell), .doorbell_word_i(write_word), .doorbell_room_o(cq_doorbell_room),
    .send_i(send_completion_valid), .send_item_i(send_completion), .send_room_o(send_completion_room),
    .receive_i(receive_completion_valid), .receive_item_i(receive_completion),
    .receive_room_o(receive_completion_room),
    .job_room_i(completion_job_room), .job_valid_o(completion_job_valid), .job_o(completion_job),
    .status_i(write_status), .overrun_o(cq_overrun), .idle_o(completer_idle)
  );

  plait_dma_writer u_dma_writer (
    .clk_i, .rst_i,
    .completion_i(completion_job_valid), .completion_job_i(completion_job),
    .completion_room_o(completion_job_room),
    .placement_i(placement_job_valid), .placement_job_i(placement_job), .placement_room_o(placement_job_room),
    .rows_o(ingress_rows), .row_i(ingress_row),
    .write_valid_o, .write_ready_i, .write_o({write_address_o, write_len_o, write_tag_o}),
    .data_valid_o(write_data_valid_o), .data_ready_i(write_data_ready_i),
    .data_o({write_data_o, write_data_last_o})
  );

endmodule
