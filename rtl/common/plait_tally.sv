// Counts set bits: three levels of plait_sixes in one cycle, and the sum of what is left in the next.
//
// Latency: one cycle, and then an adder tree before `count_o`. Throughput: one count a cycle.
module plait_tally
  import plait_transport_pkg::*;
#(
  parameter int WIDTH = 256
) (
  input  logic             clk_i,
  input  logic             valid_i,
  input  logic [WIDTH-1:0] bits_i,
  output count_t           count_o
);

  localparam int FIRST = (WIDTH + 5) / 6, SECOND = (FIRST + 5) / 6, THIRD = (SECOND + 5) / 6;

  logic [2:0][FIRST-1:0]  first;
  logic [8:0][SECOND-1:0] second;
  logic [26:0][THIRD-1:0] third, third_q;

  plait_sixes #(.VECTORS(1), .WIDTH(WIDTH)) u_first (.bits_i, .bits_o(first));
  plait_sixes #(.VECTORS(3), .WIDTH(FIRST)) u_second (.bits_i(first), .bits_o(second));
  plait_sixes #(.VECTORS(9), .WIDTH(SECOND)) u_third (.bits_i(second), .bits_o(third));

  always_ff @(posedge clk_i) if (valid_i) third_q <= third;

  // The ones, twos and fours of a count make a number. Its weight is that of the two levels before.
  always_comb begin
    count_o = '0;
    for (int vector = 0; vector < 9; vector++) begin
      for (int at = 0; at < THIRD; at++) begin
        count_o += count_t'({third_q[3*vector+2][at], third_q[3*vector+1][at], third_q[3*vector][at]})
            << vector / 3 + vector % 3;
      end
    end
  end

endmodule
