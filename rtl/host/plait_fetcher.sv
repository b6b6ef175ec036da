// Reads send entries from the host, checks them, and hands them over one at a time.
//
// Latency: eight cycles and the DMA. Throughput: one fetch, and one entry, a cycle.
module plait_fetcher
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        push_i,
  input  fetch_t      fetch_i,
  // Set while there is room for every event in the sender to ask for a fetch.
  output logic        room_o,

  input  logic        read_room_i,
  output logic        read_o,
  output descriptor_t descriptor_o,
  input  read_beat_t  beat_i,

  // An entry: for a shelf, or for a resend that waits for it.
  output request_t    request_o,
  output logic        shelve_o,
  output shelf_t      shelf_o,
  output logic        refetched_o,
  // The last entry of a fetch is being shelved.
  input  logic        fetched_room_i,
  output logic        fetched_o,
  output fetched_t    fetched_item_o,

  output logic        idle_o
);

  typedef struct packed {
    logic [3:0] count;
    logic       for_resend;
    shelf_t     shelf;
  } batch_t;

  function automatic operation_e operation_of(verb_e verb);
    case (verb)
      VERB_WRITE, VERB_WRITE_IMMEDIATE: return OP_WRITE;
      VERB_SEND, VERB_SEND_IMMEDIATE:   return OP_SEND;
      VERB_READ:                        return OP_READ;
      VERB_COMPARE_SWAP:                return OP_COMPARE_SWAP;
      VERB_FETCH_ADD:                   return OP_FETCH_ADD;
      default:                          return OP_FOREIGN;
    endcase
  endfunction

  function automatic request_t check(send_entry_t entry, logic unreadable);
    operation_e operation = operation_of(entry.verb);
    logic       unused = ^{entry.reserved_high, entry.reserved_middle, entry.reserved_low};
    request_t request = '{
      status: STATUS_OK,
      operation: operation,
      has_immediate: entry.verb inside {VERB_WRITE_IMMEDIATE, VERB_SEND_IMMEDIATE},
      fenced: entry.fenced,
      unsignalled: entry.unsignalled,
      listed: entry.listed,
      receive_entry: entry.receive_entry,
      length: entry.length,
      remote_address: entry.remote_address,
      remote_key: entry.remote_key,
      immediate: entry.immediate,
      local_address: entry.local_address,
      local_key: entry.local_key
    };
    if (is_atomic(operation)) begin
      {request.local_address, request.immediate, request.local_key} = {entry.operand, entry.compare};
    end
    if (unreadable || operation == OP_FOREIGN
        || (is_atomic(operation) ? entry.length != 32'd8 : entry.length > MAX_MESSAGE)) begin
      request.status    = unreadable ? STATUS_LOCAL_DMA : STATUS_LOCAL_REQUEST;
      request.operation = OP_WRITE;
      {request.has_immediate, request.unsignalled, request.length} = '0;
      // It must fail at its first try. A resend would read the entry again, and might find another request.
      request.fenced = 1'b1;
    end
    return request;
  endfunction

  fetch_t     fetch;
  batch_t     batch, batch_q;
  row_t       row;
  logic [3:0] done_q;
  logic       waiting, none_waiting, reader_room, arrived, error, none_reading;
  logic       take, last, valid_q, last_q, error_q;

  plait_fifo #(.T(fetch_t), .DEPTH(32), .SLACK(STAGES)) u_fetches (
    .clk_i, .rst_i, .push_i, .item_i(fetch_i), .room_o,
    .valid_o(waiting), .head_o(fetch), .pop_i(read_o), .empty_o(none_waiting)
  );

  assign read_o               = waiting && reader_room && read_room_i;
  assign descriptor_o.address = fetch.address;
  assign descriptor_o.len     = len_t'(fetch.count) * ROW_BYTES;

  plait_dma_reader #(.T(batch_t), .TAGS(64), .FIRST_TAG(ENTRY_TAGS), .ROWS(128), .MOST_ROWS(BATCH)) u_reader (
    .clk_i, .rst_i, .room_o(reader_room), .tag_o(descriptor_o.tag), .request_i(read_o),
    .len_i(descriptor_o.len), .item_i({fetch.count, fetch.for_resend, fetch.shelf}), .beat_i,
    .valid_o(arrived), .head_o(batch), .error_o(error), .pop_i(take && last),
    .rows_i(row_request_t'{read: take, index: '0, free: fill_t'(take)}), .row_o(row), .empty_o(none_reading)
  );

  assign take = arrived && fetched_room_i;
  assign last = done_q + 1'b1 == batch.count;

  always_ff @(posedge clk_i) begin
    valid_q <= take;
    if (take) begin
      {batch_q, last_q, error_q} <= {batch, last, error};
      batch_q.shelf.index        <= batch.shelf.index + $bits(batch.shelf.index)'(done_q);
      done_q                     <= last ? '0 : done_q + 1'b1;
    end
    if (rst_i) {valid_q, done_q} <= '0;
  end

  assign request_o      = check(row, error_q);
  assign shelve_o       = valid_q && !batch_q.for_resend;
  assign shelf_o        = batch_q.shelf;
  assign refetched_o    = valid_q && batch_q.for_resend;
  assign fetched_o      = shelve_o && last_q;
  assign fetched_item_o = '{qp: batch_q.shelf.qp, count: batch_q.count};
  assign idle_o         = none_waiting && none_reading;

endmodule
