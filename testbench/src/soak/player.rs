//! Carries out the steps of an episode.

use std::ops::ControlFlow;

use plait_driver::Counter;
use plait_wire::Timestamp;

use super::connection::Connection;
use super::siege::Siege;
use super::{Episode, Step, Tally};
use crate::system::Cqs;
use crate::{BuiltSize, End, Failure, Rig, System};

/// Cycles between chores: posting late receives, reading the clocks, and reporting progress.
const CHORES: u64 = 8192;
/// The longest wait for a frame to be halfway.
const AMBUSH: u64 = 20_000;
/// How long the peer of a rebooted NIC goes on sending to it.
const AFTERMATH: u64 = 3000;
/// Cycles between the acts of a siege, and the acts between two looks at the other connections.
const SIEGE_PACE: (u64, u64) = (4, 64);

pub(super) struct Player<'a> {
    system: System,
    size: BuiltSize,
    has_guarded_cqs: bool,
    connections: Vec<Connection>,
    /// By NIC, what its clock last read.
    clocks: [u32; 2],
    next_chores: u64,
    is_cut_short: bool,
    tally: &'a mut Tally,
    progress: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
}

impl<'a> Player<'a> {
    pub fn play(
        rig: &Rig,
        episode: &Episode,
        tally: &'a mut Tally,
        progress: &'a mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> Result<(), Failure> {
        let depth = |step: &Step| if let Step::Connect { options, .. } = step { options.depth } else { 0 };
        let entries = episode.steps.iter().map(depth).fold(1, usize::saturating_add);
        let mut player = Self {
            system: System::with_cqs(rig, &episode.setup, Cqs { entries, are_guarded: episode.guarded_cqs })?,
            size: episode.config,
            has_guarded_cqs: episode.guarded_cqs,
            connections: Vec::new(),
            clocks: [0; 2],
            next_chores: 0,
            is_cut_short: false,
            tally,
            progress,
        };
        for (number, step) in episode.steps.iter().enumerate() {
            if !player.is_cut_short {
                rig.note(format_args!("step {number}: {}", serde_json::json!(step)));
                player.take(step)?;
            }
        }
        player.tally.bytes = player.system.landed_bytes();
        (0..2).try_for_each(|nic| player.read_counters(nic))
    }

    fn take(&mut self, step: &Step) -> Result<(), Failure> {
        match *step {
            Step::SetClock { nic, ticks } => {
                self.clocks[nic % 2] = Timestamp::new(ticks).get();
                self.system.driver(nic % 2).set_clock(Timestamp::new(ticks))?;
            }
            Step::Connect { mode, ops, options } => {
                let ends = self.system.connect_for(&options, ops, mode)?;
                self.connections.push(Connection::new(&mut self.system, ends, options)?);
            }
            Step::Load { connection, nic, count, ref messages, late } => {
                if let Some(at) = connection.checked_rem(self.connections.len()) {
                    self.connections[at].flows[nic % 2].load(count, messages, late);
                }
            }
            Step::Unload => {
                self.connections.iter_mut().flat_map(|it| &mut it.flows).for_each(|flow| flow.unload());
            }
            Step::Run { cycles } => {
                let until = self.cycle() + cycles;
                self.run_while(|player| player.cycle() < until)?;
                // That stops at a completion, and the next step should meet any moment.
                self.system.run_for(cycles % 256)?;
            }
            Step::Drain => self.run_while(|player| {
                player.connections.iter().any(Connection::has_work) || !player.system.is_idle()
            })?,
            Step::Flush { connection, nic } => {
                self.disturb(connection, nic)?.map_or(Ok(()), |(_, end)| self.system.flush(end))?;
            }
            Step::Destroy { connection, nic } => self.destroy(connection, nic)?,
            Step::Reconnect { connection, nic } => self.reconnect(connection, nic)?,
            Step::Reboot { nic } => self.reboot(nic % 2)?,
            Step::Siege { nic, frames, seed } => self.besiege(nic % 2, frames, seed)?,
        }
        self.feed_all()
    }

    fn cycle(&self) -> u64 {
        self.system.rig().cycle()
    }

    fn run_while(&mut self, goes_on: impl Fn(&Self) -> bool) -> Result<(), Failure> {
        while !self.is_cut_short && goes_on(self) {
            if self.system.is_idle() {
                self.system.run_for(64)?;
                self.feed_all()?;
            } else {
                let mut senders = self.system.advance()?;
                senders.dedup();
                for End(end) in senders {
                    self.connections[end / 2].feed(&mut self.system, self.tally)?;
                }
            }
            self.do_chores()?;
        }
        Ok(())
    }

    fn feed_all(&mut self) -> Result<(), Failure> {
        self.connections.iter_mut().try_for_each(|connection| connection.feed(&mut self.system, self.tally))
    }

    fn do_chores(&mut self) -> Result<(), Failure> {
        if self.cycle() < self.next_chores {
            return Ok(());
        }
        self.next_chores = self.cycle() + CHORES;
        self.is_cut_short |= (self.progress)(self.system.rig().cycle()).is_break();
        self.connections.iter_mut().try_for_each(|connection| connection.pay(&mut self.system))?;
        for (nic, earlier) in self.clocks.iter_mut().enumerate() {
            let now = self.system.driver(nic).clock()?.get();
            self.tally.clock_wraps += u64::from(now < std::mem::replace(earlier, now));
        }
        Ok(())
    }

    /// Finds a connection and its end, if that exists. From now on its work may fail.
    fn disturb(&mut self, connection: usize, nic: usize) -> Result<Option<(usize, End)>, Failure> {
        let at = connection.checked_rem(self.connections.len());
        let Some(at) = at.filter(|&at| self.connections[at].exists[nic % 2]) else { return Ok(None) };
        let connection = &mut self.connections[at];
        connection.feed(&mut self.system, self.tally)?;
        self.tally.stopped_under_traffic += u64::from(connection.has_work());
        connection.is_sound = false;
        Ok(Some((at, connection.ends()[nic % 2])))
    }

    fn destroy(&mut self, connection: usize, nic: usize) -> Result<(), Failure> {
        let Some((at, end)) = self.disturb(connection, nic)? else { return Ok(()) };
        self.connections[at].exists[end.nic()] = false;
        self.system.destroy(end)
    }

    fn reconnect(&mut self, connection: usize, nic: usize) -> Result<(), Failure> {
        let Some((at, end)) = self.disturb(connection, nic)? else { return Ok(()) };
        let connection = &mut self.connections[at];
        if connection.exists[end.peer().nic()] {
            self.system.reconnect(end, &connection.options)?;
            *connection = Connection::new(&mut self.system, connection.ends(), connection.options)?;
        }
        Ok(())
    }

    fn reboot(&mut self, nic: usize) -> Result<(), Failure> {
        self.read_counters(nic)?;
        let (rig, until) = (self.system.rig().clone(), self.cycle() + AMBUSH);
        while !rig.nic(nic).is_in_mid_frame() && rig.cycle() < until {
            self.system.run_for(1)?;
        }
        self.tally.resets_in_mid_frame += u64::from(rig.nic(nic).is_in_mid_frame());
        for connection in &mut self.connections {
            (connection.exists[nic], connection.is_sound) = (false, false);
        }
        self.system.reboot(nic)?;
        self.clocks[nic] = 0;
        // An epoch has eight bits, so a new driver's QPs must not meet what was meant for the old one's.
        self.system.run_for(AFTERMATH)?;
        (0..self.connections.len()).try_for_each(|connection| self.destroy(connection, 1 - nic))?;
        self.system.settle()
    }

    fn besiege(&mut self, nic: usize, frames: u64, seed: u64) -> Result<(), Failure> {
        let mut bystanders = Vec::new();
        for connection in self.connections.iter().filter(|connection| connection.exists[nic]) {
            let qp = self.system.qp(connection.ends()[nic]);
            bystanders.push((qp.id(), self.system.driver(nic).endpoint(qp)?.epoch));
        }
        let mut siege = Siege::begin(self.system.rig(), nic, self.size, bystanders, seed)?;
        let (goal, (cycles, acts)) = (self.tally.hostile_frames + frames, SIEGE_PACE);
        let start = self.cycle();
        while self.tally.hostile_frames < goal && !self.is_cut_short {
            for _ in 0..acts {
                siege.act(self.tally)?;
                self.system.run_for(cycles)?;
            }
            self.feed_all()?;
            self.connections
                .iter()
                .try_for_each(|connection| connection.check_progress(&self.system, start))?;
            self.do_chores()?;
        }
        siege.end()
    }

    fn read_counters(&mut self, nic: usize) -> Result<(), Failure> {
        let counters = self.system.driver(nic).counters()?;
        for &counter in Counter::ALL {
            *self.tally.counters.entry(format!("{counter:?}")).or_default() += u64::from(counters[counter]);
        }
        if self.has_guarded_cqs {
            // One of its two queues has had at least half of them.
            self.tally.cq_index_wraps += u64::from(counters[Counter::Completions] / 2) >> u16::BITS;
        }
        Ok(())
    }
}
