// Types that the sender's and the receiver's pipelines share with their parts.
//
// Both pipelines have stages s0 to s7, one cycle each. A QP's state is read in s0 or later and written
// back by s6, so two events of one QP must enter at least seven cycles apart. A port or register named
// `s3_...` belongs to the event in s3.
package plait_transport_pkg;
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;

  localparam int STAGES = 8;
  localparam int LAST_WRITE = 6;

  typedef logic [12:0] qp_t;
  // An index in a send or receive ring.
  typedef logic [15:0] index_t;
  // A number of PSNs, up to the largest span.
  typedef logic [9:0] count_t;
  typedef logic [17:0] rtt_t;
  // As far ahead as an alarm can be set, and the longest wait, which may take several.
  typedef logic [22:0] timer_t;
  typedef logic [29:0] long_timer_t;

  localparam rtt_t MAX_RTT = '1;
  // An RC READ is asked for in pieces of this many packets.
  localparam int READ_PIECE = 16;

  // After reset, each table is cleared one entry a cycle.
  typedef struct packed {
    logic valid;
    qp_t  index;
  } wipe_t;

  // Which QP is in each stage.
  typedef struct packed {
    wipe_t             wipe;
    logic [STAGES-1:0] valid;
    logic [STAGES-1:0] connect;  // The QP starts afresh; known from s2
    qp_t [STAGES-1:0]  qp;
  } pipe_t;

  typedef struct packed {
    logic [63:0] base;
    logic [3:0]  log_size;
  } ring_t;

  // The arguments of the CONNECT and CAP_SLOT commands. They stand still while a command runs.
  typedef struct packed {
    logic [7:0]  epoch;
    psn_t        send_psn;
    psn_t        receive_psn;
    ring_t       send_ring;
    ring_t       receive_ring;
    logic [15:0] send_cq;
    logic [15:0] receive_cq;
    mtu_t        mtu;
    count_t      bitmap;
    count_t      span;
    rtt_t        base_rtt;
    logic [11:0] packet_time;
    count_t      window;
    long_timer_t timeout;
    logic [2:0]  retry_limit;
    logic [19:0] rnr_delay;
    logic [2:0]  rnr_limit;
    logic [13:0] seed;
    logic [3:0]  cap_slot;
    logic [15:0] cap_gap;
    domain_t     domain;
    logic        rc;
    rights_t     accepts;
    logic [7:0]  read_limit;
    logic [4:0]  rnr_code;
    logic        own_lists;
  } settings_t;

  // DCQCN's constants. Rates are in 1/256 bytes a tick.
  typedef struct packed {
    logic [15:0] line_rate;
    logic [19:0] period;
    logic [7:0]  step;
  } tuning_t;

  typedef struct packed {
    logic        limited;
    logic [15:0] rate;
  } rate_t;

  typedef enum logic [3:0] {
    EVENT_POSTED,
    EVENT_CONNECT,
    EVENT_RESET,
    EVENT_FLUSH,
    EVENT_CAP,
    EVENT_PACKET,  // Feedback for a sender; any other packet for a receiver
    EVENT_TURN,
    EVENT_TIMER,
    EVENT_FAULT,
    EVENT_FETCHED,
    EVENT_LOCATE,  // A response has come, and its request must be found
    EVENT_LANDED,  // This NIC's own feedback on a response
    EVENT_ACK,     // An RC ACK or NAK, in the form of feedback
    EVENT_CNP
  } event_e;

  typedef struct packed {
    logic [7:0] epoch;
    logic       rc;
    label_t     label;
    feedback_t  feedback;  // An RNR NAK has its code in `lag`
  } answer_t;

  typedef struct packed {
    event_e  kind;
    qp_t     qp;
    ticks_t  now;
    index_t  tail;    // Of EVENT_POSTED
    answer_t answer;  // EVENT_FAULT uses only its PSN and status
  } sender_event_t;

  typedef struct packed {
    logic [7:0] epoch;
    form_t      form;
    label_t     label;
    logic       ack_request;
    logic       marked;
    logic       trimmed;  // It has lost its payload, and counts as a marked probe with no back-link
    message_t   message;
    index_t     entry;
    len_t       payload;
  } arrival_t;

  // What the sender knows of a response's PSN.
  typedef struct packed {
    logic   expected;     // It is waiting for responses, and has asked for this one
    logic   atomic;       // Those of atomics
    logic   restart;      // This is the first since it began to wait
    count_t at;           // From the cumulative PSN
  } sighting_t;

  typedef struct packed {
    event_e      kind;
    qp_t         qp;
    index_t      tail;
    ticks_t      since;
    logic [19:0] cnp_gap;
    arrival_t    arrival;
    sighting_t   sighting;
  } receiver_event_t;

  // A QP's outstanding requests are all of one of these.
  typedef enum logic [1:0] {
    KIND_PUSH,
    KIND_READ,
    KIND_ATOMIC
  } kind_e;

  // How a request stands to the others of its QP.
  typedef struct packed {
    kind_e kind;
    logic  fenced;
    logic  unsignalled;
  } terms_t;

  // A packet's place in the send ring.
  typedef struct packed {
    index_t      entry;
    logic [23:0] packet;
  } position_t;

  // Where a sender is in its ring.
  typedef struct packed {
    position_t cursor;  // The first packet that has never been sent
    index_t    tail;
    mtu_t      mtu;
  } progress_t;

  // The packet at the cursor.
  typedef struct packed {
    len_t payload;
    logic last;
  } offer_t;

  // What a turn sends; at most one is set.
  typedef struct packed {
    logic probe;
    logic resend;
    logic fresh;
  } send_t;

  // What an event has done to a sender's place in its ring.
  typedef struct packed {
    logic      connected;  // Before the event
    logic      running;    // After it
    logic      resend;
    logic      locate;
    position_t position;   // Of the packet sent or located
    index_t    entry;      // Of the cursor
  } outcome_t;

  // One feedback's measurements, beside the QP's averages from before it.
  typedef struct packed {
    rtt_t age;
    rtt_t delay;
    rtt_t mean;
    rtt_t base;
    logic marked;
    logic probe;
  } sample_t;

  // What feedback allows. All is zero for any other event.
  typedef struct packed {
    logic current;
    logic links_trusted;
    logic round_over;
  } evidence_t;

  // What the scoreboard makes of an event, before it acts.
  typedef struct packed {
    logic   accepted;     // It is feedback, and names only PSNs that were sent
    logic   outstanding;  // The PSN that it names is outstanding,
    logic   oldest;       // and the cumulative PSN has reached it
    logic   behind;       // The cumulative PSN has passed it
    count_t at;           // Where it lies, if it is outstanding
    count_t advance;
    count_t origin;       // The low bits of the cumulative PSN, before that
    count_t count;        // Of the outstanding PSNs
    count_t flying;
    logic   busy;         // Something is outstanding
    logic   lost;         // Something is lost
    count_t first_lost;   // Its place, as plait_first_one gives it
    count_t send_at;      // The first lost PSN, or else the next, from the cumulative one
  } survey_t;

  // Ring entries that are finished: all that were not, up to `end_index`.
  typedef struct packed {
    logic        valid;
    logic [15:0] cq;
    index_t      end_index;
    status_e     status;
  } completed_t;

  typedef struct packed {
    logic repair;
    logic fresh;
  } turns_t;

  typedef struct packed {
    logic   valid;
    timer_t ticks;
  } wake_t;

  // What a sender asks for after an event.
  typedef struct packed {
    send_t      send;
    label_t     label;
    logic       rc;
    logic       pulling;  // Its outstanding requests are READs or atomics
    domain_t    domain;
    logic       located;
    sighting_t  sighting;
    completed_t completed;
    turns_t     turns;
    counts_t    counts;
  } actions_t;

  typedef enum logic [2:0] {
    REPLY_NONE,
    // To the peer
    REPLY_FEEDBACK,
    REPLY_RESPONSE,
    REPLY_ACKNOWLEDGE,  // For the PSN in `feedback.cumulative`
    // To this QP's sender, as the events of the same names
    REPLY_LANDED,
    REPLY_ACK,
    REPLY_CNP
  } reply_e;

  // What either mode makes of a packet.
  typedef struct packed {
    logic      accept;  // Place it, or carry it out
    logic      replay;  // It is a READ or an atomic that has been carried out before
    reply_e    reply;
    logic      lost;    // The back-link's PSN never arrived
    logic      notify;  // Send a CNP
    logic      fatal;   // The whole QP fails
    feedback_t feedback;
    aeth_t     aeth;
  } ruling_t;

  // What a receiver makes of an event.
  typedef struct packed {
    ruling_t     ruling;
    logic        cancel;         // The QP has been reset
    logic        rc;
    mtu_t        mtu;
    domain_t     domain;
    // Of a SEND: `address` is that of its segment list, and `length` runs to the end of this packet.
    message_t    message;
    index_t      entry;          // Of the receive ring; when the QP connects, its first
    logic        fills_entry;    // The packet ends a message that has a receive entry
    logic [63:0] entry_address;  // For an atomic: of its record, or of the log if it is replayed
    logic [3:0]  next_record;
    completed_t  completed;
    counts_t     counts;
  } verdict_t;

  typedef enum logic [1:0] {
    STANDING_PLACED,
    STANDING_MISSING,
    STANDING_BEYOND
  } standing_e;

  // Whether the QP, which is one of `qps`, may enter the pipeline in this cycle.
  function automatic logic may_enter(logic [STAGES-1:0] valid, qp_t [STAGES-1:0] inside_qp, qp_t qp, int qps);
    for (int stage = 0; stage < LAST_WRITE; stage++) begin
      if (valid[stage] && ((inside_qp[stage] ^ qp) & qp_t'(qps - 1)) == '0) return 1'b0;
    end
    return 1'b1;
  endfunction

  // Bytes from the start of a ring to one of its 64-byte entries.
  function automatic logic [63:0] ring_offset(logic [3:0] log_size, index_t index);
    return {42'b0, index & ~(~index_t'(0) << log_size), 6'b0};
  endfunction

  // Bytes in a ring. Its segment lists follow it, and take as many again.
  function automatic logic [63:0] ring_bytes(logic [3:0] log_size);
    return 64'd64 << log_size;
  endfunction

  // It stops at zero. The borrow says so, which saves a comparison.
  function automatic long_timer_t count_down(long_timer_t timer, ticks_t ticks);
    logic [30:0] left = 31'(timer) - 31'(ticks);
    return left[30] ? '0 : long_timer_t'(left);
  endfunction

  // An RC rate limiter owes 1/256 bytes, and may send while that is at most a burst.
  typedef logic [21:0] arrears_t;
  localparam arrears_t BURST_ARREARS = 22'h10_0000;

  // A time of which 4,095 ticks at most are paid for. Limiting it takes two steps, with a register between.
  typedef struct packed {
    logic [1:0]  beyond;
    logic [11:0] ticks;
  } lapse_t;

  function automatic lapse_t lapse(ticks_t elapsed);
    return {elapsed[23:18] != '0, elapsed[17:12] != '0, elapsed[11:0]};
  endfunction

  // What a lapse pays for at a rate, in three parts that are yet to be added.
  typedef logic [2:0][19:0] earnings_t;

  function automatic earnings_t earn(lapse_t passed, logic [15:0] rate);
    logic [11:0] ticks = passed.beyond != '0 ? '1 : passed.ticks;
    return {20'(ticks[11:8]) * 20'(rate), 20'(ticks[7:4]) * 20'(rate), 20'(ticks[3:0]) * 20'(rate)};
  endfunction

  // The debt less the earnings. It is negative if they pay for more.
  function automatic logic signed [28:0] balance(arrears_t debt, earnings_t earned);
    return 29'(debt) - 29'(earned[0]) - 29'({earned[1], 4'b0}) - 29'({earned[2], 8'b0});
  endfunction

  // The index of the lowest set bit, by a tree of two-way choices; zero if there is none.
  function automatic logic [4:0] lowest(logic [31:0] bits);
    logic [31:0][4:0] index = '0;
    for (int level = 0; level < 5; level++) begin
      for (int at = 0; at < 16 >> level; at++) begin
        index[at]        = bits[2*at] ? index[2*at] : index[2*at+1];
        index[at][level] = !bits[2*at] && bits[2*at+1];
        bits[at]         = bits[2*at] || bits[2*at+1];
      end
    end
    return index[0];
  endfunction

  // Clears all set bits but the lowest. There is no carry chain, so the depth is logarithmic.
  function automatic logic [31:0] lowest_only(logic [31:0] bits);
    logic [31:0] above = bits << 1;
    for (int step = 1; step < 32; step *= 2) above |= above << step;
    return bits & ~above;
  endfunction

endpackage
