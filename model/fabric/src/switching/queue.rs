//! First-in, first-out queues of packets. All share one store, whose warmest cells are used first.

use super::Packet;
use super::foresight::warm;

const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub(super) struct Queue {
    head: u32,
    tail: u32,
    pub bytes: u32,
}

impl Queue {
    pub const EMPTY: Self = Self { head: END, tail: END, bytes: 0 };

    pub fn is_empty(&self) -> bool {
        self.head == END
    }
}

#[derive(Debug)]
pub(super) struct Cells {
    /// Each with the next of its queue, or of the free cells.
    cells: Vec<(Packet, u32)>,
    free: u32,
}

impl Cells {
    pub fn new() -> Self {
        Self { cells: Vec::new(), free: END }
    }

    #[inline]
    pub fn push(&mut self, queue: &mut Queue, packet: Packet) {
        let mut cell = self.free;
        if let Some(free) = self.cells.get_mut(cell as usize) {
            self.free = std::mem::replace(free, (packet, END)).1;
        } else {
            cell = self.cells.len() as u32;
            self.cells.push((packet, END));
        }
        match queue.head {
            END => queue.head = cell,
            _ => self.cells[queue.tail as usize].1 = cell,
        }
        queue.tail = cell;
        queue.bytes += packet.size;
    }

    #[inline]
    pub fn pop(&mut self, queue: &mut Queue) -> Option<Packet> {
        let (packet, next) = self.cells.get_mut(queue.head as usize)?;
        self.free = std::mem::replace(&mut queue.head, std::mem::replace(next, self.free));
        queue.bytes -= packet.size;
        Some(*packet)
    }

    #[inline]
    pub fn warm_first(&self, queue: &Queue) {
        warm(&self.cells, queue.head);
    }

    /// The newest packet of a queue.
    pub fn last(&mut self, queue: &Queue) -> Option<&mut Packet> {
        (!queue.is_empty()).then(|| &mut self.cells[queue.tail as usize].0)
    }
}
