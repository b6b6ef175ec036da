// Turns jobs into packets: finds each one's opcode, its headers and its part of its message. The sender's
// jobs and the replier's take turns, and each keep their order.
//
// An RC READ has a job for every PSN, but only the last of each piece becomes a request.
//
// Latency: four cycles. Throughput: one job a cycle.
module plait_resolver
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic      clk_i,
  input  logic      rst_i,

  input  logic      job_i,
  input  job_t      job_item_i,
  // Set while there is room for every turn in the sender.
  output logic      job_room_o,
  // The requests of the jobs that are marked as refetched, in their order.
  input  logic      refetched_i,
  input  request_t  refetched_request_i,
  input  logic      reply_i,
  input  job_t      reply_item_i,
  output logic      reply_room_o,

  // For three packets.
  input  logic      room_i,
  output logic      valid_o,
  output outgoing_t packet_o,
  output extent_t   extent_o,

  output logic      idle_o
);

  job_t       queued, reply, job, s1_q, s2_q;
  request_t   refetched;
  logic       job_valid, refetched_valid, reply_valid, job_ready, take_job, take_reply, reply_first_q;
  logic       no_jobs, no_replies;
  logic [1:0] unused;

  plait_fifo #(.T(job_t), .DEPTH(JOBS), .SLACK(3)) u_jobs (
    .clk_i, .rst_i, .push_i(job_i), .item_i(job_item_i), .room_o(job_room_o),
    .valid_o(job_valid), .head_o(queued), .pop_i(take_job), .empty_o(no_jobs)
  );

  plait_fifo #(.T(request_t), .DEPTH(JOBS)) u_refetched (
    .clk_i, .rst_i, .push_i(refetched_i), .item_i(refetched_request_i), .room_o(unused[0]),
    .valid_o(refetched_valid), .head_o(refetched), .pop_i(take_job && queued.refetched), .empty_o(unused[1])
  );

  plait_fifo #(.T(job_t), .DEPTH(8)) u_replies (
    .clk_i, .rst_i, .push_i(reply_i), .item_i(reply_item_i), .room_o(reply_room_o),
    .valid_o(reply_valid), .head_o(reply), .pop_i(take_reply), .empty_o(no_replies)
  );

  assign job_ready  = job_valid && (refetched_valid || !queued.refetched);
  assign take_reply = room_i && reply_valid && (reply_first_q || !job_ready);
  assign take_job   = room_i && job_ready && !take_reply;
  assign idle_o     = no_jobs && no_replies;

  always_comb begin
    job = queued;
    if (queued.refetched) begin
      job.request = refetched;
      if (queued.request.listed && names_list(refetched)) begin
        job.request.local_address = queued.request.local_address;
      end
    end
    if (take_reply) job = reply;
  end

  logic [2:1]  valid_q;
  logic [32:0] s1_rest_q;
  // Of an RC READ: the packets of its piece before this one.
  logic [3:0]  s1_earlier_q, s2_earlier_q;
  logic [23:0] s2_piece_q;
  len_t        s2_part_q;
  logic        s1_last, s2_last_q, s2_first_q, unused_job;

  assign s1_last = s1_rest_q <= 33'(mtu_bytes(s1_q.mtu));

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[1], take_job || take_reply};
    if (take_job || take_reply) begin
      {s1_q, reply_first_q} <= {job, take_job};
      s1_rest_q    <= 33'(job.request.length) - 33'({job.offset, 8'b0});
      s1_earlier_q <= 4'(job.offset >> job.mtu);
    end
    if (valid_q[1]) begin
      {s2_q, s2_last_q, s2_first_q, s2_earlier_q} <= {s1_q, s1_last, s1_q.offset == '0, s1_earlier_q};
      s2_part_q  <= s1_last ? len_t'(s1_rest_q) : mtu_bytes(s1_q.mtu);
      s2_piece_q <= s1_q.offset & ~24'(0) << 4 << s1_q.mtu;
      // The host has shortened the request since its packets were first sent.
      if (s1_q.request.status == STATUS_OK && !(s1_q.request.operation inside {OP_PROBE, OP_PULL_PROBE})
          && s1_q.offset != '0 && (s1_rest_q[32] || s1_rest_q == '0)) begin
        s2_q.request.status <= STATUS_LOCAL_REQUEST;
      end
    end
    if (rst_i) {valid_q, reply_first_q} <= '0;
  end

  request_t s2_request;
  logic     s2_good, s2_carries, s2_pieced;

  assign s2_request = s2_q.request;
  assign s2_good    = s2_request.status == STATUS_OK;
  assign s2_carries = has_payload(s2_request.operation);
  assign s2_pieced  = s2_q.rc && s2_request.operation == OP_READ && s2_good;
  assign valid_o    = valid_q[2] && (!s2_pieced || s2_last_q || s2_earlier_q == 4'(READ_PIECE - 1));
  assign unused_job = ^{s2_q, s2_request};

  function automatic body_t describe();
    body_t body = '0;
    case (s2_request.operation)
      OP_WRITE, OP_READ: begin
        body.message = '{s2_q.offset, s2_request.remote_address, s2_request.remote_key, s2_request.length};
        body.extra   = '{s2_request.immediate, '0, s2_request.receive_entry};
      end
      OP_SEND: begin
        body.message         = '{s2_q.offset, '0, 32'(s2_request.receive_entry), s2_request.length};
        body.extra.immediate = s2_request.immediate;
      end
      OP_COMPARE_SWAP, OP_FETCH_ADD: begin
        body.message               =
            '{'0, s2_request.remote_address, s2_request.remote_key, s2_request.length};
        {body.extra, body.compare} = {s2_request.local_address, s2_request.immediate, s2_request.local_key};
      end
      OP_ATOMIC_RESPONSE: {body.message.address, body.message.key} =
          {s2_request.remote_address, s2_request.remote_key};
      OP_READ_RESPONSE, OP_ACKNOWLEDGE: body.message.key = s2_request.remote_key;
      default: ;
    endcase
    if (s2_pieced) begin
      body.message.address = s2_request.remote_address + 64'({s2_piece_q, 8'b0});
      body.message.length  = {15'b0, 17'(s2_part_q) + (17'({s2_earlier_q, 8'b0}) << s2_q.mtu)};
    end
    return body;
  endfunction

  always_comb begin
    packet_o = '{
      qp: s2_q.qp,
      form: '{
        operation: s2_request.operation,
        rc: s2_q.rc,
        first: s2_q.rc && (s2_first_q || !s2_carries),
        last: s2_q.rc && (s2_last_q || !s2_carries),
        immediate: s2_last_q && s2_request.has_immediate
      },
      label: s2_q.label,
      since: s2_q.since,
      marked: s2_q.marked,
      body: describe(),
      payload: s2_carries && s2_good ? s2_part_q : '0,
      status: s2_request.status
    };
    if (s2_pieced) packet_o.label.psn -= psn_t'(s2_earlier_q);

    extent_o = '{
      listed: s2_request.listed && packet_o.payload != '0,
      message: '{s2_q.offset, s2_request.local_address, s2_request.local_key, s2_request.length},
      len: packet_o.payload,
      exact: 1'b0,
      right: '{
        remote_read: s2_request.operation == OP_READ_RESPONSE,
        local_read: s2_request.operation != OP_READ_RESPONSE,
        default: 1'b0
      },
      domain: s2_q.domain
    };
  end

endmodule
