//! The simulated NIC and its driver as one side of a connection.

use std::iter;
use std::ops::Range;

use plait_driver::{
    Action, Address, Cq, DmaMemory, Domain, Driver, Endpoint, Location, Memory, Mode, Psn, Qp, QpConfig,
    QpProfile, QpState, Queue, Region, Rights, Segment, Settings, Status, Work,
};
use plait_testbench::Port;
use plait_wire::{QpId, TICK_NS, Ticks};

use super::{DEPTH, Done, ENGINE, MEMORY, Receive, Request, Side, Terms};

/// A virtual address with bits in both halves.
const START: u64 = 0x7f12_fff0_0000;
/// 0.4 ms, which the port stretches to 0.4 s or more while the guest is silent.
const TIMEOUT: Ticks = 400_000 / TICK_NS;
const LONGEST_TIMEOUT: Ticks = (1 << 23) - 1;

pub struct Engine {
    pub port: Port,
    pub driver: Driver<Port>,
    cq: Cq,
    qp: Option<Qp>,
    bus_address: u64,
    memory: Region,
}

impl Engine {
    pub fn new(mut port: Port) -> Self {
        let mut driver = Driver::open(port.clone(), ENGINE, 0x5a5a_5a5a).unwrap();
        let cq = driver.create_cq(2 * DEPTH).unwrap();
        let bus_address = port.allocate(MEMORY).unwrap();
        let memory = Memory { start: START, bus_address, len: MEMORY as u64 };
        let memory = driver.register_in(Domain::default(), memory, Rights::all()).unwrap();
        Self { port, driver, cq, qp: None, bus_address, memory }
    }

    fn segment(&self, part: &Range<usize>) -> [Segment; 1] {
        [self.memory.segment(part.start as u64, part.len() as u32)]
    }
}

impl Side for Engine {
    fn address(&self) -> Address {
        ENGINE
    }

    fn at(&self, offset: usize) -> Location {
        self.memory.at(offset as u64)
    }

    fn register(&mut self, part: Range<usize>, rights: Rights) -> Location {
        let offset = part.start as u64;
        let memory =
            Memory { start: START + offset, bus_address: self.bus_address + offset, len: part.len() as u64 };
        self.driver.register_in(Domain::default(), memory, rights).unwrap().at(0)
    }

    fn store(&mut self, offset: usize, bytes: &[u8]) {
        self.port.store(self.bus_address + offset as u64, bytes);
    }

    fn load(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.port.load(self.bus_address, &mut bytes);
        bytes
    }

    fn open(&mut self, &Terms { first_psn, rnr_code, .. }: &Terms) -> u32 {
        if let Some(old) = self.qp {
            self.driver.destroy_qp(old).unwrap();
            while self.driver.poll(self.cq).unwrap().is_some() {}
        }
        let (send_cq, receive_cq) = (self.cq, self.cq);
        let config = QpConfig { send_cq, receive_cq, send_depth: DEPTH, receive_depth: DEPTH, first_psn };
        let mut profile = QpProfile::of(Mode::Rc);
        profile.rnr_code = rnr_code;
        let qp = *self.qp.insert(self.driver.create_qp_with(config, profile).unwrap());
        self.driver.endpoint(qp).unwrap().qp.0
    }

    fn connect(&mut self, address: Address, qp: u32, first_psn: Psn, terms: &Terms) {
        let (timeout, retry_limit) = if terms.has_timeout { (TIMEOUT, 7) } else { (LONGEST_TIMEOUT, 0) };
        let usual = Settings::for_path(terms.mtu, 100_000_000_000, 2000, 500);
        let settings = Settings { timeout, retry_limit, rnr_limit: terms.rnr_limit, span: 128, ..usual };
        let peer = Endpoint { address, qp: QpId(qp), epoch: 0, first_psn };
        self.driver.connect(self.qp.unwrap(), &peer, &settings).unwrap();
    }

    fn has_failed(&mut self) -> bool {
        self.driver.state(self.qp.unwrap()).unwrap() == QpState::Error
    }

    fn post(&mut self, requests: &[Request]) {
        let segments: Vec<_> = requests.iter().map(|request| self.segment(&request.local)).collect();
        let work = iter::zip(requests, &segments).map(|(request, local)| {
            let Request { id, remote, operand, compare, .. } = *request;
            let result = self.at(request.local.start);
            match request.action {
                Action::Write => Work::write(id, local, remote),
                Action::WriteImmediate => Work::write(id, local, remote).immediate(operand as u32),
                Action::Send => Work::send(id, local),
                Action::SendImmediate => Work::send(id, local).immediate(operand as u32),
                Action::Read => Work::read(id, local, remote),
                Action::CompareSwap => Work::compare_swap(id, result, remote, compare, operand),
                Action::FetchAdd => Work::fetch_add(id, result, remote, operand),
                other => unreachable!("no test asks for {other:?}"),
            }
        });
        let work: Vec<_> = work.collect();
        self.driver.submit(self.qp.unwrap(), &work).unwrap();
    }

    fn post_receives(&mut self, receives: &[Receive]) {
        for Receive { id, buffer } in receives {
            let buffer = self.segment(buffer);
            self.driver.post_buffers(self.qp.unwrap(), &[(*id, &buffer)]).unwrap();
        }
        // The doorbells are posted writes, and a read waits for them.
        self.driver.clock().unwrap();
    }

    fn poll(&mut self) -> Vec<Done> {
        self.port.serve().unwrap_or_else(|failure| panic!("{failure}"));
        let completions = iter::from_fn(|| self.driver.poll_action(self.cq).unwrap());
        let done = completions.map(|(done, action)| {
            let action = action.filter(|_| (done.queue, done.status) == (Queue::Receive, Status::Ok));
            let message = action.map(|action| (action, done.length, done.immediate));
            Done { queue: done.queue, id: done.id, status: done.status, message }
        });
        done.collect()
    }
}
