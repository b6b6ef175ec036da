// One level of a funnel or a rotator: a choice among two or four slices, which is one LUT a bit.
//
// It is mapped on its own. Synthesis that sees several levels at once spends half as many LUTs again.
(* keep_hierarchy = "yes" *)
module plait_choice #(
  parameter int WIDTH = 1,
  parameter int STEP  = 1,
  parameter int WAYS  = 4
) (
  input  logic [WIDTH+STEP*(WAYS-1)-1:0] bits_i,
  input  logic [$clog2(WAYS)-1:0]        way_i,
  output logic [WIDTH-1:0]               bits_o
);

  if (WAYS == 2) begin : g_two
    assign bits_o = way_i ? bits_i[STEP+:WIDTH] : bits_i[0+:WIDTH];
  end else begin : g_four
    assign bits_o = way_i[1] ? (way_i[0] ? bits_i[3*STEP+:WIDTH] : bits_i[2*STEP+:WIDTH])
        : way_i[0] ? bits_i[STEP+:WIDTH] : bits_i[0+:WIDTH];
  end

endmodule
