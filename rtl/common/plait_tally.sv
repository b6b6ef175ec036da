// Counts set bits: groups of them in one cycle, and the sum of the groups in the next.
//
// Latency: one cycle, and then an adder tree before `count_o`. Throughput: one count a cycle.
module plait_tally
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256,
  parameter int GROUP = 32
) (
  input  logic             clk_i,
  input  logic             valid_i,
  input  logic [WIDTH-1:0] bits_i,
  output count_t           count_o
);

  typedef logic [$clog2(GROUP):0] group_t;

  group_t [WIDTH/GROUP-1:0] groups_q;

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      for (int at = 0; at < WIDTH / GROUP; at++) groups_q[at] <=
          group_t'($countones(bits_i[GROUP*at+:GROUP]));
    end
  end

  always_comb begin
    count_o = '0;
    for (int at = 0; at < WIDTH / GROUP; at++) count_o += count_t'(groups_q[at]);
  end

endmodule
