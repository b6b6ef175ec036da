//! The program's process, and its signals.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::sync::mpsc::Sender;
use std::thread;

use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::{Error, Event};

pub struct Child(process::Child);

impl Child {
    /// The program does not outlive this process. Its own children may, without their NICs.
    #[allow(unsafe_code, reason = "only the child itself can ask to die with its parent")]
    pub fn start(mut program: Command, events: Sender<Event>) -> Result<Self, Error> {
        // SAFETY: between fork and exec it makes one system call, and neither locks nor allocates.
        unsafe { program.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let name = program.get_program().to_owned();
        let refuse = |cause| Error::Refused(format!("cannot run {}: {cause}", name.display()));
        let child = program.spawn().map_err(refuse)?;

        // Only now, so that the program inherits any that were ignored.
        let wanted = [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
        let mut signals = SignalsInfo::<WithOrigin>::new(wanted).map_err(refuse)?;
        thread::spawn(move || {
            for origin in &mut signals {
                // The terminal sends its keys to the program as well.
                let is_key = origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
                let passed =
                    Signal::from_named_raw(origin.signal).filter(|&it| it != Signal::CHILD && !is_key);
                events.send(passed.map_or(Event::ChildChanged, Event::Signal)).ok();
            }
        });
        Ok(Self(child))
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }

    pub fn signal(&mut self, signal: Signal) {
        if !self.has_ended() {
            kill_process(Pid::from_child(&self.0), signal).ok();
        }
    }

    /// Kills it, if it is still running.
    pub fn end(mut self) -> ExitStatus {
        self.signal(Signal::KILL);
        self.0.wait().unwrap_or(ExitStatus::from_raw(Signal::KILL.as_raw()))
    }
}
