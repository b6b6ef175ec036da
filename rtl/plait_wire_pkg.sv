// The wire format, as docs/protocol.md gives it.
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
  localparam len_t HEADER_BYTES = 82;
  localparam len_t IMMEDIATE_HEADER_BYTES = 90;
  localparam len_t ICRC_BYTES = 4;
  // Preamble, gap and FCS.
  localparam len_t LINE_OVERHEAD = 24;
  localparam len_t DATA_OVERHEAD = HEADER_BYTES + ICRC_BYTES + LINE_OVERHEAD;
  localparam logic [31:0] MAX_MESSAGE = 32'h8000_0000;

  localparam logic [15:0] ETHERTYPE_IPV4 = 16'h0800;
  localparam logic [7:0] IPV4_NO_OPTIONS = 8'h45;
  localparam logic [7:0] PROTOCOL_UDP = 8'd17;
  localparam logic [15:0] ROCE_PORT = 16'd4791;

  typedef enum logic [7:0] {
    OP_WRITE           = 8'he0,
    OP_WRITE_IMMEDIATE = 8'he1,
    OP_PROBE           = 8'hfe,
    OP_FEEDBACK        = 8'hff
  } opcode_e;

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

  // The body of a data packet. Without an immediate, it ends after `length`.
  typedef struct packed {
    logic [23:0] offset;  // In units of 256 bytes
    logic [63:0] address;
    logic [31:0] key;
    logic [31:0] length;
    logic [31:0] immediate;
    logic [15:0] reserved;
    logic [15:0] entry;
  } write_t;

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

  // A write_t, or a feedback_t in the high bits.
  typedef logic [$bits(write_t)-1:0] body_t;

  // Everything before the payload, first byte in the highest bits.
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
    opcode_e     opcode;
    logic [1:0]  bth_flags;
    logic [1:0]  pad;
    logic [3:0]  bth_version;
    logic [15:0] partition;
    logic [7:0]  congestion;
    logic [23:0] qp;
    logic        ack_request;
    logic [6:0]  bth_reserved;
    psn_t        psn;
    // Multipath extension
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
    return {<<8{bytes}};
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

  function automatic len_t header_bytes(logic immediate);
    return immediate ? IMMEDIATE_HEADER_BYTES : HEADER_BYTES;
  endfunction

  // From the destination MAC to the ICRC.
  function automatic len_t frame_bytes(logic immediate, len_t payload);
    return header_bytes(immediate) + ICRC_BYTES + (payload + len_t'(3) & ~len_t'(3));
  endfunction

  function automatic fill_t rows_for(len_t bytes);
    return fill_t'((bytes + ROW_BYTES - len_t'(1)) / ROW_BYTES);
  endfunction

  // How many of `bytes` fit in one beat.
  function automatic fill_t beat_fill(len_t bytes);
    return fill_t'(bytes < ROW_BYTES ? bytes : ROW_BYTES);
  endfunction

  // Ones in the first `bytes` bytes of a row.
  function automatic row_t first_bytes(fill_t bytes);
    return ~(~row_t'(0) << {bytes, 3'b0});
  endfunction

endpackage
