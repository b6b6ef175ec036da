//! Links and switches do what their settings say.

use plait_fabric::{Delivery, Faults, Frame, Kind, Link, Network, Queues, Rate, Time, Topology};

const PATH: Link = Link::new(Rate::LINE, Time::from_us(2));
/// Byte times in every frame, which take 100 ns at line rate.
const SIZE: usize = 1250;
const GAP: Time = Time::from_ns(100);

fn frame(number: u64, port: u16, kind: Kind) -> Frame<u64> {
    Frame { source: 0, destination: 1, port, kind, size: SIZE, content: number }
}

fn drain(network: &mut Network<u64>) -> Vec<Delivery<u64>> {
    std::iter::from_fn(|| network.next_delivery(Time(u64::MAX))).collect()
}

/// Sends numbered data frames from host 0 at line rate.
fn stream(paths: &[Link], seed: u64, count: u64, port: fn(u64) -> u16) -> (Network<u64>, Vec<Delivery<u64>>) {
    let mut network = Network::new(&Topology::parallel_paths(paths), seed);
    (0..count).for_each(|number| network.send(GAP * number, frame(number, port(number), Kind::Data)));
    let deliveries = drain(&mut network);
    (network, deliveries)
}

fn over_faults(faults: Faults) -> (Network<u64>, Vec<Delivery<u64>>) {
    stream(&[Link { faults, ..PATH }], 1, 10_000, |_| 0)
}

fn numbers(deliveries: &[Delivery<u64>]) -> Vec<u64> {
    deliveries.iter().map(|delivery| delivery.frame.content).collect()
}

#[test]
fn idle_network_charges_each_delay_and_each_store_and_forward_hop() {
    let slow = Link { rate: Rate::from_gbps(25), ..PATH };
    let (network, deliveries) = stream(&[slow], 1, 1, |_| 0);
    assert_eq!(deliveries[0].at, Time::from_ns(1000 + 400 + 2000 + 100 + 1000));
    assert_eq!(network.next_event(), None);
    let round_trip = Topology::parallel_paths(&[slow]).round_trip(0, 1, SIZE, SIZE);
    assert_eq!(round_trip, Some((GAP + deliveries[0].at) * 2));
}

#[test]
fn frame_is_not_delivered_before_its_time() {
    let mut network = Network::new(&Topology::parallel_paths(&[PATH]), 1);
    network.send(Time::ZERO, frame(0, 0, Kind::Data));
    assert!(network.next_delivery(Time::from_ns(4199)).is_none());
    assert!(network.next_delivery(Time::from_ns(4200)).is_some());
}

#[test]
fn one_source_port_keeps_to_one_path_and_in_order() {
    let paths = [1, 5, 9, 13].map(|us| Link { delay: Time::from_us(us), ..PATH });
    let (network, deliveries) = stream(&paths, 1, 1000, |_| 50_000);
    assert_eq!(numbers(&deliveries), Vec::from_iter(0..1000));
    assert_eq!(network.trunk_stats().filter(|[out, _]| out.packets > 0).count(), 1);
}

#[test]
fn source_ports_spread_evenly_over_the_paths() {
    let (network, deliveries) = stream(&[PATH; 4], 1, 8000, |number| 0xc000 + number as u16);
    assert_eq!(deliveries.len(), 8000);
    for [out, back] in network.trunk_stats() {
        assert!(out.packets.abs_diff(2000) < 160 && back.packets == 0, "{out:?} {back:?}");
    }
}

#[test]
fn slow_path_marks_and_then_drops_at_a_quarter_of_the_limits() {
    let (network, deliveries) = stream(&[Link { rate: Rate::from_gbps(1), ..PATH }], 1, 150, |_| 0);
    let Queues { capacity, mark_from, mark_all } = Queues::default();
    let [held, unmarked, all_marked] = [capacity, mark_from, mark_all].map(|bytes| bytes / 4 / SIZE);
    // Two more get through: the path starts to send two frames while they arrive.
    assert_eq!(deliveries.len(), held + 2);
    assert_eq!(network.dropped(), 150 - deliveries.len() as u64);
    assert!(deliveries[..=unmarked].iter().all(|delivery| !delivery.marked));
    assert!(deliveries[all_marked + 2..].iter().all(|delivery| delivery.marked));
    assert!(deliveries.windows(2).all(|pair| pair[1].at - pair[0].at == GAP * 100));
}

#[test]
fn feedback_overtakes_a_full_queue_unmarked() {
    let mut network =
        Network::new(&Topology::parallel_paths(&[Link { rate: Rate::from_gbps(1), ..PATH }]), 1);
    (0..150).for_each(|number| network.send(GAP * number, frame(number, 0, Kind::Data)));
    network.send(GAP * 150, frame(150, 0, Kind::Feedback));
    let deliveries = drain(&mut network);
    assert_eq!(numbers(&deliveries)[..4], [0, 1, 150, 2]);
    assert!(!deliveries[2].marked);
}

#[test]
fn faults_strike_as_often_as_asked() {
    let is_a_tenth = |count: usize| count.abs_diff(1000) < 120;
    let (network, survivors) = over_faults(Faults { loss: 0.1, ..Faults::default() });
    assert!(is_a_tenth(10_000 - survivors.len()));
    assert_eq!(network.dropped(), 10_000 - survivors.len() as u64);

    let (_, deliveries) = over_faults(Faults { corrupt: 0.1, ..Faults::default() });
    assert!(is_a_tenth(deliveries.iter().filter(|delivery| delivery.flipped_bit.is_some()).count()));

    let (_, deliveries) = over_faults(Faults { duplicate: 0.1, ..Faults::default() });
    let (copies, originals): (Vec<_>, Vec<_>) = deliveries.into_iter().partition(|delivery| delivery.copy);
    assert!(is_a_tenth(copies.len()));
    assert_eq!(numbers(&originals), Vec::from_iter(0..10_000));
}

#[test]
fn jitter_reorders_within_its_bound() {
    let jitter = Time::from_us(5);
    let mut network = Network::new(
        &Topology::parallel_paths(&[Link { faults: Faults { jitter, ..Faults::default() }, ..PATH }]),
        1,
    );
    (0..1000).for_each(|number| network.send(GAP * 20 * number, frame(number, 0, Kind::Data)));
    let deliveries = drain(&mut network);
    assert!(!numbers(&deliveries).is_sorted());
    let extra = || {
        deliveries
            .iter()
            .map(|delivery| delivery.at - GAP * 20 * delivery.frame.content - Time::from_ns(4200))
    };
    // A frame may also wait behind another on the last link.
    assert!(
        extra().min() < Some(GAP)
            && extra().max() > Some(jitter - GAP)
            && extra().max() <= Some(jitter + GAP * 2)
    );
}

#[test]
fn failed_path_carries_nothing_more() {
    let (network, deliveries) =
        over_faults(Faults { fails_at: Some(Time::from_us(100)), ..Faults::default() });
    // Frame `n` enters the path at 100n + 1,100 ns.
    assert_eq!(numbers(&deliveries), Vec::from_iter(0..989));
    assert_eq!(network.trunk_stats().next().unwrap()[0].lost, 10_000 - 989);
}

#[test]
fn seed_decides_everything() {
    let faults = Faults { loss: 0.1, duplicate: 0.1, jitter: Time::from_us(1), ..Faults::default() };
    let history =
        |seed| format!("{:?}", stream(&[Link { faults, ..PATH }; 4], seed, 200, |number| number as u16).1);
    assert_eq!(history(7), history(7));
    assert_ne!(history(7), history(8));
}

#[test]
fn leaf_spine_crosses_a_spine_only_between_leaves() {
    let mut network = Network::new(&Topology::leaf_spine(4, 2, &[Link::EDGE; 2]), 1);
    for destination in 1..8 {
        network.send(
            GAP * 100 * destination as u64,
            Frame { destination, ..frame(destination as u64, 0, Kind::Data) },
        );
    }
    let latencies =
        drain(&mut network).into_iter().map(|delivery| delivery.at - GAP * 100 * delivery.frame.content);
    assert_eq!(Vec::from_iter(latencies), [2100, 4300, 4300, 4300, 4300, 4300, 4300].map(Time::from_ns));
}
