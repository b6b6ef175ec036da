//! The switches and the simulator's own checks, under senders that never slow down and never resend.

use std::cell::Cell;
use std::rc::Rc;

use plait_fabric::sim::{
    Context, Fate, Flow, Incoming, Outgoing, Run, Setup, Simulation, Start, Transport, Trigger, Workload,
};
use plait_fabric::{Error, Framing, Link, Packet, Queues, Rate, Routing, Switch, Time, Topology};

/// A full frame has 1,000 bytes, and takes 80 ns at 100 Gb/s.
const FRAMING: Framing = Framing { mtu: 950, header: 50, feedback: 50 };
const SLOW: Link = Link::new(Rate::from_gbps(25), Time::from_us(1));

#[derive(Clone, Copy, Default, PartialEq)]
enum Flaw {
    #[default]
    None,
    AnswersEarly,
    PlacesTwice,
}

#[derive(Default)]
struct Log {
    flaw: Flaw,
    arrivals: Vec<Incoming<()>>,
}

/// Sends each packet once, at the rate of its link. The receiver answers when it has them all.
#[derive(Default)]
struct Blast {
    sent: u64,
    placed: u64,
}

impl Transport for Blast {
    type Shared = Log;
    type Header = ();

    fn open(_: &mut Context<'_, Self>) -> Self {
        Self::default()
    }

    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<()>> {
        self.sent += 1;
        if self.sent < context.flow().packets {
            context.want_turn();
        }
        let number = if context.shared.flaw == Flaw::PlacesTwice { 0 } else { self.sent - 1 };
        Some(context.data(number, context.flow().port, ()))
    }

    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<()>) {
        context.shared.arrivals.push(*packet);
        if !packet.trimmed {
            context.place();
            self.placed += 1;
        }
        if self.placed == context.flow().packets || context.shared.flaw == Flaw::AnswersEarly {
            context.answer(packet.port, ());
        }
    }

    fn feedback(&mut self, context: &mut Context<'_, Self>, (): &()) {
        context.finish();
    }

    fn timer(&mut self, _: &mut Context<'_, Self>) {}
}

/// ECMP, which notes the longest queue that a packet has found.
struct Gauge(Rc<Cell<u32>>);

impl Routing for Gauge {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let port = switch.ecmp(&packet);
        self.0.set(self.0.get().max(switch.queued(port)));
        switch.forward(packet, port);
    }
}

fn setup(topology: Topology) -> Setup {
    let mut setup = Setup::new(topology);
    (setup.framing, setup.switches.full_rate) = (FRAMING, None);
    setup
}

fn star(hosts: usize) -> Setup {
    setup(Topology::leaf_spine(1, hosts, &[]))
}

fn flow(source: u32, destination: u32, packets: u64) -> Flow {
    Flow::new(source, destination, packets * u64::from(FRAMING.mtu), Time::ZERO)
}

fn workload(flows: impl IntoIterator<Item = Flow>) -> Workload {
    Workload { flows: flows.into_iter().collect(), triggers: Vec::new() }
}

fn prepare(setup: &Setup, workload: &Workload) -> Result<Simulation<Blast>, Error> {
    Simulation::new(setup, workload, Log::default())
}

fn finish(mut simulation: Simulation<Blast>) -> Simulation<Blast> {
    assert_eq!(simulation.run_until(Time::NEVER), None);
    simulation
}

fn run(setup: &Setup, flows: impl IntoIterator<Item = Flow>) -> Simulation<Blast> {
    finish(prepare(setup, &workload(flows)).unwrap())
}

#[test]
fn least_buffer_that_pfc_accepts_holds_all_that_arrives_after_the_pauses() {
    for delay in [Time::from_ns(10), Time::from_us(1), Time::from_us(20)] {
        let mut setup = setup(Topology::leaf_spine(2, 8, &[Link::EDGE]));
        setup.topology.links_mut().for_each(|(_, link)| link.delay = delay);
        // The receiver drains next to nothing while the pauses are on their way.
        setup.topology.links_mut().next().unwrap().1.rate = Rate::from_gbps(1);
        let incast = workload((1..16).map(|source| flow(source, 0, 1000)));
        (setup.switches.pfc, setup.switches.shared_buffer) = (true, Some(1));
        while let Err(error) = prepare(&setup, &incast) {
            let Error::Buffer { needed, .. } = error else { panic!("{error}") };
            setup.switches.shared_buffer = Some(needed);
        }
        let totals = run(&setup, incast.flows).totals();
        assert_eq!((totals.finished, totals.dropped()), (15, 0), "{delay:?}");
        assert!(totals.pauses >= 15);
    }
}

#[test]
fn each_congested_queue_of_a_shared_buffer_gets_as_much_as_stays_free() {
    let mut setup = star(9);
    // A pool of 120 frames, and two in reserve for each port.
    setup.switches.shared_buffer = Some(120_000 + 9 * 2000);
    for (queues, frames) in [(1, 61), (2, 41), (3, 31)] {
        let incasts = workload((0..2 * queues).map(|sender| flow(3 + sender, sender / 2, 300)));
        let longest = Rc::default();
        finish(prepare(&setup, &incasts).unwrap().with_routing(Box::new(Gauge(Rc::clone(&longest)))));
        assert!(longest.get().abs_diff(frames * 1000) <= 1000, "{queues}: {}", longest.get());
    }
}

#[test]
fn trimmed_packets_overtake_the_queue_and_say_whether_the_last_switch_cut_them() {
    let cases = [
        (star(3), vec![flow(1, 0, 100), flow(2, 0, 100)], true),
        (setup(Topology::parallel_paths(&[SLOW])), vec![flow(0, 1, 200)], false),
    ];
    for (mut setup, flows, is_last_hop) in cases {
        (setup.switches.trim, setup.topology.queues.capacity) = (true, 20_000);
        let simulation = run(&setup, flows);
        let (totals, arrivals) = (simulation.totals(), &simulation.shared().arrivals);
        let trimmed = Vec::from_iter(arrivals.iter().filter(|packet| packet.trimmed));
        assert_eq!((arrivals.len(), totals.dropped()), (200, 0));
        assert_eq!([totals.trimmed, 200 - totals.placed_packets], [trimmed.len() as u64; 2]);
        assert_eq!(totals.arrived_bytes, totals.placed_bytes);
        assert!(trimmed.len() > 50 && trimmed.iter().all(|packet| packet.trimmed_at_last_hop == is_last_hop));
        assert!(arrivals[185..].iter().all(|packet| !packet.trimmed));
    }
}

#[test]
fn marks_fall_on_the_end_of_a_burst_on_arrival_and_on_its_start_on_departure() {
    let mut setup = setup(Topology::parallel_paths(&[SLOW]));
    setup.topology.queues = Queues { capacity: 500_000, mark_from: 30_000, mark_all: 30_000 };
    // Four packets come for each that leaves: packet n finds 3n/4 waiting, and leaves 3n or the rest behind.
    for (on_departure, expected) in [(false, 42..100), (true, 11..69)] {
        setup.switches.mark_on_departure = on_departure;
        let simulation = run(&setup, [flow(0, 1, 100)]);
        let marked = simulation.shared().arrivals.iter().filter(|packet| packet.marked);
        assert_eq!(Vec::from_iter(marked.filter_map(|packet| packet.number)), Vec::from_iter(expected));
    }
}

#[test]
fn triggers_release_all_at_a_barrier_and_one_for_each_shot() {
    let waiting = |source, trigger| Flow { start: Start::Trigger(trigger), ..flow(source, source + 1, 1) };
    let leader = |source, packets| Flow {
        on_sent: Some(0),
        on_received: Some(1),
        ..flow(source, source + 1, packets)
    };
    let followers = [waiting(4, 0), waiting(6, 0), waiting(8, 1), waiting(10, 1), waiting(12, 1)];
    let workload = Workload {
        triggers: vec![Trigger::Barrier(2), Trigger::Multishot],
        ..workload([leader(0, 10), leader(2, 100)].into_iter().chain(followers))
    };
    let simulation = finish(prepare(&star(14), &workload).unwrap());
    let [_, slower, followers @ .., unreleased] = simulation.flows() else { unreachable!() };
    let received = |packets: u64| Time::from_ns(2000 + 80 * (packets + 1));
    assert_eq!(
        Vec::from_iter(followers.iter().map(|flow| (flow.start, flow.fate))),
        [slower.duration, slower.duration, received(10), received(100)].map(|start| (start, Fate::Finished))
    );
    assert_eq!(unreleased.fate, Fate::Waiting);
}

#[test]
fn hosts_with_two_links_spread_their_flows_and_keep_each_on_one() {
    let mut topology = Topology::new(4, [2, 3]).unwrap();
    for (a, b) in [(0, 2), (0, 3), (1, 2), (1, 3), (2, 3)] {
        topology.join(a, b, Link::EDGE).unwrap();
    }
    let simulation = run(&setup(topology), [flow(0, 1, 7); 100]);
    let [left, right, between] = [0, 1, 4].map(|link| simulation.carried(link).iter().sum::<u64>());
    assert_eq!((simulation.totals().finished, left + right, between), (100, 700_000, 0));
    assert!(left % 7000 == 0 && (280_000..420_000).contains(&left), "{left}");
}

#[test]
fn transport_that_finishes_early_or_places_a_packet_twice_is_caught() {
    for (flaw, fate) in
        [(Flaw::None, Fate::Finished), (Flaw::AnswersEarly, Fate::Wrong), (Flaw::PlacesTwice, Fate::Wrong)]
    {
        let log = Log { flaw, ..Log::default() };
        let simulation = finish(Simulation::new(&star(2), &workload([flow(0, 1, 100)]), log).unwrap());
        assert_eq!(simulation.flows()[0].fate, fate);
        assert_eq!(simulation.totals().finished, u64::from(fate == Fate::Finished));
    }
}

/// Host 0 and a switch at 100 Gb/s, and on from there to host 1 at 25. Each link takes 1 us.
fn narrowing(buffer: usize) -> Setup {
    let mut topology = Topology::new(3, [2]).unwrap();
    topology.join(0, 2, Link::EDGE).and(topology.join(2, 1, SLOW)).unwrap();
    topology.queues.capacity = buffer;
    setup(topology)
}

#[test]
fn wait_for_credit_is_as_worked_by_hand() {
    // The buffer holds three frames of 16 credits. The NIC sends those by 240 ns. The first is in the switch at
    // 1,080 and goes straight on, and the others leave it 320 ns apart. Each credit takes 5.12 ns and 1 us to come
    // back, so they do at 2,085.12, 2,405.12 and 2,725.12. The fourth and fifth frames take 80 ns from the first two.
    let mut setup = narrowing(3 * 1024);
    setup.switches.credits = true;
    let mut simulation = prepare(&setup, &workload([flow(0, 1, 5)])).unwrap();
    let mut waited = |ns| {
        simulation.run_until(Time::from_ns(ns));
        [0, 1].map(|link| simulation.waited(link, Time::from_ns(ns))[0].0)
    };
    assert_eq!([200, 1000].map(&mut waited), [[0, 0], [760_000, 0]]);
    assert_eq!(waited(10_000), [(2_085_120 - 240_000) + (2_405_120 - 2_165_120), 0]);
    assert_eq!(simulation.flows()[0].fate, Fate::Finished);
}

#[test]
fn paused_port_waits_for_just_the_time_in_which_it_does_not_send() {
    // The NIC, and the first switch after it, always have data until their last frames.
    for credits in [false, true] {
        let mut topology = Topology::new(4, [2, 3]).unwrap();
        topology
            .join(0, 2, Link::EDGE)
            .and(topology.join(2, 3, Link::EDGE))
            .and(topology.join(3, 1, SLOW))
            .unwrap();
        let mut setup = setup(topology);
        (setup.switches.credits, setup.switches.pfc) = (credits, !credits);
        let mut simulation = prepare(&setup, &workload([flow(0, 1, 100_000)])).unwrap();
        let now = Time::from_us(2000);
        simulation.run_until(now);
        for (link, first_frame) in [(0, 0), (1, 1080)] {
            let sent = Rate::LINE.time_for(1) * simulation.carried(link)[0];
            let accounted = Time::from_ns(first_frame) + sent + simulation.waited(link, now)[0];
            // A frame counts as sent from its start.
            assert!((now..now + Time::from_ns(100)).contains(&accounted), "{credits} {link} {accounted:?}");
            assert!(sent < Time::from_us(1000));
        }
    }
}

#[test]
fn credits_of_lost_frames_come_back() {
    let mut setup = narrowing(3 * 1024);
    setup.switches.credits = true;
    setup.topology.links_mut().for_each(|(_, link)| link.faults.loss = 0.3);
    let mut simulation = prepare(&setup, &workload([flow(0, 1, 200)])).unwrap();
    simulation.run_until(Time::from_us(1000));
    assert_eq!((simulation.totals().data_packets, simulation.totals().dropped_by_queues), (200, 0));
}

#[test]
fn fecn_is_set_by_roots_and_by_masked_victims_at_its_rate() {
    // Switch 3's second port leads to the slow link. Switch 2's second waits for credit from switch 3.
    let marked = |last: Link, fecn| {
        let mut topology = Topology::new(5, [2, 3, 4]).unwrap();
        let links = [(0, 2, Link::EDGE), (2, 3, Link::EDGE), (3, 4, last), (4, 1, Link::EDGE)];
        links.into_iter().for_each(|(a, b, link)| topology.join(a, b, link).unwrap());
        let mut setup = setup(topology);
        (setup.switches.credits, setup.switches.fecn, setup.topology.queues.capacity) =
            (true, Some(fecn), 64_000);
        let mut simulation = prepare(&setup, &workload([flow(0, 1, 4000)])).unwrap();
        simulation.run_until(Time::NEVER);
        (simulation.shared().arrivals.iter().filter(|packet| packet.marked).count() as f64 / 400.0).round()
    };
    let usual = plait_fabric::Fecn { marking_rate: 0, ..Default::default() };
    assert_eq!([marked(Link::EDGE, usual), marked(SLOW, usual)], [0.0, 10.0]);
    let changes: [fn(&mut plait_fabric::Fecn); 4] = [
        |it| it.threshold = 0,
        |it| it.packet_size = 17,
        |it| it.marking_rate = 4,
        |it| (it.marking_rate, it.victim_mask) = (4, 1 << 2),
    ];
    let tenths = changes.map(|change| {
        let mut fecn = usual;
        change(&mut fecn);
        marked(SLOW, fecn)
    });
    assert_eq!(tenths, [0.0, 0.0, 2.0, 4.0]);
}
