//! What the acknowledger keeps of a QP.
//!
//! The receiver has already counted a packet that then cannot be written. So each QP's earliest such request,
//! and its earliest such response, are kept as holes. Nothing from a hole on is ever acknowledged or completed
//! as good.

use plait_transport::{Completed, Reply};
use plait_wire::{Aeth, Feedback, Operation, Psn, Status, Syndrome};

use crate::items::{Mishap, Sequel};

#[derive(Clone, Copy, Debug)]
struct Hole {
    mishap: Mishap,
    psn: Psn,
    /// The receive entry, if the packet was of a SEND.
    entry: Option<u16>,
}

impl Hole {
    /// How a mishap in this NIC's own list is known to its software.
    fn local_status(self) -> Status {
        match self.mishap {
            Mishap::Access => Status::LocalAccess,
            Mishap::Dma => Status::LocalDma,
            Mishap::Length => Status::RemoteLength,
        }
    }

    fn remote_status(self) -> Status {
        match self.mishap {
            Mishap::Length => Status::RemoteLength,
            Mishap::Access if self.entry.is_none() => Status::RemoteAccess,
            _ => Status::RemoteDma,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Holes {
    request: Option<Hole>,
    response: Option<Hole>,
    /// Completions still due for a SEND: of the entries before its own, and of that.
    untold: u8,
    /// Every request before the hole has been carried out.
    passed: bool,
    /// The end of the last completion.
    told: u16,
}

impl Holes {
    /// Notes how a write fared.
    pub fn note(&mut self, sequel: &Sequel) {
        if let Some(told) = sequel.connect {
            *self = Self { told, ..Self::default() };
        }
        let Some(mishap) = sequel.mishap else { return };
        let entry = (sequel.operation == Operation::Send).then_some(sequel.ruling.entry);
        let hole = Some(Hole { mishap, psn: sequel.psn, entry });
        let is_earliest = self.of(sequel).is_none_or(|known| sequel.psn.is_before(known.psn));
        if is_earliest && sequel.operation.is_response() {
            self.response = hole;
        } else if is_earliest && !self.passed {
            (self.request, self.untold) = (hole, if entry.is_some() { 2 } else { 0 });
        }
    }

    /// Whether a receive must fail before this sequel goes on.
    pub fn owes_completion(&self, sequel: &Sequel) -> bool {
        self.untold > 0 && self.passes(sequel)
    }

    /// Completes the receives before the one that failed, and at the next call that one.
    pub fn fail_receive(&mut self) -> Option<Completed> {
        self.untold -= 1;
        let (hole, entry) = self.request.zip(self.request?.entry)?;
        self.tell_if_new(match self.untold {
            0 => Completed { end: entry.wrapping_add(1), status: hole.local_status() },
            _ => Completed { end: entry, status: Status::Ok },
        })
    }

    /// Amends a sequel's answer, and returns its completion.
    pub fn amend(&mut self, sequel: &mut Sequel) -> Option<Completed> {
        let passes = self.passes(sequel);
        self.passed |= passes;
        if let Some(hole) = self.of(sequel) {
            amend_answer(sequel, hole, passes);
        }
        let mut completed = sequel.ruling.completed.filter(|_| sequel.closing)?;
        let Some(hole) = self.request else { return self.tell(completed) };
        if self.passed && completed.status == Status::Ok {
            let is_its_own = hole.entry.is_none() && hole.mishap == Mishap::Dma;
            completed.status = if is_its_own { Status::LocalDma } else { Status::Flushed };
        }
        // The receiver's own completions may lag behind those made here.
        if hole.entry.is_some() { self.tell_if_new(completed) } else { self.tell(completed) }
    }

    fn of(&self, sequel: &Sequel) -> Option<Hole> {
        if sequel.operation.is_response() { self.response } else { self.request }
    }

    fn passes(&self, sequel: &Sequel) -> bool {
        let Some(hole) = self.request.filter(|_| !self.passed && !sequel.operation.is_response()) else {
            return false;
        };
        let (reply, cumulative) = (sequel.ruling.reply, sequel.ruling.feedback.cumulative);
        sequel.closing && (sequel.rc || (reply == Reply::Feedback && hole.psn.is_before(cumulative)))
    }

    fn tell(&mut self, completed: Completed) -> Option<Completed> {
        self.told = completed.end;
        Some(completed)
    }

    fn tell_if_new(&mut self, completed: Completed) -> Option<Completed> {
        let is_new = completed.end.wrapping_sub(self.told).wrapping_sub(1).cast_signed() >= 0;
        if is_new { self.tell(completed) } else { None }
    }
}

fn amend_answer(sequel: &mut Sequel, hole: Hole, passes: bool) {
    let status = if sequel.operation.is_response() { hole.local_status() } else { hole.remote_status() };
    let ruling = &mut sequel.ruling;
    match ruling.reply {
        Reply::Feedback | Reply::Landed => {
            ruling.feedback.received = 0;
            // The hole's turn has come, and this QP may be flushed before it could be sent again.
            if hole.psn.is_before(ruling.feedback.cumulative) {
                (ruling.feedback.cumulative, sequel.psn, ruling.lost) = (hole.psn, hole.psn, None);
            }
            if hole.psn == sequel.psn {
                ruling.feedback.status = status;
            }
        }
        Reply::Response if !sequel.rc && hole.psn == sequel.psn => {
            (ruling.reply, ruling.lost) = (Reply::Feedback, None);
            ruling.feedback = Feedback { cumulative: sequel.psn, status, ..Feedback::default() };
        }
        _ if sequel.rc && passes => {
            (ruling.reply, ruling.fatal, ruling.feedback.cumulative) = (Reply::Acknowledge, true, hole.psn);
            ruling.aeth = Aeth::new(Syndrome::Refused(status), ruling.aeth.msn);
        }
        Reply::Response | Reply::Acknowledge if sequel.rc => ruling.reply = Reply::None,
        _ => {}
    }
}
