//! One QP's packets, some of which cannot be written, and what its peer and its software should then hear.

use plait_transport::{Completed, Reply, Ruling};
use plait_wire::{Aeth, Feedback, Operation, Psn, Status, Syndrome};
use rand::Rng;

use super::holes::{FIRST, Hole, honest, local_status, named, psn, write};
use super::layout::{Mishap, Sequel};
use crate::harness::Unit;

const PACKETS: usize = 32;

/// The sequels of one event, and what the last of them should release.
pub struct Passage {
    /// Each with whether its write has failed.
    pub sequels: Vec<(Sequel, bool)>,
    /// The PSN that the answer names.
    pub psn: Psn,
    pub ruling: Ruling,
    /// A failed receive takes two cycles before the last: for the receives before it, and for its own.
    pub completions: Vec<Option<Completed>>,
}

impl Passage {
    /// Of an event that writes nothing, and whose answer no hole changes.
    fn of(sequel: Sequel, completed: Option<Completed>) -> Self {
        Self {
            sequels: vec![(sequel, false)],
            psn: sequel.psn,
            ruling: sequel.ruling,
            completions: vec![completed],
        }
    }
}

#[derive(Clone, Copy)]
struct Request {
    operation: Operation,
    /// The receive entries that earlier messages take.
    entry: u16,
    fills_entry: bool,
    arrived: bool,
}

pub struct Qp {
    number: u16,
    rc: bool,
    cq: u16,
    requests: Vec<Request>,
    cumulative: usize,
    request_hole: Option<Hole>,
    response_hole: Option<Hole>,
    /// Every request up to the hole has been carried out.
    passed: bool,
    /// The receive entries that software has heard of.
    told: u16,
}

impl Qp {
    pub fn connect(unit: &mut Unit, number: u16) -> (Self, Passage) {
        use Operation::*;
        let ([rc, pulls], cq) = (unit.toss([40, 25]), unit.noise.random());
        // A multipath requester keeps pushes and pulls apart.
        let operations: &[_] = match (rc, pulls) {
            (true, _) => &[Write, Send, Send, Read, FetchAdd],
            (_, true) => &[Read, FetchAdd, CompareSwap],
            _ => &[Write, Send],
        };
        let (mut requests, mut entry) = (Vec::new(), FIRST.first_entry());
        while requests.len() < PACKETS {
            let operation = unit.pick(operations);
            let packets = if operation.has_payload() { unit.noise.random_range(1..3) } else { 1 };
            let takes_entry = operation == Send || (operation == Write && unit.noise.random());
            for left in (0..packets).rev() {
                let fills_entry = takes_entry && left == 0;
                requests.push(Request { operation, entry, fills_entry, arrived: false });
            }
            entry = entry.wrapping_add(takes_entry.into());
        }
        let (told, [request_hole, response_hole]) = (FIRST.first_entry(), [None; 2]);
        let qp = Self {
            number,
            rc,
            cq,
            requests,
            cumulative: 0,
            request_hole,
            response_hole,
            passed: false,
            told,
        };
        let sequel = Sequel { connect: true, entry: told, ..qp.sequel(unit, Probe) };
        (qp, Passage::of(sequel, None))
    }

    pub fn is_spent(&self) -> bool {
        self.cumulative + 8 > PACKETS
    }

    pub fn event(&mut self, unit: &mut Unit) -> Passage {
        match unit.noise.random_range(0..10) {
            0 | 1 => self.response(unit),
            2 => self.aside(unit),
            _ => self.request(unit),
        }
    }

    /// The last event: the QP is reset, or its receives are flushed.
    pub fn end(&self, unit: &mut Unit) -> Passage {
        let end = self.requests[self.cumulative].entry.wrapping_add(unit.noise.random_range(1..4));
        let ([cancel], status) = (unit.toss([50]), Status::Flushed);
        let completed = (!cancel).then_some(Completed { end, status });
        let sequel = Sequel { cancel, completed, ..self.sequel(unit, Operation::Probe) };
        Passage::of(sequel, completed.filter(|completed| completed.end != self.told))
    }

    fn sequel(&self, unit: &mut Unit, operation: Operation) -> Sequel {
        Sequel { qp: self.number, rc: self.rc, cq: self.cq, ..Sequel::any(unit, operation) }
    }

    /// What is for the QP's sender, or only asks about a path, gets through any hole.
    fn aside(&self, unit: &mut Unit) -> Passage {
        let (operation, reply) = match (self.rc, unit.noise.random()) {
            (true, true) => (Operation::Acknowledge, Reply::Ack),
            (true, false) => (Operation::Cnp, Reply::Cnp),
            (false, _) => (Operation::PullProbe, Reply::Response),
        };
        let mut sequel = self.sequel(unit, operation);
        (sequel.ruling.reply, sequel.ruling.lost) = (reply, sequel.link.filter(|_| !self.rc));
        Passage::of(sequel, None)
    }

    fn response(&mut self, unit: &mut Unit) -> Passage {
        let [at, cumulative] = [(); 2].map(|()| unit.noise.random_range(0..12));
        let operation = unit.pick(&[Operation::ReadResponse, Operation::AtomicResponse]);
        let mut sequel = Sequel { psn: psn(at), link: None, ..self.sequel(unit, operation) };
        (sequel.ruling.reply, sequel.ruling.feedback.cumulative) = (Reply::Landed, psn(cumulative));
        sequel.ruling.notify = self.rc && unit.toss([20])[0];
        let mishaps = [Mishap::Access, Mishap::Length, Mishap::Dma];
        let sequels = write(unit, sequel, at, &mishaps, &mut self.response_hole);
        let mut ruling = sequel.ruling;
        if let Some(hole) = self.response_hole {
            ruling = honest(ruling, [at, cumulative], hole, local_status(hole.mishap));
        }
        let psn = named([at, cumulative], self.response_hole);
        Passage { sequels, psn, ruling, completions: vec![None] }
    }

    fn request(&mut self, unit: &mut Unit) -> Passage {
        let ahead = if self.rc { unit.toss([80])[0].into() } else { unit.noise.random_range(0..5) };
        let at = (self.cumulative + ahead).saturating_sub(1);
        let Request { operation, entry, arrived, .. } = self.requests[at];
        let [refused, notify, lost, silent] = unit.toss([10, 20, 50, 20]);
        let (refused, head) = (refused && !arrived, self.requests[self.cumulative].entry);
        let accept = !arrived && !refused;
        self.requests[at].arrived |= accept;
        self.cumulative = self.requests.iter().take_while(|request| request.arrived).count();
        let filled = self.requests[..self.cumulative].iter().filter(|request| request.fills_entry).count();
        let end = FIRST.first_entry().wrapping_add(filled as u16);

        let completed = (end != head).then_some(Completed { end, status: Status::Ok });
        let mut sequel = Sequel { psn: psn(at), entry, completed, ..self.sequel(unit, operation) };
        sequel.link = sequel.link.map(|_| sequel.psn - 1).filter(|_| !self.rc);
        let (ruling, pulls) = (&mut sequel.ruling, !operation.has_payload());
        ruling.reply = match self.rc {
            _ if pulls && !refused => Reply::Response,
            true if silent && accept => Reply::None,
            true => Reply::Acknowledge,
            false => Reply::Feedback,
        };
        (ruling.accept, ruling.replay) = (accept, arrived && pulls);
        (ruling.lost, ruling.notify) = (sequel.link.filter(|_| lost), notify && self.rc);
        ruling.feedback.cumulative = psn(if self.rc { at } else { self.cumulative });
        if refused {
            ruling.feedback.status = Status::ALL[unit.noise.random_range(1..Status::RemoteDma as usize)];
            ruling.fatal = self.rc && ruling.feedback.status != Status::NotReady;
        }

        let mishaps: &[_] = match operation {
            _ if !accept || operation == Operation::Read => &[],
            Operation::Send => &[Mishap::Access, Mishap::Length, Mishap::Dma],
            _ => &[Mishap::Access, Mishap::Dma],
        };
        let sequels = write(unit, sequel, at, mishaps, &mut self.request_hole);
        let (ruling, completions) = match self.request_hole {
            Some(hole) => self.amend(sequel, at, hole),
            None => (sequel.ruling, vec![completed]),
        };
        self.told = completions.iter().flatten().last().map_or(self.told, |completed| completed.end);
        let hole = self.request_hole.filter(|_| sequel.ruling.reply == Reply::Feedback);
        Passage { sequels, psn: named([at, self.cumulative], hole), ruling, completions }
    }

    fn amend(&mut self, sequel: Sequel, at: usize, hole: Hole) -> (Ruling, Vec<Option<Completed>>) {
        let (Request { operation, entry, .. }, mut ruling) = (self.requests[hole.at], sequel.ruling);
        let in_send = operation == Operation::Send;
        let status = match hole.mishap {
            Mishap::Length => Status::RemoteLength,
            Mishap::Access if !in_send => Status::RemoteAccess,
            _ => Status::RemoteDma,
        };
        let passes = !self.passed && self.cumulative > hole.at;
        self.passed |= passes;
        if self.rc && passes {
            (ruling.reply, ruling.fatal, ruling.feedback.cumulative) =
                (Reply::Acknowledge, true, psn(hole.at));
            ruling.aeth = Aeth::new(Syndrome::Refused(status), ruling.aeth.msn);
        } else if self.rc {
            ruling.reply = Reply::None;
        } else if ruling.reply == Reply::Feedback {
            ruling = honest(ruling, [at, self.cumulative], hole, status);
        } else if at == hole.at {
            (ruling.reply, ruling.lost) = (Reply::Feedback, None);
            ruling.feedback = Feedback { cumulative: psn(at), status, ..Feedback::default() };
        }

        let (mut completions, mut told) = (Vec::new(), self.told);
        if passes && in_send {
            completions.push((entry != told).then_some(Completed { end: entry, status: Status::Ok }));
            told = entry.wrapping_add(1);
            completions.push(Some(Completed { end: told, status: local_status(hole.mishap) }));
        }
        let spoilt = if !in_send && hole.mishap == Mishap::Dma { Status::LocalDma } else { Status::Flushed };
        let (status, news) = (if self.passed { spoilt } else { Status::Ok }, sequel.completed);
        let is_news = |news: &Completed| news.end.wrapping_sub(told).cast_signed() > 0;
        completions.push(news.filter(is_news).map(|news| Completed { status, ..news }));
        (ruling, completions)
    }
}
