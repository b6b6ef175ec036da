// Follows any one item through a queue. It must come out after exactly those that went in before it, and
// unchanged; nothing may come out that did not go in; and the oldest item may not be kept back.
module order #(
  parameter int WIDTH    = 1,
  parameter int MOST     = 4,
  // The cycles that the queue may take to offer an item that is due.
  parameter int PATIENCE = 2
) (
  input  logic                      clk_i,
  input  logic                      rst_i,
  // Follow the item that goes in now.
  input  logic                      pick_i,
  input  logic                      push_i,
  input  logic [WIDTH-1:0]          item_i,
  input  logic                      due_i,
  input  logic                      valid_i,
  input  logic [WIDTH-1:0]          head_i,
  input  logic                      pop_i,
  output logic [$clog2(MOST+1)-1:0] count_o,
  output logic                      holds_o
);

  typedef logic [$clog2(MOST+1)-1:0] count_t;

  // Its place in the queue, from 1; zero while none is followed.
  count_t           place_q;
  logic [WIDTH-1:0] item_q;
  logic [2:0]       waited_q;

  always_ff @(posedge clk_i) begin
    count_o  <= count_o + count_t'(push_i) - count_t'(pop_i);
    waited_q <= count_o != '0 && due_i && !valid_i ? waited_q + 1'b1 : '0;
    if (place_q != '0) place_q <= place_q - count_t'(pop_i);
    else if (push_i && pick_i) {place_q, item_q} <= {count_o + count_t'(!pop_i), item_i};
    if (rst_i) {count_o, place_q, waited_q} <= '0;
  end

  assign holds_o = (!valid_i || (count_o != '0 && (place_q != 1 || head_i == item_q)))
      && waited_q <= 3'(PATIENCE);

endmodule
