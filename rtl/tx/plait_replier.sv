// Sends what the peers are owed: responses, and RC's ACKs and NAKs.
//
// All QPs share one pool, which is served in rotation. Each item takes a ticket from its QP, so a QP's
// answers leave in order, and a long RC READ takes turns with the others. An item with nothing to read and
// nothing before it skips the pool. One whose QP holds as many places as are free is dropped, and its
// requester asks again.
//
// Latency: five cycles, and as many again through the pool. Throughput: one visit to an item in four cycles.
module plait_replier
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic    clk_i,
  input  logic    rst_i,
  input  wipe_t   wipe_i,
  input  ticks_t  now_i,
  input  logic    tagged_i,
  input  logic    hold_i,

  input  logic    push_i,
  input  owed_t   owed_i,
  output logic    room_o,

  // A QP's DCQCN rate, which its responses obey too.
  input  logic    rate_valid_i,
  input  qp_t     rate_qp_i,
  input  rate_t   rate_i,
  // The link has time for a packet; and what this cycle's job takes of it.
  input  logic    paid_i,
  output len_t    bytes_o,

  input  logic    job_room_i,
  output logic    job_valid_o,
  output job_t    job_o,

  output counts_t counts_o,
  // Nothing waits to enter the pool.
  output logic    idle_o
);

  localparam int POOL = 512;
  // Past this many items, multipath responses are marked, as by a switch.
  localparam int CROWD = 64;
  // The last places go only to QPs that hold none.
  localparam int RESERVE = 64;

  typedef logic [$clog2(QPS)-1:0] number_t;
  typedef logic [$clog2(POOL)+1:0] ticket_t;
  typedef logic [$clog2(POOL)-1:0] places_t;

  typedef struct packed {
    ticket_t ticket;
    owed_t   owed;
  } item_t;

  typedef struct packed {
    ticket_t     issued;
    ticket_t     serving;
    places_t     held;  // With cancelled items, until they have left
    logic [23:0] offset;  // How far the RC READ being served has come
    psn_t        newest;  // Of the last READ or atomic
    ticks_t      visited;
  } state_t;

  item_t                 pooled, item_q;
  owed_t                 fresh;
  state_t                s1, s2_q, s3_q, s3_d;
  rate_t                 s1_rate, s2_rate_q;
  logic [$clog2(POOL):0] level;
  logic [4:1]            valid_q;
  logic                  fresh_valid, pooled_valid, may_serve, from_pool, from_pool_q, start;
  logic                  s3_pushes, s3_pops;
  logic [1:0]            unused;

  plait_fifo #(.T(owed_t), .DEPTH(8)) u_fresh (
    .clk_i, .rst_i, .push_i, .item_i(owed_i), .room_o,
    .valid_o(fresh_valid), .head_o(fresh), .pop_i(valid_q[3] && !from_pool_q), .empty_o(idle_o)
  );

  plait_fifo #(.T(item_t), .DEPTH(POOL), .BLOCK(1'b1)) u_pool (
    .clk_i, .rst_i, .push_i(s3_pushes), .item_i({from_pool_q ? item_q.ticket : s3_q.issued, item_q.owed}),
    .room_o(unused[0]), .valid_o(pooled_valid), .head_o(pooled), .pop_i(s3_pops), .empty_o(unused[1])
  );

  // ---- s0: choose an item. It stays at the head of its queue until s3.

  logic may_send_q;

  assign may_serve = pooled_valid && paid_i && job_room_i && !hold_i;
  assign from_pool = may_serve && !(fresh_valid && from_pool_q);
  assign start     = valid_q[3:1] == '0 && !wipe_i.valid && (may_serve || fresh_valid);

  plait_ram #(.T(state_t), .DEPTH(QPS), .BLOCK(1'b1)) u_state (
    .clk_i, .write_i(wipe_i.valid || valid_q[3]),
    .write_at_i(number_t'(wipe_i.valid ? wipe_i.index : item_q.owed.qp)), .item_i(wipe_i.valid ? '0 : s3_d),
    .read_i(start), .read_at_i(number_t'(from_pool ? pooled.owed.qp : fresh.qp)), .item_o(s1)
  );

  plait_ram #(.T(rate_t), .DEPTH(QPS), .BLOCK(1'b1)) u_rates (
    .clk_i, .write_i(rate_valid_i), .write_at_i(number_t'(rate_qp_i)), .item_i(rate_i),
    .read_i(start), .read_at_i(number_t'(from_pool ? pooled.owed.qp : fresh.qp)), .item_o(s1_rate)
  );

  // A QP's debt takes a cycle longer to work out than the rest of its state, and is read a cycle later.
  arrears_t s2_debt, s3_debt_q, s4_debt;

  plait_ram #(.T(arrears_t), .DEPTH(QPS), .BLOCK(1'b1)) u_debts (
    .clk_i, .write_i(wipe_i.valid || valid_q[4]),
    .write_at_i(number_t'(wipe_i.valid ? wipe_i.index : item_q.owed.qp)),
    .item_i(wipe_i.valid ? '0 : s4_debt),
    .read_i(valid_q[1]), .read_at_i(number_t'(item_q.owed.qp)), .item_o(s2_debt)
  );

  plait_level #(.BITS($bits(level))) u_level (
    .clk_i, .rst_i, .up_i(s3_pushes), .down_i(s3_pops), .level_o(level)
  );

  // ---- s1 and s2: measure it

  ticket_t     s1_ahead;
  logic [23:0] s1_offset, s2_offset_q, s3_offset_q, s3_packet_q;
  logic [31:0] s2_rest_q;
  lapse_t      s2_lapse_q;
  earnings_t   s3_earned_q;
  len_t        s3_payload_q;
  logic        is_read, is_pull, s2_cancelled_q, s2_served_q, s2_repeats_q;
  logic        s3_last_q, s3_limited_q, s3_affords_q, s3_alone_q, s3_fits_q, unused_qp;

  assign is_read   = item_q.owed.operation == OP_READ_RESPONSE;
  assign is_pull   = is_read || item_q.owed.operation == OP_ATOMIC_RESPONSE;
  assign s1_ahead  = item_q.ticket - s1.serving;
  assign s1_offset = item_q.owed.rc ? s1.offset : item_q.owed.message.offset;
  assign unused_qp = ^rate_qp_i;

  always_ff @(posedge clk_i) begin
    valid_q <= {valid_q[3:1], start};
    if (start) begin
      {from_pool_q, may_send_q} <= {from_pool, job_room_i && !hold_i};
      item_q <= from_pool ? pooled : {ticket_t'(0), fresh};
    end

    if (valid_q[1]) begin
      {s2_q, s2_rate_q, s2_offset_q} <= {s1, s1_rate, s1_offset};
      {s2_q.visited, s2_lapse_q}     <= {now_i, lapse(now_i - s1.visited)};
      {s2_cancelled_q, s2_served_q}  <= {s1_ahead[$bits(ticket_t)-1], s1_ahead == '0};
      s2_rest_q    <= item_q.owed.message.length - {s1_offset, 8'b0};
      // An RC requester that asks again has gone back, and wants none of the responses that wait.
      s2_repeats_q <= item_q.owed.rc && is_pull && !is_backward(s1.newest - item_q.owed.label.psn);
    end

    if (valid_q[2]) begin
      {s3_q, s3_limited_q, s3_debt_q} <= {s2_q, s2_rate_q.limited, s2_debt};
      if (!from_pool_q && (item_q.owed.cancel || s2_repeats_q)) begin
        {s3_q.serving, s3_q.offset} <= {s2_q.issued, 24'b0};
      end
      // The debt is judged as it was at the last visit, which is never less.
      s3_affords_q <= !is_read || !s2_rate_q.limited || s2_debt <= BURST_ARREARS;
      s3_alone_q   <= s2_repeats_q || s2_q.issued == s2_q.serving;
      // One place is kept for an item on its way round.
      s3_fits_q   <= ticket_t'(s2_q.held) + ticket_t'(level) < ticket_t'(POOL - 1)
          && (s2_q.held == '0 || ticket_t'(level) < ticket_t'(POOL - RESERVE));
      s3_earned_q <= earn(s2_lapse_q, s2_rate_q.rate);
      s3_offset_q <= is_read ? s2_offset_q : '0;
      s3_packet_q <= is_read && item_q.owed.rc ? s2_offset_q >> item_q.owed.mtu : '0;
      s3_last_q   <= !is_read || !item_q.owed.rc || s2_rest_q <= 32'(mtu_bytes(item_q.owed.mtu));
      if (!is_read) s3_payload_q <= '0;
      else s3_payload_q <= s2_rest_q < 32'(mtu_bytes(item_q.owed.mtu)) ? len_t'(s2_rest_q)
          : mtu_bytes(item_q.owed.mtu);
    end

    if (rst_i) {valid_q, from_pool_q} <= '0;
  end

  // ---- s3: send it, or let it wait

  len_t s3_bytes;
  logic s3_arrives, s3_skips, s3_serves, s3_stays;

  assign s3_bytes   = s3_payload_q + overhead(item_q.owed.rc, tagged_i);
  assign s3_arrives = valid_q[3] && !from_pool_q && !item_q.owed.cancel;
  assign s3_skips   = s3_arrives && !is_read && may_send_q && s3_alone_q;
  assign s3_serves  = valid_q[3] && from_pool_q && s2_served_q && s3_affords_q;
  // A READ sends a piece in a turn.
  assign s3_stays    = s3_serves && !s3_last_q && s3_packet_q[$clog2(READ_PIECE)-1:0] != '1;
  assign s3_pops     = valid_q[3] && from_pool_q && !s3_stays;
  assign s3_pushes   = from_pool_q ? s3_pops && !s2_cancelled_q && !(s3_serves && s3_last_q)
      : s3_arrives && !s3_skips && s3_fits_q;
  assign job_valid_o = s3_skips || s3_serves;
  assign bytes_o     = job_valid_o ? s3_bytes : '0;

  always_comb begin
    s3_d = s3_q;
    if (s3_arrives && is_pull) s3_d.newest = item_q.owed.label.psn;
    if (s3_pushes && !from_pool_q) {s3_d.issued, s3_d.held} = {s3_q.issued + 1'b1, s3_q.held + 1'b1};
    if (s3_pops && !s3_pushes) s3_d.held = s3_q.held - 1'b1;
    if (s3_serves && s3_last_q) {s3_d.serving, s3_d.offset} = {s3_q.serving + 1'b1, 24'b0};
    else if (s3_serves) s3_d.offset = s3_q.offset + (24'd1 << item_q.owed.mtu);
  end

  always_comb begin
    job_o = '{
      qp: item_q.owed.qp,
      rc: item_q.owed.rc,
      label: item_q.owed.label,
      since: item_q.owed.since,
      marked: !item_q.owed.rc && level > ($clog2(POOL) + 1)'(CROWD),
      refetched: 1'b0,
      mtu: item_q.owed.mtu,
      domain: item_q.owed.domain,
      offset: s3_offset_q,
      request: '{
        status: STATUS_OK,
        operation: item_q.owed.operation,
        length: is_read ? item_q.owed.message.length : '0,
        remote_address: item_q.owed.message.address,
        remote_key: item_q.owed.aeth,
        local_address: item_q.owed.message.address,
        local_key: item_q.owed.message.key,
        default: '0
      }
    };
    job_o.label.psn += s3_packet_q;

    counts_o                       = '0;
    counts_o[COUNT_TX_REPLIES]     = job_valid_o;
    counts_o[COUNT_REPLY_OVERRUNS] = s3_arrives && !s3_skips && !s3_fits_q;
  end

  // ---- s4: charge it

  logic [28:0] s4_balance_q;
  len_t        s4_bytes_q;
  logic        unused_balance;

  always_ff @(posedge clk_i) begin
    if (valid_q[3]) begin
      s4_balance_q <= s3_limited_q ? balance(s3_debt_q, s3_earned_q) : '0;
      s4_bytes_q   <= s3_serves && is_read ? s3_bytes : '0;
    end
  end

  assign s4_debt        = (s4_balance_q[28] ? '0 : arrears_t'(s4_balance_q)) + arrears_t'({s4_bytes_q, 8'b0});
  assign unused_balance = ^s4_balance_q;

endmodule
