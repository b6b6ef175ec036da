//! What a sender's scripts are made of.

use plait_transport::Tuning;
use plait_wire::{Feedback, Status, Ticks};

use super::network::Weather;
use super::sender_ports::Cause;
use super::work::Load;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Post this many more requests.
    Post(u16),
    /// This many of the turns, timers and feedback that the sender is due, in order of time.
    Run {
        events: u32,
        load: Load,
        weather: Weather,
    },
    /// Let time pass with no event.
    Sleep(Ticks),
    /// A timer event, this long after the sender wants it.
    Wake(i8),
    Forge(Forgery),
    /// Of the PSN this far past the cumulative one.
    Fault(i8, Status),
    /// Of a response with this PSN, which may have another epoch or mode.
    Query(Place, bool),
    Tune(Tuning),
    /// If the QP has stopped, connect it afresh and post to it.
    Revive,
    Just(Cause),
}

/// Feedback that no receiver gave, described from where the sender stands.
#[derive(Clone, Copy, Debug)]
pub struct Forgery {
    pub psn: Place,
    pub cumulative: Place,
    /// From the PSN reported lost to the one answered.
    pub lost: Option<i16>,
    pub age: Ticks,
    /// Without a port, it takes the slot's true one.
    pub slot: u8,
    pub port: Option<u16>,
    pub held: u16,
    pub resend: bool,
    pub misdirected: bool,
    /// It is this NIC's own, if the QP waits for responses.
    pub landed: bool,
    pub rest: Feedback,
}

/// A PSN, by its distance from one end of those outstanding.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Cumulative(i32),
    Next(i32),
}
