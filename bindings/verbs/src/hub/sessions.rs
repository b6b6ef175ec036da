//! Each `plait exec`, from its greeting to its report.

use std::cell::RefCell;
use std::rc::Rc;

use plait_testbench::Failure;

use super::Hub;
use crate::plan::Fixed;
use crate::session::{self, Greeting, News, Report};
use crate::{Plan, Tally};

pub struct Session {
    /// As it came, and with what it takes from the others.
    asked: Plan,
    pub plan: Plan,
    pub tally: Rc<RefCell<Tally>>,
    /// Something that went wrong for it alone, such as a file that cannot be written.
    pub trouble: Option<String>,
}

impl Hub {
    pub(super) fn join(&mut self, line: u64) {
        let [asked, plan] = match self.admit(line) {
            Ok(plans) => plans,
            Err(reason) => {
                self.lines.tell(line, &News::Refusal(reason));
                return self.lines.close(line);
            }
        };
        self.sessions.insert(line, Session { asked, plan, tally: Rc::default(), trouble: None });
        self.lines.tell(line, &News::Welcome(line));
    }

    /// Gives the network what the sessions now present ask for, unless it is in use.
    pub(super) fn settle(&mut self) -> Result<(), Failure> {
        let present = Vec::from_iter(self.sessions.values().map(|session| &session.asked));
        let fixed = self.fixed();
        let Some(mut plan) = present.first().filter(|_| !fixed.has_connections).map(|&first| first.clone())
        else {
            return Ok(());
        };
        if plan.reconcile(&present, fixed).is_ok() {
            (self.setup, self.is_fresh) = (plan.setup, true);
            self.sessions.values_mut().for_each(|session| session.plan.follow(&self.setup));
            self.hosts.values_mut().for_each(|host| host.adapter.setup = self.setup.clone());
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

    fn admit(&self, line: u64) -> Result<[Plan; 2], String> {
        let greeting = self.lines.greeting(line).ok().filter(|greeting| greeting.build == session::build());
        let Greeting { plan: asked, .. } = greeting.ok_or(
            "--network: another build of plait runs this network; end its programs, or choose another name",
        )?;
        let mut plan = asked.clone();
        plan.reconcile(&Vec::from_iter(self.sessions.values().map(|session| &session.asked)), self.fixed())?;
        plan.setup.check().map_err(|failure| format!("--{failure}"))?;
        if let Some(path) = &plan.pcap {
            self.lan.start_capture(path).map_err(|failure| format!("--pcap: {failure}"))?;
        }
        Ok([asked, plan])
    }

    fn fixed(&self) -> Fixed<'_> {
        Fixed {
            setup: &self.setup,
            has_nics: !self.hosts.is_empty(),
            has_connections: self.has_connections(),
        }
    }

    fn report(&mut self, line: u64, failure: Option<&Failure>) {
        let Some(Session { plan, tally, trouble, .. }) = self.sessions.remove(&line) else { return };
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
