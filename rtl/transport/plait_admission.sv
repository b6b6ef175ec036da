// Whether a packet may be carried out, whatever its PSN: its lengths, the rights it needs, its receive entry.
//
// s1 finds where it ends, s2 judges.
module plait_admission
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_transport_pkg::*;
(
  input  logic     clk_i,
  input  pipe_t    pipe_i,

  input  form_t    s1_form_i,
  input  message_t s1_message_i,
  input  len_t     s1_payload_i,
  input  mtu_t     s1_mtu_i,
  // What the QP accepts; and what the packet's own key allows, over the whole message.
  input  rights_t  s2_accepts_i,
  input  rights_t  s2_rights_i,
  input  logic     s2_posted_i,
  // There is no time for an atomic.
  input  logic     s2_busy_i,

  output logic [31:0] s2_end_o,
  output status_e  s3_status_o,
  // It ends a message that has a receive entry.
  output logic     s3_fills_entry_o
);

  form_t       s2_form_q;
  logic [32:0] s2_end_q;
  logic [31:0] s2_length_q;
  logic        s2_too_long_q, s2_full_q, s2_empty_q, s2_ragged_q, s2_aligned_q, s2_over, s2_exact, s2_misfit,
      s2_denied;
  logic        s2_bad_size, s2_needs_entry, unused;
  rights_t     s2_needs;

  assign unused   = ^{pipe_i, s1_message_i};
  assign s2_end_o = 32'(s2_end_q);
  assign s2_over  = s2_end_q > 33'(s2_length_q) || s2_length_q > MAX_MESSAGE;
  assign s2_exact = s2_end_q == 33'(s2_length_q);
  // Only a message's last packet may be ragged, or in RC short. Only one that is also the first may be empty.
  assign s2_bad_size = s2_too_long_q || (!s2_form_q.rc ? s2_ragged_q && !s2_exact
      : s2_form_q.last ? s2_empty_q && !s2_form_q.first : !s2_full_q);

  always_comb begin
    s2_needs = '0;
    case (s2_form_q.operation)
      OP_WRITE: begin
        s2_needs.remote_write = 1'b1;
        s2_misfit = s2_bad_size || s2_over
            || (s2_form_q.rc ? s2_form_q.last != s2_exact : s2_form_q.immediate && !s2_exact);
      end
      OP_SEND: begin
        s2_misfit = s2_bad_size || !s2_accepts_i.local_write
            || (s2_form_q.rc ? s2_end_q > 33'(MAX_MESSAGE) : s2_over || (s2_form_q.immediate && !s2_exact));
      end
      OP_READ: begin
        s2_needs.remote_read = 1'b1;
        s2_misfit            = s2_over || (s2_exact && s2_length_q != '0);
      end
      OP_COMPARE_SWAP, OP_FETCH_ADD: {s2_needs.remote_atomic, s2_misfit} = {1'b1, !s2_aligned_q};
      default:                       s2_misfit = s2_too_long_q || s2_form_q.operation == OP_UNSUPPORTED;
    endcase
  end

  assign s2_needs_entry = s2_form_q.operation == OP_SEND || s2_form_q.immediate;
  // An empty message has no key, and a later packet of an RC message relies on the first.
  assign s2_denied = (s2_needs & ~s2_accepts_i) != '0
      || ((s2_needs & ~s2_rights_i) != '0 && s2_length_q != '0 && (s2_form_q.first || !s2_form_q.rc));

  always_ff @(posedge clk_i) begin
    if (pipe_i.valid[1]) begin
      {s2_form_q, s2_length_q} <= {s1_form_i, s1_message_i.length};
      s2_end_q      <= 33'({s1_message_i.offset, 8'b0}) + 33'(s1_payload_i);
      s2_too_long_q <= s1_payload_i > mtu_bytes(s1_mtu_i);
      s2_full_q     <= s1_payload_i == mtu_bytes(s1_mtu_i);
      s2_empty_q    <= s1_payload_i == '0;
      s2_ragged_q   <= s1_payload_i[7:0] != '0 || s1_payload_i == '0;
      s2_aligned_q  <= s1_message_i.address[2:0] == '0;
    end
    if (pipe_i.valid[2]) begin
      s3_fills_entry_o <= s2_form_q.operation != OP_SEND ? s2_form_q.immediate
          : s2_form_q.rc ? s2_form_q.last : s2_exact;
      if (s2_misfit) s3_status_o <= STATUS_REMOTE_LENGTH;
      else if (s2_denied) s3_status_o <= STATUS_REMOTE_ACCESS;
      else if (s2_needs_entry ? !s2_posted_i : s2_needs.remote_atomic && s2_busy_i) s3_status_o <=
          STATUS_NOT_READY;
      else s3_status_o <= STATUS_OK;
    end
  end

endmodule
