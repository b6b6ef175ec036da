//! Every transport with every routing, on networks that their authors did not have in mind.

use plait_baselines::dcqcn::Dcqcn;
use plait_baselines::irn::Irn;
use plait_baselines::mprdma::MpRdma;
use plait_fabric::packet::Plait;
use plait_fabric::sim::{Fate, Flow, Run, Setup, Simulation, Transport, Workload};
use plait_fabric::{Faults, Link, Rate, Time, Topology};

use crate::rig::*;

/// Hosts come first, each on the switch of the same place in `leaves`.
fn graph(leaves: &[usize], trunks: impl IntoIterator<Item = (usize, usize)>) -> Topology {
    let (hosts, trunks) = (leaves.len(), Vec::from_iter(trunks));
    let nodes = hosts + 1 + trunks.iter().map(|&(a, b)| a.max(b)).max().unwrap_or(0);
    let mut topology = Topology::new(nodes, hosts..nodes).unwrap();
    let edges = leaves.iter().enumerate().map(|(host, leaf)| (host, hosts + leaf));
    for (a, b) in edges.chain(trunks.iter().map(|(a, b)| (hosts + a, hosts + b))) {
        topology.join(a, b, Link::EDGE).unwrap();
    }
    topology
}

/// Four pods, each of two leaves with one host and two switches above them, and four cores.
fn fat_tree() -> Topology {
    let lower = (0..8).flat_map(|leaf| [0, 1].map(|side| (leaf, 8 + leaf / 2 * 2 + side)));
    let upper = (0..8).flat_map(|middle| [0, 1].map(|side| (8 + middle, 16 + middle % 2 * 2 + side)));
    graph(&[0, 1, 2, 3, 4, 5, 6, 7], lower.chain(upper))
}

fn odd_topologies() -> [Topology; 6] {
    let mut direct = Topology::new(2, []).unwrap();
    direct.join(0, 1, Link::EDGE).unwrap();
    // Its ring has hosts on too few switches for pauses to go all the way round and deadlock.
    let ring = graph(&[0, 0, 1, 3, 3, 3], (0..6).map(|switch| (switch, (switch + 1) % 6)));
    // It has more paths than 64 bits can number.
    let ladder = graph(&[0, 50], (0..150).map(|trunk| (trunk / 3, trunk / 3 + 1)));
    [direct, graph(&[0, 0, 0], []), Topology::parallel_paths(&[Link::EDGE, SLOW]), ring, ladder, fat_tree()]
}

/// Each host sends flows of awkward sizes to the host opposite, and to host 0.
fn traffic(setup: &Setup) -> Vec<Flow> {
    let (hosts, mtu) = (setup.topology.hosts() as u32, u64::from(setup.framing.mtu));
    let pairs = (0..hosts).flat_map(|host| [(host, (host + hosts / 2) % hosts), (host, 0)]);
    let sizes = [0, 1, mtu, mtu + 1, 60 * mtu];
    let flows = |(from, to)| sizes.map(|size| Flow::new(from, to, size, Time::ZERO));
    pairs.filter(|(from, to)| from != to).flat_map(flows).collect()
}

fn by_default<T: Transport<Shared: Default> + 'static>() -> Runner {
    |setup, flows, routing| run::<T>(setup, flows, Default::default(), routing)
}

/// Returns the fewest retransmissions of any pair of a transport and a routing.
fn finish_all(setup: &Setup, transports: &[(&str, Runner)]) -> u64 {
    let flows = &traffic(setup);
    let runs = transports.iter().flat_map(|(transport, runner)| {
        routings(setup).map(|(name, routing)| {
            println!("{transport} with {name}");
            runner(setup, flows, routing).totals().retransmits
        })
    });
    runs.min().unwrap()
}

#[test]
fn all_finish_on_any_topology_with_drops_pauses_or_trimming() {
    for topology in odd_topologies() {
        for (pfc, trim) in [(false, false), (true, false), (false, true)] {
            let mut setup = Setup::new(topology.clone());
            (setup.switches.pfc, setup.switches.trim, setup.topology.queues.capacity) = (pfc, trim, 200_000);
            finish_all(&setup, &TRANSPORTS);
        }
    }
}

#[test]
fn all_finish_when_links_lose_damage_double_and_delay_packets() {
    let faults =
        Faults { loss: 0.02, corrupt: 0.005, duplicate: 0.01, jitter: Time::from_ns(300), fails_at: None };
    let multipath = [("plait", by_default::<Plait>()), ("MP-RDMA", by_default::<MpRdma>())];
    for topology in [Topology::leaf_spine(3, 2, &[Link::EDGE, Link::EDGE, SLOW]), fat_tree()] {
        let mut setup = network(topology);
        setup.topology.links_mut().for_each(|(_, link)| link.faults = faults);
        assert!(finish_all(&setup, &TRANSPORTS) > 50);
        assert!(finish_all(&setup, &multipath) > 50);
    }
}

#[test]
fn all_finish_under_loss_at_the_extremes_of_rate_delay_and_mtu() {
    for rate in [Rate(1_000_000), Rate::from_gbps(1), Rate::from_gbps(10_000)] {
        for (delay, mtu) in [(0, 1), (0, 65_536), (100_000, 1000)] {
            let mut setup = network(Topology::leaf_spine(2, 2, &[Link::EDGE; 2]));
            setup.framing.mtu = mtu;
            for (_, link) in setup.topology.links_mut() {
                *link = Link::new(rate, Time::from_us(delay));
                link.faults.loss = 0.005;
            }
            println!("{rate:?}, {delay} us, MTU {mtu}");
            assert!(finish_all(&setup, &TRANSPORTS) > 0);
        }
    }
}

#[test]
fn leaves_that_choose_whole_paths_use_every_core_and_keep_order() {
    let setup = network(fat_tree());
    let flows = Vec::from_iter((0..400).map(|index| Flow::new(0, 7, 10_000, Time::from_us(2 * index))));
    for (name, routing) in routings(&setup) {
        if !["spraying", "DRILL"].contains(&name) {
            let run = irn(&setup, &flows, routing);
            let packets = [24, 25, 26, 27].map(|link| run.carried(link)[0] / 1048);
            assert!(packets.iter().all(|count| (700..1300).contains(count)), "{name}: {packets:?}");
            assert_eq!(out_of_order(&*run), 0, "{name}");
        }
    }
}

fn petabyte<T: Transport<Shared: Default>>(setup: &Setup) -> Simulation<T> {
    let workload =
        Workload { flows: vec![Flow::new(0, 8, Workload::MAX_SIZE, Time::ZERO)], triggers: vec![] };
    Simulation::new(setup, &workload, Default::default()).unwrap()
}

#[test]
fn a_petabyte_flow_runs_at_line_rate_until_its_only_link_fails_and_is_then_stuck() {
    let faults = Faults { fails_at: Some(Time::from_us(1000)), ..Faults::default() };
    let mut setup = two_leaves(&[Link { faults, ..Link::EDGE }]);
    setup.framing.mtu = 65_536;
    for run in [&mut petabyte::<Dcqcn>(&setup) as &mut dyn Run, &mut petabyte::<Irn>(&setup)] {
        assert_eq!(run.run_until(Time::NEVER), None);
        assert!(run.totals().placed_bytes > 12_000_000);
        assert_eq!(run.flows()[0].fate, Fate::Stuck);
    }
}

#[test]
fn the_same_seed_gives_the_same_results() {
    let setup = network(fat_tree());
    for ((name, first), (_, second)) in routings(&setup).into_iter().zip(routings(&setup)) {
        let [first, second] = [first, second].map(|routing| irn(&setup, &traffic(&setup), routing));
        assert_eq!(first.flows(), second.flows(), "{name}");
    }
}
