//! The plait multipath transport.

mod settings;

pub use settings::{MAX_SLOTS, MAX_SPAN, RNR_FOREVER, Settings};
