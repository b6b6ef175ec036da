//! Answering verbs, at once or later.

use std::time::{Duration, Instant};

use plait_testbench::Failure;
use rustix::io::Errno;

use super::Hub;
use super::lines::Request;
use crate::adapter::{Answer, Handle, Refusal};
use crate::calls::Call;

/// The longest that a poll waits for news, so that a program which spins leaves the processor to the hub.
const LONGEST_POLL: Duration = Duration::from_millis(2);
/// For how many timeouts a QP goes on answering its peer's earlier requests, before it stops.
const LINGERING_TIMEOUTS: u64 = 3;

pub struct Parked {
    line: u64,
    request: Request,
    reason: Reason,
}

enum Reason {
    /// A poll, until its host has had more completions than this, or until then.
    Polling(u64, Instant),
    /// A call that stops these QPs. It waits for what their peers had posted at the start of these cycles.
    /// Otherwise the loss of a last acknowledgement would fail a peer whose message had arrived.
    Lingering(Vec<Handle>, std::ops::Range<u64>),
}

impl Parked {
    pub fn deadline(&self) -> Option<Instant> {
        match self.reason {
            Reason::Polling(_, deadline) => Some(deadline),
            Reason::Lingering(..) => None,
        }
    }
}

impl Hub {
    pub(super) fn take_verb(&mut self, line: u64, request: Request) -> Result<(), Failure> {
        let stopped = self.stopped_by(&request);
        if !self.is_awaited(request.caller, &stopped, self.lan.cycle()) {
            return self.carry_out(line, request, true);
        }
        let timeout = self.lan.settings(&self.setup.options, plait_driver::Mtu::MAX)?.timeout;
        let cycles = self.lan.cycle()..self.lan.cycle() + LINGERING_TIMEOUTS * u64::from(timeout);
        if let Some(host) = self.hosts.get_mut(&request.caller) {
            host.attention.waits();
            host.adapter.process.is_leaving.set(request.call == Call::Leave);
        }
        self.parked.push(Parked { line, request, reason: Reason::Lingering(stopped, cycles) });
        Ok(())
    }

    pub(super) fn release_parked(&mut self) -> Result<(), Failure> {
        for parked in std::mem::take(&mut self.parked) {
            let caller = parked.request.caller;
            let stays = self.hosts.get(&caller).is_some_and(|host| match &parked.reason {
                Reason::Polling(news, deadline) => host.adapter.news == *news && Instant::now() < *deadline,
                Reason::Lingering(qps, cycles) => {
                    cycles.contains(&self.lan.cycle()) && self.is_awaited(caller, qps, cycles.start)
                }
            });
            if stays {
                self.parked.push(parked);
            } else {
                self.carry_out(parked.line, parked.request, false)?;
            }
        }
        Ok(())
    }

    /// The QPs that would no longer answer after this call.
    fn stopped_by(
        &self,
        Request { call, caller, arguments: [object, asked_at, mask, ..], .. }: &Request,
    ) -> Vec<Handle> {
        let Some(adapter) = self.hosts.get(caller).map(|host| &host.adapter) else { return Vec::new() };
        let qps = adapter.qps.iter();
        match call {
            Call::DestroyQp => vec![*object],
            Call::ModifyQp if adapter.would_stop(*asked_at, *mask as u32) => vec![*object],
            Call::Close => qps.filter(|(_, qp)| qp.context == *object).map(|(&handle, _)| handle).collect(),
            Call::Leave => qps.map(|(&handle, _)| handle).collect(),
            _ => Vec::new(),
        }
    }

    fn carry_out(&mut self, line: u64, mut request: Request, may_park: bool) -> Result<(), Failure> {
        let Request { call, caller, arguments, .. } = request;
        if call != Call::Leave {
            self.stopped_by(&request).into_iter().for_each(|qp| self.release_peer(caller, qp));
        }
        match call {
            Call::ModifyQp => self.settle()?,
            Call::PostSend => self.start_the_failures()?,
            _ => {}
        }
        let Some(host) = self.hosts.get_mut(&caller) else {
            self.lines.answer(line, Err(Errno::NODEV));
            return Ok(());
        };
        host.adapter.process.is_leaving.set(false);
        host.has_left |= call == Call::Leave;
        host.spinning_since = None;
        let result = match host.adapter.call(call, arguments, request.file.take()) {
            Ok(Answer::Plain(value)) => Ok(value),
            Ok(Answer::Working(value)) => {
                host.attention.works();
                Ok(value)
            }
            Ok(Answer::Waiting(value)) => {
                host.attention.waits();
                Ok(value)
            }
            Ok(Answer::Nothing) if may_park => {
                host.attention.waits();
                let reason = Reason::Polling(host.adapter.news, Instant::now() + LONGEST_POLL);
                self.parked.push(Parked { line, request, reason });
                return Ok(());
            }
            Ok(Answer::Nothing) => Ok(0),
            Err(Refusal::Errno(errno)) => Err(errno),
            Err(Refusal::Broken(failure)) => return Err(failure),
        };
        if matches!(call, Call::PostSend | Call::PostRecv | Call::ModifyQp) {
            self.introduce(caller, arguments[0])?;
            self.stir();
        }
        self.lines.answer(line, result);
        Ok(())
    }
}
