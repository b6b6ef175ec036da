//! The processes that have a NIC.

use std::rc::Rc;
use std::time::Instant;

use plait_testbench::{Failure, Foreign, Lan};
use rustix::io::Errno;
use rustix::process::Pid;

use super::Hub;
use super::lines::Request;
use super::pace::Attention;
use crate::adapter::{Adapter, Parting};
use crate::process::Process;

/// An odd number with no pattern, so that successive NICs have unlike QP numbers and keys.
const NONCE_STEP: u32 = 0x9e37_79b9;

pub struct Host {
    pub session: u64,
    pub adapter: Adapter,
    pub attention: Attention,
    pub pid: Option<Pid>,
    /// It has said that it is exiting, and so was not killed.
    pub has_left: bool,
    /// Since when it has been spinning, without a call, after the loss of all its peers.
    pub spinning_since: Option<Instant>,
}

impl Hub {
    pub(super) fn attach(&mut self, line: u64, Request { caller, file, .. }: Request) -> Result<(), Failure> {
        self.remove_the_dead()?;
        self.settle()?;
        let (Some(session), Some(memory)) = (self.sessions.get(&caller), file) else {
            self.lines.answer(line, Err(Errno::NODEV));
            return Ok(());
        };
        let (setup, tally) = (session.plan.setup.clone(), Rc::clone(&session.tally));
        let named = tally.borrow().nics;
        let Some(nic) = (0..Lan::NICS).find(|&nic| self.is_vacant(nic)) else {
            return self.refuse_nic(
                line,
                caller,
                format!("a network has at most {} NICs at a time", Lan::NICS),
            );
        };
        let host = match self.lan.plug(nic, &setup, (&session.plan.recorder(), named)) {
            Err(failure @ (Failure::Invalid { .. } | Failure::File { .. })) => {
                return self.refuse_nic(line, caller, failure.to_string());
            }
            plugged => plugged?,
        };
        self.attached += 1;
        let nonce = self.attached.wrapping_mul(NONCE_STEP);
        let adapter =
            Adapter::new((self.lan.clone(), nic, host), nonce, setup, Process::new(memory.into()), tally)?;
        let (attention, pid) = (Attention::default(), self.lines.process(line));
        let host = Host { session: caller, adapter, attention, pid, has_left: false, spinning_since: None };
        self.hosts.insert(line, host);
        self.lines.answer(line, Ok(line));
        Ok(())
    }

    pub(super) fn remove_the_dead(&mut self) -> Result<(), Failure> {
        self.remove_hosts(|host| host.adapter.process.is_gone())
    }

    pub(super) fn remove_hosts(&mut self, is_removed: impl Fn(&Host) -> bool) -> Result<(), Failure> {
        let callers =
            Vec::from_iter(self.hosts.iter().filter(|(_, host)| is_removed(host)).map(|(&caller, _)| caller));
        for caller in callers {
            let Some(Host { session, adapter, has_left, .. }) = self.hosts.remove(&caller) else { continue };
            let nic = adapter.nic;
            let qps = self.hosts.values_mut().flat_map(|host| host.adapter.qps.values_mut());
            for qp in qps.filter(|qp| qp.peer.is_some_and(|peer| peer.nic == nic)) {
                qp.parting.get_or_insert(if has_left { Parting::Exited } else { Parting::Killed });
            }
            adapter.retire()?;
            if let (Err(failure), Some(session)) = (self.lan.unplug(nic), self.sessions.get_mut(&session)) {
                session.trouble = Some(failure.to_string());
            }
        }
        Ok(())
    }

    /// The address of a process that has ended is not given out while a QP still names it.
    fn is_vacant(&self, nic: usize) -> bool {
        self.hosts.values().all(|Host { adapter, .. }| {
            adapter.nic != nic && adapter.qps.values().all(|qp| qp.peer.is_none_or(|peer| peer.nic != nic))
        })
    }

    fn refuse_nic(&mut self, line: u64, session: u64, reason: String) -> Result<(), Failure> {
        self.sessions
            .entry(session)
            .and_modify(|it| it.trouble = Some(format!("a process had no NIC: {reason}")));
        self.lines.answer(line, Err(Errno::NODEV));
        Ok(())
    }
}
