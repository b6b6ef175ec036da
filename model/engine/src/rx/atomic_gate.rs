//! Keeps atomics from crowding out other packets, and those of one QP from crowding out another's.
//!
//! An atomic holds up everything behind it for a DMA read, so they are let in one at a time. While packets
//! pile up, only one is carried out after each rest, and the others are told that the receiver is not ready.
//!
//! A flood would take every such turn. So a QP that has had none in this round or the last may borrow one,
//! which doubles the next rest. A round ends only when nobody has wanted a loan for all of [`LULL`], so every
//! QP that tries that often gets its turn, however many others flood.

use plait_wire::QpId;

use super::ARRIVALS;
use crate::Cycle;

/// A quarter of each queue; and long enough to clear what one atomic leaves behind at line rate.
const MANY_PACKETS: usize = ARRIVALS / 4;
const MANY_ROWS: usize = 256;
const REST: Cycle = 2048;
/// 65 µs, which is several of the usual waits for a receiver that is not ready.
const LULL: Cycle = 16_384;
/// Rounds wrap, so a QP that has long been idle sits out two in this many.
const ROUNDS: u8 = 16;

/// What to do with an atomic that is next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Welcome {
    Enter,
    /// It enters out of turn.
    Lend,
    Hold,
    Refuse,
}

/// What became of the packet that was next in a cycle.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Front {
    Waits(QpId),
    AtomicEnters(QpId),
    /// There was none, or it was no atomic and has entered.
    Clear,
}

#[derive(Debug)]
pub(crate) struct AtomicGate {
    pub welcome: Welcome,
    /// Atomics between the receiver's entry and the placer's exit.
    inside: usize,
    /// The QP of the last atomic that was let in, and whether that was on loan.
    guest: (QpId, bool),
    /// The next packet has waited a cycle, in which its QP's last turn was looked up.
    has_looked: bool,
    rested_at: Cycle,
    repaid_at: Cycle,
    /// Cycles of this round since the last loan was repaid.
    lull: Cycle,
    round: u8,
    /// The round of each QP's last turn.
    turns: Vec<u8>,
}

impl AtomicGate {
    pub fn new(qps: usize) -> Self {
        Self {
            welcome: Welcome::Enter,
            inside: 0,
            guest: (QpId(0), false),
            has_looked: false,
            rested_at: 0,
            repaid_at: 0,
            lull: 0,
            round: 2,
            turns: vec![0; qps],
        }
    }

    /// Ends a cycle that began with this many packets waiting and rows claimed. An atomic may have `left` the
    /// placer in it, having read memory or not.
    #[inline]
    pub fn tick(&mut self, now: Cycle, [packets, rows]: [usize; 2], front: Front, left: Option<bool>) {
        if let Front::AtomicEnters(qp) = front {
            self.inside += 1;
            if self.welcome != Welcome::Refuse {
                self.guest = (qp, self.welcome == Welcome::Lend);
            }
        }
        let (is_piled, lends) = (packets > MANY_PACKETS || rows > MANY_ROWS, now >= self.repaid_at);
        let welcome = match front {
            _ if !is_piled || now >= self.rested_at => Welcome::Enter,
            _ if !lends => Welcome::Refuse,
            Front::Waits(qp) if self.has_looked && self.has_had_its_turn(qp) => Welcome::Refuse,
            Front::Waits(_) if self.has_looked => Welcome::Lend,
            _ => Welcome::Hold,
        };
        self.welcome = if self.inside == 0 || welcome == Welcome::Refuse { welcome } else { Welcome::Hold };
        self.inside -= usize::from(left.is_some());

        let has_served = left == Some(true);
        self.has_looked = matches!(front, Front::Waits(_)) && !has_served;
        if has_served {
            self.end_turn(now);
        }
        if self.lull == LULL - 1 {
            self.round = (self.round + 1) % ROUNDS;
        }
        self.lull = if lends { (self.lull + 1) % LULL } else { 0 };
    }

    fn has_had_its_turn(&self, qp: QpId) -> bool {
        self.round.wrapping_sub(self.turns[qp.index()]) % ROUNDS < 2
    }

    fn end_turn(&mut self, now: Cycle) {
        let (qp, is_on_loan) = self.guest;
        self.turns[qp.index()] = self.round;
        self.rested_at = now + 1 + REST;
        if is_on_loan {
            self.rested_at += REST;
            self.repaid_at = self.rested_at;
        }
    }
}
