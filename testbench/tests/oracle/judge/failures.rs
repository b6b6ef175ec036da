//! Which work must fail, which may, and with what status.

use super::queues::{Entry, Queues};
use super::{Buffer, End, History, Mode, Request, Status, Verb, require};

/// What is wrong with a request and its receive.
#[derive(Clone, Copy, Default)]
pub struct Defects {
    local_key: bool,
    remote_key: bool,
    misaligned: bool,
    receive_key: bool,
    receive_size: bool,
}

impl Defects {
    pub fn of(request: &Request, receive: Option<&Entry<&[Buffer]>>) -> Self {
        let mut defects = Self {
            local_key: request.local.iter().any(|buffer| buffer.is_barred()),
            remote_key: request.remote.is_barred(),
            misaligned: request.verb.is_atomic() && !request.remote.start.is_multiple_of(8),
            ..Self::default()
        };
        if let Some(receive) = receive.filter(|_| request.verb == Verb::Send) {
            let mut left = request.len();
            for buffer in receive.work {
                defects.receive_key |= buffer.granted < left.min(buffer.len);
                left = left.saturating_sub(buffer.len);
            }
            defects.receive_size = left > 0;
        }
        defects
    }

    /// Whether the responder refuses it outright.
    pub fn is_refused(self) -> bool {
        self.remote_key || self.misaligned
    }

    /// Whether it keeps the peer from ever getting past this request.
    pub fn is_blocking(self, verb: Verb) -> bool {
        self.is_refused() || self.spoils_receive() || self.local_key && verb.is_push()
    }

    fn spoils_receive(self) -> bool {
        self.receive_key || self.receive_size
    }

    fn give_request(self, status: Status) -> bool {
        match status {
            Status::LocalAccess => self.local_key,
            Status::RemoteAccess => self.remote_key,
            Status::RemoteLength => self.misaligned || self.receive_size,
            Status::RemoteDma => self.receive_key,
            _ => false,
        }
    }

    fn give_receive(self, status: Status) -> bool {
        status == Status::LocalAccess && self.receive_key
            || status == Status::RemoteLength && self.receive_size
    }
}

pub fn check(history: &History, queues: &Queues) -> Result<(), String> {
    history.ends().try_for_each(|end| check_successes(queues, end))?;
    // A failed DMA excuses one connection. Each is tried with as few such excuses as will do.
    let mut needs = Vec::new();
    for end in history.ends().step_by(2) {
        let trial = |failed_dmas| Trial { history, queues, failed_dmas }.of_connection(end);
        let Err(complaint) = trial(&[]) else { continue };
        trial(&[0, 1])?;
        match [&[0], &[1]].map(|host| trial(host).is_ok()) {
            [false, false] => needs.extend([([true, false], complaint.clone()), ([false, true], complaint)]),
            will_do => needs.push((will_do, complaint)),
        }
    }
    needs.sort_by_key(|(will_do, _)| will_do == &[true; 2]);
    let mut excuses = history.hazards.failed_dmas.clone();
    for (will_do, complaint) in needs {
        excuses.swap_remove(excuses.iter().position(|&host| will_do[host]).ok_or(complaint)?);
    }
    Ok(())
}

fn check_successes(queues: &Queues, end: End) -> Result<(), String> {
    let mut is_blocked = false;
    for (request, receive) in queues.messages(end) {
        let defects = Defects::of(request.work, receive);
        is_blocked |= defects.is_blocking(request.work.verb);
        let must_fail = is_blocked || defects.local_key;
        require!(!must_fail || request.status != Status::Ok, "event {} had to fail", request.posted);
        if let Some(receive) = receive.filter(|_| is_blocked) {
            require!(receive.status != Status::Ok, "event {} had to fail", receive.posted);
        }
    }
    Ok(())
}

/// Looks for the cause of the first failure in each queue.
struct Trial<'a> {
    history: &'a History,
    queues: &'a Queues<'a>,
    /// The hosts on which a DMA of this connection is supposed to have failed.
    failed_dmas: &'a [usize],
}

impl Trial<'_> {
    fn of_connection(&self, end: End) -> Result<(), String> {
        [end, end.peer()].into_iter().try_for_each(|end| self.of_requests(end).and(self.of_receives(end)))
    }

    fn of_requests(&self, end: End) -> Result<(), String> {
        let failed = self.queues.messages(end).find(|(request, _)| request.status != Status::Ok);
        let Some((request, receive)) = failed else { return Ok(()) };
        let hazards = &self.history.hazards;
        let has_cause = match request.status {
            status if Defects::of(request.work, receive).give_request(status) => true,
            Status::LocalDma => self.failed_dmas.contains(&end.host()),
            Status::RemoteDma => self.failed_dmas.contains(&end.peer().host()),
            Status::NotReadyExceeded => {
                let is_late = receive.is_none_or(|receive| receive.posted > request.posted);
                hazards.impatient && request.work.takes_receive() && is_late
            }
            Status::Flushed => self.is_struck(end),
            // A QP that has stopped is silent. If this end stopped it, it answered first.
            Status::RetryExceeded => {
                let is_unheard = self.is_struck(end.peer()) && (hazards.lossy || self.is_struck(end));
                is_unheard || self.gave_up(end.peer()) || hazards.dead_path && self.mode(end) == Mode::Rc
            }
            _ => false,
        };
        require!(has_cause, "event {}: {:?} has no cause", request.ended, request.status);
        Ok(())
    }

    fn of_receives(&self, end: End) -> Result<(), String> {
        let qp = &self.queues[end];
        let Some(receive) = qp.receives.iter().find(|receive| receive.status != Status::Ok) else {
            return Ok(());
        };
        let message = self
            .queues
            .messages(end.peer())
            .find(|(_, its)| its.is_some_and(|it| it.posted == receive.posted));
        let defects =
            message.map(|(request, _)| Defects::of(request.work, Some(receive))).unwrap_or_default();
        let has_requests_failed = qp.requests.iter().any(|request| request.status != Status::Ok);
        let is_early = receive.ended < self.queues.teardown;
        let has_cause = match receive.status {
            Status::Flushed => !is_early || has_requests_failed || self.is_struck(end),
            Status::LocalDma | Status::RemoteDma => self.failed_dmas.contains(&end.host()),
            status => defects.give_receive(status),
        };
        require!(has_cause, "event {}: {:?} has no cause", receive.ended, receive.status);
        let last = qp.receives.last().unwrap_or(receive);
        let is_flushed = last.ended < self.queues.teardown || !(is_early || has_requests_failed);
        require!(is_flushed, "the QP failed, and did not flush the receive of event {}", last.posted);
        Ok(())
    }

    /// Whether the peer's requests, or a DMA for them, may have stopped this end's QP.
    fn is_struck(&self, end: End) -> bool {
        let strikes =
            |defects: Defects| defects.spoils_receive() || defects.is_refused() && self.mode(end) == Mode::Rc;
        let mut messages = self.queues.messages(end.peer());
        self.failed_dmas.contains(&end.host())
            || messages.any(|(request, receive)| strikes(Defects::of(request.work, receive)))
    }

    /// Whether an end stopped for an error in one of its own requests.
    fn gave_up(&self, end: End) -> bool {
        let is_error = |status| !matches!(status, Status::Ok | Status::Flushed | Status::RetryExceeded);
        self.queues[end].requests.iter().any(|request| is_error(request.status))
    }

    fn mode(&self, end: End) -> Mode {
        self.history.modes[end.connection()]
    }
}
