//! Turns scripts into events and the model's answers to them, and plays those to the RTL.

mod connection;
pub mod layout;
pub mod listener;
pub mod mix;
pub mod network;
mod pipeline;
pub mod receiving;
mod script;
mod sender_ports;
pub mod sending;
pub mod shapes;
pub mod traffic;
pub mod work;

pub use connection::{Connection, Half, any_policy, any_settings, open_policy, usual_settings};
pub use sender_ports::Cause;

use crate::harness::layout::Kind;

/// The parameters of a pair of designs in `designs.txt`.
#[derive(Clone, Copy, Debug)]
pub struct Build {
    pub bitmap: u32,
    pub slots: usize,
}

const QPS: u16 = 16;
const BUILDS: [Build; 2] = [Build { bitmap: 64, slots: 4 }, Build { bitmap: 512, slots: 16 }];
