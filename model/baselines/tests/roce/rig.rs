//! Runs flows over any transport and routing, and meddles with their packets.

use plait_baselines::dcqcn::{self, Dcqcn};
use plait_baselines::irn::{self, Irn};
use plait_baselines::routing::{ConWeave, Conga, Drill, LetFlow, Spray};
use plait_fabric::sim::{Fate, Flow, Preset, Run, Setup, Simulation, Transport, Workload};
use plait_fabric::{Kind, Link, Packet, Rate, Routing, Switch, Time, Topology};

pub type Balancer = Box<dyn Routing>;
/// Runs flows to their end, and checks that each has finished.
pub type Runner = fn(&Setup, &[Flow], Balancer) -> Box<dyn Run>;

pub const TRANSPORTS: [(&str, Runner); 2] = [("DCQCN", dcqcn), ("IRN", irn)];
pub const SLOW: Link = Link::new(Rate::from_gbps(10), Time::from_us(1));

pub fn routings(setup: &Setup) -> [(&'static str, Balancer); 6] {
    [
        ("ECMP", Box::new(Ecmp)),
        ("spraying", Box::new(Spray)),
        ("LetFlow", Box::new(LetFlow::new(setup))),
        ("CONGA", Box::new(Conga::new(setup))),
        ("DRILL", Box::new(Drill::default())),
        ("ConWeave", Box::new(ConWeave::new(setup))),
    ]
}

/// Packets carry 1000 bytes.
pub fn network(topology: Topology) -> Setup {
    Setup::new(topology).with_preset(Preset::Conweave).unwrap()
}

/// Hosts 0 to 7 on switch 0, and 8 to 15 on switch 1. The spines are the switches from 2 on.
pub fn two_leaves(spines: &[Link]) -> Setup {
    network(Topology::leaf_spine(2, 8, spines))
}

/// A flow from the first of [`two_leaves`] to the second.
pub fn across(host: u32, packets: u64) -> Flow {
    Flow::new(host, host + 8, packets * 1000, Time::ZERO)
}

/// The part of the data from the first of [`two_leaves`] that went to each spine.
pub fn shares<const SPINES: usize>(run: &dyn Run) -> [f64; SPINES] {
    let bytes: [f64; SPINES] = std::array::from_fn(|spine| run.carried(16 + spine)[0] as f64);
    bytes.map(|share| share / bytes.iter().sum::<f64>())
}

/// The longest time that a flow took, in microseconds.
pub fn longest(run: &dyn Run) -> f64 {
    run.flows().iter().map(|flow| flow.duration).max().unwrap().as_us()
}

/// Packets that reached their host ahead of an earlier one.
pub fn out_of_order(run: &dyn Run) -> u64 {
    run.reordering()[1..].iter().sum()
}

pub fn run<T>(setup: &Setup, flows: &[Flow], options: T::Shared, routing: Balancer) -> Box<dyn Run>
where
    T: Transport + 'static,
{
    let workload = Workload { flows: flows.to_vec(), triggers: Vec::new() };
    let mut simulation = Simulation::<T>::new(setup, &workload, options).unwrap().with_routing(routing);
    simulation.run_until(Time::NEVER);
    simulation.flows().iter().for_each(|flow| assert_eq!(flow.fate, Fate::Finished));
    Box::new(simulation)
}

pub fn dcqcn(setup: &Setup, flows: &[Flow], routing: Balancer) -> Box<dyn Run> {
    run::<Dcqcn>(setup, flows, dcqcn::Options::default(), routing)
}

pub fn irn(setup: &Setup, flows: &[Flow], routing: Balancer) -> Box<dyn Run> {
    run::<Irn>(setup, flows, irn::Options { pfc: setup.switches.pfc, ..Default::default() }, routing)
}

pub struct Ecmp;

impl Routing for Ecmp {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        switch.forward(packet, switch.ecmp(&packet));
    }
}

struct Filter<R, F>(R, F);

impl<R: Routing, F: FnMut(&Switch<'_>, &Packet) -> bool> Routing for Filter<R, F> {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        if self.1(switch, &packet) { self.0.route(switch, packet) } else { switch.consume(packet) }
    }

    fn timer(&mut self, switch: &mut Switch<'_>, token: u64) {
        self.0.timer(switch, token);
    }
}

/// Shows `keep` each packet at each switch, and drops those that it refuses.
pub fn filtered(
    routing: impl Routing + 'static,
    keep: impl FnMut(&Switch<'_>, &Packet) -> bool + 'static,
) -> Balancer {
    Box::new(Filter(routing, keep))
}

/// ECMP that drops the packets of one kind that come to switch 0 in these places, counted from 0.
pub fn dropping(kind: Kind, places: &'static [u64]) -> Balancer {
    let mut count = 0;
    filtered(Ecmp, move |switch, packet| {
        let is_counted = switch.id() == 0 && packet.kind() == kind;
        count += u64::from(is_counted);
        !(is_counted && places.contains(&(count - 1)))
    })
}
