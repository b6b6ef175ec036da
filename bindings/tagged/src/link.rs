//! The QPs to one peer, with their buffers and what waits for those.

use std::collections::VecDeque;

use plait_driver::{
    Bus, Completion, Cq, DmaMemory, Driver, Endpoint, Location, Mode, Psn, Qp, QpConfig, QpProfile, Queue,
    Segment, Settings, Work,
};

use crate::header::Header;
use crate::{EAGER_LIMIT, Error};

/// Messages and READs in flight, each way.
const SLOTS: usize = 16;
const SLOT_BYTES: u32 = Header::SIZE as u32 + EAGER_LIMIT;
/// The slots for messages that arrive, and then for those that leave.
pub const BYTES: u32 = 2 * SLOTS as u32 * SLOT_BYTES;

/// What a rank must be told before it can connect to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Card(pub [Endpoint; 2]);

/// What a link has finished.
pub enum Event {
    Arrival(Vec<u8>),
    /// This has been said, and any WRITE before it is complete.
    Said(Header),
    /// A READ in answer to this offer.
    Read(Header),
}

#[derive(Debug)]
struct Letter {
    header: Header,
    payload: Vec<u8>,
    /// Goes before it.
    write: Option<(Segment, Location)>,
}

/// Work in the order of its completion, of which only the first is posted.
#[derive(Debug)]
struct Pipe<T> {
    qp: Qp,
    work: VecDeque<T>,
    posted: u64,
    completed: u64,
}

impl<T> Pipe<T> {
    /// The next to post, with its slot.
    fn next(&mut self) -> Option<(u64, &T)> {
        let open = (self.posted - self.completed) as usize;
        let work = self.work.get(open).filter(|_| open < SLOTS)?;
        self.posted += 1;
        Some(((self.posted - 1) % SLOTS as u64, work))
    }

    fn complete(&mut self) -> Option<T> {
        self.completed += 1;
        self.work.pop_front()
    }
}

/// A QP waits a round trip when it changes between SENDs and READs, so READs have one of their own.
#[derive(Debug)]
pub struct Link {
    pub cq: Cq,
    pub is_connected: bool,
    area: Segment,
    letters: Pipe<Letter>,
    reads: Pipe<(Header, Segment)>,
}

impl Link {
    /// `area` has [`BYTES`], at their bus addresses.
    pub fn new<H: Bus + DmaMemory>(driver: &mut Driver<H>, mode: Mode, area: Segment) -> Result<Self, Error> {
        let cq = driver.create_cq(4 * SLOTS)?;
        let mut open = |send_depth, receive_depth| {
            let config =
                QpConfig { send_cq: cq, receive_cq: cq, send_depth, receive_depth, first_psn: Psn::new(0) };
            driver.create_qp_with(config, QpProfile::of(mode))
        };
        let letters = Pipe { qp: open(2 * SLOTS, SLOTS)?, work: VecDeque::new(), posted: 0, completed: 0 };
        let reads = Pipe { qp: open(SLOTS, 0)?, work: VecDeque::new(), posted: 0, completed: 0 };
        let link = Self { cq, is_connected: false, area, letters, reads };
        (0..SLOTS as u64).try_for_each(|slot| link.listen(driver, slot))?;
        Ok(link)
    }

    pub fn card<H: Bus + DmaMemory>(&self, driver: &Driver<H>) -> Result<Card, Error> {
        Ok(Card([driver.endpoint(self.letters.qp)?, driver.endpoint(self.reads.qp)?]))
    }

    pub fn connect<H: Bus + DmaMemory>(
        &mut self,
        driver: &mut Driver<H>,
        Card([letters, reads]): &Card,
        settings: &Settings,
    ) -> Result<(), Error> {
        driver.connect(self.letters.qp, letters, settings)?;
        driver.connect(self.reads.qp, reads, settings)?;
        self.is_connected = true;
        Ok(())
    }

    pub fn is_idle(&self) -> bool {
        self.letters.work.is_empty() && self.reads.work.is_empty()
    }

    pub fn say(&mut self, header: Header, payload: Vec<u8>, write: Option<(Segment, Location)>) {
        self.letters.work.push_back(Letter { header, payload, write });
    }

    pub fn read(&mut self, offer: Header, sink: Segment) {
        self.reads.work.push_back((offer, sink));
    }

    /// Posts what there is room for.
    pub fn flush<H: Bus + DmaMemory>(&mut self, driver: &mut Driver<H>, memory: &mut H) -> Result<(), Error> {
        let (qp, area) = (self.letters.qp, self.area);
        while let Some((slot, Letter { header, payload, write })) = self.letters.next() {
            let bytes = [&header.to_bytes(), &payload[..]].concat();
            let message = [Segment { length: bytes.len() as u32, ..slot_of(area, SLOTS as u64 + slot) }];
            memory.store(message[0].address, &bytes);
            let write = write
                .as_ref()
                .map(|(source, to)| Work::write(0, std::slice::from_ref(source), *to).unsignalled());
            driver.submit(qp, &Vec::from_iter(write.into_iter().chain([Work::send(0, &message)])))?;
        }
        let qp = self.reads.qp;
        while let Some((_, &(Header { buffer: Segment { address, key, .. }, .. }, sink))) = self.reads.next()
        {
            driver.submit(qp, &[Work::read(0, &[sink], Location { address, key })])?;
        }
        Ok(())
    }

    /// Takes a completion that has succeeded.
    pub fn complete<H: Bus + DmaMemory>(
        &mut self,
        driver: &mut Driver<H>,
        memory: &H,
        Completion { id, qp, queue, length, .. }: Completion,
    ) -> Result<Option<Event>, Error> {
        if queue == Queue::Receive {
            let mut bytes = vec![0; length as usize];
            memory.load(slot_of(self.area, id).address, &mut bytes);
            return self.listen(driver, id).map(|()| Some(Event::Arrival(bytes)));
        }
        Ok(match qp == self.reads.qp {
            true => self.reads.complete().map(|(offer, _)| Event::Read(offer)),
            false => self.letters.complete().map(|letter| Event::Said(letter.header)),
        })
    }

    fn listen<H: Bus + DmaMemory>(&self, driver: &mut Driver<H>, slot: u64) -> Result<(), Error> {
        Ok(driver.post_buffers(self.letters.qp, &[(slot, &[slot_of(self.area, slot)])])?)
    }
}

fn slot_of(area: Segment, slot: u64) -> Segment {
    Segment { address: area.address + slot * u64::from(SLOT_BYTES), length: SLOT_BYTES, ..area }
}
