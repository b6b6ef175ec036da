//! Packets that cannot be written, and the feedback that owns up to them.

use plait_transport::Ruling;
use plait_wire::{Feedback, Psn, Status};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::layout::{Mishap, Sequel};
use crate::harness::Unit;

/// PSNs and receive entries are counted from here, so that they wrap.
pub const FIRST: Psn = Psn::new(Psn::SPACE - 6);

/// The earliest packet that could not be written.
#[derive(Clone, Copy)]
pub struct Hole {
    pub at: usize,
    pub mishap: Mishap,
}

pub fn psn(at: usize) -> Psn {
    FIRST + at as u32
}

/// A sequel for each write of a packet. Now and then one meets one of `mishaps`, which may move the hole.
pub fn write(
    unit: &mut Unit,
    sequel: Sequel,
    at: usize,
    mishaps: &[Mishap],
    hole: &mut Option<Hole>,
) -> Vec<(Sequel, bool)> {
    let writes = if mishaps.is_empty() { 1 } else { unit.noise.random_range(1..4) };
    let one = |left| {
        let [fails, in_write] = unit.toss([10, 50]);
        let mishap = mishaps.choose(&mut unit.noise).copied().filter(|_| fails);
        if let Some(mishap) = mishap.filter(|_| hole.is_none_or(|hole| at < hole.at)) {
            *hole = Some(Hole { at, mishap });
        }
        let error = in_write && mishap == Some(Mishap::Dma);
        let mishap = mishap.filter(|_| !error).unwrap_or(Mishap::None);
        (Sequel { closing: left == 0, mishap, ..sequel }, error)
    };
    (0..writes).rev().map(one).collect()
}

/// The PSN that feedback is for. Once the hole's turn has come, that is the hole's.
pub fn named([at, cumulative]: [usize; 2], hole: Option<Hole>) -> Psn {
    psn(hole.map(|hole| hole.at).filter(|&hole| hole < cumulative).unwrap_or(at))
}

/// Feedback that claims nothing from the hole on.
pub fn honest(ruling: Ruling, [at, cumulative]: [usize; 2], hole: Hole, status: Status) -> Ruling {
    let status =
        if named([at, cumulative], Some(hole)) == psn(hole.at) { status } else { ruling.feedback.status };
    let feedback =
        Feedback { cumulative: psn(cumulative.min(hole.at)), received: 0, status, ..ruling.feedback };
    Ruling { feedback, lost: ruling.lost.filter(|_| cumulative <= hole.at), ..ruling }
}

pub fn local_status(mishap: Mishap) -> Status {
    match mishap {
        Mishap::Access => Status::LocalAccess,
        Mishap::Length => Status::RemoteLength,
        _ => Status::LocalDma,
    }
}
