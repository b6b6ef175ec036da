//! The process that holds a network, and answers the programs on it.

mod bereavement;
mod hosts;
mod lines;
mod pace;
mod peers;
mod sessions;
mod verbs;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};

use plait_testbench::{Failure, Lan, LanSetup};

use self::hosts::Host;
use self::lines::{Lines, Request};
use self::sessions::Session;
use self::verbs::Parked;
use crate::calls::Call;

/// How often the hub looks for processes that have ended, and for QPs that they have left behind.
const ROUND: Duration = Duration::from_millis(50);

struct Hub {
    lan: Lan,
    /// Only the settings that programs share count here.
    setup: LanSetup,
    lines: Lines,
    /// By the number of their line.
    sessions: BTreeMap<u64, Session>,
    /// By their number as callers, which is that of the line on which they attached.
    hosts: BTreeMap<u64, Host>,
    /// Hosts so far.
    attached: u32,
    /// Calls that are not answered yet.
    parked: Vec<Parked>,
    /// Nothing has been posted since the paths were laid, so their failures do not count yet.
    is_fresh: bool,
    /// The clock runs up to this cycle even if no request is outstanding.
    busy_until: u64,
    next_round: Instant,
}

/// Serves the listening socket that is standard input, until its last `plait exec` has ended or a check fails.
pub fn serve() -> io::Result<()> {
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let setup = LanSetup::default();
    // A process that an earlier hub has left behind must not be taken for one of ours.
    let first = RandomState::new().hash_one(()) >> 2;
    let mut hub = Hub {
        lan: Lan::new(&setup.setup).map_err(io::Error::other)?,
        setup,
        lines: Lines::new(listener, first)?,
        sessions: BTreeMap::new(),
        hosts: BTreeMap::new(),
        attached: 0,
        parked: Vec::new(),
        is_fresh: true,
        busy_until: 0,
        next_round: Instant::now(),
    };
    loop {
        let requests = hub.lines.wait(hub.longest_wait())?;
        if let Err(failure) = hub.turn(requests) {
            hub.abort(&failure);
            return Ok(());
        }
        if hub.sessions.is_empty() && !hub.lines.expects_a_session() {
            return Ok(());
        }
    }
}

impl Hub {
    fn turn(&mut self, requests: Vec<(u64, Option<Request>)>) -> Result<(), Failure> {
        for (line, request) in requests {
            match request {
                _ if self.sessions.contains_key(&line) => self.end_session(line)?,
                Some(Request { call: Call::Join, .. }) => self.join(line),
                Some(request @ Request { call: Call::Attach, .. }) => self.attach(line, request)?,
                Some(request) => self.take_verb(line, request)?,
                None => self.lines.close(line),
            }
        }
        self.run_clock()?;
        self.release_parked()?;
        if Instant::now() >= self.next_round {
            self.remove_the_dead()?;
            self.mind_the_abandoned()?;
            self.end_the_stuck()?;
            self.next_round = Instant::now() + ROUND;
        }
        self.pass_on_notes();
        Ok(())
    }
}
