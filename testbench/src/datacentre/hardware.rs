//! The NICs on one clock, and the frames between them and the network.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;

use plait_fabric::Time;
use plait_fabric::sim::{Happening, Hybrid};
use plait_wire::{Address, Body, FrameError, Packet, QpId, RoceFrame, mark_congestion, trim};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use super::connection::Connection;
use crate::failure::require;
use crate::host::Access;
use crate::nic::Nic;
use crate::oracle::Ledger;
use crate::{BuiltSize, Failure, Fault, HostLink, Recording, Setup, device};

/// Cycles without a frame after which the engines have nothing more to say.
const QUIET: u64 = 1024;

pub(super) struct Host {
    pub node: u32,
    pub nic: Nic,
    /// While this is `Some`, the driver's register writes go here and not to the engine.
    pub held_writes: Option<Vec<(u16, u32)>>,
    /// When each completion that has not been polled reached memory.
    pub completed_at: VecDeque<Time>,
    /// The data packets that have reached it and are not in memory, by flow and offset.
    awaited: Vec<(u32, u32)>,
    /// The payload that had landed when those were last looked for.
    looked_at: Option<u64>,
}

pub(super) struct Hardware {
    pub network: Option<Hybrid>,
    pub hosts: Vec<Host>,
    /// What the engines have sent to packet-level hosts.
    pub ledger: Ledger,
    /// Flows that have started since the software last looked, and whether each was ready and so is open.
    pub due: Vec<(u32, bool)>,
    /// The network's time. It stands still while the drivers boot.
    pub now: Time,
    pub is_booting: bool,
    pub cycle: u64,
    connections: BTreeMap<u32, Connection>,
    /// The flow of each end.
    flows: HashMap<(Address, QpId, u8), u32>,
    mtu: u32,
    busy_until: u64,
}

impl Hardware {
    pub fn new(network: Hybrid, nodes: &[u32], setup: &Setup, mtu: u32) -> Result<Self, Failure> {
        let mut seeds = Pcg64Mcg::seed_from_u64(!setup.seed);
        let host = |&node: &u32| -> Result<Host, Failure> {
            let device = device::build(setup, BuiltSize::Default, node as usize, &Recording::default())?;
            Ok(Host {
                node,
                nic: Nic::new(device, setup.stall, HostLink::Ideal, &mut seeds),
                held_writes: None,
                completed_at: VecDeque::new(),
                awaited: Vec::new(),
                looked_at: None,
            })
        };
        let mut hardware = Self {
            network: Some(network),
            hosts: nodes.iter().map(host).collect::<Result<_, _>>()?,
            ledger: Ledger::default(),
            due: Vec::new(),
            now: Time::ZERO,
            is_booting: true,
            cycle: 0,
            connections: BTreeMap::new(),
            flows: HashMap::new(),
            mtu,
            busy_until: 0,
        };
        hardware.step().map(|()| hardware)
    }

    pub fn network(&mut self) -> &mut Hybrid {
        self.network.as_mut().expect("the hardware runs only while it has the network")
    }

    /// What a NIC's host expects to receive; or with none, the packet-level hosts.
    pub fn ledger(&mut self, nic: Option<usize>) -> &mut Ledger {
        nic.map_or(&mut self.ledger, |nic| &mut self.hosts[nic].nic.memory.ledger)
    }

    pub fn connect(&mut self, flow: u32, connection: Connection) {
        let Connection { nics, ends, request, source, target, .. } = connection;
        self.ledger(nics[1]).expect(target, request.length.into(), source);
        self.flows.extend(ends.map(|end| ((end.address, end.qp, end.epoch), flow)));
        self.connections.insert(flow, connection);
    }

    /// Opens a flow and rings its doorbell. Returns false if it is not connected.
    pub fn open(&mut self, flow: u32) -> bool {
        let Some(&Connection { nics, terms, doorbell, .. }) = self.connections.get(&flow) else {
            return false;
        };
        let now = self.now;
        self.network().open(now, flow, terms);
        if let Some((nic, (address, value))) = nics[0].zip(doorbell) {
            self.hosts[nic].nic.around.start_access(Access::Write { address, value });
        }
        true
    }

    /// From now on, none of the flow's bytes may land.
    pub fn disconnect(&mut self, flow: u32) {
        let Some(Connection { nics, ends, target, .. }) = self.connections.remove(&flow) else { return };
        self.ledger(nics[1]).forget(target);
        self.network().forget(flow);
        ends.iter().for_each(|end| _ = self.flows.remove(&(end.address, end.qp, end.epoch)));
        self.hosts.iter_mut().for_each(|host| host.awaited.retain(|&(other, _)| other != flow));
    }

    pub fn is_idle(&self) -> bool {
        self.due.is_empty() && self.cycle >= self.busy_until
    }

    /// Runs the network alone, until something happens or to `until`. Returns whether something has.
    pub fn sleep(&mut self, until: Time) -> Result<bool, Failure> {
        let Some((at, happening)) = self.network().run(until) else { return Ok(false) };
        self.now = self.now.max(at.next_edge());
        self.take(happening).map(|()| true)
    }

    /// Runs one cycle.
    pub fn step(&mut self) -> Result<(), Failure> {
        if !self.is_booting {
            let now = self.now + Time::CYCLE;
            self.now = now;
            while let Some((_, happening)) = self.network().run(now) {
                self.take(happening)?;
            }
        }
        (0..self.hosts.len())
            .try_for_each(|nic| self.exchange(nic).map_err(|fault| self.blame(nic, fault)))?;
        self.cycle += 1;
        (0..self.hosts.len())
            .try_for_each(|nic| self.hosts[nic].nic.tick().map_err(|fault| self.blame(nic, fault)))
    }

    pub fn blame(&self, nic: usize, fault: Fault) -> Failure {
        Failure::Check { cycle: self.cycle, nic: self.hosts[nic].node as usize, fault }
    }

    fn exchange(&mut self, nic: usize) -> Result<(), Fault> {
        let host = &mut self.hosts[nic];
        host.nic.exchange(self.cycle)?;
        host.completed_at.extend(std::mem::take(&mut host.nic.memory.has_news).then_some(self.now));
        let (sent, landed) = (host.nic.around.transmitter.sent.take(), host.nic.memory.ledger.landed_bytes);
        if host.looked_at.replace(landed) != Some(landed) {
            self.report_landings(nic);
        }
        let Some((at, frame)) = sent else { return Ok(()) };
        let (destination, packet, _) = parse(&frame)?;
        self.busy_until = self.cycle + QUIET;
        // A frame for a QP that is gone is of a flow that has ended.
        if let Some(&flow) = self.flows.get(&(destination, packet.qp, packet.epoch)) {
            let sender = self.connections[&flow].nics[1 - Connection::destination(&packet)];
            require!(sender == Some(nic), Port, "sent a frame on another host's connection: {packet:?}");
            let gone = self.now + (at - Time::CYCLE * self.cycle);
            self.network().send(gone, flow, packet, frame);
        }
        Ok(())
    }

    /// Tells the network of the packets that the oracle has now seen in a host's memory.
    fn report_landings(&mut self, nic: usize) {
        let (now, mtu, Host { nic, awaited, .. }) = (self.now, self.mtu, &mut self.hosts[nic]);
        let has_landed = |&mut (flow, offset): &mut (u32, u32)| {
            let connection = &self.connections[&flow];
            nic.memory.ledger.has_landed(connection.target, &connection.piece(offset, mtu))
        };
        for (flow, offset) in Vec::from_iter(awaited.extract_if(.., has_landed)) {
            self.network().place(now, flow, (offset / mtu).into());
        }
    }

    fn take(&mut self, happening: Happening) -> Result<(), Failure> {
        match happening {
            Happening::Due { flow } => {
                let is_open = self.open(flow);
                self.due.push((flow, is_open));
            }
            Happening::Pause { host, is_paused } => {
                let hosts = self.hosts.iter_mut().filter(|other| other.node == host);
                hosts.for_each(|host| host.nic.around.transmitter.is_paused = is_paused);
            }
            Happening::Arrival { flow, packet, frame, marked, trimmed } => {
                let connection = &self.connections[&flow];
                let mut frame = frame.unwrap_or_else(|| connection.frame(packet, self.mtu));
                let nic = connection.nics[Connection::destination(&packet)].expect("the host is external");
                let host = &mut self.hosts[nic];
                if trimmed {
                    trim(&mut frame);
                } else if let Body::Write(write) = packet.body {
                    host.awaited.push((flow, write.offset));
                    host.looked_at = None;
                }
                if marked {
                    mark_congestion(&mut frame);
                }
                host.nic.receiver.push(frame, false);
                self.busy_until = self.cycle + QUIET;
            }
            Happening::Placed { flow, frame } => {
                let connection = self.connections[&flow];
                let nic = connection.nics[0].expect("the sender is external");
                self.land(&connection, &frame).map_err(|fault| self.blame(nic, fault))?;
            }
        }
        Ok(())
    }

    /// Writes a frame's payload where it asks, in a packet-level host.
    fn land(&mut self, connection: &Connection, frame: &[u8]) -> Result<(), Fault> {
        let (_, Packet { body: Body::Write(write), .. }, payload) = parse(frame)? else { return Ok(()) };
        let Range { start, end } = connection.piece(write.offset, self.mtu);
        let posted = (connection.request.remote.key, connection.request.length, end.saturating_sub(start));
        let sent = (write.key, write.length, payload.len() as u64);
        require!(sent == posted, Memory, "a packet's key, length and payload are {sent:?}, not {posted:?}");
        if payload.is_empty() { Ok(()) } else { self.ledger.land(write.address.wrapping_add(start), payload) }
    }
}

fn parse(frame: &[u8]) -> Result<(Address, Packet, &[u8]), Fault> {
    let bad = |cause: FrameError| Fault::Port(format!("sent a bad frame: {cause}"));
    let checked = RoceFrame::check(frame, None).map_err(bad)?;
    let (packet, payload) = Packet::parse(&checked).map_err(bad)?;
    Ok((checked.envelope().destination, packet, payload))
}
