// Cuts an extent where its segments end.
//
// Latency: one cycle. Throughput: one segment in two cycles, whether or not the extent touches it.
module plait_splitter
  import plait_wire_pkg::*;
  import plait_regs_pkg::*;
  import plait_engine_pkg::*;
(
  input  logic                    clk_i,
  input  logic                    rst_i,

  input  logic                    valid_i,
  input  extent_t                 extent_i,
  input  segment_t [SEGMENTS-1:0] list_i,
  input  logic                    unreadable_i,
  output logic                    pop_o,

  input  logic                    room_i,
  // It decides on a segment only in a cycle in which that one's region can be read.
  output logic                    asking_o,
  input  logic                    granted_i,
  output logic                    valid_o,
  output part_t                   part_o
);

  logic [$clog2(SEGMENTS)-1:0] index_q;
  segment_t                    segment, segment_q;
  // Bytes of this segment before the extent, those after that, and those that the extent still needs.
  logic [31:0]                 skip, skip_q;
  logic signed [32:0]          ahead_q;
  len_t                        left_q;
  logic                        load, decides, more, more_q, touches, finishes;

  assign load    = valid_i && room_i && !asking_o;
  assign decides = asking_o && granted_i;
  assign skip    = index_q == '0 ? {extent_i.message.offset, 8'b0} : skip_q;

  always_comb begin
    segment = '{extent_i.message.key, extent_i.message.length, extent_i.message.address};
    more    = 1'b0;
    if (extent_i.listed) begin
      segment = list_i[index_q];
      for (int at = 1; at < SEGMENTS; at++) more |= at > int'(index_q) && list_i[at].length != '0;
    end
  end

  assign touches  = ahead_q > 0;
  // Whoever gives an extent with no list has made sure that it fits.
  assign finishes = !extent_i.listed || ahead_q >= signed'(33'(left_q));

  always_comb begin
    part_o = '{segment_q, skip_q, left_q, 1'b1, MISHAP_NONE, extent_i.right, extent_i.domain};
    if (unreadable_i) part_o.mishap = MISHAP_DMA;
    else if (finishes && extent_i.exact && (more_q || ahead_q != 33'(left_q))) part_o.mishap = MISHAP_LENGTH;
    else if (!finishes && index_q == '1) part_o.mishap = MISHAP_LENGTH;
    else if (!finishes) {part_o.len, part_o.last} = {len_t'(ahead_q), 1'b0};
  end

  assign pop_o   = decides && (unreadable_i || finishes || index_q == '1);
  assign valid_o = pop_o || (decides && touches);

  always_ff @(posedge clk_i) begin
    asking_o <= load || (asking_o && !granted_i);
    if (load) begin
      {segment_q, skip_q, more_q} <= {segment, skip, more};
      ahead_q <= 33'(segment.length) - 33'(skip);
      if (index_q == '0) left_q <= extent_i.len;
    end
    if (decides) begin
      index_q <= pop_o ? '0 : index_q + 1'b1;
      if (touches) {skip_q, left_q} <= {32'b0, left_q - len_t'(ahead_q)};
      else skip_q <= 32'(-ahead_q);
    end
    if (rst_i) {asking_o, index_q} <= '0;
  end

endmodule
