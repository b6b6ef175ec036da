//! Letting time pass, while polling for completions and watching for a hang.

use plait_driver::{Completion, Queue, Settings};
use plait_wire::Status;

use super::System;
use crate::oracle::Stream;
use crate::{End, Failure, Fault};

/// The most cycles between two looks at the watchdog.
const STRIDE: u64 = 4096;
/// The longest that a host may refuse what its engine offers.
const PORT_PATIENCE: u64 = 100_000;
/// Cycles with an empty network after which an engine has nothing more to say.
const QUIET: u64 = 1024;
/// The longest wait for that.
const QUIET_PATIENCE: u64 = 2_000_000;

/// Notices when nothing has landed or completed for longer than any QP can take to fail.
#[derive(Debug, Default)]
pub(super) struct Watchdog {
    patience: u64,
    progress: u64,
    completions: u64,
    idle_cycles: u64,
}

impl Watchdog {
    pub fn allow_for(&mut self, settings: &Settings) {
        let timeouts = u64::from(settings.retry_limit) + 2;
        self.patience = self.patience.max(timeouts * u64::from(settings.timeout) + PORT_PATIENCE);
    }

    fn has_expired(&mut self, cycles: u64, landed_bytes: u64) -> bool {
        let progress = landed_bytes + self.completions;
        let has_moved = std::mem::replace(&mut self.progress, progress) != progress;
        self.idle_cycles = if has_moved { 0 } else { self.idle_cycles + cycles };
        self.idle_cycles > self.patience
    }
}

impl System {
    /// Runs at least this many cycles.
    pub fn run_for(&mut self, cycles: u64) -> Result<(), Failure> {
        let until = self.rig.cycle() + cycles;
        while self.rig.run_to_news(until)? {
            self.poll()?;
        }
        Ok(())
    }

    /// Runs until every request has completed, and every receive that one of them filled.
    pub fn run_until_idle(&mut self) -> Result<(), Failure> {
        while !self.is_idle() {
            self.advance()?;
        }
        Ok(())
    }

    /// Runs until the network has stayed empty for a while, so that stragglers are checked and counted.
    pub fn settle(&mut self) -> Result<(), Failure> {
        const STEP: u64 = 64;
        let mut quiet = 0;
        for _ in 0..QUIET_PATIENCE / STEP {
            self.run_for(STEP)?;
            quiet = if self.rig.is_quiet() { quiet + STEP } else { 0 };
            if quiet >= QUIET {
                return Ok(());
            }
        }
        Err(self.stuck(format!("frames still flow {QUIET_PATIENCE} cycles after the last completion")))
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.streams.iter().all(Stream::is_idle)
    }

    /// Runs a little, while work is outstanding. Returns the sending end of each message that completed.
    pub(crate) fn advance(&mut self) -> Result<Vec<End>, Failure> {
        let start = self.rig.cycle();
        let senders = if self.rig.run_to_news(start + STRIDE)? { self.poll()? } else { Vec::new() };
        for nic in 0..2 {
            let (cycles, port) = self.rig.nic(nic).around.monitor.longest_wait();
            if cycles > PORT_PATIENCE {
                return Err(
                    self.stuck(format!("NIC {nic} has held {port} for {cycles} cycles with no ready"))
                );
            }
        }
        if self.watchdog.has_expired(self.rig.cycle() - start, self.landed_bytes()) {
            let cycles = self.watchdog.idle_cycles;
            return Err(
                self.stuck(format!("no byte has landed and nothing has completed for {cycles} cycles"))
            );
        }
        Ok(senders)
    }

    /// Checks every completion that is ready. Returns the sending end of each.
    pub(super) fn poll(&mut self) -> Result<Vec<End>, Failure> {
        let mut senders = Vec::new();
        for nic in 0..2 {
            while let Some(completion) = self.stations[nic].poll()? {
                let Completion { qp, queue, id, status, length, .. } = completion;
                let qp = qp.id();
                self.rig.note_at(
                    Some(nic),
                    format_args!("completes {queue:?} {id} of {qp}, bytes={length}: {status}"),
                );
                let checked = self.check(&completion);
                senders.push(checked.map_err(|fault| Failure::Check {
                    cycle: self.rig.cycle(),
                    nic,
                    fault,
                })?);
            }
        }
        self.watchdog.completions += senders.len() as u64;
        Ok(senders)
    }

    fn check(&mut self, completion: &Completion) -> Result<End, Fault> {
        let qp = completion.qp.id();
        let unknown = || Fault::Completion(format!("{qp} is no end of a connection"));
        let end = *self.ends.get(&completion.qp).ok_or_else(unknown)?;
        let sender = if completion.queue == Queue::Send { end } else { end.peer() };
        let checked =
            self.check_message(sender, completion).and_then(|()| self.check_word(sender, completion));
        checked.map(|()| sender).map_err(|fault| Fault::Completion(format!("{qp}: {fault}")))
    }

    fn check_message(&mut self, sender: End, completion: &Completion) -> Result<(), Fault> {
        let stream = &mut self.streams[sender.0];
        let ledger = &mut self.rig.memory(stream.op.destination(sender).nic()).ledger;
        match completion.queue {
            Queue::Send => stream.check_send(completion, ledger),
            Queue::Receive => stream.check_receive(completion, ledger),
        }
    }

    fn check_word(&self, sender: End, completion: &Completion) -> Result<(), Fault> {
        let word = self.streams[sender.0].word.filter(|_| completion.status == Status::Ok);
        let ledger = &self.rig.memory(sender.peer().nic()).ledger;
        word.map_or(Ok(()), |(_, address)| ledger.words[&address].confirm(completion.id))
    }

    fn stuck(&self, reason: String) -> Failure {
        Failure::Stuck { cycle: self.rig.cycle(), reason }
    }
}
