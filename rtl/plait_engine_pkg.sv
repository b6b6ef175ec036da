// What passes between the units of the engine.
package plait_engine_pkg;
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;

  localparam int REGIONS = 1024;
  localparam int CQS = 1024;
  // The send entries on chip: rings that QPs borrow, fetched in aligned batches.
  localparam int RINGS = 32;
  localparam int RING_ENTRIES = 32;
  localparam int BATCH = 8;
  // Packets that have been decided and wait for the transmit path.
  localparam int JOBS = 32;
  // Packets that wait for the receiver.
  localparam int ARRIVALS = 128;

  localparam int PAGE_BITS = 12;

  // The first tags of each kind of read. Payloads have those below 128.
  localparam int ENTRY_TAGS = 128, RX_LIST_TAGS = 192, RX_PAGE_TAGS = 208, TX_PAGE_TAGS = 224;
  localparam int TX_LIST_TAGS = 240, ATOMIC_TAG = 248;

  // ---- Control

  typedef struct packed {
    address_t    address;
    logic [5:0]  data_dscp;
    logic [5:0]  feedback_dscp;
    vlan_t       vlan;
    logic [19:0] cnp_gap;
    tuning_t     tuning;
  } nic_t;

  typedef struct packed {
    logic [31:0] key;
    rights_t     rights;
    domain_t     domain;
    logic        paged;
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
    logic                       valid;
    logic [$clog2(REGIONS)-1:0] index;
  } region_ask_t;

  typedef struct packed {
    logic [63:0] base;
    logic [4:0]  log_size;
    logic        guarded;
  } cq_t;

  typedef struct packed {
    address_t    address;
    logic [23:0] qp;
    logic [7:0]  epoch;
    logic [13:0] port;  // RC's source port, less its high bits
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

  // A write of `word`, or of bytes from the ingress buffer. With no length it only frees rows.
  typedef struct packed {
    descriptor_t  descriptor;
    logic         is_word;
    logic [127:0] word;
    len_t         start;  // In the frame
    fill_t        rows;
  } write_job_t;

  // A packet's bytes, by virtual address.
  typedef struct packed {
    logic     listed;  // `message` has only an offset, and the bus address of a segment list
    message_t message;
    len_t     len;
    logic     exact;   // It must end where its list does
    rights_t  right;
    domain_t  domain;
  } extent_t;

  typedef enum logic [1:0] {
    MISHAP_NONE,
    MISHAP_ACCESS,
    MISHAP_LENGTH,
    MISHAP_DMA
  } mishap_e;

  // The part of an extent that lies in one segment.
  typedef struct packed {
    segment_t    segment;
    logic [31:0] skip;
    len_t        len;
    logic        last;
    mishap_e     mishap;
    rights_t     right;
    domain_t     domain;
  } part_t;

  // A part that is contiguous on the bus. Every extent has a last piece, which may be empty.
  typedef struct packed {
    logic [63:0] address;
    len_t        len;
    logic        last;
    mishap_e     mishap;
  } piece_t;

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

  // A send entry, checked. One that is not STATUS_OK is an empty WRITE. An atomic has its operand in
  // `local_address`, and the value to compare in `immediate` and `local_key`.
  typedef struct packed {
    status_e     status;
    operation_e  operation;
    logic        has_immediate;
    logic        fenced;
    logic        unsignalled;
    logic        listed;
    index_t      receive_entry;
    logic [31:0] length;
    logic [63:0] remote_address;
    logic [31:0] remote_key;
    logic [31:0] immediate;
    logic [63:0] local_address;
    logic [31:0] local_key;
  } request_t;

  // Whether `local_address` is the bus address of a segment list.
  function automatic logic names_list(request_t request);
    logic unused = ^request;
    return request.listed && !is_atomic(request.operation);
  endfunction

  // The queues in which a QP can wait for a turn. A pull is a turn that may begin an atomic or a piece of
  // a READ.
  typedef struct packed {
    logic pull;
    logic repair;
    logic fresh;
  } queues_t;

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

  // A packet that a sender or the replier has decided on. A response is given as a request for its bytes,
  // with the value that an atomic found and the AETH as its remote address and key.
  typedef struct packed {
    qp_t         qp;
    logic        rc;
    label_t      label;
    ticks_t      since;
    logic        marked;
    logic        refetched;  // Its request is being read from the host again; see plait_prefetch
    mtu_t        mtu;
    domain_t     domain;
    logic [23:0] offset;     // In units of 256 bytes
    request_t    request;
  } job_t;

  // A packet that lacks only its addresses and its payload.
  typedef struct packed {
    qp_t     qp;
    form_t   form;
    label_t  label;
    ticks_t  since;   // When this NIC began to hold it
    logic    marked;
    body_t   body;
    len_t    payload;
    status_e status;  // If not STATUS_OK, it cannot be sent
  } outgoing_t;

  // A piece of a payload, in whole rows of the transmit buffer.
  typedef struct packed {
    fill_t rows;
    fill_t tail;  // Bytes in the last of them
    logic  last;
  } run_t;

  // What the peer is owed, in the order of its requests. With `cancel`, nothing more is.
  typedef struct packed {
    qp_t        qp;
    logic       cancel;
    logic       rc;
    operation_e operation;
    label_t     label;
    ticks_t     since;
    mtu_t       mtu;
    domain_t    domain;
    message_t   message;
    aeth_t      aeth;
  } owed_t;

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

  // An event for a sender, from its own receiver.
  typedef struct packed {
    event_e    kind;
    qp_t       qp;
    label_t    label;
    feedback_t feedback;
  } notice_t;

  // Asks a sender which request a response belongs to.
  typedef struct packed {
    qp_t        qp;
    logic [7:0] epoch;
    logic       rc;
    psn_t       psn;
  } query_t;

  typedef struct packed {
    sighting_t   sighting;
    logic [23:0] offset;
    logic [63:0] list_address;
  } located_t;

  typedef struct packed {
    qp_t         qp;
    arrival_t    arrival;
    extra_t      extra;
    logic [63:0] compare;
    ticks_t      since;
    fill_t       start;  // Of the payload in the frame
    fill_t       rows;   // In the ingress buffer
  } incoming_t;

  // What follows a DMA write, once it has ended.
  typedef struct packed {
    qp_t        qp;
    logic       connect;
    logic       cancel;
    logic       closing;  // It is the last write of its event. The others report only how they fared.
    mishap_e    mishap;
    logic       rc;
    operation_e operation;
    label_t     label;
    ticks_t     since;
    mtu_t       mtu;
    domain_t    domain;
    message_t   message;
    index_t     entry;
    ruling_t    ruling;
    completed_t completed;
  } sequel_t;

  typedef struct packed {
    fill_t       start;
    fill_t       rows;
    logic        immediate;
    logic        fills_entry;
    logic [63:0] entry_address;
    logic [3:0]  next_record;
    extra_t      extra;
    logic [63:0] compare;  // Of a response: what the atomic found
    sequel_t     sequel;
  } placement_t;

endpackage
