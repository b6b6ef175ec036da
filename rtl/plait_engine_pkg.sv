// What passes between the units of the engine.
package plait_engine_pkg;
  import plait_wire_pkg::*;
  import plait_transport_pkg::*;

  localparam int REGIONS = 1024;
  localparam int CQS = 1024;
  // The send entries on chip: rings that QPs borrow, fetched in aligned batches.
  localparam int RINGS = 32;
  localparam int RING_ENTRIES = 64;
  localparam int BATCH = 8;
  // Packets that have been decided and wait for the transmit path.
  localparam int JOBS = 64;

  // ---- Control

  typedef struct packed {
    address_t    address;
    logic [5:0]  data_dscp;
    logic [5:0]  feedback_dscp;
    logic [15:0] line_rate;
  } nic_t;

  typedef struct packed {
    logic [31:0] key;
    logic        remote_write;
    logic        local_read;
    logic [63:0] start;
    logic [63:0] limit;
    logic [63:0] shift;
  } region_t;

  typedef struct packed {
    logic                       valid;
    logic [$clog2(REGIONS)-1:0] index;
    region_t                    region;
  } region_load_t;

  typedef struct packed {
    logic [63:0] base;
    logic [4:0]  log_size;
  } cq_t;

  typedef struct packed {
    address_t    address;
    logic [23:0] qp;
    logic [7:0]  epoch;
  } peer_t;

  typedef struct packed {
    region_t   region;
    cq_t       cq;
    peer_t     peer;
    settings_t settings;
  } arguments_t;

  // A doorbell or a command, for a sender or a receiver.
  typedef struct packed {
    event_e kind;
    qp_t    qp;
    index_t tail;
  } order_t;

  // ---- Host memory

  typedef struct packed {
    logic [63:0] address;
    len_t        len;
    logic [7:0]  tag;
  } descriptor_t;

  typedef struct packed {
    logic       valid;
    row_t       data;
    logic [7:0] tag;
    logic       last;
    logic       error;
  } read_beat_t;

  typedef struct packed {
    row_t data;
    logic last;
  } write_beat_t;

  typedef struct packed {
    logic       valid;
    logic [7:0] tag;
    logic       error;
  } write_status_t;

  // What a consumer asks of a row buffer in one cycle.
  typedef struct packed {
    logic  read;
    fill_t index;  // From the oldest row
    fill_t free;   // Rows given back
  } row_request_t;

  // A write of `word`, or of a payload from the ingress buffer. With no length it only frees rows.
  typedef struct packed {
    descriptor_t descriptor;
    logic        is_word;
    logic [63:0] word;
    logic        immediate;  // The payload follows the longer header
    fill_t       rows;
  } write_job_t;

  typedef struct packed {
    qp_t         qp;
    logic [15:0] cq;
    index_t      end_index;
    status_e     status;
  } completion_t;

  // ---- Transmit

  typedef struct packed {
    row_t        data;
    logic [63:0] keep;
    logic        last;
  } beat_t;

  // A send entry, checked. One that is not STATUS_OK has no length.
  typedef struct packed {
    status_e     status;
    logic        has_immediate;
    index_t      receive_entry;
    logic [31:0] length;
    logic [63:0] remote_address;
    logic [31:0] remote_key;
    logic [31:0] immediate;
    logic [63:0] local_address;
    logic [31:0] local_key;
  } request_t;

  // Where a send entry is kept: in a borrowed ring, or else in the QP's own place for one.
  typedef struct packed {
    logic                            in_ring;
    logic [$clog2(RINGS)-1:0]        ring;
    logic [$clog2(RING_ENTRIES)-1:0] index;
    qp_t                             qp;
  } shelf_t;

  typedef struct packed {
    logic [63:0] address;
    logic [3:0]  count;
    logic        for_resend;
    shelf_t      shelf;
  } fetch_t;

  typedef struct packed {
    qp_t        qp;
    logic [3:0] count;
  } fetched_t;

  // A packet that a sender has decided on.
  typedef struct packed {
    qp_t         qp;
    label_t      label;
    logic        probe;
    logic        refetched;  // Its request is being read from the host again
    mtu_t        mtu;
    logic [23:0] offset;     // In units of 256 bytes
    request_t    request;
  } job_t;

  // A packet that lacks only its addresses and its payload.
  typedef struct packed {
    qp_t     qp;
    opcode_e opcode;
    label_t  label;
    ticks_t  since;  // When this NIC began to hold it
    body_t   body;
    len_t    payload;
    status_e status;  // If not STATUS_OK, it cannot be sent
  } outgoing_t;

  typedef struct packed {
    qp_t     qp;
    psn_t    psn;
    status_e status;
  } fault_t;

  // ---- Receive

  typedef struct packed {
    qp_t     qp;
    answer_t answer;
  } incoming_answer_t;

  typedef struct packed {
    qp_t      qp;
    arrival_t arrival;
    ticks_t   since;
    fill_t    rows;  // In the ingress buffer
  } incoming_t;

  // What follows a DMA write, once it has ended.
  typedef struct packed {
    qp_t        qp;
    logic       connect;
    logic       reply;
    label_t     label;
    ticks_t     since;
    feedback_t  feedback;
    completed_t completed;
  } sequel_t;

  typedef struct packed {
    logic [63:0] address;
    len_t        len;  // Zero unless there is a payload to place
    logic        immediate;
    fill_t       rows;
    logic        has_entry;
    logic [63:0] entry_address;
    logic [63:0] entry;
    sequel_t     sequel;
  } placement_t;

endpackage
