//! Seeing to it that the loss of a peer ends in an error, and soon. Retries take milliseconds, which are a
//! simulator's minutes, and a QP that only receives never retries at all.

use std::fs;
use std::time::{Duration, Instant};

use plait_testbench::Failure;
use rustix::process::Pid;

use super::Hub;
use super::peers::unless_broken;
use crate::adapter::{Parting, Qp};

/// How long a QP with no request lasts, once its peer has ended and its program has polled all that it left.
const GRACE: Duration = Duration::from_secs(3);
/// How long the engine has to run out of retries by itself.
const RETRYING: Duration = Duration::from_secs(10);
/// How long a program may then spin without a call.
const SPINNING: Duration = Duration::from_secs(10);

impl Hub {
    pub(super) fn mind_the_abandoned(&mut self) -> Result<(), Failure> {
        let mut has_flushed = false;
        for caller in Vec::from_iter(self.hosts.keys().copied()) {
            let is_orphan = |qp: &Qp| qp.peer.is_some_and(|peer| self.named(peer).is_none());
            let connected = self.hosts[&caller].adapter.qps.iter().filter(|(_, qp)| qp.is_connected());
            let (orphans, others): (Vec<_>, Vec<_>) = connected.partition(|(_, qp)| is_orphan(qp));
            let is_busy = |(_, qp): &(_, &Qp)| !qp.requests.is_empty();
            let is_hopeless = orphans.iter().any(is_busy) && !others.iter().any(is_busy);
            let orphans = Vec::from_iter(orphans.into_iter().map(|(&handle, _)| handle));

            let Some(adapter) = self.hosts.get_mut(&caller).map(|host| &mut host.adapter) else { continue };
            adapter.set_haste(is_hopeless)?;
            for handle in orphans {
                let has_unpolled = adapter.has_unpolled(handle);
                let Some(qp) = adapter.qps.get_mut(&handle) else { continue };
                let patience = match qp.parting {
                    _ if !qp.requests.is_empty() => Some(RETRYING),
                    Some(Parting::Destroyed) => None,
                    _ => (!has_unpolled).then_some(GRACE),
                };
                let since = qp.abandoned_at.filter(|_| patience.is_some()).unwrap_or_else(Instant::now);
                qp.abandoned_at = Some(since);
                if patience.is_some_and(|patience| since.elapsed() >= patience) {
                    unless_broken(adapter.give_up(handle))?;
                    has_flushed = true;
                }
            }
        }
        if has_flushed {
            self.stir();
        }
        Ok(())
    }

    /// A program that polls memory for a peer that was killed can be told nothing, so it is ended.
    pub(super) fn end_the_stuck(&mut self) -> Result<(), Failure> {
        let mut stuck = None;
        for host in self.hosts.values_mut() {
            let mut qps = host.adapter.qps.values();
            let is_bereft =
                !qps.clone().any(Qp::is_connected) && qps.any(|qp| qp.parting == Some(Parting::Killed));
            let is_spinning = is_bereft && host.pid.is_some_and(is_running);
            host.spinning_since = is_spinning.then(|| host.spinning_since.unwrap_or_else(Instant::now));
            stuck = stuck
                .or(host.spinning_since.filter(|since| since.elapsed() >= SPINNING).map(|_| host.session));
        }
        let Some(line) = stuck else { return Ok(()) };
        let seconds = SPINNING.as_secs();
        let reason = format!(
            "retry limit exceeded: the peer was killed, and the program has spun for {seconds} s without a verb"
        );
        self.sessions.entry(line).and_modify(|session| session.trouble = Some(reason));
        self.end_session(line)
    }
}

/// As against asleep.
fn is_running(pid: Pid) -> bool {
    let status = fs::read(format!("/proc/{}/stat", pid.as_raw_nonzero())).unwrap_or_default();
    status.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" R"))
}
