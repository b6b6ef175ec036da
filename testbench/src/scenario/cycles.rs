//! A scenario on clocked engines.

use plait_driver::{Endpoint, Mode, Queue};
use plait_fabric::Time;
use plait_wire::Status;
use plait_wire::host::Counter;

use crate::trace::Tap;
use crate::{End, Failure, Op, Outcome, Progress, Recorder, Rig, Scenario, System, Trace, Traffic, Trial};

pub(super) fn run(
    trial @ Trial { scenario, .. }: &Trial,
    recorder: &Recorder,
    trace: Option<&mut Trace>,
    progress: &mut dyn FnMut(Progress),
) -> Result<Outcome, Failure> {
    let mut outcome = Outcome { directions: scenario.traffic.directions(), ..Outcome::default() };
    let rig = match Rig::build(&scenario.setup, trial.size, trial.link, recorder) {
        Err(failure @ Failure::Check { .. }) => return Ok(Outcome { failure: Some(failure), ..outcome }),
        built => built?,
    };
    let result = Run::connect(&rig, trial).and_then(|mut run| {
        rig.wire().tap = trace.is_some().then(|| run.tap(trial)).transpose()?;
        run.measure(&mut outcome, progress)
    });
    if let Some(trace) = trace {
        *trace = rig.wire().trace(outcome.elapsed).unwrap_or_default();
    }
    outcome.done.cycles = rig.cycle();
    outcome.wire = rig.wire_stats();
    // The duplicates of an atomic's result are not of data packets.
    let duplicates =
        outcome.counter(if trial.op.is_atomic() { Counter::RxReplays } else { Counter::RxDuplicates });
    outcome.spurious_retransmits = duplicates.map(|all| all.saturating_sub(outcome.wire.copies));
    match rig.conclude(result) {
        Err(failure @ Failure::File { .. }) => Err(failure),
        result => Ok(Outcome { failure: result.err(), ..outcome }),
    }
}

struct Run<'a> {
    system: System,
    traffic: &'a Traffic,
    senders: Vec<End>,
    /// Requests that have completed without error: by sender, and in all.
    succeeded: Vec<usize>,
    messages: u64,
}

impl<'a> Run<'a> {
    fn connect(rig: &Rig, trial: &'a Trial) -> Result<Self, Failure> {
        let Scenario { setup, options, traffic } = &trial.scenario;
        let mut system = System::new(rig, setup, traffic.qps * options.depth)?;
        system.skip_qps(trial.first_qp)?;
        let mut senders = Vec::new();
        for _ in 0..traffic.qps {
            senders.extend(&system.connect_for(options, [trial.op; 2], trial.mode)?[..traffic.directions()]);
        }
        rig.lay_paths(&setup.paths);
        Ok(Self { system, traffic, succeeded: vec![0; senders.len()], senders, messages: 0 })
    }

    fn tap(&mut self, &Trial { ref scenario, op, mode, .. }: &Trial) -> Result<Tap, Failure> {
        let mut tap = Tap::new(self.now(), scenario.setup.paths.len());
        if mode == Mode::Rc || !op.is_push() {
            for sender in self.senders.clone() {
                let receiver = if op == Op::Read { sender } else { sender.peer() };
                tap.follow(receiver.nic(), self.endpoint(receiver)?.qp, self.endpoint(sender)?.first_psn);
            }
        }
        Ok(tap)
    }

    fn measure(&mut self, outcome: &mut Outcome, progress: &mut dyn FnMut(Progress)) -> Result<(), Failure> {
        let start = self.system.rig().cycle();
        let transferred = self.transfer(progress);
        outcome.done = self.progress();
        outcome.elapsed = Time::CYCLE * (outcome.done.cycles - start);
        if matches!(transferred, Err(Failure::Stuck { .. })) {
            outcome.counters = self.counters().ok();
        }
        transferred?;
        self.system.settle()?;
        outcome.counters = Some(self.counters()?);
        self.check_all_succeeded()
    }

    fn transfer(&mut self, progress: &mut dyn FnMut(Progress)) -> Result<(), Failure> {
        (0..self.senders.len()).try_for_each(|sender| self.feed(sender))?;
        while !self.system.is_idle() {
            let mut ends = self.system.advance()?;
            ends.dedup();
            for end in ends {
                self.senders.binary_search(&end).map_or(Ok(()), |sender| self.feed(sender))?;
            }
            let now = self.now();
            self.system.rig().wire().observe(now);
            progress(self.progress());
        }
        Ok(())
    }

    /// Counts what a sender has completed, and refills its queue and its peer's.
    fn feed(&mut self, sender: usize) -> Result<(), Failure> {
        let (end, traffic) = (self.senders[sender], self.traffic);
        let fresh = &self.system.sends(end)[self.succeeded[sender]..];
        let succeeded = fresh.iter().take_while(|&&status| status == Status::Ok).count();
        self.succeeded[sender] += succeeded;
        self.messages += succeeded as u64;
        let now = self.now();
        if let Some(tap) = self.system.rig().wire().tap.as_mut().filter(|_| succeeded > 0) {
            tap.complete(now, succeeded as u64, self.succeeded[sender] as u64 == traffic.count);
        }

        let stream = self.system.stream(end);
        if stream.has_failed() {
            return Ok(());
        }
        let numbers = stream.sends_posted()..traffic.count;
        let room = self.prepare_peer(sender)?.min(self.system.room(end, Queue::Send)?);
        let batch = numbers.take(room).map(|number| traffic.message(sender, number));
        self.system.post(end, &batch.collect::<Vec<_>>())
    }

    /// Posts receives for the immediates of WRITEs, ahead of those. Returns how many requests the peer
    /// has room for: a SEND's receive is posted with it.
    fn prepare_peer(&mut self, sender: usize) -> Result<usize, Failure> {
        let end = self.senders[sender];
        let (room, stream) = (self.system.room(end.peer(), Queue::Receive)?, self.system.stream(end));
        if stream.op == Op::Send {
            return Ok(room);
        }
        let immediates = self.traffic.sum(sender, self.traffic.count, |message| message.immediate.into());
        let wanted = (immediates - stream.receives_posted) as usize;
        self.system.post_receives(end.peer(), room.min(wanted)).map(|()| usize::MAX)
    }

    fn endpoint(&mut self, end: End) -> Result<Endpoint, Failure> {
        let qp = self.system.qp(end);
        Ok(self.system.driver(end.nic()).endpoint(qp)?)
    }

    fn now(&self) -> Time {
        Time::CYCLE * self.system.rig().cycle()
    }

    fn progress(&self) -> Progress {
        Progress {
            cycles: self.system.rig().cycle(),
            bytes: self.system.landed_bytes(),
            messages: self.messages,
        }
    }

    fn counters(&mut self) -> Result<Vec<u64>, Failure> {
        let (first, second) = (self.system.driver(0).counters()?, self.system.driver(1).counters()?);
        Ok(Counter::ALL
            .iter()
            .map(|&counter| u64::from(first[counter]) + u64::from(second[counter]))
            .collect())
    }

    fn check_all_succeeded(&self) -> Result<(), Failure> {
        let sends = self.senders.iter().flat_map(|&end| self.system.sends(end));
        let receives = self.senders.iter().flat_map(|end| self.system.receives(end.peer()));
        let errors = sends.chain(receives).filter(|&&status| status != Status::Ok);
        // A flush is only ever the consequence of another error.
        let Some(&first) = errors.min_by_key(|&&status| status == Status::Flushed) else { return Ok(()) };
        let messages = self.traffic.total_messages();
        Err(Failure::Unfinished { unfinished: messages - self.messages, messages, first })
    }
}
