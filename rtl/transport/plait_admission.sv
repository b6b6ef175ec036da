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
  logic [4:0]  s2_mtus_q;
  logic        s2_more_q, s2_empty_q, s2_ragged_q, s2_aligned_q, s2_bounded, s2_exact, s2_misfit, s2_denied;
  logic        s2_too_long, s2_full, s2_bad_size, s2_needs_entry, s3_misfit_q, s3_denied_q;
  logic        s3_over_q, s3_waits_q, unused;
  rights_t     s2_needs;

  // MAX_MESSAGE is a power of two, so this needs no carry chain.
  function automatic logic exceeds_most(logic [32:0] bytes);
    return bytes[32] || ((32'(bytes) & MAX_MESSAGE) != '0 && (32'(bytes) & ~MAX_MESSAGE) != '0);
  endfunction

  assign unused   = ^{pipe_i, s1_message_i};
  assign s2_end_o = 32'(s2_end_q);
  assign s2_exact = s2_end_q == 33'(s2_length_q);
  assign s2_full  = s2_mtus_q == 5'd1 && !s2_more_q;

  assign s2_too_long = s2_mtus_q != '0 && !s2_full;
  // Only a message's last packet may be ragged, or in RC short. Only one that is also the first may be empty.
  assign s2_bad_size = s2_too_long || (!s2_form_q.rc ? s2_ragged_q && !s2_exact
      : s2_form_q.last ? s2_empty_q && !s2_form_q.first : !s2_full);

  always_comb begin
    {s2_needs, s2_bounded} = '0;
    case (s2_form_q.operation)
      OP_WRITE: begin
        {s2_needs.remote_write, s2_bounded} = '1;
        s2_misfit =
            s2_bad_size || (s2_form_q.rc ? s2_form_q.last != s2_exact : s2_form_q.immediate && !s2_exact);
      end
      OP_SEND: begin
        s2_bounded = !s2_form_q.rc;
        s2_misfit =
            s2_bad_size || !s2_accepts_i.local_write || (!s2_form_q.rc && s2_form_q.immediate && !s2_exact);
      end
      OP_READ: {s2_needs.remote_read, s2_bounded, s2_misfit} = {2'b11, s2_exact && s2_length_q != '0};
      OP_COMPARE_SWAP, OP_FETCH_ADD: {s2_needs.remote_atomic, s2_misfit} = {1'b1, !s2_aligned_q};
      default: s2_misfit = s2_too_long || s2_form_q.operation == OP_UNSUPPORTED;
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
      // The payload in whole MTUs, and whether anything is left over.
      s2_mtus_q     <= s1_payload_i[12:8] >> s1_mtu_i;
      s2_more_q     <= s1_payload_i[7:0] != '0 || (s1_payload_i[12:8] & ~(5'h1f << s1_mtu_i)) != '0;
      s2_empty_q    <= s1_payload_i == '0;
      s2_ragged_q   <= s1_payload_i[7:0] != '0 || s1_payload_i == '0;
      s2_aligned_q  <= s1_message_i.address[2:0] == '0;
    end
    if (pipe_i.valid[2]) begin
      s3_fills_entry_o <= s2_form_q.operation != OP_SEND ? s2_form_q.immediate
          : s2_form_q.rc ? s2_form_q.last : s2_exact;
      {s3_misfit_q, s3_denied_q} <= {s2_misfit, s2_denied};
      // Only an RC SEND does not tell its message's length.
      s3_over_q <= s2_bounded ? s2_end_q > 33'(s2_length_q) || exceeds_most(33'(s2_length_q))
          : s2_form_q.operation == OP_SEND && exceeds_most(s2_end_q);
      s3_waits_q <= s2_needs_entry ? !s2_posted_i : s2_needs.remote_atomic && s2_busy_i;
    end
  end

  assign s3_status_o = s3_misfit_q || s3_over_q ? STATUS_REMOTE_LENGTH : s3_denied_q ? STATUS_REMOTE_ACCESS
      : s3_waits_q ? STATUS_NOT_READY : STATUS_OK;

endmodule
