//! Every way that a small transfer can go.
//!
//! A multipath sender and its receiver are joined by two paths. The search tries every order in which the
//! paths deliver and the sender takes its turns, with up to a given number of faults among them: see [`Move`].
//! Once those are used up the network behaves, so the transfer must end.

mod world;

use std::num::NonZero;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use plait_wire::host::Counter;
use stateright::{Checker, HasDiscoveries, Model, Property};

use self::world::{Bug, Move, Plan, World};

const PLACED_ONCE: &str = "each byte is placed once";
const IN_ORDER: &str = "completions are in order, and follow their bytes";
const ENDS: &str = "the transfer ends";
/// A cycle of states would send packets for ever, which this bounds, or be silent for ever.
const MOST_PACKETS: u8 = 60;

struct Search {
    plan: Plan,
    /// A bit for each counter that has moved in any state.
    counted: AtomicU64,
}

impl Model for Search {
    type State = World;
    type Action = Move;

    fn init_states(&self) -> Vec<World> {
        vec![World::new(&self.plan)]
    }

    fn actions(&self, world: &World, moves: &mut Vec<Move>) {
        if world.packets_sent <= MOST_PACKETS {
            moves.extend(world.moves(&self.plan));
        }
    }

    fn next_state(&self, world: &World, step: Move) -> Option<World> {
        let mut next = world.clone();
        let counted = next.take(&self.plan, step).iter().fold(0, |bits, counter| bits | 1 << counter as u32);
        if self.counted.load(Relaxed) & counted != counted {
            self.counted.fetch_or(counted, Relaxed);
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(PLACED_ONCE, |_, world: &World| !world.has_misplaced),
            Property::always(IN_ORDER, |_, world: &World| !world.has_miscompleted),
            Property::always(ENDS, |search: &Self, world: &World| {
                world.packets_sent <= MOST_PACKETS && !world.is_silent(&search.plan)
            }),
        ]
    }
}

fn search(plan: Plan) -> impl Checker<Search> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
    Search { plan, counted: AtomicU64::new(0) }
        .checker()
        .threads(threads)
        .finish_when(HasDiscoveries::AnyFailures)
        .spawn_dfs()
        .join()
}

/// The search must also have met each of the `expected` events, or it shows too little.
fn holds(plan: Plan, expected: &[Counter]) {
    let checker = search(plan);
    println!("{plan:?}: {} states", checker.unique_state_count());
    checker.assert_properties();
    let counted = checker.model().counted.load(Relaxed);
    let unmet = Vec::from_iter(expected.iter().filter(|&&counter| counted >> counter as u32 & 1 == 0));
    assert!(unmet.is_empty(), "no state has {unmet:?}");
}

/// Three packets in two messages, the last with an immediate.
const SHORT: Plan =
    Plan { lengths: &[300, 1], bitmap: 2, span: 2, faults: 2, receives_are_late: false, bug: None };
const LONG: Plan = Plan { lengths: &[300, 0, 512], bitmap: 3, span: 3, ..SHORT };
const LOSSES: [Counter; 4] =
    [Counter::TxResends, Counter::TxProbes, Counter::RxDuplicates, Counter::LinkLosses];

#[test]
fn transfer_survives_any_two_faults() {
    holds(SHORT, &LOSSES);
}

#[test]
fn longer_transfer_survives_any_fault() {
    holds(Plan { faults: 1, ..LONG }, &LOSSES);
}

#[test]
fn span_beyond_the_bitmap_survives_any_fault() {
    holds(Plan { bitmap: 1, span: 3, faults: 1, ..SHORT }, &[Counter::RxBitmapOverflows]);
}

#[test]
fn receiver_that_is_not_ready_survives_any_fault() {
    holds(Plan { receives_are_late: true, faults: 1, ..SHORT }, &[Counter::RxNotReady]);
}

#[test]
#[ignore = "takes minutes"]
fn transfer_survives_any_three_faults() {
    holds(Plan { faults: 3, ..SHORT }, &[&LOSSES[..], &[Counter::SweepLosses]].concat());
}

#[test]
fn search_finds_each_planted_bug() {
    for (bug, property) in
        [(Bug::Repetitive, PLACED_ONCE), (Bug::Boastful, IN_ORDER), (Bug::Sleepy, ENDS), (Bug::Deaf, ENDS)]
    {
        let checker = search(Plan { faults: 1, bug: Some(bug), ..SHORT });
        assert!(checker.discovery(property).is_some(), "{bug:?}: {:?}", checker.discoveries().keys());
    }
}
