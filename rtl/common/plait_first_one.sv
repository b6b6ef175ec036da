// Finds the lowest set bit: it searches every group of 16, and chooses the first group that has one.
//
// Latency: one cycle. Throughput: one search a cycle.
module plait_first_one
  import plait_transport_pkg::*;
#(
  parameter int WIDTH       = 256,
  // The choice comes after the register, for callers with less time before it than after.
  parameter bit CHOOSE_LATE = 1'b0
) (
  input  logic             clk_i,
  input  logic             valid_i,
  input  logic [WIDTH-1:0] bits_i,
  // WIDTH if no bit is set.
  output count_t           index_o
);

  localparam int GROUPS = WIDTH / 16;

  typedef struct packed {
    logic [GROUPS-1:0]      found;
    logic [GROUPS-1:0][3:0] places;
  } groups_t;

  function automatic groups_t search(logic [WIDTH-1:0] bits);
    groups_t groups;
    for (int at = 0; at < GROUPS; at++) begin
      groups.found[at]  = bits[16*at+:16] != '0;
      groups.places[at] = 4'(lowest(32'(bits[16*at+:16])));
    end
    return groups;
  endfunction

  function automatic count_t choose(groups_t groups);
    logic [GROUPS-1:0] first = GROUPS'(lowest_only(32'(groups.found)));
    logic [3:0]        place = '0;
    for (int at = 0; at < GROUPS; at++) place |= first[at] ? groups.places[at] : '0;
    return count_t'({lowest(32'(groups.found)), place}) | (groups.found == '0 ? count_t'(WIDTH) : '0);
  endfunction

  if (CHOOSE_LATE) begin : g_late
    groups_t groups_q;

    always_ff @(posedge clk_i) if (valid_i) groups_q <= search(bits_i);
    assign index_o = choose(groups_q);
  end else begin : g_early
    always_ff @(posedge clk_i) if (valid_i) index_o <= choose(search(bits_i));
  end

endmodule
