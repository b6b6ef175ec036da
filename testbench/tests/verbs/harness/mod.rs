//! A [`Bench`] is two NICs with their drivers. A [`Job`] is one request on it, with guarded [`Buffer`]s at
//! both ends. A test can stand between the NICs, or play a foreign RC [`Peer`] in place of one.

mod bench;
mod buffer;
mod frames;
mod job;
mod peer;
mod plan;

pub use bench::{Bench, Done, End};
pub use buffer::{Buffer, PAGE};
pub use frames::{Seen, at, icrc, op, reseal};
pub use job::Job;
pub use peer::{ACK, NAK_ACCESS, NAK_INVALID, NAK_OPERATION, NAK_SEQUENCE, Peer, RNR, verdicts};
use plait_driver::{Action, Mode};
use plait_testbench::Setup;
pub use plan::{FIRST_PSNS, MTU, Plan, TIMEOUT};

use crate::system::{on_rig, setup};

/// One of each kind of request.
pub const VERBS: [Action; 5] =
    [Action::Write, Action::Send, Action::Read, Action::FetchAdd, Action::CompareSwap];
/// Those that have a length.
pub const COPIES: [Action; 3] = [Action::Write, Action::Send, Action::Read];

/// Runs a test on new hardware, and gives it the usual plan for a connection in this mode.
pub fn on_bench(setup: &Setup, mode: Mode, test: impl Fn(&mut Bench, Plan)) {
    println!("in {mode:?} mode");
    on_rig(setup, |rig| {
        test(&mut Bench::new(rig), Plan::of(mode));
        Ok(())
    });
}

pub fn in_both_modes(test: impl Fn(&mut Bench, Plan)) {
    for mode in [Mode::Multipath, Mode::Rc] {
        on_bench(&setup(), mode, &test);
    }
}

pub fn in_multipath(test: impl Fn(&mut Bench, Plan)) {
    on_bench(&setup(), Mode::Multipath, test);
}

pub fn in_rc(test: impl Fn(&mut Bench, Plan)) {
    on_bench(&setup(), Mode::Rc, test);
}
