//! Parallel programs of tagged messages, on whole simulated NICs. Every byte is checked.
//!
//! ```
//! use plait_fabric::Time;
//! use plait_lab::ranks::{Job, Message, Step};
//! use plait_tagged::{Site, select};
//! use plait_testbench::{Engine, LanSetup};
//!
//! let message = |peer| Message { peer, tag: 7, length: 100_000, site: Site(0) };
//! let sender = vec![Step::Send(message(1)), Step::Wait];
//! let late_receiver = vec![Step::Compute(Time::from_us(100)), Step::Receive(message(0)), Step::Wait];
//! let mut setup = LanSetup::default();
//! setup.setup.engine = Engine::Model;
//!
//! let job = Job { setup, scripts: vec![sender, late_receiver] };
//! let first = job.run(&[])?;
//! let second = job.run(&select(&first.profiles, &job.costs()?))?;
//! assert!(second.in_calls * 3 < first.in_calls);
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```

mod cpu;
mod player;

use std::collections::BTreeSet;

use plait_driver::{Driver, Mtu};
use plait_fabric::{Faults, Time};
use plait_tagged::{Call, Choices, Costs, Protocol, Rank, Site};
use plait_testbench::{Lan, LanSetup, Recording};

use self::cpu::{BYTE, Cpu, POST};
use self::player::Player;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Cycles with nothing happening after which the ranks are taken to wait for each other: 20 ms.
const PATIENCE: u64 = 5_000_000;

/// A send or a receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// The other rank.
    pub peer: u32,
    /// Messages of one tag meet their receives in order.
    pub tag: u32,
    /// Of its buffer.
    pub length: u32,
    /// Its call site.
    pub site: Site,
}

/// One thing that a rank does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Makes no call for this long.
    Compute(Time),
    /// Posts a send.
    Send(Message),
    /// Posts a receive.
    Receive(Message),
    /// Waits for all its requests, as it also does at its end.
    Wait,
}

impl Step {
    fn message(&self) -> Option<&Message> {
        match self {
            Self::Send(message) | Self::Receive(message) => Some(message),
            Self::Compute(_) | Self::Wait => None,
        }
    }
}

/// Up to [`Lan::NICS`] ranks, each on a NIC of its own.
#[derive(Clone, Debug)]
pub struct Job {
    /// The hardware, and the mode of the QPs.
    pub setup: LanSetup,
    /// What each rank does.
    pub scripts: Vec<Vec<Step>>,
}

/// How a job went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// When each rank reached the end of its script.
    pub finished: Vec<Time>,
    /// The time that all ranks together spent posting and waiting.
    pub in_calls: Time,
    /// Each rank's calls, for [`plait_tagged::select`].
    pub profiles: Vec<Vec<Call>>,
}

impl Job {
    /// The choices that give every site this protocol.
    pub fn always(&self, protocol: Protocol) -> Vec<Choices> {
        let choices = |script: &Vec<Step>| {
            script.iter().filter_map(Step::message).map(|it| (it.site, protocol)).collect()
        };
        self.scripts.iter().map(choices).collect()
    }

    /// Runs it with each rank's choices. A rank that has none has the default protocol.
    pub fn run(&self, choices: &[Choices]) -> Result<Outcome> {
        let (lan, mut players) = self.connect()?;
        for (number, player) in players.iter_mut().enumerate() {
            player.rank.choose(choices.get(number).cloned().unwrap_or_default());
            player.rank.profile();
        }
        // The receives that were posted reach the engines meanwhile.
        let start =
            (players.iter().map(|it| it.cpu.time()).max().unwrap_or_default() + Time::from_us(5)).next_edge();
        players.iter().for_each(|player| player.cpu.spend(start - player.cpu.time()));
        let mut stirred = lan.cycle();
        while !players.iter().all(|player| player.finished.is_some() && player.rank.is_idle()) {
            let now = Time::CYCLE * lan.cycle();
            let mut next = Time::NEVER;
            for player in &mut players {
                while player.cpu.time() <= now && player.step()? {}
                let busy_until = Some(player.cpu.time()).filter(|&until| until > now);
                next = player.cpu.release(now)?.into_iter().chain(busy_until).fold(next, Time::min);
            }
            let cycles = (next - now).0.div_ceil(Time::CYCLE.0).min(PATIENCE / 1000);
            if lan.run_to_news(cycles)? || next != Time::NEVER {
                stirred = lan.cycle();
            } else if lan.cycle() > stirred + PATIENCE {
                return Err(
                    "the ranks wait for each other: a send has no receive, or a receive no send".into()
                );
            }
        }
        let finished = Vec::from_iter(players.iter().flat_map(|player| player.finished).map(|at| at - start));
        let in_calls =
            players.iter().zip(&finished).fold(Time::ZERO, |sum, (it, &end)| sum + (end - it.computed));
        Ok(Outcome { finished, in_calls, profiles: players.iter_mut().map(|it| it.rank.profile()).collect() })
    }

    /// Measures what the selector needs to know of this hardware, with single messages and no faults.
    pub fn costs(&self) -> Result<Costs> {
        const LONG: u32 = 1 << 20;
        const HEAD_START: Time = Time::from_us(2000);
        let mut setup = self.setup.clone();
        setup.setup.paths.iter_mut().for_each(|path| path.faults = Faults::default());
        let round_trip = Lan::new(&setup.setup)?.settings(&setup.options, Mtu::MAX)?.base_rtt;
        let head_start = HEAD_START.min(Time::CYCLE * (4 * u64::from(round_trip)));
        // The times at which the sender and the receiver end, after the later of them has posted.
        let time = |protocol, length, late: usize| -> Result<[f64; 2]> {
            let message = |peer| Message { peer, tag: 0, length, site: Site(0) };
            let mut scripts = vec![vec![Step::Send(message(1))], vec![Step::Receive(message(0))]];
            scripts[late].insert(0, Step::Compute(head_start));
            let job = Self { setup: setup.clone(), scripts };
            let finished = job.run(&job.always(protocol))?.finished;
            Ok([0, 1].map(|rank| finished[rank].as_us() - head_start.as_us()))
        };
        let written = |length| time(Protocol::ReceiverInitiated, length, 0).map(|[sender, _]| sender);
        let (short, packet, long) = (written(1)?, written(Costs::PACKET)?, written(LONG)?);
        let (wire_byte, post) = ((long - packet) / f64::from(LONG - Costs::PACKET), POST.as_us());
        Ok(Costs {
            message: time(Protocol::Eager, 0, 0)?[1] - post,
            write: short - post,
            read: time(Protocol::SenderRead, 1, 1)?[1] - 2.0 * post,
            wire_byte,
            stored_byte: (packet - short) / f64::from(Costs::PACKET) - wire_byte,
            copy_byte: 2.0 * BYTE.as_us(),
            post,
        })
    }

    fn connect(&self) -> Result<(Lan, Vec<Player<'_>>)> {
        let (count, mut pairs) = (self.scripts.len(), BTreeSet::new());
        for (rank, script) in self.scripts.iter().enumerate() {
            for peer in script.iter().filter_map(Step::message).map(|message| message.peer as usize) {
                if peer == rank || peer >= count {
                    return Err(
                        format!("rank {rank} names rank {peer}, which is no other of the {count}").into()
                    );
                }
                pairs.insert([rank.min(peer), rank.max(peer)]);
            }
        }
        if count > Lan::NICS {
            return Err(format!("a job has at most {} ranks", Lan::NICS).into());
        }
        let (lan, mut players) = (Lan::new(&self.setup.setup)?, Vec::new());
        for nic in 0..self.scripts.len() {
            let cpu = Cpu::new(lan.clone(), lan.plug(nic, &self.setup, (&Recording::default().into(), nic))?);
            let rank =
                Rank::new(Driver::open(cpu.clone(), Lan::address(nic), 0)?, cpu.clone(), self.setup.mode)?;
            players.push(Player::new(rank, cpu, nic as u32, &self.scripts)?);
        }
        for [a, b] in pairs {
            let cards = [players[a].rank.add_peer(b as u32)?, players[b].rank.add_peer(a as u32)?];
            for (own, peer, card) in [(a, b, cards[1]), (b, a, cards[0])] {
                players[own].rank.connect(
                    peer as u32,
                    &card,
                    &lan.settings(&self.setup.options, Mtu::MAX)?,
                )?;
            }
        }
        Ok((lan, players))
    }
}
