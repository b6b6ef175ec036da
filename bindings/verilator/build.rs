//! Turns the RTL into C++ with Verilator, compiles it and links it behind the bridge.

fn main() {
    plait_verilate::build_binding(cfg!(feature = "engine"), cfg!(feature = "units"));
}
