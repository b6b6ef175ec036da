// Turns jobs into packets: finds each one's part of its message, checks the local key, and reads the
// payload. Packets come out in the order of their jobs.
//
// Latency: eleven cycles and the DMA. Throughput: one packet a cycle.
module plait_resolver
  import plait_wire_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  input  region_load_t region_load_i,

  input  logic         job_i,
  input  job_t         job_item_i,
  // Set while there is room for every turn in the sender.
  output logic         job_room_o,
  // The requests of the jobs that are marked as refetched, in their order.
  input  logic         refetched_i,
  input  request_t     refetched_request_i,

  input  logic         read_room_i,
  output logic         read_o,
  output descriptor_t  descriptor_o,
  input  read_beat_t   read_beat_i,

  output logic         valid_o,
  output outgoing_t    packet_o,
  output logic         unreadable_o,
  input  logic         pop_i,
  input  row_request_t rows_i,
  output row_t         row_o,

  output logic         idle_o
);

  localparam int LATENCY = 3;

  typedef struct packed {
    outgoing_t   packet;
    logic [63:0] address;
  } resolved_t;

  job_t      queued, job, s1_job_q;
  request_t  refetched;
  resolved_t s3_resolved, resolved;
  logic      job_valid, refetched_valid, resolved_valid, resolved_room, reader_room, start, request;
  logic      no_jobs, none_resolved, none_reading;
  logic [1:0] unused;

  plait_fifo #(.T(job_t), .DEPTH(JOBS), .SLACK(3)) u_jobs (
    .clk_i, .rst_i, .push_i(job_i), .item_i(job_item_i), .room_o(job_room_o),
    .valid_o(job_valid), .head_o(queued), .pop_i(start), .empty_o(no_jobs)
  );

  plait_fifo #(.T(request_t), .DEPTH(JOBS)) u_refetched (
    .clk_i, .rst_i, .push_i(refetched_i), .item_i(refetched_request_i), .room_o(unused[0]),
    .valid_o(refetched_valid), .head_o(refetched), .pop_i(start && queued.refetched), .empty_o(unused[1])
  );

  assign start = job_valid && (refetched_valid || !queued.refetched) && resolved_room;

  always_comb begin
    job = queued;
    if (queued.refetched) job.request = refetched;
  end

  logic [3:1]  valid_q;
  logic [32:0] s1_rest_q;
  outgoing_t   s2_packet_q, s3_packet_q;
  logic        s3_permitted;

  plait_regions u_regions (
    .clk_i, .load_i(region_load_i), .valid_i(start), .key_i(job.request.local_key),
    .address_i(job.request.local_address), .length_i(job.request.length), .offset_i(job.offset),
    .permitted_o(s3_permitted), .bus_address_o(s3_resolved.address)
  );

  function automatic outgoing_t describe(job_t of, logic [32:0] rest);
    logic      last = rest <= 33'(mtu_bytes(of.mtu));
    logic      immediate = last && of.request.has_immediate;
    logic      unused_job = ^of;
    outgoing_t packet = '{of.qp, OP_PROBE, of.label, of.label.stamp.sent, '0, '0, STATUS_OK};
    if (of.probe) return packet;
    packet.opcode  = immediate ? OP_WRITE_IMMEDIATE : OP_WRITE;
    packet.payload = last ? len_t'(rest) : mtu_bytes(of.mtu);
    packet.status  = of.request.status;
    // The host has shortened the request since its packets were first sent.
    if (packet.status == STATUS_OK && of.offset != '0 && (rest[32] || rest == '0)) begin
      packet.status = STATUS_LOCAL_REQUEST;
    end
    packet.body = write_t'{
      offset: of.offset,
      address: of.request.remote_address,
      key: of.request.remote_key,
      length: of.request.length,
      immediate: of.request.immediate,
      reserved: '0,
      entry: of.request.receive_entry
    };
    return packet;
  endfunction

  always_ff @(posedge clk_i) begin
    valid_q <= rst_i ? '0 : {valid_q[2:1], start};
    if (valid_q[2]) s3_packet_q <= s2_packet_q;
    if (valid_q[1]) s2_packet_q <= describe(s1_job_q, s1_rest_q);
    if (start) {s1_job_q, s1_rest_q} <= {job, 33'(job.request.length) - 33'({job.offset, 8'b0})};
  end

  always_comb begin
    s3_resolved.packet = s3_packet_q;
    if (s3_packet_q.status != STATUS_OK) begin
      s3_resolved.packet.payload = '0;
    end else if (s3_packet_q.payload != '0 && !s3_permitted) begin
      {s3_resolved.packet.payload, s3_resolved.packet.status} = {len_t'(0), STATUS_LOCAL_ACCESS};
    end
  end

  plait_fifo #(.T(resolved_t), .DEPTH(8), .SLACK(LATENCY)) u_resolved (
    .clk_i, .rst_i, .push_i(valid_q[LATENCY]), .item_i(s3_resolved), .room_o(resolved_room),
    .valid_o(resolved_valid), .head_o(resolved), .pop_i(request), .empty_o(none_resolved)
  );

  assign request              = resolved_valid && reader_room && read_room_i;
  assign read_o               = request && resolved.packet.payload != '0;
  assign descriptor_o.address = resolved.address;
  assign descriptor_o.len     = resolved.packet.payload;

  plait_dma_reader #(.T(outgoing_t)) u_reader (
    .clk_i, .rst_i, .room_o(reader_room), .tag_o(descriptor_o.tag), .request_i(request),
    .len_i(resolved.packet.payload), .item_i(resolved.packet), .beat_i(read_beat_i),
    .valid_o, .head_o(packet_o), .error_o(unreadable_o), .pop_i, .rows_i, .row_o, .empty_o(none_reading)
  );

  assign idle_o = no_jobs && none_resolved && none_reading;

endmodule
