// Finds the lowest set bit, by searching every group of 16 and taking the first that has one.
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

  localparam int GROUP = 16, GROUPS = WIDTH / GROUP;

  function automatic count_t search(logic [GROUPS-1:0][GROUP-1:0] groups);
    logic [31:0] found = '0, first;
    logic [3:0]  place = '0;
    for (int at = 0; at < GROUPS; at++) found[at] = groups[at] != '0;
    first = lowest_only(found);
    for (int at = 0; at < GROUPS; at++) place |= first[at] ? 4'(lowest(32'(groups[at]))) : '0;
    return found != '0 ? count_t'({lowest(found), place}) : count_t'(WIDTH);
  endfunction

  always_ff @(posedge clk_i) if (valid_i) index_o <= search(bits_i);

endmodule
