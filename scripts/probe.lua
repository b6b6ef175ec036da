-- Shows that tshark runs scripts, and has found the constants that a dissector needs.
if base and base.HEX then
  print("Lua runs")
end
