//! A run in words.

use std::fmt::{self, Display, Formatter};

use plait_fabric::Rate;
use plait_testbench::{BuiltSize, Engine, HostLink, Mode, Scenario, Trial};
use plait_wire::{DATA_OVERHEAD, LINE_OVERHEAD, Opcode, Operation};

use super::operation::Transport;
use super::report::{Path, Report};
use crate::units::{bytes, counted, grouped};

/// Characters in the bar of a path that carries every packet.
const BAR: f64 = 20.0;

pub fn engine_name(engine: Engine) -> &'static str {
    match engine {
        Engine::Cosim => "RTL and cycle model in lock step",
        Engine::Rtl => "RTL",
        Engine::Model => "Cycle model",
        Engine::Packet => "Packet engine",
    }
}

/// What is about to run.
pub struct Plan<'a>(pub &'a Trial);

impl Display for Plan<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Trial { scenario: Scenario { setup, options, traffic }, op, mode, .. } = self.0;
        let message = traffic.messages[0];
        let (requests, size) = (counted(traffic.count, &op.to_string()), bytes(message.length.into()));
        let immediate = if message.immediate { " with immediate" } else { "" };
        let each = if traffic.qps > 1 { "each of " } else { "" };
        let qps = counted(traffic.qps as u64, if *mode == Mode::Rc { "RC QP" } else { "QP" });
        let paths = counted(setup.paths.len() as u64, "path");
        let direction = match (traffic.bidirectional, op.is_push()) {
            (true, _) => "in both directions",
            (false, true) => "from NIC 0 to NIC 1",
            (false, false) => "by NIC 0 of NIC 1's memory",
        };
        writeln!(f, "{requests}{immediate} of {size} on {each}{qps}, {direction}, over {paths}")?;
        f.write_str(engine_name(setup.engine))?;
        if self.0.size != BuiltSize::Default {
            write!(f, ", {} configuration", self.0.size)?;
        }
        if self.0.link == HostLink::Pcie3x16 {
            f.write_str(", behind PCIe Gen3 x16")?;
        }
        write!(
            f,
            "; MTU {}, bitmap {}, span {}, seed {}",
            options.mtu, options.bitmap, options.span, setup.seed
        )
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "\nPath        Rate     Delay    Loss     Packets     Dropped      Marked   Share")?;
        let all = self.paths.iter().map(|path| path.packets).sum::<u64>().max(1);
        for (number, path) in self.paths.iter().enumerate() {
            writeln!(f, "{}", row(number, path, path.packets as f64 / all as f64).trim_end())?;
        }
        writeln!(f)?;
        self.write_figures(f)?;
        self.write_checks(f)?;
        self.files.iter().try_for_each(|file| writeln!(f, "Wrote        {file}"))
    }
}

impl Report {
    fn write_figures(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mtu = f64::from(self.settings.mtu);
        let limit = Rate::LINE.as_gbps() * mtu / (mtu + overhead(self.settings.mode) as f64);
        let each_way = if self.settings.bidirectional { " each way" } else { "" };
        writeln!(
            f,
            "Goodput      {:.1} Gb/s{each_way}; the link carries at most {limit:.1}",
            self.goodput_gbps
        )?;
        let (size, messages) = (bytes(self.bytes), counted(self.messages, "message"));
        let rate = grouped(self.messages_per_s.round() as u64);
        writeln!(
            f,
            "Delivered    {size} in {:.1} us; {messages}, {rate} a second{each_way}",
            self.elapsed_us
        )?;
        let [sent, dropped, resent] = [self.data_packets, self.dropped, self.retransmits].map(grouped);
        writeln!(f, "Packets      {sent} sent, {dropped} dropped by the network, {resent} sent again")?;
        if let Some(overruns @ 1..) = self.counters["rx_overruns"] {
            writeln!(f, "Overruns     {} dropped by a NIC that fell behind", counted(overruns, "frame"))?;
        }
        if let (Some(spurious), Some(overflows), Some(timeouts)) =
            (self.spurious_retransmits, self.bitmap_overflows, self.timeouts)
        {
            let (spurious, overflows) =
                (counted(spurious, "spurious retransmit"), counted(overflows, "bitmap overflow"));
            writeln!(f, "Recovery     {spurious}, {overflows}, {}", counted(timeouts, "timeout"))?;
        }
        writeln!(f, "Simulated    {} in {:.1} s", counted(self.cycles, "cycle"), self.wall_s)
    }

    fn write_checks(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (&self.failure, self.settings.engine) {
            (Some(failure), _) => return writeln!(f, "FAILED       {failure}"),
            (None, Engine::Packet) => {
                writeln!(f, "Verified     each packet was placed once, before its completion")?
            }
            (None, _) if self.settings.op.op().is_atomic() => writeln!(
                f,
                "Verified     each atomic executed once; results, guard bytes and completions are right"
            )?,
            (None, _) => writeln!(f, "Verified     memory, guard bytes and completions are right")?,
        }
        if self.settings.engine == Engine::Cosim {
            writeln!(f, "Lock step    the RTL and the model agree on every output in every cycle")?;
        }
        Ok(())
    }
}

/// Byte times on the link for a packet in the middle of a message, beyond its payload.
fn overhead(transport: Transport) -> usize {
    let middle = Opcode::rc(Operation::Write, false, false, false).filter(|_| transport == Transport::Rc);
    middle.map_or(DATA_OVERHEAD, |middle| middle.frame_len(0) + LINE_OVERHEAD)
}

fn row(number: usize, path: &Path, share: f64) -> String {
    let (rate, delay) = (format!("{} Gb/s", path.rate_gbps), format!("{} us", path.delay_us));
    let loss = format!("{}%", (path.loss * 1e6).round() / 1e4);
    let [packets, dropped, marked] = [path.packets, path.lost + path.overflowed, path.marked].map(grouped);
    let (percent, bar) = (100.0 * share, "#".repeat((BAR * share).round() as usize));
    let fate = path.fail_us.map(|at| format!(" (dies at {at} us)")).unwrap_or_default();
    format!(
        "{number:>4} {rate:>11} {delay:>9} {loss:>7} {packets:>11} {dropped:>11} {marked:>11} {percent:>6.1}% {bar}{fate}"
    )
}
