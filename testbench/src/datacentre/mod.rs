//! Whole NICs as hosts of a datacentre, exchanging frames with its packet-level hosts and with each other.
//!
//! The [`hardware`] is the NICs on one clock and the network. The [`software`] drives them, with a QP for
//! each flow. The clock runs from the start of a flow of theirs until none is left, and stands still between.

mod connection;
mod hardware;
mod limits;
mod port;
mod software;
mod station;

use plait_fabric::Time;
use plait_fabric::sim::{self, FlowResult, Halt, Hybrid, Run, Totals, Workload};

use self::hardware::Hardware;
use self::port::Shared;
use self::software::Software;
use crate::{Failure, Setup};

/// A datacentre in which some hosts are engines with their drivers. The oracle checks every byte that they
/// send or receive, and every completion.
pub struct Datacentre {
    /// It is lent to the hardware while that runs, because a driver's register read runs it too.
    network: Option<Hybrid>,
    hardware: Shared,
    software: Software,
    /// The link of each engine, and which of its ends that is.
    links: Vec<(usize, usize)>,
    failure: Option<Failure>,
}

impl Datacentre {
    /// The most hosts that can be engines.
    pub const MAX_HOSTS: usize = 128;
    /// The longest flow that they send or receive, which is one WRITE.
    pub const MAX_SIZE: u64 = 1 << 30;

    /// Starts an engine for each of the external `hosts` of a network that was built from `fabric` and
    /// `workload`. The paths of `setup` play no part.
    pub fn new(
        network: Hybrid,
        fabric: &sim::Setup,
        workload: &Workload,
        hosts: &[u32],
        setup: &Setup,
    ) -> Result<Self, Failure> {
        limits::check(fabric, workload, hosts)?;
        let hardware = Shared::new(Hardware::new(network, hosts, setup, fabric.framing.mtu)?.into());
        let software = Software::boot(&hardware, workload, setup.seed)?;
        let network = hardware.borrow_mut().network.take();
        let ends = || fabric.topology.links().iter().flat_map(|(ends, _)| ends);
        let ports = hosts.iter().filter_map(|&host| ends().position(|&node| node == host as usize));
        let links = ports.map(|port| (port / 2, port % 2)).collect();
        Ok(Self { network, hardware, software, links, failure: None })
    }

    /// The check that has stopped it. It names a NIC by its host.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// Clock cycles so far.
    pub fn cycle(&self) -> u64 {
        self.hardware.borrow().cycle
    }

    fn advance(&mut self, until: Time) -> Result<Option<Time>, Failure> {
        loop {
            let mut hardware = self.hardware.borrow_mut();
            if self.software.is_idle() && hardware.is_idle() {
                if !hardware.sleep(until)? {
                    return Ok(hardware.network().next_event());
                }
            } else if hardware.now >= until {
                return Ok(Some(hardware.now + Time::CYCLE));
            } else {
                hardware.step()?;
            }
            drop(hardware);
            self.software.work()?;
        }
    }

    fn results(&self) -> &dyn Run {
        self.network.as_ref().expect("the network is lent only during a run").results()
    }
}

impl Run for Datacentre {
    fn run_until(&mut self, until: Time) -> Option<Time> {
        if self.failure.is_some() {
            return None;
        }
        self.hardware.borrow_mut().network = self.network.take();
        let next = self.advance(until);
        self.network = self.hardware.borrow_mut().network.take();
        next.map_err(|failure| self.failure = Some(failure)).ok().flatten()
    }

    fn totals(&self) -> Totals {
        let mut totals = self.results().totals();
        totals.timeouts += self.software.timeouts();
        totals
    }

    fn flows(&self) -> &[FlowResult] {
        self.results().flows()
    }

    fn carried(&self, link: usize) -> [u64; 2] {
        self.results().carried(link)
    }

    fn waited(&self, link: usize, at: Time) -> [Time; 2] {
        let mut waited = self.results().waited(link, at);
        let hardware = self.hardware.borrow();
        for (host, &(_, side)) in hardware.hosts.iter().zip(&self.links).filter(|(_, own)| own.0 == link) {
            waited[side] = Time::CYCLE * host.nic.around.transmitter.waited;
        }
        waited
    }

    fn reordering(&self) -> &[u64] {
        self.results().reordering()
    }

    fn halt(&self) -> Option<Halt> {
        self.failure().map(|failure| Halt { reason: failure.to_string(), is_mismatch: failure.is_mismatch() })
    }
}
