// The reading half of an atomic. It reads the word and works out its new value; or, for one that has been
// carried out before, it reads the QP's log and finds the result there.
//
// Latency: four cycles and the read. Throughput: one at a time.
module plait_atomics
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,

  // These stand still until `finish_i`.
  input  logic        start_i,
  input  logic        replay_i,
  input  logic [63:0] address_i,
  input  logic        add_i,
  input  logic [63:0] operand_i,
  input  logic [63:0] compare_i,
  input  psn_t        psn_i,
  // The records before this one are newer than those from it on.
  input  logic [3:0]  next_record_i,
  input  logic        finish_i,

  output logic        read_valid_o,
  output descriptor_t read_o,
  input  logic        read_pop_i,
  input  read_beat_t  beat_i,

  output logic        done_o,
  // The read succeeded, and found the record if it looked for one.
  output logic        found_o,
  output logic [63:0] original_o,
  output logic        changes_o,
  output logic [63:0] updated_o
);

  typedef enum logic [2:0] {
    IDLE,
    ASK,
    READ,
    COMPUTE,
    DONE
  } step_e;

  step_e      step_q;
  record_t    record_q;
  logic [3:0] index_q;
  logic       beat_q, last_q, error_q, failed_q, recent_q, matches_psn, recent, unused;

  assign read_valid_o = step_q == ASK;
  assign done_o       = step_q == DONE;
  assign matches_psn  = record_q.valid && record_q.psn == psn_i;
  assign recent       = index_q < next_record_i;
  assign unused       = ^{beat_i, record_q.reserved};

  always_ff @(posedge clk_i) begin
    beat_q <= beat_i.valid && beat_i.tag == 8'(ATOMIC_TAG);
    if (beat_i.valid) begin
      {record_q, last_q, error_q} <= {beat_i.data[$bits(record_t)-1:0], beat_i.last, beat_i.error};
    end

    case (step_q)
      IDLE: if (start_i) begin
        {step_q, index_q, failed_q, found_o, recent_q} <= {ASK, 7'b0};
        read_o <= '{address_i, replay_i ? len_t'(ATOMIC_RESULTS) * ROW_BYTES : 13'd8, 8'(ATOMIC_TAG)};
      end
      ASK: if (read_pop_i) step_q <= READ;
      READ: if (beat_q) begin
        {index_q, failed_q} <= {index_q + 1'b1, failed_q || error_q};
        // After the PSN has wrapped, two records may name it.
        if (!replay_i || (matches_psn && (recent || !recent_q))) begin
          {found_o, recent_q, original_o} <= {1'b1, recent, record_q.original};
        end
        if (last_q) step_q <= COMPUTE;
      end
      COMPUTE: begin
        {step_q, found_o} <= {DONE, found_o && !failed_q};
        updated_o <= add_i ? original_o + operand_i : operand_i;
        changes_o <= !replay_i && !failed_q && (add_i || original_o == compare_i);
      end
      default: if (finish_i) step_q <= IDLE;
    endcase
    if (rst_i) step_q <= IDLE;
  end

endmodule
