//! The time that DMAs and register accesses take on a PCIe Gen3 x16 link. It carries no bytes.
//!
//! Each direction sends its packets in the order in which they come. Credits never run out, and no
//! packet is replayed.

mod tlp;

use std::collections::VecDeque;
use std::ops::Range;

use plait_engine::ports::Descriptor;

use super::{Access, reader};

/// Time in which both a cycle and a byte are whole: 16 lanes at 8 GT/s, coded 128b/130b, carry 4,096 bytes
/// in 65 cycles.
type Instant = u64;
const CYCLE: Instant = 4096;
const BYTE: Instant = 65;

const READ_TAGS: usize = 256;
/// No more writes are taken while this many bytes wait to go to the host.
const WRITE_BUFFER: u64 = 8192;

/// One direction of the link.
#[derive(Debug, Default)]
struct Direction {
    free_at: Instant,
}

impl Direction {
    /// Queues a packet, and its share of the DLLPs that come `back`. Returns when it has crossed.
    fn send(&mut self, back: &mut Self, at: Instant, bytes: u64) -> Instant {
        back.occupy(at, tlp::DLLP_SHARE);
        self.occupy(at, bytes)
    }

    fn occupy(&mut self, at: Instant, bytes: u64) -> Instant {
        self.free_at = self.free_at.max(at) + bytes * BYTE;
        self.free_at
    }
}

/// A read request.
#[derive(Debug)]
struct Request {
    addresses: Range<u64>,
    ends_its_dma: bool,
}

/// Things under way, each with the time at which it arrives, the earliest first.
type Arrivals<T> = VecDeque<(Instant, T)>;

fn take_arrived<T>(queue: &mut Arrivals<T>, now: Instant) -> Option<(Instant, T)> {
    if queue.front()?.0 <= now { queue.pop_front() } else { None }
}

#[derive(Debug, Default)]
pub(crate) struct Pcie {
    now: Instant,
    to_host: Direction,
    to_nic: Direction,
    /// A request waits for a tag, then for the host's memory, then for its last completion to cross.
    untagged: VecDeque<Request>,
    asked: Arrivals<Request>,
    answered: Arrivals<Request>,
    finished_reads: usize,
    accesses: Arrivals<Access>,
}

impl Pcie {
    /// Moves on to this cycle.
    pub fn advance(&mut self, cycle: u64) {
        self.now = cycle * CYCLE;
        while let Some((at, request)) = take_arrived(&mut self.asked, self.now) {
            let packets = tlp::completions(request.addresses.clone());
            let end = packets.fold(at, |_, bytes| self.to_nic.send(&mut self.to_host, at, bytes));
            self.answered.push_back((end, request));
        }
        while let Some((_, request)) = take_arrived(&mut self.answered, self.now) {
            self.finished_reads += usize::from(request.ends_its_dma);
        }
        self.ask();
    }

    pub fn takes_reads(&self) -> bool {
        self.untagged.is_empty()
    }

    pub fn takes_writes(&self) -> bool {
        self.to_host.free_at < self.now + WRITE_BUFFER * BYTE
    }

    /// Starts a read. Reads finish in order.
    pub fn read(&mut self, descriptor: Descriptor) {
        let whole = addresses(descriptor);
        let request = |addresses: Range<u64>| Request { ends_its_dma: addresses.end == whole.end, addresses };
        self.untagged.extend(tlp::read_requests(whole.clone()).map(request));
        self.ask();
    }

    /// How many reads have received all their data since the last call.
    pub fn take_finished_reads(&mut self) -> usize {
        std::mem::take(&mut self.finished_reads)
    }

    /// Queues a write, and returns the cycle by which it has crossed.
    pub fn write(&mut self, descriptor: Descriptor) -> u64 {
        let packets = tlp::writes(addresses(descriptor));
        packets
            .fold(self.now, |_, bytes| self.to_host.send(&mut self.to_nic, self.now, bytes))
            .div_ceil(CYCLE)
    }

    /// Queues a register access by the host. A read's completion is charged at once.
    pub fn start_access(&mut self, access: Access) {
        let payload = match access {
            Access::Write { .. } => tlp::REGISTER,
            Access::Read { .. } => {
                self.to_host.send(&mut self.to_nic, self.now, tlp::COMPLETION + tlp::REGISTER);
                0
            }
        };
        let end = self.to_nic.send(&mut self.to_host, self.now, tlp::REQUEST + payload);
        self.accesses.push_back((end, access));
    }

    /// The next register access that has reached the NIC.
    pub fn take_access(&mut self) -> Option<Access> {
        take_arrived(&mut self.accesses, self.now).map(|(_, access)| access)
    }

    /// Sends the requests for which there are tags.
    fn ask(&mut self) {
        let free_tags = READ_TAGS - self.asked.len() - self.answered.len();
        for request in self.untagged.drain(..free_tags.min(self.untagged.len())) {
            let at_host = self.to_host.send(&mut self.to_nic, self.now, tlp::REQUEST);
            self.asked.push_back((at_host + reader::LATENCY * CYCLE, request));
        }
    }
}

fn addresses(Descriptor { address, len, .. }: Descriptor) -> Range<u64> {
    address..address.saturating_add(len.into())
}

#[cfg(test)]
mod tests;
