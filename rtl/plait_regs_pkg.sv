// The host interface, as docs/host-interface.md gives it. A test holds these numbers to the Rust ones.
package plait_regs_pkg;

  localparam logic [31:0] ENGINE_ID = 32'h706c_6169;
  localparam logic [31:0] INTERFACE_VERSION = 32'd1;
  localparam logic [15:0] COUNTER_BASE = 16'h200;

  typedef enum logic [15:0] {
    REG_ID               = 16'h000,
    REG_VERSION          = 16'h004,
    REG_QPS              = 16'h008,
    REG_BITMAP           = 16'h00c,
    REG_SLOTS            = 16'h010,
    REG_REGIONS          = 16'h014,
    REG_CQS              = 16'h018,
    REG_BUSY             = 16'h01c,
    REG_MAC_LO           = 16'h020,
    REG_MAC_HI           = 16'h024,
    REG_IP               = 16'h028,
    REG_DATA_DSCP        = 16'h02c,
    REG_FEEDBACK_DSCP    = 16'h030,
    REG_LINE_RATE        = 16'h034,
    REG_CLOCK            = 16'h038,
    REG_CLOCK_STEP       = 16'h03c,
    REG_SEND_DOORBELL    = 16'h040,
    REG_RECEIVE_DOORBELL = 16'h044,
    REG_COMMAND          = 16'h048,
    REG_CQ_DOORBELL      = 16'h04c,
    REG_VLAN             = 16'h050,
    REG_CNP_GAP          = 16'h054,
    REG_DCQCN_PERIOD     = 16'h058,
    REG_DCQCN_STEP       = 16'h05c,
    REG_SEGMENTS         = 16'h060,
    REG_REGION_KEY       = 16'h100,
    REG_REGION_ACCESS    = 16'h104,
    REG_REGION_START_LO  = 16'h108,
    REG_REGION_START_HI  = 16'h10c,
    REG_REGION_END_LO    = 16'h110,
    REG_REGION_END_HI    = 16'h114,
    REG_REGION_SHIFT_LO  = 16'h118,
    REG_REGION_SHIFT_HI  = 16'h11c,
    REG_CQ_BASE_LO       = 16'h120,
    REG_CQ_BASE_HI       = 16'h124,
    REG_CQ_LOG_SIZE      = 16'h128,
    REG_CQ_GUARDED       = 16'h12c,
    REG_CAP_SLOT         = 16'h130,
    REG_CAP_GAP          = 16'h134,
    REG_QP_PEER_MAC_LO   = 16'h140,
    REG_QP_PEER_MAC_HI   = 16'h144,
    REG_QP_PEER_IP       = 16'h148,
    REG_QP_PEER_QP       = 16'h14c,
    REG_QP_PEER_EPOCH    = 16'h150,
    REG_QP_EPOCH         = 16'h154,
    REG_QP_SEND_PSN      = 16'h158,
    REG_QP_RECEIVE_PSN   = 16'h15c,
    REG_QP_SQ_BASE_LO    = 16'h160,
    REG_QP_SQ_BASE_HI    = 16'h164,
    REG_QP_SQ_LOG_SIZE   = 16'h168,
    REG_QP_RQ_BASE_LO    = 16'h16c,
    REG_QP_RQ_BASE_HI    = 16'h170,
    REG_QP_RQ_LOG_SIZE   = 16'h174,
    REG_QP_SEND_CQ       = 16'h178,
    REG_QP_RECEIVE_CQ    = 16'h17c,
    REG_QP_MTU           = 16'h180,
    REG_QP_BITMAP        = 16'h184,
    REG_QP_SPAN          = 16'h188,
    REG_QP_BASE_RTT      = 16'h18c,
    REG_QP_PACKET_TIME   = 16'h190,
    REG_QP_WINDOW        = 16'h194,
    REG_QP_TIMEOUT       = 16'h198,
    REG_QP_RETRY_LIMIT   = 16'h19c,
    REG_QP_RNR_DELAY     = 16'h1a0,
    REG_QP_RNR_LIMIT     = 16'h1a4,
    REG_QP_SEED          = 16'h1a8,
    REG_QP_DOMAIN        = 16'h1ac,
    REG_QP_MODE          = 16'h1b0,
    REG_QP_ACCESS        = 16'h1b4,
    REG_QP_READ_LIMIT    = 16'h1b8,
    REG_QP_RNR_CODE      = 16'h1bc,
    REG_REGION_DOMAIN    = 16'h1c0,
    REG_REGION_PAGED     = 16'h1c4,
    REG_QP_OWN_LISTS     = 16'h1c8
  } register_e;

  typedef enum logic [2:0] {
    CMD_SET_REGION = 3'd1,
    CMD_SET_CQ     = 3'd2,
    CMD_CONNECT    = 3'd3,
    CMD_RESET      = 3'd4,
    CMD_FLUSH      = 3'd5,
    CMD_CAP_SLOT   = 3'd6
  } command_e;

  typedef enum logic [5:0] {
    COUNT_RX_FRAMES           = 6'd0,
    COUNT_RX_MAC_ERRORS       = 6'd1,
    COUNT_RX_TRUNCATED        = 6'd2,
    COUNT_RX_FOREIGN          = 6'd3,
    COUNT_RX_OVERSIZED        = 6'd4,
    COUNT_RX_MALFORMED        = 6'd5,
    COUNT_RX_BAD_ICRC         = 6'd6,
    COUNT_RX_OVERRUNS         = 6'd7,
    COUNT_RX_NO_SUCH_QP       = 6'd8,
    COUNT_RX_STALE            = 6'd9,
    COUNT_RX_PLACED           = 6'd10,
    COUNT_RX_DUPLICATES       = 6'd11,
    COUNT_RX_BITMAP_OVERFLOWS = 6'd12,
    COUNT_RX_NOT_READY        = 6'd13,
    COUNT_RX_REFUSED          = 6'd14,
    COUNT_STALE_FEEDBACK      = 6'd15,
    COUNT_TX_DATA             = 6'd16,
    COUNT_TX_RESENDS          = 6'd17,
    COUNT_TX_PROBES           = 6'd18,
    COUNT_TX_FEEDBACK         = 6'd19,
    COUNT_TX_FAULTS           = 6'd20,
    COUNT_LINK_LOSSES         = 6'd21,
    COUNT_SWEEP_LOSSES        = 6'd22,
    COUNT_TIMEOUTS            = 6'd23,
    COUNT_WINDOW_CUTS         = 6'd24,
    COUNT_LIMITER_CUTS        = 6'd25,
    COUNT_PATH_CHANGES        = 6'd26,
    COUNT_WAIT_WINDOW         = 6'd27,
    COUNT_WAIT_SPAN           = 6'd28,
    COUNT_WAIT_LIMITER        = 6'd29,
    COUNT_WAIT_RNR            = 6'd30,
    COUNT_WAIT_FETCH          = 6'd31,
    COUNT_QP_FAILURES         = 6'd32,
    COUNT_COMPLETIONS         = 6'd33,
    COUNT_DMA_WRITE_ERRORS    = 6'd34,
    COUNT_RX_TRIMMED          = 6'd35,
    COUNT_RX_READS            = 6'd36,
    COUNT_RX_ATOMICS          = 6'd37,
    COUNT_RX_REPLAYS          = 6'd38,
    COUNT_RX_OUT_OF_ORDER     = 6'd39,
    COUNT_RX_UNASKED          = 6'd40,
    COUNT_RX_CNPS             = 6'd41,
    COUNT_TX_CNPS             = 6'd42,
    COUNT_TX_REPLIES          = 6'd43,
    COUNT_REPLY_OVERRUNS      = 6'd44,
    COUNT_GO_BACKS            = 6'd45,
    COUNT_WAIT_ORDER          = 6'd46,
    COUNT_CQ_OVERRUNS         = 6'd47,
    COUNT_MERGED_FEEDBACK     = 6'd48,
    COUNT_STALL_LINK          = 6'd49,
    COUNT_STALL_READ          = 6'd50,
    COUNT_STALL_WRITE         = 6'd51,
    COUNT_STALL_SAME_QP       = 6'd52,
    COUNT_STALL_PACER         = 6'd53,
    COUNT_STALL_TRANSMIT      = 6'd54,
    COUNT_STALL_COMPLETION    = 6'd55,
    COUNT_STALL_PLACEMENT     = 6'd56,
    COUNT_XMIT_WAIT           = 6'd57
  } counter_e;

  localparam int COUNTERS = 58;
  // The counters that a cycle adds to, by counter_e.
  typedef logic [COUNTERS-1:0] counts_t;

  typedef enum logic [7:0] {
    VERB_WRITE           = 8'd1,
    VERB_WRITE_IMMEDIATE = 8'd2,
    VERB_SEND            = 8'd3,
    VERB_SEND_IMMEDIATE  = 8'd4,
    VERB_READ            = 8'd5,
    VERB_COMPARE_SWAP    = 8'd6,
    VERB_FETCH_ADD       = 8'd7
  } verb_e;

  localparam int SEGMENTS = 4;
  localparam int ATOMIC_RESULTS = 16;

  typedef logic [15:0] domain_t;

  typedef struct packed {
    logic remote_atomic;
    logic remote_read;
    logic local_write;
    logic remote_write;
    logic local_read;
  } rights_t;

  // What lies in host memory is little-endian, so its last field comes first here.
  typedef struct packed {
    logic [63:0] reserved_high;
    logic [63:0] compare;
    logic [63:0] operand;
    logic [31:0] reserved_middle;
    logic [31:0] local_key;
    logic [63:0] local_address;
    logic [31:0] immediate;
    logic [31:0] remote_key;
    logic [63:0] remote_address;
    logic [31:0] length;
    logic [15:0] receive_entry;
    logic [4:0]  reserved_low;
    logic        listed;
    logic        unsignalled;
    logic        fenced;
    verb_e       verb;
  } send_entry_t;

  typedef struct packed {
    logic [31:0] key;
    logic [31:0] length;
    logic [63:0] address;
  } segment_t;

  // Only a SEND writes `verb`.
  typedef struct packed {
    logic [31:0] verb;
    logic [31:0] immediate;
    logic [31:0] length;
  } receive_entry_t;

  // The result of an atomic, in the log.
  typedef struct packed {
    logic [38:0] reserved;
    logic        valid;
    logic [23:0] psn;
    logic [63:0] original;
  } record_t;

  localparam logic [7:0] QUEUE_OVERRUN = 2;

  typedef struct packed {
    logic [7:0]  phase;
    logic [7:0]  reserved;
    logic [7:0]  status;
    logic [7:0]  which;
    logic [15:0] end_index;
    logic [15:0] qp;
  } completion_entry_t;

endpackage
