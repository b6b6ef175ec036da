// The wire format, as docs/protocol.md and docs/rocev2.md give it.
package plait_wire_pkg;

  typedef logic [23:0] psn_t;
  typedef logic [23:0] ticks_t;
  // The MTU is 256 bytes shifted left by this.
  typedef logic [2:0] mtu_t;
  // Bytes in a payload or a frame.
  typedef logic [12:0] len_t;
  // The data of one beat. The first byte is bits 7:0.
  typedef logic [511:0] row_t;
  // Bytes in a beat, or rows in a packet.
  typedef logic [6:0] fill_t;

  localparam len_t ROW_BYTES = 64;
  localparam len_t ETHERNET_BYTES = 14;
  localparam len_t IP_BYTES = 20;
  localparam len_t TAG_BYTES = 4;
  localparam len_t RETH_BYTES = 16;
  // Of most multipath packets, and of an RC ACK.
  localparam len_t HEADER_BYTES = 82, ACK_HEADER_BYTES = 58;
  localparam len_t ICRC_BYTES = 4;
  // Preamble, gap and FCS.
  localparam len_t LINE_OVERHEAD = 24;
  localparam logic [31:0] MAX_MESSAGE = 32'h8000_0000;

  localparam logic [15:0] ETHERTYPE_IPV4 = 16'h0800, ETHERTYPE_VLAN = 16'h8100;
  localparam logic [7:0] IPV4_NO_OPTIONS = 8'h45;
  localparam logic [7:0] PROTOCOL_UDP = 8'd17;
  localparam logic [15:0] ROCE_PORT = 16'd4791;

  typedef enum logic [3:0] {
    OP_WRITE,
    OP_SEND,
    OP_READ,
    OP_COMPARE_SWAP,
    OP_FETCH_ADD,
    OP_PROBE,
    OP_PULL_PROBE,
    OP_UNSUPPORTED,  // An RC request that this engine does not offer
    OP_READ_RESPONSE,
    OP_ATOMIC_RESPONSE,
    OP_PROBE_RESPONSE,
    OP_ACKNOWLEDGE,
    OP_CNP,
    OP_FEEDBACK,
    OP_FOREIGN
  } operation_e;

  // An opcode, taken apart.
  typedef struct packed {
    operation_e operation;
    logic       rc;
    logic       first;  // Of its message, in RC
    logic       last;
    logic       immediate;
  } form_t;

  typedef enum logic [3:0] {
    STATUS_OK                 = 4'd0,
    STATUS_NOT_READY          = 4'd1,
    STATUS_REMOTE_ACCESS      = 4'd2,
    STATUS_REMOTE_LENGTH      = 4'd3,
    STATUS_REMOTE_DMA         = 4'd4,
    STATUS_LOCAL_ACCESS       = 4'd5,
    STATUS_LOCAL_REQUEST      = 4'd6,
    STATUS_LOCAL_DMA          = 4'd7,
    STATUS_RETRY_EXCEEDED     = 4'd8,
    STATUS_NOT_READY_EXCEEDED = 4'd9,
    STATUS_FLUSHED            = 4'd10
  } status_e;

  typedef enum logic [1:0] {
    ECN_NOT_CAPABLE = 2'd0,
    ECN_CAPABLE     = 2'd2,
    ECN_CONGESTED   = 2'd3
  } ecn_e;

  typedef enum logic [1:0] {
    SIZE_FULL,
    SIZE_LONG,
    SIZE_SHORT,
    SIZE_PROBE
  } size_e;

  typedef struct packed {
    logic [47:0] mac;
    logic [31:0] ip;
  } address_t;

  typedef struct packed {
    logic        valid;
    logic [15:0] tag;
  } vlan_t;

  // A message, and a packet's place in it. A SEND has its receive entry in `key`. A response has the value
  // that an atomic found in `address`, and in RC its AETH in `key`.
  typedef struct packed {
    logic [23:0] offset;  // In units of 256 bytes
    logic [63:0] address;
    logic [31:0] key;
    logic [31:0] length;
  } message_t;

  // What an immediate adds. In an atomic, all of it is the value to add or swap in.
  typedef struct packed {
    logic [31:0] immediate;
    logic [15:0] reserved;
    logic [15:0] entry;
  } extra_t;

  // As in a multipath packet, which may end after any of the three. Feedback lies in the high bits.
  typedef struct packed {
    message_t    message;
    extra_t      extra;
    logic [63:0] compare;
  } body_t;

  typedef enum logic [2:0] {
    SYNDROME_ACK = 3'd0,
    SYNDROME_RNR = 3'd1,
    SYNDROME_NAK = 3'd3
  } syndrome_e;

  // The values of an ACK and of a NAK.
  localparam logic [4:0] NO_CREDITS = 31;
  localparam logic [4:0] NAK_SEQUENCE = 0, NAK_INVALID = 1, NAK_ACCESS = 2, NAK_OPERATIONAL = 3;

  typedef struct packed {
    syndrome_e   kind;
    logic [4:0]  value;
    logic [23:0] msn;
  } aeth_t;

  typedef struct packed {
    psn_t        cumulative;
    logic [63:0] received;
    logic [15:0] lag;
    logic [3:0]  status_high;  // Zero
    status_e     status;
    logic        marked;
    logic        duplicate;
    logic        overflow;
    logic [2:0]  reserved;
    size_e       size;
  } feedback_t;

  // Everything before the payload but a VLAN tag, first byte in the highest bits.
  typedef struct packed {
    logic [47:0] destination_mac;
    logic [47:0] source_mac;
    logic [15:0] ethertype;
    // IPv4
    logic [7:0]  ip_version;
    logic [5:0]  dscp;
    ecn_e        ecn;
    logic [15:0] ip_length;
    logic [15:0] ip_id;
    logic [15:0] fragment;
    logic [7:0]  ttl;
    logic [7:0]  protocol;
    logic [15:0] ip_checksum;
    logic [31:0] source_ip;
    logic [31:0] destination_ip;
    // UDP
    logic [15:0] source_port;
    logic [15:0] destination_port;
    logic [15:0] udp_length;
    logic [15:0] udp_checksum;
    // Base transport header
    logic [7:0]  opcode;
    logic [1:0]  bth_flags;
    logic [1:0]  pad;
    logic [3:0]  bth_version;
    logic [15:0] partition;
    logic [7:0]  congestion;
    logic [23:0] qp;
    logic        ack_request;
    logic [6:0]  bth_reserved;
    psn_t        psn;
    // The multipath extension; RC has its own in this place
    logic [7:0]  epoch;
    logic        resend;
    logic        linked;
    logic [1:0]  reserved;
    logic [3:0]  slot;
    ticks_t      sent;
    logic [15:0] held;
    logic [15:0] link_distance;
    body_t       body;
  } header_t;

  // How and when a packet was sent. Its feedback carries the same stamp back.
  typedef struct packed {
    logic [3:0]  slot;
    logic [15:0] port;
    ticks_t      sent;
    logic [15:0] held;
    logic        resend;
  } stamp_t;

  // A back-link, as a signed distance behind the packet's own PSN.
  typedef struct packed {
    logic        valid;
    logic [15:0] distance;
  } link_t;

  // What every packet carries, and feedback echoes.
  typedef struct packed {
    psn_t   psn;
    stamp_t stamp;
    link_t  link;
  } label_t;

  // Turns a header into the byte order of a beat, or back.
  function automatic logic [$bits(header_t)-1:0] swap_bytes(logic [$bits(header_t)-1:0] bytes);
    logic [$bits(header_t)-1:0] swapped;
    // A streaming operator would be simulated one bit at a time.
    for (int at = 0; at < $bits(header_t); at += 8) swapped[at+:8] = bytes[$bits(header_t)-8-at+:8];
    return swapped;
  endfunction

  function automatic psn_t follow_link(psn_t psn, logic [15:0] distance);
    return psn - psn_t'(signed'(distance));
  endfunction

  // Whether a distance between two PSNs, or two times, is a step back.
  function automatic logic is_backward(logic [23:0] distance);
    return distance >= 24'h80_0000;
  endfunction

  function automatic len_t mtu_bytes(mtu_t mtu);
    return len_t'(256) << mtu;
  endfunction

  function automatic logic is_atomic(operation_e operation);
    return operation inside {OP_COMPARE_SWAP, OP_FETCH_ADD};
  endfunction

  function automatic logic is_response(operation_e operation);
    return operation inside {OP_READ_RESPONSE, OP_ATOMIC_RESPONSE, OP_PROBE_RESPONSE};
  endfunction

  function automatic logic has_payload(operation_e operation);
    return operation inside {OP_WRITE, OP_SEND, OP_READ_RESPONSE, OP_UNSUPPORTED};
  endfunction

  function automatic body_t feedback_body(feedback_t feedback);
    return {feedback, {$bits(body_t) - $bits(feedback_t){1'b0}}};
  endfunction

  // Feedback in place of a response. It acknowledges nothing that the requester does not know of.
  function automatic feedback_t refusing(psn_t psn, status_e status);
    return '{cumulative: psn, status: status, size: SIZE_FULL, default: '0};
  endfunction

  // The NAK for an error.
  function automatic aeth_t refusal(status_e status, logic [23:0] msn);
    case (status)
      STATUS_REMOTE_LENGTH: return '{SYNDROME_NAK, NAK_INVALID, msn};
      STATUS_REMOTE_ACCESS: return '{SYNDROME_NAK, NAK_ACCESS, msn};
      default:              return '{SYNDROME_NAK, NAK_OPERATIONAL, msn};
    endcase
  endfunction

  function automatic len_t padded(len_t payload);
    return payload + len_t'(3) & ~len_t'(3);
  endfunction

  // The byte times that a usual packet takes on the link beyond its payload.
  function automatic len_t overhead(logic rc, logic has_tag);
    localparam len_t TRAILER = ICRC_BYTES + LINE_OVERHEAD;
    if (rc) return has_tag ? ACK_HEADER_BYTES + TRAILER + TAG_BYTES : ACK_HEADER_BYTES + TRAILER;
    return has_tag ? HEADER_BYTES + TRAILER + TAG_BYTES : HEADER_BYTES + TRAILER;
  endfunction

  function automatic fill_t rows_for(len_t bytes);
    return fill_t'((bytes + ROW_BYTES - len_t'(1)) / ROW_BYTES);
  endfunction

  // How many of `bytes` fit in one beat.
  function automatic fill_t beat_fill(len_t bytes);
    return fill_t'(bytes < ROW_BYTES ? bytes : ROW_BYTES);
  endfunction

  // A bit for each byte of a row, set for the first `bytes`.
  function automatic logic [63:0] first_bytes(fill_t bytes);
    return ~(~64'b0 << bytes);
  endfunction

  // Before a register this takes no LUTs: it becomes a reset for each byte.
  function automatic row_t only_bytes(row_t row, logic [63:0] kept);
    for (int at = 0; at < 64; at++) row[8*at+:8] = kept[at] ? row[8*at+:8] : '0;
    return row;
  endfunction

endpackage
