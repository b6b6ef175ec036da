//! Starting a program on a network, and seeing it to its end.

mod child;
mod folder;

use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{Sender, channel};
use std::{env, thread};

use plait_testbench::LanSetup;
use rustix::process::Signal;
use zerocopy::IntoBytes;

use self::child::Child;
use self::folder::Folder;
use crate::calls::{Call, SESSION, SOCKET, WORDS};
use crate::session::{self, Greeting, News, Report};
use crate::{Plan, Tally};

/// A hub that is just ending drops its last callers, who then start another.
const TRIES: usize = 5;

/// Why a program was not run to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program cannot be started, or the network cannot be as it was asked for.
    #[error("{0}")]
    Refused(String),
    /// A file or a socket failed.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// How.
        cause: io::Error,
    },
    /// The hub has gone without a word. This file has its standard error.
    #[error("the network's process was killed, or has failed and said why in {}", .0.display())]
    Lost(PathBuf),
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        |cause| Self::File { path, cause }
    }
}

/// How a program fared.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended. It is killed if a check fails, or if it spins for ever after its peer was killed.
    pub status: ExitStatus,
    /// What it ran on, with the settings that it took from others.
    pub setup: LanSetup,
    /// What it did.
    pub tally: Tally,
    /// Why it was killed, or a file that could not be written.
    pub failure: Option<String>,
    /// The failure is a difference between the RTL and the model.
    pub is_mismatch: bool,
}

enum Event {
    /// `None` is the end of the line.
    Hub(Option<News>),
    /// Another process has sent this.
    Signal(Signal),
    ChildChanged,
}

/// Runs `program` on the user's network of this name, until it ends. `note` is given warnings for the user.
///
/// If the network is not running, it is started with the command from `hub`, which must call
/// [`serve`](crate::serve). From now on this process passes the usual signals on to the program.
pub fn launch(
    mut program: Command,
    network: &str,
    plan: &Plan,
    hub: &mut dyn FnMut() -> Command,
    note: &mut dyn FnMut(&str),
) -> Result<Outcome, Error> {
    let folder = Folder::open(network)?;
    let mut preloaded = folder.library()?.into_os_string();
    preloaded.extend(env::var_os("LD_PRELOAD").into_iter().flat_map(|others| [":".into(), others]));
    let (number, line) = join(&folder, plan, hub)?;
    program.env("LD_PRELOAD", preloaded).env(SOCKET, folder.socket()).env(SESSION, number.to_string());

    let (events, arrivals) = channel();
    let mut child = Child::start(program, events.clone())?;
    let own_end = line.get_ref().try_clone().map_err(Error::at(&folder.socket()))?;
    thread::spawn(move || listen(line, &events));
    let report = loop {
        if child.has_ended() {
            own_end.shutdown(Shutdown::Write).ok();
        }
        match arrivals.recv().unwrap_or(Event::Hub(None)) {
            Event::ChildChanged => {}
            Event::Signal(signal) => child.signal(signal),
            Event::Hub(Some(News::Note(text))) => note(&text),
            Event::Hub(Some(News::Report(report))) => break Some(report),
            Event::Hub(_) => break None,
        }
    };
    let status = child.end();
    let Report { setup, tally, failure, is_mismatch } = *report.ok_or_else(|| Error::Lost(folder.log()))?;
    Ok(Outcome { status, setup, tally, failure, is_mismatch })
}

fn join(
    folder: &Folder,
    plan: &Plan,
    hub: &mut dyn FnMut() -> Command,
) -> Result<(u64, BufReader<UnixStream>), Error> {
    let greeting = Greeting { build: session::build(), plan: plan.clone() };
    serde_json::to_string(&greeting).map_err(|cause| Error::Refused(format!("--pcap or --vcd: {cause}")))?;
    let mut call = [0; WORDS];
    call[0] = Call::Join as u64;
    for _ in 0..TRIES {
        let mut line = BufReader::new(folder.dial(hub)?);
        let sent =
            line.get_ref().write_all(call.as_bytes()).and_then(|()| session::send(line.get_ref(), &greeting));
        match sent.and_then(|()| session::receive(&mut line)) {
            Ok(News::Welcome(number)) => return Ok((number, line)),
            Ok(News::Refusal(reason)) => return Err(Error::Refused(reason)),
            _ => {}
        }
    }
    Err(Error::Lost(folder.log()))
}

fn listen(mut line: BufReader<UnixStream>, events: &Sender<Event>) {
    while let Ok(news) = session::receive(&mut line) {
        events.send(Event::Hub(Some(news))).ok();
    }
    events.send(Event::Hub(None)).ok();
}
