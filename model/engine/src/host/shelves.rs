//! The send entries on chip: the rings that QPs borrow, and one place for each QP.

use plait_wire::QpId;

use crate::items::{Request, Shelf};

const RINGS: usize = u32::BITS as usize;
pub(super) const RING_ENTRIES: u16 = 32;

#[derive(Debug)]
pub(crate) struct Shelves {
    /// The rings, and then the QPs' own places.
    requests: Vec<Request>,
    /// One bit for each ring that is not lent.
    free: u32,
}

impl Shelves {
    pub fn new(qps: usize) -> Self {
        Self { requests: vec![Request::default(); RINGS * usize::from(RING_ENTRIES) + qps], free: u32::MAX }
    }

    pub fn are_all_lent(&self) -> bool {
        self.free == 0
    }

    pub fn lend(&mut self) -> Option<u32> {
        let ring = (self.free != 0).then(|| self.free.trailing_zeros())?;
        self.free &= !(1 << ring);
        Some(ring)
    }

    pub fn take_back(&mut self, ring: u32) {
        self.free |= 1 << ring;
    }

    pub fn get(&self, qp: QpId, shelf: Shelf) -> Request {
        self.requests[place(qp, shelf)]
    }

    pub fn put(&mut self, qp: QpId, shelf: Shelf, request: Request) {
        self.requests[place(qp, shelf)] = request;
    }
}

fn place(qp: QpId, shelf: Shelf) -> usize {
    match shelf {
        Shelf::Ring(ring, entry) => {
            ring as usize * usize::from(RING_ENTRIES) + usize::from(entry % RING_ENTRIES)
        }
        Shelf::Own => RINGS * usize::from(RING_ENTRIES) + qp.index(),
    }
}
