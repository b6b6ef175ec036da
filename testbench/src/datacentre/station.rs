//! One host's driver and its memory, or what stands for those in the packet-level hosts.

use std::collections::HashMap;

use plait_driver::{Cq, Driver, Endpoint, Location, Qp, QpConfig};
use plait_wire::host::{Counter, Register};
use plait_wire::{Psn, QpId};
use rand::Rng;

use super::Datacentre;
use super::connection::address;
use super::port::{Port, Shared};
use crate::Failure;
use crate::system::{AMPLE, Arena, register};

/// One end of a flow, before it is connected.
pub(super) struct Seat {
    pub qp: Option<Qp>,
    pub endpoint: Endpoint,
    /// The message's place, and its bus address.
    pub memory: (Location, u64),
}

impl Seat {
    /// In a packet-level host, where each flow has a QP number and addresses of its own.
    pub fn outside(host: u32, flow: u32, first_psn: Psn) -> Self {
        let qps = Register::QpPeerQp.max() + 1;
        let (qp, epoch) = (QpId(flow % qps), (flow / qps) as u8);
        let start = u64::from(flow) * 2 * Datacentre::MAX_SIZE;
        let endpoint = Endpoint { address: address(host), qp, epoch, first_psn };
        Self { qp: None, endpoint, memory: (Location { address: start, key: !flow }, start) }
    }
}

pub(super) struct Station {
    pub driver: Driver<Port>,
    pub cq: Cq,
    /// The flow of each QP.
    pub flows: HashMap<Qp, u32>,
    /// Its engine's count, when that was last read.
    pub timeouts: u32,
    /// To send from, and to receive in.
    arenas: [Arena; 2],
}

impl Station {
    pub fn boot(hardware: &Shared, nic: usize, rng: &mut impl Rng) -> Result<Self, Failure> {
        let (port, host) = (|| Port { hardware: hardware.clone(), nic }, hardware.borrow().hosts[nic].node);
        let mut driver = Driver::open(port(), address(host), rng.random())?;
        let cq = driver.create_cq(driver.sizes().qps as usize)?;
        let arenas = register(&mut driver, |content| port().memory().map(AMPLE, content), AMPLE, rng)?;
        Ok(Self { driver, cq, flows: HashMap::new(), timeouts: 0, arenas })
    }

    pub fn is_full(&self) -> bool {
        self.flows.len() == self.driver.sizes().qps as usize
    }

    /// Makes the QP of a flow's sender (end 0) or receiver (end 1), and finds memory for its message.
    pub fn seat(&mut self, flow: u32, end: usize, length: u32, first_psn: Psn) -> Result<Seat, Failure> {
        let config =
            QpConfig { send_cq: self.cq, receive_cq: self.cq, send_depth: 1, receive_depth: 0, first_psn };
        let qp = self.driver.create_qp(config)?;
        self.flows.insert(qp, flow);
        Ok(Seat {
            qp: Some(qp),
            endpoint: self.driver.endpoint(qp)?,
            memory: self.arenas[end].take(length, 0),
        })
    }

    pub fn read_timeouts(&mut self) -> Result<(), Failure> {
        self.timeouts = self.driver.counter(Counter::Timeouts)?;
        Ok(())
    }
}
