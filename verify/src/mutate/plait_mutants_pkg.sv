// The switches of the planted faults. PLAIT_MUTANTS has a character for each, and `1` turns it on.
package plait_mutants_pkg;
  localparam int COUNT = 1;

  function automatic logic [COUNT-1:0] read_switches();
    logic [COUNT-1:0] switches;
    for (int at = 0; at < COUNT; at++) begin
      switches[at] = $c1("(getenv(\"PLAIT_MUTANTS\") && getenv(\"PLAIT_MUTANTS\")[", at, "] == '1')");
    end
    return switches;
  endfunction

  logic [COUNT-1:0] on = read_switches();
endpackage
