use std::cell::Cell;
use std::collections::VecDeque;

use proptest::prelude::*;
use rand::Rng;

use crate::harness::{Outcome, Unit, check, cycles, phases};

/// More than these is a pile.
const PACKETS: u32 = 32;
const ROWS: u32 = 256;
/// Cycles after an atomic that has read memory.
const REST: u64 = 2048;
/// Cycles without a loan that end a round.
const LULL: u64 = 16_384;

/// Who has had a turn, and when.
#[derive(Default)]
struct Ledger {
    rest_ends: u64,
    loan_ends: u64,
    round_began: u64,
    round: u64,
    turns: [Option<u64>; 16],
}

impl Ledger {
    /// The gate counts rounds modulo 16, and starts as if every QP's turn had been two rounds ago.
    fn has_had_a_turn(&self, qp: u8) -> bool {
        self.turns[usize::from(qp)].map_or(self.round + 2, |then| self.round - then) % 16 < 2
    }

    fn end_cycle(&mut self, now: u64, served: Option<Guest>) {
        if let Some(Guest { qp, on_loan }) = served {
            self.turns[usize::from(qp)] = Some(self.round);
            self.rest_ends = now + 1 + if on_loan { 2 * REST } else { REST };
        }
        if now + 1 == self.round_began + LULL {
            (self.round, self.round_began) = (self.round + 1, now + 1);
        }
        if served.is_some_and(|guest| guest.on_loan) {
            (self.loan_ends, self.round_began) = (self.rest_ends, self.rest_ends);
        }
    }
}

#[derive(Clone, Copy)]
struct Guest {
    qp: u8,
    on_loan: bool,
}

/// The queue and the buffer in front of the gate.
#[derive(Default)]
struct Backlog {
    packets: u32,
    rows: u32,
}

impl Backlog {
    fn is_piled(&self) -> bool {
        self.packets > PACKETS || self.rows > ROWS
    }

    fn drive(&mut self, unit: &mut Unit, [arrive, claim, free]: [bool; 3], is_taken: bool) {
        let (arrives, most) = (arrive && self.packets < 2 * PACKETS, unit.pick(&[1, 66]));
        let claimed = unit.noise.random_range(0..=most.min(3 * ROWS - self.rows)) * u32::from(claim);
        let freed = unit.noise.random_range(0..=most.min(self.rows)) * u32::from(free);
        unit.set("arrival_i", arrives);
        unit.set("taken_i", is_taken);
        unit.set("claimed_i", claimed);
        unit.set("freed_i", freed);
        self.packets = self.packets + u32::from(arrives) - u32::from(is_taken);
        // Only a packet that comes claims rows.
        self.rows = self.rows + claimed * u32::from(arrives) - freed;
    }
}

/// Calls `note` in each cycle in which packets pile up, with whether: a rest ends; a loan ends; a QP is
/// offered a loan though it has had a turn.
fn play(unit: &mut Unit, chances: impl Iterator<Item = [u32; 7]>, note: impl Fn([bool; 3])) -> Outcome {
    let (mut ledger, mut backlog) =
        (Ledger { round_began: unit.cycle(), ..Ledger::default() }, Backlog::default());
    unit.wipe(16)?;
    // Atomics that were refused are no guests.
    let mut inside: VecDeque<Option<Guest>> = VecDeque::new();
    let (mut next, mut has_waited, mut holds, mut refuses, mut offered) = (None, false, false, false, false);
    for chances in chances {
        unit.expect("hold_o", holds)?;
        unit.expect("refuse_o", refuses)?;
        let (now, is_piled) = (unit.cycle(), backlog.is_piled());
        let [arrive, claim, free, take, atomic, leave, read] = unit.toss(chances);
        next = next.or((backlog.packets > 0).then(|| unit.pick(&[0, 0, 0, 1, 1, 8, 15u8])));
        let taken = next.filter(|_| take && !(atomic && holds) && inside.len() < 64);
        let entered = taken.filter(|_| atomic).map(|qp| (!refuses).then_some(Guest { qp, on_loan: offered }));
        let is_occupied = !inside.is_empty() || entered.is_some();
        let left = if leave { inside.pop_front() } else { None };
        // Few guests read, so that rests come to their end.
        let served = left.flatten().filter(|_| read && unit.noise.random_ratio(1, 30));
        backlog.drive(unit, [arrive, claim, free], taken.is_some());
        let any_qp = unit.noise.random_range(0..16);
        unit.set("next_i", next.is_some());
        unit.set("next_qp_i", next.unwrap_or(any_qp));
        unit.set("entered_i", entered.is_some());
        unit.set("left_i", left.is_some());
        unit.set("read_i", if left.is_some() { served.is_some() } else { read });
        inside.extend(entered);

        next = next.filter(|_| taken.is_none());
        let (known, is_rationed) = (next.filter(|_| has_waited), is_piled && now < ledger.rest_ends);
        offered = is_rationed && now >= ledger.loan_ends;
        refuses = is_rationed && (!offered || known.is_some_and(|qp| ledger.has_had_a_turn(qp)));
        holds = !refuses && (is_occupied || (offered && known.is_none()));
        has_waited = next.is_some() && served.is_none();
        if is_piled {
            let last_turn = known.filter(|_| offered).and_then(|qp| ledger.turns[usize::from(qp)]);
            note([now == ledger.rest_ends, now == ledger.loan_ends, last_turn.is_some() && !refuses]);
        }
        ledger.end_cycle(now, served);
        unit.tick()?;
    }
    Ok(())
}

#[test]
fn while_packets_pile_up_one_atomic_enters_after_each_rest_and_a_qp_without_a_turn_may_borrow_one() {
    let seen = Cell::new([false; 3]);
    let length = prop_oneof![7 => Just(10_000), 1 => Just(20 * LULL as usize)];
    check("atomic_gate", 32, (phases(), length), |unit, (phases, length)| {
        let chances = cycles(&phases).flat_map(|chances| [chances; 8]).cycle().take(length);
        play(unit, chances, |now| seen.set(std::array::from_fn(|at| seen.get()[at] || now[at])))
    });
    assert_eq!(seen.get(), [true; 3]);
}
