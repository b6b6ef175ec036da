// Finds the lowest set bit, by a tree of two-way choices.
//
// Latency: one cycle. Throughput: one search a cycle.
module plait_first_one
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256
) (
  input  logic             clk_i,
  input  logic             valid_i,
  input  logic [WIDTH-1:0] bits_i,
  // WIDTH if no bit is set.
  output count_t           index_o
);

  localparam int LEVELS = $clog2(WIDTH);

  // Each level doubles the groups. The bit at the start of a group speaks for it, in `found` and in each
  // bit of `index`; synthesis removes the others.
  function automatic count_t search(logic [WIDTH-1:0] bits);
    logic [WIDTH-1:0] found = bits;
    logic [WIDTH-1:0] index[LEVELS];
    count_t           answer = '0;
    for (int level = 0; level < LEVELS; level++) begin
      for (int lower = 0; lower < level; lower++) begin
        index[lower] = found & index[lower] | ~found & index[lower] >> (1 << level);
      end
      index[level] = ~found;
      found |= found >> (1 << level);
    end
    for (int level = 0; level < LEVELS; level++) answer[level] = index[level][0];
    return found[0] ? answer : count_t'(WIDTH);
  endfunction

  always_ff @(posedge clk_i) if (valid_i) index_o <= search(bits_i);

endmodule
