//! What each transport does about a lost or a late packet.

use plait_baselines::dcqcn::{self, Dcqcn};
use plait_baselines::irn::{self, Irn};
use plait_baselines::routing::Spray;
use plait_fabric::{Kind, Link, Rate, Time};

use crate::rig::*;

#[test]
fn go_back_n_resends_everything_after_a_loss() {
    let run = dcqcn(&two_leaves(&[Link::EDGE]), &[across(0, 40)], dropping(Kind::Data, &[10]));
    assert_eq!((run.totals().retransmits, run.totals().timeouts), (30, 0));
}

#[test]
fn irn_resends_only_the_holes() {
    let run = irn(&two_leaves(&[Link::EDGE]), &[across(0, 400)], dropping(Kind::Data, &[10, 11, 50]));
    assert_eq!((run.totals().retransmits, run.totals().timeouts), (3, 0));
}

#[test]
fn a_lost_last_packet_or_ack_costs_one_timeout() {
    for kind in [Kind::Data, Kind::Feedback] {
        for ((name, runner), timeout) in TRANSPORTS.into_iter().zip([4000.0, 100.0]) {
            let run = runner(&two_leaves(&[Link::EDGE]), &[across(0, 20)], dropping(kind, &[19]));
            assert_eq!((run.totals().retransmits, run.totals().timeouts), (1, 1), "{name}, {kind:?}");
            assert!((timeout..timeout + 20.0).contains(&longest(&*run)), "{name}, {kind:?}");
        }
    }
}

#[test]
fn a_later_ack_makes_up_for_a_lost_one() {
    for (name, runner) in TRANSPORTS {
        let run = runner(&two_leaves(&[Link::EDGE]), &[across(0, 20)], dropping(Kind::Feedback, &[0, 18]));
        assert_eq!(run.totals().retransmits, 0, "{name}");
    }
}

#[test]
fn irn_waits_longer_with_over_three_packets_in_flight_and_longest_with_pfc() {
    let mut setup = two_leaves(&[Link::EDGE]);
    let wait = |setup: &_, lost| longest(&*irn(setup, &[across(0, 8)], dropping(Kind::Data, lost)));
    assert!((100.0..140.0).contains(&wait(&setup, &[5, 6, 7])));
    assert!((320.0..370.0).contains(&wait(&setup, &[4, 5, 6, 7])));
    setup.switches.pfc = true;
    assert!((4000.0..4020.0).contains(&wait(&setup, &[7])));
}

#[test]
fn a_trimmed_packet_is_a_lost_one() {
    let mut setup = two_leaves(&[SLOW]);
    (setup.switches.shared_buffer, setup.topology.queues.capacity) = (None, 20_000);
    for (name, runner) in TRANSPORTS {
        let [dropped, trimmed] = [false, true].map(|trim| {
            setup.switches.trim = trim;
            runner(&setup, &[across(0, 100)], Box::new(Ecmp)).totals()
        });
        assert!(dropped.dropped() > 50 && trimmed.trimmed > 50, "{name}");
        assert!(trimmed.retransmits >= trimmed.trimmed, "{name}");
    }
}

#[test]
fn reordering_slows_a_sender_unless_that_is_switched_off() {
    let setup = two_leaves(&[Link::EDGE, Link::new(Rate::LINE, Time::from_ns(1200))]);
    let [slowed, unslowed] = [true, false].map(|reordering_is_congestion| {
        let options = irn::Options { reordering_is_congestion, ..Default::default() };
        run::<Irn>(&setup, &[across(0, 2000)], options, Box::new(Spray))
    });
    assert!(unslowed.totals().spurious_retransmits > 100);
    assert!(longest(&*slowed) > 2.0 * longest(&*unslowed));

    let [slowed, unslowed] = [true, false].map(|reordering_is_congestion| {
        let options = dcqcn::Options { reordering_is_congestion };
        longest(&*run::<Dcqcn>(&setup, &[across(0, 2000)], options, dropping(Kind::Data, &[10])))
    });
    assert!(slowed > 2.0 * unslowed);
}
