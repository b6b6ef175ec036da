//! Each `plait exec`, from its greeting to its report.

use std::cell::RefCell;
use std::rc::Rc;

use plait_testbench::Failure;

use super::Hub;
use crate::plan::Fixed;
use crate::session::{self, Greeting, News, Report};
use crate::{Plan, Tally};

pub struct Session {
    pub plan: Plan,
    pub tally: Rc<RefCell<Tally>>,
    /// Something that went wrong for it alone, such as a file that cannot be written.
    pub trouble: Option<String>,
}

impl Hub {
    pub(super) fn join(&mut self, line: u64) -> Result<(), Failure> {
        let plan = match self.admit(line) {
            Ok(plan) => plan,
            Err(reason) => {
                self.lines.tell(line, &News::Refusal(reason));
                self.lines.close(line);
                return Ok(());
            }
        };
        self.setup = plan.setup.clone();
        self.sessions.values_mut().for_each(|session| session.plan.follow(&self.setup));
        self.hosts.values_mut().for_each(|host| host.adapter.setup = self.setup.clone());
        self.sessions.insert(line, Session { plan, tally: Rc::default(), trouble: None });
        self.lines.tell(line, &News::Welcome(line));
        if !self.has_connections() {
            self.is_fresh = true;
            self.lan.lay_paths(&self.setup.setup)?;
        }
        Ok(())
    }

    /// Its program has ended. Any process that this left running loses its NIC.
    pub(super) fn end_session(&mut self, line: u64) -> Result<(), Failure> {
        self.remove_hosts(|host| host.session == line)?;
        self.report(line, None);
        Ok(())
    }

    /// Ends every session, with its files as far as they go.
    pub(super) fn abort(&mut self, failure: &Failure) {
        for nic in 0..plait_testbench::Lan::NICS {
            self.lan.unplug(nic).ok();
        }
        while let Some(&line) = self.sessions.keys().next() {
            self.report(line, Some(failure));
        }
    }

    pub(super) fn pass_on_notes(&mut self) {
        for host in self.hosts.values_mut() {
            host.adapter.notes.drain(..).for_each(|note| self.lines.tell(host.session, &News::Note(note)));
        }
    }

    fn admit(&self, line: u64) -> Result<Plan, String> {
        let greeting = self.lines.greeting(line).ok().filter(|greeting| greeting.build == session::build());
        let Greeting { mut plan, .. } =
            greeting.ok_or("--network: another build of plait runs this network; choose another name")?;
        let present = Vec::from_iter(self.sessions.values().map(|session| &session.plan));
        let (has_nics, has_connections) = (!self.hosts.is_empty(), self.has_connections());
        plan.reconcile(&present, Fixed { setup: &self.setup, has_nics, has_connections })?;
        plan.setup.check().map_err(|failure| format!("--{failure}"))?;
        if let Some(path) = &plan.pcap {
            self.lan.start_capture(path).map_err(|failure| format!("--pcap: {failure}"))?;
        }
        Ok(plan)
    }

    fn report(&mut self, line: u64, failure: Option<&Failure>) {
        let Some(Session { plan, tally, trouble }) = self.sessions.remove(&line) else { return };
        let unwritten = plan.pcap.and_then(|path| self.lan.end_capture(&path).err());
        let report = Report {
            setup: plan.setup,
            tally: tally.take(),
            failure: failure.or(unwritten.as_ref()).map(Failure::to_string).or(trouble),
            is_mismatch: failure.is_some_and(Failure::is_mismatch),
        };
        self.lines.tell(line, &News::Report(Box::new(report)));
        self.lines.close(line);
    }
}
