//! Spraying, LetFlow, CONGA and DRILL.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use plait_baselines::irn::{self, Irn};
use plait_baselines::routing::{Conga, Drill, LetFlow, Spray};
use plait_fabric::sim::{Flow, Run, Setup};
use plait_fabric::{Kind, Link, Rate, Routing, Time};

use crate::rig::*;

/// IRN that reordering does not slow.
fn unshaken(setup: &Setup, flows: &[Flow], routing: Balancer) -> Box<dyn Run> {
    run::<Irn>(setup, flows, irn::Options { reordering_is_congestion: false, ..Default::default() }, routing)
}

/// Flows of 20 packets from each host of the first leaf in turn, 40 Gb/s in all.
fn many_short_flows() -> Vec<Flow> {
    let flow = |index: u32| Flow::new(index % 8, 8 + index % 8, 20_000, Time::from_us(4) * index.into());
    (0..1000).map(flow).collect()
}

/// How many spines a flow uses that falls silent for about `gap` after every packet.
fn spines_used<R: Routing + 'static>(new: fn(&Setup) -> R, gap: Time) -> usize {
    let setup = two_leaves(&[Link::EDGE; 4]);
    let routing = new(&setup);
    // With a window of one packet, the gap is the round trip.
    let mut distant = setup.clone();
    distant.latencies.read = gap - setup.network_rtt().unwrap();
    let spines = Rc::new(RefCell::new(BTreeSet::new()));
    let seen = Rc::clone(&spines);
    let watched = filtered(routing, move |switch, packet| {
        seen.borrow_mut().extend(Some(switch.id()).filter(|&id| id > 1 && packet.kind() == Kind::Data));
        true
    });
    run::<Irn>(&distant, &[across(0, 50)], irn::Options { bitmap: Some(1), ..Default::default() }, watched);
    spines.take().len()
}

#[test]
fn a_flowlet_moves_only_after_a_gap() {
    let gaps = [99, 101].map(Time::from_us);
    assert_eq!(gaps.map(|gap| spines_used(LetFlow::new, gap)), [1, 4]);
    assert_eq!(gaps.map(|gap| spines_used(Conga::new, gap)), [1, 4]);
}

#[test]
fn spraying_and_letflow_use_every_spine_alike_however_slow() {
    let setup = two_leaves(&[Link::EDGE, Link::EDGE, Link::EDGE, SLOW]);
    for routing in [Box::new(Spray) as Balancer, Box::new(LetFlow::new(&setup))] {
        let shares = shares::<4>(&*unshaken(&setup, &many_short_flows(), routing));
        assert!(shares.iter().all(|share| (0.2..0.3).contains(share)), "{shares:?}");
    }
}

#[test]
fn conga_and_drill_avoid_a_slow_uplink() {
    let setup = two_leaves(&[Link::EDGE, SLOW]);
    for routing in [Box::new(Conga::new(&setup)) as Balancer, Box::new(Drill::default())] {
        let [_, slow] = shares(&*unshaken(&setup, &many_short_flows(), routing));
        assert!(slow > 0.0 && slow < 0.2, "{slow}");
    }
}

#[test]
fn only_conga_avoids_a_slow_link_beyond_the_spine() {
    let mut setup = two_leaves(&[Link::EDGE; 2]);
    setup.topology.links_mut().last().unwrap().1.rate = Rate::from_gbps(10);
    let [conga, drill] = [Box::new(Conga::new(&setup)) as Balancer, Box::new(Drill::default())]
        .map(|routing| shares::<2>(&*unshaken(&setup, &many_short_flows(), routing))[1]);
    assert!(conga < 0.2 && drill > 0.35, "{conga} and {drill}");
}

#[test]
fn feedback_keeps_to_one_path() {
    let setup = two_leaves(&[Link::EDGE; 4]);
    let spines = Rc::new(RefCell::new(BTreeSet::new()));
    let seen = Rc::clone(&spines);
    let watched = filtered(Spray, move |switch, packet| {
        seen.borrow_mut().extend(Some((packet.is_urgent(), switch.id())).filter(|&(_, id)| id > 1));
        true
    });
    irn(&setup, &[across(0, 100)], watched);
    let count = |is_feedback| spines.borrow().iter().filter(|spine| spine.0 == is_feedback).count();
    assert_eq!([false, true].map(count), [4, 1]);
}
