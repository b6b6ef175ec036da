// The opcodes of the base transport header, in both modes, and the headers that each implies.
package plait_opcodes_pkg;
  import plait_wire_pkg::*;

  typedef struct packed {
    logic [7:0] code;
    form_t      form;
  } opcode_t;

  // The flags of a form_t.
  localparam logic [3:0] PLAIN = 4'b0000, IMMEDIATE = 4'b0001;
  localparam logic [3:0] RC_MIDDLE = 4'b1000, RC_LAST = 4'b1010, RC_FIRST = 4'b1100, RC_ONLY = 4'b1110;

  localparam int OPCODES = 35;
  // A constant table would only clutter waveforms.
  /* verilator tracing_off */
  localparam opcode_t [OPCODES-1:0] KNOWN = {
    {8'h00, OP_SEND, RC_FIRST},
    {8'h01, OP_SEND, RC_MIDDLE},
    {8'h02, OP_SEND, RC_LAST},
    {8'h03, OP_SEND, RC_LAST | IMMEDIATE},
    {8'h04, OP_SEND, RC_ONLY},
    {8'h05, OP_SEND, RC_ONLY | IMMEDIATE},
    {8'h06, OP_WRITE, RC_FIRST},
    {8'h07, OP_WRITE, RC_MIDDLE},
    {8'h08, OP_WRITE, RC_LAST},
    {8'h09, OP_WRITE, RC_LAST | IMMEDIATE},
    {8'h0a, OP_WRITE, RC_ONLY},
    {8'h0b, OP_WRITE, RC_ONLY | IMMEDIATE},
    {8'h0c, OP_READ, RC_ONLY},
    {8'h0d, OP_READ_RESPONSE, RC_FIRST},
    {8'h0e, OP_READ_RESPONSE, RC_MIDDLE},
    {8'h0f, OP_READ_RESPONSE, RC_LAST},
    {8'h10, OP_READ_RESPONSE, RC_ONLY},
    {8'h11, OP_ACKNOWLEDGE, RC_ONLY},
    {8'h12, OP_ATOMIC_RESPONSE, RC_ONLY},
    {8'h13, OP_COMPARE_SWAP, RC_ONLY},
    {8'h14, OP_FETCH_ADD, RC_ONLY},
    {8'h81, OP_CNP, RC_ONLY},
    {8'he0, OP_WRITE, PLAIN},
    {8'he1, OP_WRITE, IMMEDIATE},
    {8'he2, OP_SEND, PLAIN},
    {8'he3, OP_SEND, IMMEDIATE},
    {8'he4, OP_READ, PLAIN},
    {8'he5, OP_COMPARE_SWAP, PLAIN},
    {8'he6, OP_FETCH_ADD, PLAIN},
    {8'he7, OP_READ_RESPONSE, PLAIN},
    {8'he8, OP_ATOMIC_RESPONSE, PLAIN},
    {8'hfc, OP_PULL_PROBE, PLAIN},
    {8'hfd, OP_PROBE_RESPONSE, PLAIN},
    {8'hfe, OP_PROBE, PLAIN},
    {8'hff, OP_FEEDBACK, PLAIN}
  };
  /* verilator tracing_on */

  function automatic form_t decode(logic [7:0] code);
    form_t form = code[7:5] == '0 ? {OP_UNSUPPORTED, RC_ONLY} : {OP_FOREIGN, PLAIN};
    for (int at = 0; at < OPCODES; at++) if (KNOWN[at].code == code) form = KNOWN[at].form;
    return form;
  endfunction

  function automatic logic [7:0] encode(form_t form);
    logic [7:0] code = '0;
    for (int at = 0; at < OPCODES; at++) if (KNOWN[at].form == form) code |= KNOWN[at].code;
    return code;
  endfunction

  // Before the payload, in a frame with no VLAN tag.
  function automatic fill_t header_bytes(form_t form);
    if (!form.rc) return is_atomic(form.operation) ? 7'd98 : form.immediate ? 7'd90 : 7'd82;
    case (form.operation)
      OP_WRITE, OP_SEND: begin
        if (form.operation == OP_WRITE && form.first) return form.immediate ? 7'd74 : 7'd70;
        return form.immediate ? 7'd58 : 7'd54;
      end
      OP_READ, OP_CNP:                  return 7'd70;
      OP_COMPARE_SWAP, OP_FETCH_ADD:    return 7'd82;
      OP_READ_RESPONSE, OP_ACKNOWLEDGE: return form.first || form.last ? 7'd58 : 7'd54;
      OP_ATOMIC_RESPONSE:               return 7'd66;
      default:                          return 7'd54;
    endcase
  endfunction

  // What follows the BTH of an RC packet, first byte in the highest bits.
  typedef logic [223:0] rc_extension_t;
  // The bits of a header_t below its BTH.
  localparam int EXTENSION_END = $bits(header_t) - 8 * 54;

  function automatic rc_extension_t to_rc(form_t form, body_t body);
    logic unused = ^{form, body.message.offset};
    case (form.operation)
      OP_WRITE, OP_SEND, OP_READ: begin
        if (form.operation == OP_SEND || !form.first) return {body.extra.immediate, 192'b0};
        return {body.message.address, body.message.key, body.message.length, body.extra.immediate, 64'b0};
      end
      OP_COMPARE_SWAP,
          OP_FETCH_ADD: return {body.message.address, body.message.key, body.extra, body.compare};
      OP_CNP:                        return '0;
      default:                       return {body.message.key, body.message.address, 128'b0};
    endcase
  endfunction

  // Fields that the packet lacks are junk.
  function automatic body_t from_rc(form_t form, rc_extension_t bytes);
    body_t body;
    logic  unused = ^form;
    {body.message.address, body.message.key, body.extra, body.compare} = bytes;
    {body.message.offset, body.message.length} = {24'b0, body.extra.immediate};
    if (form.immediate) begin
      body.extra.immediate = form.operation == OP_WRITE && form.first ? bytes[95:64] : bytes[223:192];
    end
    if (form.operation inside {OP_ACKNOWLEDGE, OP_ATOMIC_RESPONSE}) begin
      {body.message.key, body.message.address} = bytes[223:128];
    end
    return body;
  endfunction

endpackage
