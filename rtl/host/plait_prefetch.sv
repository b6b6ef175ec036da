// Keeps each QP's next send entries at hand. It runs beside the sender's pipeline.
//
// A QP with work borrows a ring and fills it a batch at a time, ahead of its cursor. When every ring is
// lent it makes do with its own place for one entry, so a QP never waits for another. Then the rings go
// round: a QP that has fetched a lap of its ring gives it back, as soon as it has used those entries.
//
// s2 reads the entry at the cursor, s3 and s4 make the offer, s6 decides on a fetch.
module plait_prefetch
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
#(
  parameter int QPS = 1024
) (
  input  logic       clk_i,
  input  logic       rst_i,
  input  pipe_t      pipe_i,
  input  index_t     first_i,
  input  ring_t      ring_i,
  input  logic       own_lists_i,

  input  logic       shelve_i,
  input  shelf_t     shelf_i,
  input  request_t   request_i,

  input  progress_t  s2_progress_i,
  // Entries that have arrived; whether there is room for a fetch.
  input  logic [3:0] s2_fetched_i,
  input  logic       s2_may_fetch_i,
  output logic       s4_at_hand_o,
  output terms_t     s4_terms_o,
  output offer_t     s5_offer_o,
  input  outcome_t   s6_outcome_i,

  output logic       s7_fetch_valid_o,
  // For a packet located, its address is that of the request's segment list.
  output fetch_t     s7_fetch_o,
  // A fetch had to be put off, so the QP needs another event.
  output logic       s7_retry_o,
  // Of the packet sent: its request, unless that is being fetched again, and its place and size.
  // One that is fetched again has only `listed`, if it must use its own list, and that as `local_address`.
  output request_t   s7_request_o,
  output logic       s7_refetched_o,
  output logic [23:0] s7_offset_o,
  output mtu_t       s7_mtu_o,
  output offer_t     s7_offer_o
);

  typedef logic [$clog2(RINGS)-1:0] ring_number_t;

  typedef struct packed {
    ring_t        host;
    logic         own_lists;
    logic         in_ring;
    ring_number_t ring;
    logic         yields;     // It fetches no more into its ring
    index_t       requested;  // The entries before this one have been asked for,
    index_t       arrived;    // and those before this one are on their shelves
  } state_t;

  // What goes along from s3 to s6.
  typedef struct packed {
    state_t state;
    logic   may_fetch;
    mtu_t   mtu;
    index_t unfetched;
  } stage_t;

  state_t      s2, s6_d;
  stage_t      s3_q, s4_q, s5_q, s6_q;
  request_t    s3_request, s4_request_q, s5_request_q, s6_request_q;
  logic [31:0] s3_sent_q, s4_rest_q;
  logic [3:0]  s6_batch_q;
  offer_t      s6_offer_q;
  logic        s3_at_hand_q, unused;

  plait_qp_state #(.T(state_t), .QPS(QPS), .READ(1)) u_state (
    .clk_i, .pipe_i, .state_o(s2), .state_i(s6_d),
    .initial_i(state_t'{
      host: ring_i, own_lists: own_lists_i, requested: first_i, arrived: first_i, default: '0
    })
  );

  function automatic shelf_t shelf(logic in_ring, ring_number_t ring, index_t entry, qp_t qp);
    return '{in_ring, ring, $clog2(RING_ENTRIES)'(entry % index_t'(RING_ENTRIES)), qp};
  endfunction

  function automatic kind_e kind_of(operation_e operation);
    return is_atomic(operation) ? KIND_ATOMIC : operation == OP_READ ? KIND_READ : KIND_PUSH;
  endfunction

  plait_shelves #(.QPS(QPS)) u_shelves (
    .clk_i, .write_i(shelve_i), .write_at_i(shelf_i), .request_i, .read_i(pipe_i.valid[2]),
    .read_at_i(shelf(s2.in_ring, s2.ring, s2_progress_i.cursor.entry, pipe_i.qp[2])), .request_o(s3_request)
  );

  // ---- s2 to s5

  index_t s5_to_boundary;

  assign s5_to_boundary = index_t'(BATCH) - s5_q.state.requested % index_t'(BATCH);

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[2]) begin
      s3_q               <= '{s2, s2_may_fetch_i, s2_progress_i.mtu, s2_progress_i.tail - s2.requested};
      s3_q.state.arrived <= s2.arrived + index_t'(s2_fetched_i);
      s3_at_hand_q       <= s2.arrived != s2_progress_i.cursor.entry;
      s3_sent_q          <= {s2_progress_i.cursor.packet << s2_progress_i.mtu, 8'b0};
    end
    if (pipe_i.valid[3]) begin
      {s4_q, s4_request_q, s4_at_hand_o} <= {s3_q, s3_request, s3_at_hand_q};
      s4_rest_q <= s3_request.length - s3_sent_q;
      s4_terms_o <= '{
        kind: kind_of(s3_request.operation),
        fenced: s3_request.fenced,
        unsignalled: s3_request.unsignalled
      };
    end
    if (pipe_i.valid[4]) begin
      {s5_q, s5_request_q} <= {s4_q, s4_request_q};
      if (s4_rest_q <= 32'(mtu_bytes(s4_q.mtu))) s5_offer_o <= '{payload: len_t'(s4_rest_q), last: 1'b1};
      else s5_offer_o <= '{payload: mtu_bytes(s4_q.mtu), last: 1'b0};
    end
    if (pipe_i.valid[5]) begin
      {s6_q, s6_request_q, s6_offer_q} <= {s5_q, s5_request_q, s5_offer_o};
      s6_batch_q <= 4'(s5_q.unfetched < s5_to_boundary ? s5_q.unfetched : s5_to_boundary);
    end
  end

  // ---- s6

  logic [RINGS-1:0] free_q;
  ring_number_t     first_free;
  logic             s6_bare, s6_wants, s6_fetches, s6_borrows, s6_returns, s6_refetches, s6_looks_back;
  logic             s6_keeps, s6_to_ring;
  logic [5:0]       s6_held;
  index_t           s6_after_batch, s6_after_one;
  logic [3:0]       s6_count;
  logic [63:0]      s7_base_q, s7_from_base_q, s7_list_q;
  fetch_t           s7_fetch_q;
  request_t         s7_request_q;
  logic             s7_own_list_q;

  always_comb begin
    first_free = '0;
    for (int ring = RINGS - 1; ring >= 0; ring--) if (free_q[ring]) first_free = ring_number_t'(ring);
  end

  // While the QP runs, the entries asked for are at most a ring ahead of its cursor.
  assign s6_held    = 6'(s6_q.state.requested) - 6'(s6_outcome_i.entry);
  assign s6_bare    = 6'(s6_q.state.requested) == 6'(s6_outcome_i.entry);
  assign s6_keeps   = s6_q.state.in_ring && !s6_q.state.yields;
  assign s6_to_ring = s6_q.state.in_ring ? s6_keeps : free_q != '0;
  assign s6_wants = s6_outcome_i.running && s6_batch_q != '0
      && (s6_keeps ? s6_held <= 6'(RING_ENTRIES - BATCH) : s6_bare);
  // An event finds one address at most, and a resend or a response may need it.
  assign s6_looks_back = s6_outcome_i.resend || s6_outcome_i.locate;
  assign s6_fetches   = s6_wants && s6_q.may_fetch && !s6_looks_back;
  assign s6_refetches = s6_outcome_i.resend && s6_outcome_i.position.entry != s6_outcome_i.entry;
  assign s6_borrows   = s6_fetches && !s6_q.state.in_ring && free_q != '0;
  assign s6_count     = s6_to_ring ? s6_batch_q : 4'd1;
  assign s6_returns = s6_outcome_i.connected && s6_q.state.in_ring
      && (!s6_outcome_i.running || (s6_bare && s6_batch_q == '0) || (s6_fetches && s6_q.state.yields));
  assign unused = ^s6_q.unfetched;

  assign {s6_after_batch, s6_after_one} =
      {s6_q.state.requested + index_t'(s6_batch_q), s6_q.state.requested + 1'b1};

  always_comb begin
    s6_d = s6_q.state;
    if (s6_fetches) s6_d.requested = s6_to_ring ? s6_after_batch : s6_after_one;
    if (s6_fetches && s6_keeps && s6_after_batch % index_t'(RING_ENTRIES) == '0) s6_d.yields = free_q == '0;
    if (s6_borrows) {s6_d.in_ring, s6_d.ring} = {1'b1, first_free};
    if (s6_returns) {s6_d.in_ring, s6_d.yields} = '0;
  end

  always_ff @(posedge clk_i) begin
    s7_fetch_valid_o <= pipe_i.valid[6] && (s6_fetches || s6_refetches);
    if (pipe_i.valid[6]) begin
      if (s6_borrows) free_q[first_free] <= 1'b0;
      if (s6_returns) free_q[s6_q.state.ring] <= 1'b1;
      s7_retry_o <= s6_wants && !s6_fetches;
      s7_base_q  <= s6_q.state.host.base;
      s7_from_base_q <= (s6_outcome_i.locate ? ring_bytes(s6_q.state.host.log_size) : '0) | ring_offset(
          s6_q.state.host.log_size, s6_looks_back ? s6_outcome_i.position.entry : s6_q.state.requested);
      s7_fetch_q <= '{
        address: '0,
        count: s6_outcome_i.resend ? 4'd1 : s6_count,
        for_resend: s6_outcome_i.resend,
        shelf: shelf(s6_d.in_ring, s6_d.ring, s6_q.state.requested, pipe_i.qp[6])
      };
      {s7_request_q, s7_refetched_o} <= {s6_request_q, s6_refetches};
      {s7_mtu_o, s7_offer_o}         <= {s6_q.mtu, s6_offer_q};
      s7_offset_o <= s6_outcome_i.position.packet << s6_q.mtu;
      s7_list_q <= ring_bytes(s6_q.state.host.log_size)
          | ring_offset(s6_q.state.host.log_size, s6_outcome_i.position.entry);
      s7_own_list_q <= s6_q.state.own_lists && (s6_refetches || names_list(s6_request_q));
    end
    if (rst_i) {s7_fetch_valid_o, free_q} <= {1'b0, {RINGS{1'b1}}};
  end

  always_comb begin
    s7_fetch_o         = s7_fetch_q;
    s7_fetch_o.address = s7_base_q + s7_from_base_q;
    s7_request_o       = s7_request_q;
    if (s7_own_list_q) s7_request_o.local_address = s7_base_q + s7_list_q;
    if (s7_refetched_o) s7_request_o.listed = s7_own_list_q;
  end

endmodule
