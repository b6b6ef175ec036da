// The ring that Corundum's DMA engine fills from host memory, and that is read a row at a time.
//
// Segments of 512 bits hold every other row each. Segments of 256 bits hold half of every row.
//
// Latency: one cycle from a write to `done_o`, and one from a read to its row. Throughput: a write to each
// segment and a read in every cycle; it never stalls.
module plait_app_read_ram
  import plait_wire_pkg::*;
  import plait_app_pkg::*;
#(
  parameter int SEGMENT_BITS = 512,
  parameter int ADDRESS_BITS = 10
) (
  input  logic                                        clk_i,
  input  logic                                        rst_i,

  input  segments_t                                   write_i,
  input  logic [RAM_SEGMENTS-1:0][ADDRESS_BITS-1:0]   write_at_i,
  input  logic [RAM_SEGMENTS-1:0][SEGMENT_BITS/8-1:0] enables_i,
  input  logic [RAM_SEGMENTS-1:0][SEGMENT_BITS-1:0]   data_i,
  output segments_t                                   done_o,

  input  logic                                        read_i,
  input  ring_row_t                                   read_at_i,
  output row_t                                        row_o
);

  // The rows side by side in the segments.
  localparam int ABREAST = RAM_SEGMENTS * SEGMENT_BITS / $bits(row_t), DEPTH = RING_ROWS / ABREAST;
  // A block RAM is this wide.
  localparam int LANE_BYTES = 8;

  typedef logic [$clog2(DEPTH)-1:0] line_t;

  logic [RAM_SEGMENTS*SEGMENT_BITS-1:0] line;
  logic                                 odd_q, unused;

  assign row_o  = odd_q ? line[$bits(line)-1-:$bits(row_t)] : line[$bits(row_t)-1:0];
  // A transfer that runs past the end of the ring wraps.
  assign unused = ^write_at_i;

  always_ff @(posedge clk_i) begin
    done_o <= rst_i ? '0 : write_i;
    odd_q  <= read_at_i[0];
  end

  for (genvar segment = 0; segment < RAM_SEGMENTS; segment++) begin : g_segment
    line_t                     at_q;
    logic [SEGMENT_BITS/8-1:0] enables_q;
    logic [SEGMENT_BITS-1:0]   data_q;

    always_ff @(posedge clk_i) begin
      {at_q, data_q} <= {line_t'(write_at_i[segment]), data_i[segment]};
      enables_q      <= write_i[segment] ? enables_i[segment] : '0;
    end

    for (genvar first = 0; first < SEGMENT_BITS / 8; first += LANE_BYTES) begin : g_lane
      (* ram_style = "block" *) logic [8*LANE_BYTES-1:0] words[DEPTH];
      logic [8*LANE_BYTES-1:0] word_q;

      assign line[SEGMENT_BITS*segment+8*first+:8*LANE_BYTES] = word_q;

      always_ff @(posedge clk_i) begin
        if (read_i) word_q <= words[read_at_i[$bits(ring_row_t)-1-:$bits(line_t)]];
        for (int at = 0; at < LANE_BYTES; at++) begin
          if (enables_q[first+at]) words[at_q][8*at+:8] <= data_q[8*(first+at)+:8];
        end
      end
    end
  end

endmodule
