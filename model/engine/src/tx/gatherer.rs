//! Reads each packet's payload, piece by piece. A packet comes out, in order, when all of it is on the chip.
//! A response that cannot be read turns into a refusal.

use plait_wire::{Aeth, Feedback, Headers, Opcode, Operation, Status, Syndrome};

use crate::Cycle;
use crate::common::{Fifo, Reorder, RowBuffer};
use crate::host::{DmaReader, Regions, Walker};
use crate::items::{Extent, Mishap, Outgoing, Piece, tag};
use crate::ports::Descriptor;

/// Enough for two packets of four segments that each cross a page.
const RUNS: usize = 16;

/// A piece of a payload in the transmit buffer, where it has rows of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub len: usize,
    pub last: bool,
}

#[derive(Debug)]
pub(crate) struct Gatherer {
    packets: Fifo<Outgoing>,
    pub walker: Walker,
    pub reader: DmaReader<Piece>,
    /// The payload so far, and the first thing that went wrong with it.
    gathering: (Vec<u8>, Option<Mishap>),
    /// Every packet has at least one, even with no payload.
    pub(super) runs: Fifo<Run>,
    /// Each with its payload.
    pub(super) gathered: Fifo<(Outgoing, Vec<u8>)>,
}

impl Gatherer {
    pub fn new() -> Self {
        Self {
            packets: Fifo::with_slack(128, 2),
            walker: Walker::new(Fifo::with_slack(8, 2), 8, [tag::TX_LISTS, tag::TX_PAGES]),
            reader: DmaReader::new(Reorder::new(128, 0), RowBuffer::new(512, 64)),
            gathering: (Vec::new(), None),
            runs: Fifo::new(RUNS),
            gathered: Fifo::new(RUNS),
        }
    }

    /// For three packets.
    pub fn has_room(&self, now: Cycle) -> bool {
        self.packets.has_room(now) && self.walker.has_room(now)
    }

    pub fn is_idle(&self, now: Cycle) -> bool {
        self.packets.is_empty(now) && self.gathered.is_empty(now)
    }

    pub fn push(&mut self, now: Cycle, packet: Outgoing, extent: Extent) {
        self.packets.push(now, packet);
        self.walker.push(now, extent);
    }

    /// Starts a read if it can.
    #[inline]
    pub fn request(&mut self, now: Cycle, port: &mut Fifo<Descriptor>) {
        if let Some(piece) = self.walker.head(now).filter(|_| self.reader.has_room(now) && port.has_room(now))
        {
            let len = if piece.mishap.is_none() { piece.len as usize } else { 0 };
            self.reader.request(now, piece.address, len, piece, port);
            self.walker.pop(now);
        }
    }

    #[inline]
    pub fn tick(&mut self, now: Cycle, regions: &Regions) {
        self.walker.tick(now, regions);
        if self.runs.has_room(now)
            && let Some((mut read, unreadable)) = self.reader.reads.pop(now)
        {
            let (payload, mishap) = &mut self.gathering;
            self.runs.push(now, Run { len: read.bytes.len(), last: read.item.last });
            *mishap = mishap.or(unreadable.then_some(Mishap::Dma)).or(read.item.mishap);
            if payload.is_empty() {
                *payload = read.bytes
            } else {
                payload.append(&mut read.bytes)
            }
            if let Some(packet) = self.packets.pop_if(now, |_| read.item.last) {
                let (payload, mishap) = std::mem::take(&mut self.gathering);
                self.gathered.push(
                    now,
                    mishap.map_or((packet, payload), |mishap| (spoil(packet, mishap), Vec::new())),
                );
            }
        }
    }
}

fn spoil(packet: Outgoing, mishap: Mishap) -> Outgoing {
    let Headers { opcode, psn, aeth, .. } = packet.headers;
    if opcode.operation() != Operation::ReadResponse {
        let status = match mishap {
            Mishap::Access => Status::LocalAccess,
            Mishap::Dma => Status::LocalDma,
            Mishap::Length => Status::LocalRequest,
        };
        return Outgoing { status, ..packet };
    }
    let status = if mishap == Mishap::Access { Status::RemoteAccess } else { Status::RemoteDma };
    let refusal = match opcode.is_rc() {
        true => Opcode::rc(Operation::Acknowledge, true, true, false),
        false => Opcode::multipath(Operation::Feedback, false),
    };
    let headers = Headers {
        opcode: refusal.unwrap_or_default(),
        link: None,
        aeth: Aeth::new(Syndrome::Refused(status), aeth.msn),
        feedback: Feedback { cumulative: psn, status, ..Feedback::default() },
        ..packet.headers
    };
    Outgoing { headers, ..packet }
}
