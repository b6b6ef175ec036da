//! The declarations shared with `cpp/simulation.hpp`.

pub(crate) use ffi::{RawPort, Simulation, design_names, new_simulation};

#[cxx::bridge(namespace = "plait")]
mod ffi {
    /// A port of the top module.
    struct RawPort {
        name: String,
        is_input: bool,
        width: u32,
        /// The value, little-endian. It stays at this address for the life of the simulation.
        storage: *mut u8,
        /// Bytes of storage: 1, 2, 4, 8, or a multiple of 4 above that.
        size: usize,
    }

    unsafe extern "C++" {
        include!("simulation.hpp");

        type Simulation;

        /// The designs that were built.
        fn design_names() -> Vec<String>;
        /// `seed` must be positive. `vcd_fd` is -1, or stays open for the life of the simulation.
        fn new_simulation(name: &str, seed: i32, vcd_fd: i32) -> Result<UniquePtr<Simulation>>;
        /// Every port but the clock, by name.
        fn ports(&self) -> Vec<RawPort>;
        /// Evaluates with the clock low.
        fn settle(self: Pin<&mut Self>) -> Result<()>;
        /// Records the settled cycle in the waveform, then evaluates a rising edge.
        fn rise(self: Pin<&mut Self>) -> Result<()>;
        /// Leaves out of the waveform the cycles before `first`, and those from `end` on.
        fn draw_only(self: Pin<&mut Self>, first: u64, end: u64);
        /// Completes the waveform, if there is one.
        fn close_vcd(self: Pin<&mut Self>) -> Result<()>;
    }
}
