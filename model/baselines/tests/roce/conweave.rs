//! ConWeave.

use std::cell::Cell;
use std::rc::Rc;

use plait_baselines::routing::ConWeave;
use plait_fabric::sim::{Flow, Setup};
use plait_fabric::{Kind, Link, Rate, Time};

use crate::rig::*;

const LONG: Link = Link::new(Rate::LINE, Time::from_us(5));

fn conweave(setup: &Setup) -> Balancer {
    Box::new(ConWeave::new(setup))
}

fn with_seeds(setup: Setup) -> impl Iterator<Item = Setup> {
    (1..=16).map(move |seed| {
        let mut setup = setup.clone();
        setup.seed = seed;
        setup
    })
}

#[test]
fn a_flow_on_an_idle_path_stays_there_at_any_rate() {
    for gbps in [1, 100] {
        let mut setup = two_leaves(&[Link::EDGE; 4]);
        setup.topology.links_mut().for_each(|(_, link)| link.rate = Rate::from_gbps(gbps));
        assert!(shares::<4>(&*dcqcn(&setup, &[across(0, 2000)], conweave(&setup))).contains(&1.0));
    }
}

#[test]
fn flows_that_collide_move_apart_and_yet_arrive_in_order() {
    let (flows, mut times) = (Vec::from_iter((0..4).map(|host| across(host, 2000))), [0.0; 2]);
    // Without marks the rates stay as they are, and only the paths differ.
    let mut setup = two_leaves(&[Link::EDGE; 4]);
    (setup.topology.queues.mark_from, setup.topology.queues.mark_all) = (1_000_000, 1_000_000);
    for setup in with_seeds(setup) {
        let run = irn(&setup, &flows, conweave(&setup));
        assert_eq!((out_of_order(&*run), run.totals().retransmits), (0, 0));
        times[0] += longest(&*run);
        times[1] += longest(&*irn(&setup, &flows, Box::new(Ecmp)));
    }
    assert!(times[0] < 0.8 * times[1], "{times:?}");
}

#[test]
fn packets_on_a_short_path_wait_for_those_on_the_long_one() {
    let mut moves = 0;
    for setup in with_seeds(two_leaves(&[Link::EDGE, LONG])) {
        let run = dcqcn(&setup, &[across(0, 5000)], conweave(&setup));
        assert_eq!(out_of_order(&*run), 0);
        moves += u32::from(!shares::<2>(&*run).contains(&1.0));
    }
    assert!(moves > 4);
}

/// When the receiver first sees a gap, if the flow starts on a long spine that passes so many packets and
/// then loses the rest of the epoch. `None` if it starts on the short spine, or stays on the long one.
fn gap_seen_at(setup: &Setup, passed: u32) -> Option<f64> {
    let (mut on_long, mut on_short, mut answers) = (0, 0, 0);
    let seen = Rc::new(Cell::new(None));
    let gap = Rc::clone(&seen);
    let lossy = filtered(ConWeave::new(setup), move |switch, packet| {
        let is_early = switch.now() < Time::from_us(15);
        match (switch.id(), packet.kind()) {
            (2, Kind::Data) if is_early => on_short += 1,
            (3, Kind::Data) if is_early => {
                on_long += 1;
                return on_long <= passed;
            }
            (1, Kind::Feedback) => answers += 1,
            _ => {}
        }
        if answers == passed + 1 && (1..on_long).contains(&on_short) {
            gap.set(gap.get().or(Some(switch.now().as_us())));
        }
        true
    });
    dcqcn(setup, &[across(0, 200)], lossy);
    seen.get()
}

/// The tail leaves at 9 µs. It is due 10 µs later, or 200 if nothing has come that way, with 16 to spare.
#[test]
fn held_packets_go_on_when_their_tail_is_overdue() {
    for (passed, expected) in [(1, 35.0..40.0), (0, 225.0..232.0)] {
        let setups = with_seeds(two_leaves(&[Link::EDGE, LONG]));
        let times = Vec::from_iter(setups.filter_map(|setup| gap_seen_at(&setup, passed)));
        assert!(!times.is_empty() && times.iter().all(|time| expected.contains(time)), "{times:?}");
    }
}

#[test]
fn new_flows_shun_a_path_whose_packets_are_marked() {
    // Every packet that queues is marked, and none queues on the fast spine.
    let mut setup = two_leaves(&[Link::EDGE, SLOW]);
    let flow = |index: u32| Flow::new(index % 8, 8 + index % 8, 4000, Time::from_us(3) * index.into());
    let flows = Vec::from_iter((0..2000).map(flow));
    let [unmarked, marked] = [1_000_000, 0].map(|threshold| {
        (setup.topology.queues.mark_from, setup.topology.queues.mark_all) = (threshold, threshold);
        shares::<2>(&*irn(&setup, &flows, conweave(&setup)))[1]
    });
    assert!(unmarked > 0.45 && marked < 0.3, "{unmarked} and {marked}");
}
