//! What the tests start from.

use plait_driver::{
    Address, Cq, DmaMemory, Driver, Endpoint, Error, Memory, Mtu, Psn, Qp, QpConfig, QpProfile, Queue,
    Request, Settings, Status,
};
use plait_wire::QpId;
use plait_wire::host::{CompletionEntry, Register};

use crate::mock::Mock;

pub const DEPTH: usize = 4;
/// Two entries before the ring indices wrap.
pub const FIRST_PSN: Psn = Psn::new(0x12_fffe);
pub const MEMORY: Memory = Memory { start: 0x1000, bus_address: 0x9000, len: 100 };

/// A driver with one QP, and the means to play its engine.
pub struct Fixture {
    pub mock: Mock,
    pub driver: Driver<Mock>,
    pub cq: Cq,
    pub qp: Qp,
    entries_written: usize,
}

pub fn open(mock: &Mock) -> Result<Driver<Mock>, Error> {
    Driver::open(mock.clone(), Address::default(), 0)
}

pub fn config(cq: Cq) -> QpConfig {
    QpConfig { send_cq: cq, receive_cq: cq, send_depth: DEPTH, receive_depth: DEPTH, first_psn: FIRST_PSN }
}

pub fn peer() -> Endpoint {
    Endpoint { address: Address::default(), qp: QpId(9), epoch: 1, first_psn: Psn::new(500) }
}

pub fn settings() -> Settings {
    Settings { bitmap: 64, span: 64, ..Settings::for_path(Mtu::MAX, 100_000_000_000, 2000, 550) }
}

pub fn requests(ids: std::ops::Range<u64>) -> Vec<Request> {
    ids.map(|id| Request { id, length: 10, ..Request::default() }).collect()
}

impl Fixture {
    pub fn unconnected() -> Self {
        Self::with(|driver| driver.create_cq(2 * DEPTH), QpProfile::default())
    }

    pub fn connected() -> Self {
        Self::unconnected().connect()
    }

    pub fn with(create_cq: impl Fn(&mut Driver<Mock>) -> Result<Cq, Error>, profile: QpProfile) -> Self {
        let mock = Mock::new();
        let mut driver = open(&mock).unwrap();
        let cq = create_cq(&mut driver).unwrap();
        let qp = driver.create_qp_with(config(cq), profile).unwrap();
        mock.writes();
        Self { mock, driver, cq, qp, entries_written: 0 }
    }

    pub fn connect(mut self) -> Self {
        self.driver.connect(self.qp, &peer(), &settings()).unwrap();
        self.mock.writes();
        self
    }

    /// Completes requests as the engine would, up to the first `count` ever posted.
    pub fn complete(&mut self, count: u16, status: Status) {
        self.complete_up_to(Queue::Send, FIRST_PSN.first_entry().wrapping_add(count), status);
    }

    pub fn complete_up_to(&mut self, queue: Queue, end: u16, status: Status) {
        let qp = self.qp.id();
        self.write_entry(|phase| CompletionEntry { qp, queue, end, status, phase }.to_bytes());
    }

    /// Writes the next entry of the completion queue that was made last, given its phase.
    pub fn write_entry(&mut self, entry: impl Fn(bool) -> [u8; CompletionEntry::SIZE]) {
        let ring = self.mock.get_wide(Register::CqBaseLo, Register::CqBaseHi);
        let entries = 1 << self.mock.get(Register::CqLogSize);
        let (lap, index) = (self.entries_written / entries, self.entries_written % entries);
        self.mock.store(ring + (index * CompletionEntry::SIZE) as u64, &entry(lap % 2 == 0));
        self.entries_written += 1;
    }

    pub fn poll_all(&mut self) -> Vec<(u64, Status)> {
        std::iter::from_fn(|| self.driver.poll(self.cq).unwrap()).map(|done| (done.id, done.status)).collect()
    }
}
