//! Soft-RoCE as one side of a connection. The numbers are those of libibverbs' `verbs.h`.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use plait_driver::{Action, Address, Location, Psn, Queue, Rights, Status};

use super::guest::Guest;
use super::{Done, LINUX, MEMORY, Receive, Request, Side, Terms};

const ACCESS_FLAGS: [(Rights, u64); 4] = [
    (Rights::LOCAL_WRITE, 1),
    (Rights::REMOTE_WRITE, 2),
    (Rights::REMOTE_READ, 4),
    (Rights::REMOTE_ATOMIC, 8),
];
const QPS_ERR: u64 = 6;
const WC_RECV: u64 = 128;
const WC_RECV_RDMA_WITH_IMM: u64 = 129;
/// 67 ms, as in the stock programs.
const TIMEOUT_CODE: u64 = 14;
const RETRIES: u64 = 7;
/// Marks the identifiers of receives, since a completion that failed has no valid opcode.
const RECEIVE: u64 = 1 << 62;

pub struct Linux {
    guest: Rc<RefCell<Guest>>,
    /// Where its memory starts in the agent's.
    base: usize,
    memory: Location,
    local_key: u64,
    qp: Option<u64>,
}

impl Linux {
    /// A guest has room for two, numbered 0 and 1.
    pub fn new(guest: &Rc<RefCell<Guest>>, number: usize) -> Self {
        let base = number * MEMORY;
        let (memory, local_key) = register(&mut guest.borrow_mut(), base..base + MEMORY, Rights::all());
        Self { guest: guest.clone(), base, memory, local_key, qp: None }
    }

    fn segment(&self, part: &Range<usize>) -> [u64; 3] {
        [self.at(part.start).address, part.len() as u64, self.local_key]
    }
}

fn register(guest: &mut Guest, part: Range<usize>, rights: Rights) -> (Location, u64) {
    let access = ACCESS_FLAGS.iter().filter(|(right, _)| rights.contains(*right)).map(|(_, flag)| flag).sum();
    let answer = guest.ask("register", &[part.start as u64, part.len() as u64, access]);
    (Location { address: answer[0], key: answer[2] as u32 }, answer[1])
}

fn completion(numbers: &[u64]) -> Done {
    let &[_, id, status, opcode, length, has_immediate, immediate] = numbers else { panic!("{numbers:?}") };
    let status = match status {
        0 => Status::Ok,
        2 => Status::LocalRequest,
        5 => Status::Flushed,
        1 | 9 => Status::RemoteLength,
        10 => Status::RemoteAccess,
        11 => Status::RemoteDma,
        12 => Status::RetryExceeded,
        13 => Status::NotReadyExceeded,
        other => panic!("Linux completes request {id} with ibv_wc_status {other}"),
    };
    let immediate = (has_immediate == 1).then_some(immediate as u32);
    let action = match (status, opcode, immediate) {
        (Status::Ok, WC_RECV, None) => Some(Action::Send),
        (Status::Ok, WC_RECV, Some(_)) => Some(Action::SendImmediate),
        (Status::Ok, WC_RECV_RDMA_WITH_IMM, _) => Some(Action::WriteImmediate),
        _ => None,
    };
    let queue = if id & RECEIVE == 0 { Queue::Send } else { Queue::Receive };
    Done {
        queue,
        id: id & !RECEIVE,
        status,
        message: action.map(|action| (action, length as u32, immediate)),
    }
}

impl Side for Linux {
    fn address(&self) -> Address {
        LINUX
    }

    fn at(&self, offset: usize) -> Location {
        Location { address: self.memory.address + offset as u64, ..self.memory }
    }

    fn register(&mut self, part: Range<usize>, rights: Rights) -> Location {
        register(&mut self.guest.borrow_mut(), self.base + part.start..self.base + part.end, rights).0
    }

    fn store(&mut self, offset: usize, bytes: &[u8]) {
        self.guest.borrow_mut().store(self.base + offset, bytes);
    }

    fn load(&mut self, len: usize) -> Vec<u8> {
        self.guest.borrow_mut().load(self.base, len)
    }

    fn open(&mut self, _: &Terms) -> u32 {
        let mut guest = self.guest.borrow_mut();
        guest.ask_each("close", self.qp.into_iter().map(|qp| [qp]));
        *self.qp.insert(guest.ask("open", &[])[0]) as u32
    }

    fn connect(&mut self, peer: Address, peer_qp: u32, first_psn: Psn, terms: &Terms) {
        let path = [peer.ip.to_bits(), peer_qp, terms.first_psn.get(), first_psn.get(), terms.mtu.bytes()];
        let timeout = if terms.has_timeout { [TIMEOUT_CODE, RETRIES] } else { [0, 0] };
        let rnr = [terms.rnr_limit, terms.rnr_code].map(u64::from);
        let arguments = [&[self.qp.unwrap()][..], &path.map(u64::from), &timeout, &rnr].concat();
        self.guest.borrow_mut().ask("connect", &arguments);
    }

    fn has_failed(&mut self) -> bool {
        self.guest.borrow_mut().ask("state", &[self.qp.unwrap()]) == [QPS_ERR]
    }

    fn post(&mut self, requests: &[Request]) {
        let arguments =
            requests.iter().map(|&Request { id, action, ref local, remote, operand, compare }| {
                let (opcode, first, second) = match action {
                    Action::Write => (0, 0, 0),
                    Action::WriteImmediate => (1, operand, 0),
                    Action::Send => (2, 0, 0),
                    Action::SendImmediate => (3, operand, 0),
                    Action::Read => (4, 0, 0),
                    Action::CompareSwap => (5, compare, operand),
                    Action::FetchAdd => (6, operand, 0),
                    other => unreachable!("no test asks for {other:?}"),
                };
                let [address, length, key] = self.segment(local);
                [
                    self.qp.unwrap(),
                    id,
                    opcode,
                    address,
                    length,
                    key,
                    remote.address,
                    remote.key.into(),
                    first,
                    second,
                ]
            });
        self.guest.borrow_mut().ask_each("post", arguments);
    }

    fn post_receives(&mut self, receives: &[Receive]) {
        let arguments = receives.iter().map(|Receive { id, buffer }| {
            let [address, length, key] = self.segment(buffer);
            [self.qp.unwrap(), id | RECEIVE, address, length, key]
        });
        self.guest.borrow_mut().ask_each("receive", arguments);
    }

    fn poll(&mut self) -> Vec<Done> {
        let mut guest = self.guest.borrow_mut();
        guest.catch_up();
        let is_own = |numbers: &Vec<u64>| Some(numbers[0]) == self.qp;
        let done =
            guest.completions.iter().filter(|numbers| is_own(numbers)).map(|own| completion(own)).collect();
        guest.completions.retain(|numbers| !is_own(numbers));
        done
    }
}
