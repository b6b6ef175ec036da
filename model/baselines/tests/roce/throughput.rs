//! Rates, windows and congestion.

use plait_baselines::irn::{self, Irn};
use plait_fabric::sim::{Flow, Latencies, Preset, Run, Setup, Simulation, Workload};
use plait_fabric::{Kind, Link, Rate, Time, Topology};

use crate::rig::*;

#[test]
fn a_lone_flow_fills_its_link_at_any_rate_mtu_and_distance() {
    for (gbps, mtu, delay) in [(100, 1000, 1), (100, 4096, 1), (400, 256, 1), (1, 9000, 1), (25, 1000, 300)] {
        let mut topology = Topology::leaf_spine(2, 1, &[Link::EDGE]);
        let link = Link::new(Rate::from_gbps(gbps), Time::from_us(delay));
        topology.links_mut().for_each(|(_, each)| *each = link);
        let mut setup = network(topology);
        setup.framing.mtu = mtu;
        for (name, runner) in TRANSPORTS {
            let run = runner(&setup, &[Flow::new(0, 1, 20_000_000, Time::ZERO)], Box::new(Ecmp));
            assert!(run.flows()[0].slowdown() < 1.01, "{name} at {gbps} Gb/s, MTU {mtu}, {delay} us");
            assert_eq!(run.totals().retransmits, 0);
        }
    }
}

#[test]
fn the_window_of_irn_covers_the_time_that_hosts_take() {
    let mut setup = Setup::new(Topology::leaf_spine(2, 8, &[Link::EDGE]));
    setup.latencies = Latencies::ENGINE;
    assert!(irn(&setup, &[across(0, 20_000)], Box::new(Ecmp)).flows()[0].slowdown() < 1.02);
}

#[test]
fn irn_keeps_to_a_bandwidth_delay_product_or_to_its_bitmap() {
    let setup = two_leaves(&[Link::EDGE]);
    let workload = Workload { flows: vec![across(0, 1000)], triggers: Vec::new() };
    for (bitmap, window) in [(None, 104), (Some(512), 104), (Some(32), 32), (Some(0), 1)] {
        let options = irn::Options { bitmap, ..Default::default() };
        let unanswered = filtered(Ecmp, |_, packet| packet.kind() != Kind::Feedback);
        let mut run = Simulation::<Irn>::new(&setup, &workload, options).unwrap().with_routing(unanswered);
        run.run_until(Time::from_us(1000));
        assert_eq!(run.totals().data_packets, window);
    }
}

#[test]
fn pfc_drops_nothing_under_an_incast_that_overflows_without_it() {
    let mut setup =
        Setup::new(Topology::leaf_spine(4, 8, &[Link::EDGE; 4])).with_preset(Preset::Conweave).unwrap();
    setup.switches.shared_buffer = Some(1_000_000);
    let flows = Vec::from_iter((1..32).map(|source| Flow::new(source, 0, 200_000, Time::ZERO)));
    for (name, runner) in TRANSPORTS {
        let [lossy, lossless] = [false, true].map(|pfc| {
            setup.switches.pfc = pfc;
            runner(&setup, &flows, Box::new(Ecmp)).totals()
        });
        assert!(lossy.dropped() > 0 && lossless.pauses > 0, "{name}");
        assert_eq!((lossless.dropped(), lossless.retransmits), (0, 0), "{name}");
    }
}

#[test]
fn marks_alone_keep_long_flows_within_the_buffer_and_share_a_link_between_them() {
    let flows = [across(0, 50_000), across(1, 50_000)];
    let run = dcqcn(&two_leaves(&[Link::EDGE]), &flows, Box::new(Ecmp));
    assert_eq!(run.totals().dropped(), 0);
    run.flows().iter().for_each(|flow| assert!((1.6..2.6).contains(&flow.slowdown()), "{}", flow.slowdown()));
}
