//! Turns scripts into events and the model's answers to them, and plays those to the RTL.

mod connection;
mod pipeline;
pub mod receiving;

pub use connection::{any_settings, usual_settings};

/// The parameters of a pair of designs in `designs.txt`.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub bitmap: u32,
}

const QPS: u16 = 16;
const BUILDS: [Build; 2] = [Build { bitmap: 64 }, Build { bitmap: 512 }];

/// `event_e`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Posted,
    Connect,
    Reset,
    Flush,
    Cap,
    Packet,
}
