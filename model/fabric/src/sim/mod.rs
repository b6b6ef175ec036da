//! A workload on a network of packet-level hosts, over any [`Transport`].
//!
//! Memory follows the flows in progress and the packets in flight. Each flow of the workload adds about
//! 90 bytes, for its description and its result.

mod external;
mod foresight;
mod hosts;
mod ledger;
mod lifecycle;
mod nic;
mod planner;
mod preset;
mod results;
mod transport;
mod workload;

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

pub use self::external::{Happening, Hybrid, Terms};
use self::foresight::Hosts;
use self::hosts::{Connection, Content, FARTHEST_REORDERING};
pub use self::nic::Latencies;
use self::nic::Nic;
use self::planner::Route;
pub use self::preset::Preset;
pub use self::results::{Fate, FlowResult, Halt, Totals};
pub use self::transport::{Context, FlowInfo, Incoming, Outgoing, Transport};
use self::workload::Backlog;
pub use self::workload::{Flow, Start, Trigger, Workload};
use crate::switching::Fabric;
use crate::{Error, Framing, LinkStats, Routing, Switches, Tags, Time, Topology};

/// Flows are stuck after this long without progress anywhere, and this many round trips more.
const PATIENCE: (Time, u64) = (Time::from_us(100_000), 100);

/// Everything about a simulation but its traffic, its transport and its routing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The network's shape.
    pub topology: Topology,
    /// Its switches.
    pub switches: Switches,
    /// The sizes of frames, for every transport.
    pub framing: Framing,
    /// The time that hosts take.
    pub latencies: Latencies,
    /// Decides everything that is random.
    pub seed: u64,
}

impl Setup {
    /// The largest MTU, header or feedback.
    pub const MAX_FRAME: u32 = 65_536;
    /// The largest buffer or queue.
    pub const MAX_BUFFER: u64 = 2_000_000_000;

    /// The default switches, plait's frames, no host latency and seed 1.
    pub fn new(topology: Topology) -> Self {
        let (switches, latencies) = (Switches::default(), Latencies::default());
        Self { topology, switches, framing: Framing::PLAIT, latencies, seed: 1 }
    }

    /// The idle round trip of a full packet between the two hosts that are farthest apart.
    pub fn network_rtt(&self) -> Result<Time, Error> {
        Fabric::new(&self.topology, Switches::default(), self.framing, 0).map(|fabric| network_rtt(&fabric))
    }

    fn check(&self) -> Result<(), Error> {
        let Framing { mtu, header, feedback } = self.framing;
        let buffer = self.switches.shared_buffer.unwrap_or(self.topology.queues.capacity as u64);
        if [mtu, header, feedback].iter().any(|size| !(1..=Self::MAX_FRAME).contains(size)) {
            Err(Error::Setting("an MTU, a header or an answer must have from 1 to 65,536 bytes".to_owned()))
        } else if self.switches.fecn.is_some() && !self.switches.credits {
            Err(Error::Setting("only switches with credits set FECN".to_owned()))
        } else if buffer > Self::MAX_BUFFER {
            Err(Error::TooMany { what: "bytes in a buffer", limit: Self::MAX_BUFFER })
        } else {
            self.topology.links().iter().try_for_each(|(_, link)| link.check())
        }
    }
}

/// Something that the hosts have put on the agenda.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Chore {
    StartDue,
    /// For this flow.
    Open(u32),
    /// To this NIC.
    Attend(u32),
    /// Of the connection in this slot.
    Alarm(u32),
    Watch,
}

/// A simulation, whatever its transport.
pub trait Run {
    /// Runs up to `until`. Returns when something next happens; `None` if the simulation is over.
    fn run_until(&mut self, until: Time) -> Option<Time>;

    /// The counts so far.
    fn totals(&self) -> Totals;

    /// Each flow, in the order of the workload.
    fn flows(&self) -> &[FlowResult];

    /// Byte times of data that a link of the topology has carried: from its first node, and towards it.
    fn carried(&self, link: usize) -> [u64; 2];

    /// For how long the ports of a link have had data and been kept from sending it, by a pause or for lack of
    /// credit. The time `at` is from the last that was simulated up to the next event.
    fn waited(&self, _link: usize, _at: Time) -> [Time; 2] {
        [Time::ZERO; 2]
    }

    /// Entry `n` counts the new packets that arrived `n` ahead of their flow's first missing one, so that
    /// a bitmap of `n` was too small for them. The last entry holds all that were farther.
    fn reordering(&self) -> &[u64];

    /// Why it stopped early, if a check on a host has failed.
    fn halt(&self) -> Option<Halt> {
        None
    }
}

/// A workload running over the transport `T`.
pub struct Simulation<T: Transport> {
    fabric: Fabric,
    routing: Option<Box<dyn Routing>>,
    latencies: Latencies,
    /// The hosts that a [`Hybrid`] leaves to others, in order.
    external: Vec<u32>,
    network_rtt: Time,
    nics: Vec<Nic>,
    contents: Tags<Content<T::Header>>,

    flows: Vec<Flow>,
    results: Vec<FlowResult>,
    backlog: Backlog,
    /// Flows that have started and not ended; and by node, how many each host has opened.
    running: usize,
    opened: Vec<u32>,
    connections: Vec<Option<Connection<T>>>,
    free_slots: Vec<u32>,

    shared: T::Shared,
    rng: Pcg64Mcg,
    answers: Vec<(u16, T::Header)>,
    totals: Totals,
    reordering: Box<[u64; FARTHEST_REORDERING + 1]>,

    patience: Time,
    /// The progress that the watchdog saw last, and whether its next look is on the agenda.
    watched: Option<u64>,
    is_watching: bool,
    /// Nothing after this is simulated.
    end: Time,
}

impl<T: Transport> Simulation<T> {
    /// A simulation at time zero, with ECMP switches.
    pub fn new(setup: &Setup, workload: &Workload, shared: T::Shared) -> Result<Self, Error> {
        Self::build(setup, workload, shared, Vec::new())
    }

    fn build(
        setup: &Setup,
        workload: &Workload,
        shared: T::Shared,
        external: Vec<u32>,
    ) -> Result<Self, Error> {
        setup.check()?;
        workload.check()?;
        let fabric = Fabric::new(&setup.topology, setup.switches, setup.framing, setup.seed)?;
        for (index, flow) in workload.flows.iter().enumerate() {
            Route::of(&fabric, index, flow)?;
        }
        let network_rtt = network_rtt(&fabric);
        let mut simulation = Self {
            nics: fabric.routes.nics.iter().map(|nic| Nic::new(fabric.link(nic.up).rate)).collect(),
            fabric,
            routing: None,
            latencies: setup.latencies,
            external,
            network_rtt,
            contents: Tags::default(),
            flows: workload.flows.clone(),
            results: vec![FlowResult::default(); workload.flows.len()],
            backlog: Backlog::new(workload),
            running: 0,
            opened: vec![0; setup.topology.nodes()],
            connections: Vec::new(),
            free_slots: Vec::new(),
            shared,
            rng: Pcg64Mcg::seed_from_u64(!setup.seed),
            answers: Vec::new(),
            totals: Totals::default(),
            reordering: Box::new([0; FARTHEST_REORDERING + 1]),
            patience: PATIENCE.0 + (network_rtt + setup.latencies.round_trip(setup.framing.mtu)) * PATIENCE.1,
            watched: None,
            is_watching: false,
            end: Time::NEVER,
        };
        simulation.start_due(Time::ZERO);
        Ok(simulation)
    }

    /// Has the switches use this in place of ECMP.
    #[must_use]
    pub fn with_routing(self, routing: Box<dyn Routing>) -> Self {
        Self { routing: Some(routing), ..self }
    }

    /// What the flows share.
    pub fn shared(&self) -> &T::Shared {
        &self.shared
    }

    /// Starts one more flow at `at`, which is not in the past. Its transport must end it: the simulator
    /// will not.
    pub(crate) fn add_flow(&mut self, at: Time, flow: Flow, prepare: impl FnOnce(&mut T::Shared)) {
        prepare(&mut self.shared);
        self.flows.push(flow);
        self.results.push(FlowResult::default());
        self.is_watching = true;
        self.start(at, self.flows.len() as u32 - 1);
    }

    pub(crate) fn last_event(&self) -> Time {
        self.fabric.last_event()
    }

    pub(crate) fn trunk_stats(&self) -> impl Iterator<Item = [LinkStats; 2]> {
        self.fabric.trunk_stats()
    }
}

impl<T: Transport> Run for Simulation<T> {
    fn run_until(&mut self, until: Time) -> Option<Time> {
        loop {
            let Self { fabric, routing, nics, contents, connections, end, .. } = self;
            let hosts = Hosts { nics, contents: contents.all(), connections };
            let Some((at, news)) = fabric.run(until.min(*end), routing, &hosts) else { break };
            self.handle(at, news);
        }
        self.fabric.next_event().filter(|&next| next <= self.end)
    }

    fn totals(&self) -> Totals {
        let [dropped_by_queues, lost] = self.fabric.losses();
        let (dropped_by_links, Fabric { trimmed, pauses, .. }) =
            (lost + self.totals.dropped_by_links, &self.fabric);
        Totals { dropped_by_queues, dropped_by_links, trimmed: *trimmed, pauses: *pauses, ..self.totals }
    }

    fn flows(&self) -> &[FlowResult] {
        &self.results
    }

    fn carried(&self, link: usize) -> [u64; 2] {
        [2 * link, 2 * link + 1].map(|port| self.fabric.carried(port))
    }

    fn waited(&self, link: usize, at: Time) -> [Time; 2] {
        [2 * link, 2 * link + 1].map(|port| self.fabric.waits.read(port, at))
    }

    fn reordering(&self) -> &[u64] {
        &self.reordering[..]
    }
}

fn network_rtt(fabric: &Fabric) -> Time {
    let route = fabric.routes.farthest.and_then(|nics| Route::between(fabric, nics));
    route.map_or(Time::ZERO, |route| route.round_trip(fabric.framing.full(), fabric.framing.feedback))
}
