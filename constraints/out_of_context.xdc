# The application block alone, at 250 MHz. Inside Corundum it needs no constraints: it has one clock, which the
# PCIe core defines.

create_clock -name clk -period 4.000 [get_ports clk]

# The logic outside gets a quarter of the cycle on every port that plait uses. The other taps are only wires.
set used [get_ports {rst *_app_ctrl_* *data_dma_* *_axis_if_*}]
set_input_delay -clock clk 1.000 [filter $used {DIRECTION == IN}]
set_output_delay -clock clk 1.000 [filter $used {DIRECTION == OUT}]
