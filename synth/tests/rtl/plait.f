sample.sv
