//! What can be simulated.

use std::fmt::Display;
use std::ops::RangeInclusive;

use plait_driver::Mode;
use plait_engine::Config;
use plait_fabric::{Link, Time};
use plait_transport::{READ_PIECE, RNR_FOREVER};
use plait_wire::host::Register;
use plait_wire::{MAX_MESSAGE, Psn};

use crate::{
    BuiltSize, Engine, Failure, HostLink, Message, Op, QpOptions, Recording, Scenario, Setup, Trial,
};

/// The entries of a completion queue, which the queues of all QPs share.
pub(super) const QUEUE_ENTRIES: usize = 1 << 16;
/// More requests than this are never in flight.
pub(super) const USEFUL_DEPTH: usize = 4096;

const MOST_PATHS: usize = 64;
const RATES_GBPS: RangeInclusive<f64> = 0.1..=1600.0;
const LONGEST_DELAY_US: f64 = 500.0;
const LATEST_FAILURE: Time = Time::from_us(1_000_000_000);
const MOST_MESSAGES: u64 = 100_000_000;
const MOST_BYTES: u64 = 1_000_000_000_000;

fn within<T: PartialOrd + Display>(
    name: &'static str,
    value: T,
    allowed: RangeInclusive<T>,
    unit: &str,
) -> Result<(), Failure> {
    if allowed.contains(&value) {
        return Ok(());
    }
    Err(Failure::invalid(
        name,
        format!("{value}{unit} is outside {}{unit} to {}{unit}", allowed.start(), allowed.end()),
    ))
}

/// Refuses a count that an engine of this size has no room for, and names a size that has.
fn within_built(
    name: &'static str,
    value: usize,
    size: BuiltSize,
    most: fn(Config) -> usize,
) -> Result<(), Failure> {
    let built = most(size.config());
    if value <= built {
        return within(name, value, 1..=built, "");
    }
    let advice = match BuiltSize::ALL.iter().find(|other| value <= most(other.config())) {
        Some(other) => format!("use --config {other}"),
        None => "none has that many".to_owned(),
    };
    Err(Failure::invalid(
        name,
        format!("{value} is outside 1 to {built}, the range of --config {size}; {advice}"),
    ))
}

fn check_path(&Link { rate, delay, faults }: &Link) -> Result<(), Failure> {
    within("path-rate", rate.as_gbps(), RATES_GBPS, " Gb/s")?;
    within("path-delay", delay.as_us(), 0.0..=LONGEST_DELAY_US, " us")?;
    within("jitter", faults.jitter.as_us(), 0.0..=LONGEST_DELAY_US, " us")?;
    within("fail", faults.fails_at.unwrap_or_default().as_us(), 0.0..=LATEST_FAILURE.as_us(), " us")?;
    within("loss", faults.loss, 0.0..=1.0, "")?;
    within("duplicate", faults.duplicate, 0.0..=1.0, "")?;
    within("corrupt", faults.corrupt, 0.0..=1.0, "")
}

impl Setup {
    /// Refuses a number of paths that cannot be simulated.
    pub fn check_path_count(paths: usize) -> Result<(), Failure> {
        within("paths", paths, 1..=MOST_PATHS, "")
    }

    pub(crate) fn check(&self) -> Result<(), Failure> {
        Self::check_path_count(self.paths.len())?;
        self.paths.iter().try_for_each(check_path)?;
        within("stall", self.stall, 0.0..=1.0, "")
    }
}

impl Trial {
    /// Refuses the first setting that is out of range or does not go with the others, by name.
    pub fn check(&self) -> Result<(), Failure> {
        let Self { scenario: Scenario { setup, options, traffic }, op, mode, size, link, first_qp } = self;
        self.scenario.check_for(*size)?;
        within("first_qp", *first_qp, 0..=size.config().qps - traffic.qps, "")?;
        traffic.messages.iter().try_for_each(|message| check_message(*op, message))?;
        let lacking = |name, what| {
            Err(Failure::invalid(name, format!("the packet engine has no {what}; use --engine model")))
        };
        match (setup.engine, op, mode) {
            (Engine::Packet, _, Mode::Rc) => lacking("mode", "RC"),
            (Engine::Packet, ..) if !op.is_push() => lacking("op", "READs or atomics"),
            (Engine::Packet, ..) if *link != HostLink::Ideal => lacking("dma", "PCIe link"),
            (.., Mode::Rc) if options.span < READ_PIECE => {
                let reason = format!("an RC QP needs at least {READ_PIECE}, not {}", options.span);
                Err(Failure::invalid("span", reason))
            }
            _ => Ok(()),
        }
    }
}

fn check_message(op: Op, &Message { length, immediate, .. }: &Message) -> Result<(), Failure> {
    if op.is_atomic() && length != Op::ATOMIC_LENGTH {
        Err(Failure::invalid("size", format!("a {op} has {} bytes, not {length}", Op::ATOMIC_LENGTH)))
    } else if immediate && !op.is_push() {
        Err(Failure::invalid("op", format!("a {op} has no immediate")))
    } else {
        Ok(())
    }
}

impl Scenario {
    /// Refuses the first setting that is out of range, by name.
    pub fn check(&self) -> Result<(), Failure> {
        self.check_for(BuiltSize::Default)
    }

    fn check_for(&self, size: BuiltSize) -> Result<(), Failure> {
        self.setup.check()?;
        self.check_traffic(size)?;
        self.options.check(size, self.traffic.qps)?;
        if self.setup.engine == Engine::Packet && self.setup.stall > 0.0 {
            return Err(Failure::invalid("stall", "the packet engine has no ports to stall"));
        }
        Ok(())
    }

    /// Refuses to record what the engine does not have.
    pub fn check_recording(&self, Recording { waveforms, pcap }: &Recording) -> Result<(), Failure> {
        match [("vcd", waveforms), ("pcap", pcap)].into_iter().find(|(_, file)| file.is_some()) {
            Some((name, _)) if self.setup.engine == Engine::Packet => {
                Err(Failure::invalid(name, "the packet engine has no signals and no bytes to record"))
            }
            _ => Ok(()),
        }
    }

    fn check_traffic(&self, size: BuiltSize) -> Result<(), Failure> {
        let traffic = &self.traffic;
        within_built("qps", traffic.qps, size, |config| config.qps)?;
        within("count", traffic.count, 1..=MOST_MESSAGES, "")?;
        within("messages", traffic.messages.len(), 1..=QUEUE_ENTRIES, "")?;
        for message in &traffic.messages {
            within("size", message.length, 0..=MAX_MESSAGE, " bytes")?;
            message.offsets.into_iter().try_for_each(|offset| within("offset", offset, 0..=4095, ""))?;
        }
        let too_much = |total, most, what| {
            Failure::invalid("count", format!("the run would send {total} {what}, and the limit is {most}"))
        };
        match traffic.total_messages() {
            total if total > MOST_MESSAGES => Err(too_much(total, MOST_MESSAGES, "messages")),
            _ if traffic.total_bytes() > MOST_BYTES => {
                Err(too_much(traffic.total_bytes(), MOST_BYTES, "bytes"))
            }
            _ => Ok(()),
        }
    }
}

impl QpOptions {
    /// For one of `qps` connections.
    pub(crate) fn check(&self, size: BuiltSize, qps: usize) -> Result<(), Failure> {
        self.checked_mtu()?;
        for (name, packets) in [("bitmap", self.bitmap), ("span", self.span)] {
            within_built(name, packets as usize, size, |config| config.bitmap as usize)?;
        }
        within("start-psn", self.start_psn.unwrap_or(0), 0..=Psn::SPACE - 1, "")?;
        within("timeout", self.timeout.unwrap_or(1), 1..=Register::QpTimeout.max(), " ticks")?;
        within("rnr_limit", self.rnr_limit, 0..=RNR_FOREVER, "")?;
        within("depth", self.depth, 1..=(QUEUE_ENTRIES / qps).min(QUEUE_ENTRIES / 2), "")
    }
}
