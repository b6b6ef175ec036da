//! One host's driver, spoken to in the oracle's terms.

use plait_driver::{
    self as driver, Action, Cq, DmaMemory, Domain, Driver, Error, Location, Psn, Qp, QpConfig,
};
use plait_driver::{QpProfile, Rights, Segment, Vlan, Work};
use plait_testbench::{Host, Rig};
use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::case::{Case, Connection};
use crate::judge::{Buffer, Completion, End, Mode, Queue, Request, Status, Verb};
use crate::memory::Arena;

pub struct Station {
    pub driver: Driver<Host>,
    pub arena: Arena,
    /// With its domain, by connection.
    pub qps: Vec<(Qp, u16)>,
    cqs: [Cq; 2],
    host: usize,
}

impl Station {
    pub fn boot(rig: &Rig, host: usize, case: &Case, mut rng: Pcg64Mcg) -> Result<Self, Error> {
        let mut driver = Driver::open(rig.host(host), Rig::address(host), rng.random())?;
        driver.set_vlan(case.vlan.map(Vlan))?;
        let entries = 2 * case.connections.iter().map(|connection| connection.depth).sum::<usize>();
        let cqs = match case.guarded_cqs {
            true => [driver.create_guarded_cq(entries + 1)?, driver.create_guarded_cq(entries + 1)?],
            false => [driver.create_cq(entries)?, driver.create_cq(entries)?],
        };
        // A completion that cannot be written is lost without trace. Any DMA to later blocks may fail.
        rig.confine_dma_failures(host, rig.host(host).allocate(1).unwrap()..u64::MAX);
        let arena = Arena::new(rig.host(host), rng);
        let mut station = Self { driver, arena, qps: Vec::new(), cqs, host };
        case.connections.iter().try_for_each(|connection| station.create_qp(connection)).map(|()| station)
    }

    fn create_qp(
        &mut self,
        &Connection { mode, depth, read_limit, domain, first_psns, .. }: &Connection,
    ) -> Result<(), Error> {
        let (send_cq, receive_cq) = (self.cqs[self.qps.len() % 2], self.cqs[self.qps.len() / 2 % 2]);
        let first_psn = Psn::new(first_psns[self.host]);
        let config = QpConfig { send_cq, receive_cq, send_depth: depth, receive_depth: depth, first_psn };
        let mut profile =
            QpProfile::of(if mode == Mode::Rc { driver::Mode::Rc } else { driver::Mode::Multipath });
        (profile.domain, profile.read_limit) = (Domain(domain), read_limit);
        self.qps.push((self.driver.create_qp_with(config, profile)?, domain));
        Ok(())
    }

    pub fn segments(&mut self, end: End, buffers: &[Buffer], right: Rights) -> Result<Vec<Segment>, Error> {
        let (_, domain) = self.qps[end.connection()];
        buffers.iter().map(|&buffer| self.arena.segment(&mut self.driver, buffer, domain, right)).collect()
    }

    /// Posts requests with one doorbell. The first has index `first` in its queue.
    pub fn submit(
        &mut self,
        peer: &mut Self,
        end: End,
        first: usize,
        requests: &[Request],
    ) -> Result<(), Error> {
        let mut places = Vec::new();
        for request in requests {
            let (here, there) = match request.verb {
                Verb::Write | Verb::Send => (Rights::LOCAL_READ, Rights::REMOTE_WRITE),
                Verb::Read => (Rights::LOCAL_WRITE, Rights::REMOTE_READ),
                Verb::FetchAdd | Verb::CompareSwap => (Rights::LOCAL_WRITE, Rights::REMOTE_ATOMIC),
            };
            places.push((
                self.segments(end, &request.local, here)?,
                peer.segments(end, &[request.remote], there)?[0],
            ));
        }
        let works = (first as u64..).zip(requests).zip(&places);
        let works =
            Vec::from_iter(works.map(|((id, request), (local, remote))| work(id, request, local, *remote)));
        self.driver.submit(self.qps[end.connection()].0, &works)
    }

    pub fn post_receive(&mut self, end: End, index: usize, buffers: &[Buffer]) -> Result<(), Error> {
        let segments = self.segments(end, buffers, Rights::LOCAL_WRITE)?;
        self.driver.post_buffers(self.qps[end.connection()].0, &[(index as u64, &segments[..])])
    }

    pub fn poll(&mut self) -> Result<Option<(End, Completion)>, Error> {
        for cq in self.cqs {
            if let Some((completion, action)) = self.driver.poll_action(cq)? {
                let connection = self.qps.iter().position(|(qp, _)| *qp == completion.qp).unwrap();
                return Ok(Some((End(2 * connection + self.host), translate(completion, action))));
            }
        }
        Ok(None)
    }
}

fn work<'a>(id: u64, request: &Request, local: &'a [Segment], remote: Segment) -> Work<'a> {
    let place = |Segment { address, key, .. }| Location { address, key };
    let (&Request { operand, compare, .. }, remote) = (request, place(remote));
    let work = match request.verb {
        Verb::Write => Work::write(id, local, remote),
        Verb::Send => Work::send(id, local),
        Verb::Read => Work::read(id, local, remote),
        Verb::FetchAdd => Work::fetch_add(id, place(local[0]), remote, operand),
        Verb::CompareSwap => Work::compare_swap(id, place(local[0]), remote, compare, operand),
    };
    let work = request.immediate.map_or(work, |value| work.immediate(value));
    let work = if request.fenced { work.fenced() } else { work };
    if request.signalled { work } else { work.unsignalled() }
}

fn translate(completion: driver::Completion, action: Option<Action>) -> Completion {
    let driver::Completion { id, queue, status, length, immediate, .. } = completion;
    let queue = if queue == driver::Queue::Send { Queue::Requests } else { Queue::Receives };
    let status = match status {
        driver::Status::Ok => Status::Ok,
        driver::Status::RemoteAccess => Status::RemoteAccess,
        driver::Status::RemoteLength => Status::RemoteLength,
        driver::Status::RemoteDma => Status::RemoteDma,
        driver::Status::LocalAccess => Status::LocalAccess,
        driver::Status::LocalDma => Status::LocalDma,
        driver::Status::RetryExceeded => Status::RetryExceeded,
        driver::Status::NotReadyExceeded => Status::NotReadyExceeded,
        driver::Status::Flushed => Status::Flushed,
        driver::Status::NotReady | driver::Status::LocalRequest => Status::Other,
    };
    let verb = action.map(|action| match action {
        Action::Write | Action::WriteImmediate => Verb::Write,
        Action::Send | Action::SendImmediate => Verb::Send,
        Action::Read => Verb::Read,
        Action::FetchAdd => Verb::FetchAdd,
        Action::CompareSwap => Verb::CompareSwap,
        _ => panic!("no work was {action:?}"),
    });
    Completion { queue, index: id as usize, status, verb, length: length as usize, immediate }
}
