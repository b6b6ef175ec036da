//! A simulation in words.

use std::fmt::{self, Display, Formatter};

use plait_lab::{Experiment, Spread, State, Summary, Traffic, Trial, Unfinished};
use plait_report::rounded;

use super::Report;
use crate::units::{bytes, counted, grouped, span};

/// The most unfinished flows that are shown.
const SHOWN: usize = 20;

/// What is about to run.
pub struct Plan<'a>(pub &'a Trial);

impl Display for Plan<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.lines().iter().try_for_each(|(label, text)| writeln!(f, "{label:13}{text}"))
    }
}

/// The parts of a line, each if it applies.
type Parts = Vec<Option<String>>;

impl Plan<'_> {
    /// Each with its label.
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let lines = [
            ("Network", self.network()),
            ("Switches", self.switches()),
            ("Transport", self.transport()),
            ("Traffic", self.traffic()),
        ];
        let lines =
            lines.map(|(label, parts)| (label, Vec::from_iter(parts.into_iter().flatten()).join(", ")));
        let assumptions = self.0.assumptions().iter().map(|assumption| ("Assumed", assumption.clone()));
        lines.into_iter().chain(assumptions).collect()
    }

    fn network(&self) -> Parts {
        let (Experiment { topology, preset, loss, degrade_spines, fail_link, .. }, setup) =
            (self.0.settings(), self.0.setup());
        let mut parts = vec![
            topology.clone(),
            Some(counted(setup.topology.hosts() as u64, "host")),
            preset.map(|preset| format!("{preset} preset")),
            degrade_spines.map(|slow| {
                format!("{} at {} Gb/s", counted(slow.count as u64, "spine"), slow.rate.as_gbps())
            }),
            loss.map(|loss| format!("{} loss", percent(loss))),
        ];
        parts.extend(fail_link.iter().map(|failure| {
            Some(format!(
                "link {}-{} dies at {}",
                failure.nodes[0],
                failure.nodes[1],
                span(failure.at.as_us())
            ))
        }));
        parts
    }

    fn switches(&self) -> Parts {
        let (Experiment { routing, buffer, pfc, trim, .. }, setup) = (self.0.settings(), self.0.setup());
        let owner = if setup.switches.shared_buffer.is_some() { "switch" } else { "port" };
        let queues = setup.topology.queues;
        vec![
            Some(routing.to_string()),
            buffer.map(|buffer| format!("{} a {owner}", bytes(buffer))),
            Some(match setup.switches.fecn {
                Some(fecn) => {
                    format!("FECN with threshold {} and marking rate {}", fecn.threshold, fecn.marking_rate)
                }
                None => format!(
                    "ECN from {} to {}",
                    bytes(queues.mark_from as u64),
                    bytes(queues.mark_all as u64)
                ),
            }),
            Some(
                if *pfc {
                    "PFC"
                } else if setup.switches.credits {
                    "credits"
                } else {
                    "no PFC"
                }
                .to_owned(),
            ),
            Some(if *trim { "trimming" } else { "no trimming" }.to_owned()),
        ]
    }

    fn transport(&self) -> Parts {
        let (settings, framing) = (self.0.settings(), self.0.setup().framing);
        let latency = settings.dma_latency.as_us();
        let verb = |counts| if counts { "is" } else { "is not" };
        vec![
            Some(settings.transport.to_string()),
            settings.bitmap.map(|bitmap| format!("bitmap {bitmap}")),
            settings.span.map(|span| format!("span {span}")),
            settings.without.as_ref().map(|mechanism| format!("without {mechanism}")),
            settings.path_choice.map(|choice| format!("{choice} path choice")),
            settings.ooo_congestion.map(|counts| format!("reordering {} congestion", verb(counts))),
            settings.infiniband.ccti_timer.map(|timer| format!("CCTI timer {timer}")),
            Some(format!("MTU {}, {} of headers", framing.mtu, bytes(framing.header.into()))),
            Some(if latency > 0.0 {
                format!("DMA reads of {}", span(latency))
            } else {
                "no host latency".to_owned()
            }),
        ]
    }

    fn traffic(&self) -> Parts {
        let Experiment { traffic, destinations, until, seed, .. } = self.0.settings();
        let kind = match traffic {
            Traffic::File { path, .. } => path.display().to_string(),
            Traffic::Poisson { workload, load, duration, .. } => {
                format!("{workload} at {} load for {}", percent(*load), span(duration.as_us()))
            }
            Traffic::Pattern { pattern, size } => format!("{pattern} of {}", bytes(*size)),
        };
        vec![
            Some(kind),
            destinations.map(|destinations| format!("{destinations} destinations")),
            Some(counted(self.0.workload().flows.len() as u64, "flow")),
            until.map(|until| format!("until {}", span(until.as_us()))),
            Some(format!("seed {seed}")),
        ]
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let summary = &self.summary;
        writeln!(f)?;
        write_flows(f, summary)?;
        write_packets(f, summary)?;
        if let Some(worst) =
            self.stalls.iter().filter(|it| it.fitf > 0.0).max_by(|a, b| a.fitf.total_cmp(&b.fitf))
        {
            let [idle, stalled] = [worst.fitf, worst.stalled_share].map(|share| rounded(100.0 * share));
            writeln!(
                f,
                "Stalls       worst at {}: {idle}% of the time, and in {stalled}% of the intervals",
                worst.tier
            )?;
        }
        writeln!(f, "Simulated    {} in {:.2} s", span(summary.elapsed_us), self.wall_s)?;
        self.files.iter().try_for_each(|file| writeln!(f, "Wrote        {file}"))?;
        if !summary.settings.rtl_hosts.is_empty() {
            write_engines(f, summary)?;
        }
        match &self.failure {
            None => writeln!(f, "Verified     every flow finished, and each packet was placed once"),
            Some(failure) => {
                writeln!(f, "FAILED       {failure}")?;
                write_unfinished(f, summary)
            }
        }
    }
}

fn write_engines(f: &mut Formatter<'_>, summary: &Summary) -> fmt::Result {
    let hosts = Vec::from_iter(summary.settings.rtl_hosts.iter().map(u32::to_string)).join(", ");
    match (cfg!(feature = "rtl"), summary.mismatches) {
        (false, _) => writeln!(f, "RTL hosts    {hosts}: the cycle model alone"),
        (true, 0) => writeln!(f, "RTL hosts    {hosts}: the RTL and the model agreed on every cycle"),
        (true, _) => writeln!(f, "RTL hosts    {hosts}: the RTL and the model differed"),
    }
}

fn write_flows(f: &mut Formatter<'_>, summary: &Summary) -> fmt::Result {
    if let Some((times, slowdowns)) = summary.fct_us.zip(summary.slowdown) {
        writeln!(f, "                     min       mean        p50        p99        max")?;
        for (label, Spread { min, mean, p50, p99, max, .. }, digits) in
            [("FCT, us", times, 1), ("Slowdown", slowdowns, 2)]
        {
            let cells = [min, mean, p50, p99, max].map(|figure| format!(" {figure:10.digits$}"));
            writeln!(f, "{label:13}{}", cells.concat())?;
        }
        writeln!(f)?;
    }
    if summary.measured < summary.finished {
        let (measured, warmup) = (counted(summary.measured as u64, "flow"), summary.settings.warmup.as_us());
        writeln!(f, "Measured     {measured} that started after the first {}", span(warmup))?;
    }
    write!(f, "Goodput      ")?;
    if let Some(mean) = summary.flow_goodput_gbps {
        write!(f, "{mean:.1} Gb/s a flow; ")?;
        if let Some(large) = summary.large_flow_goodput_gbps.filter(|&large| large != mean) {
            write!(f, "{large:.1} for those over {}; ", bytes(Summary::LARGE))?;
        }
    }
    writeln!(f, "{:.1} Gb/s in all, of {:.1} that arrived", summary.goodput_gbps, summary.throughput_gbps)
}

fn write_packets(f: &mut Formatter<'_>, summary: &Summary) -> fmt::Result {
    let Experiment { pfc, trim, .. } = summary.settings;
    write!(
        f,
        "Packets      {} sent, {} dropped by queues",
        grouped(summary.data_packets),
        grouped(summary.dropped_by_queues)
    )?;
    if summary.dropped_by_links > 0 {
        write!(f, ", {} lost on links", grouped(summary.dropped_by_links))?;
    }
    if trim {
        write!(f, ", {} trimmed", grouped(summary.trimmed))?;
    }
    if pfc {
        write!(f, ", {}", counted(summary.pauses, "pause"))?;
    }
    writeln!(
        f,
        "\nRecovery     {} ({} needless, {} spurious), {}, {}",
        counted(summary.retransmits, "retransmit"),
        grouped(summary.needless_retransmits),
        grouped(summary.spurious_retransmits),
        counted(summary.bitmap_overflows, "bitmap overflow"),
        counted(summary.timeouts, "timeout"),
    )
}

fn write_unfinished(f: &mut Formatter<'_>, summary: &Summary) -> fmt::Result {
    writeln!(f, "\n    Flow    From      To         Size      Started   State")?;
    for &Unfinished { flow, source, destination, size, start_us, state } in
        summary.unfinished_flows.iter().take(SHOWN)
    {
        let (size, start) = (bytes(size), start_us.map_or_else(|| "-".to_owned(), span));
        writeln!(f, "{flow:8} {source:7} {destination:7} {size:>12} {start:>12}   {}", explain(state))?;
    }
    match summary.unfinished.saturating_sub(SHOWN) {
        0 => Ok(()),
        more => writeln!(f, "and {} more", grouped(more as u64)),
    }
}

pub fn explain(state: State) -> &'static str {
    match state {
        State::Wrong => "wrong: a packet was placed twice, or never",
        State::Failed => "failed: the sender gave up",
        State::Stuck => "stuck: the network stopped making progress",
        State::Running => "running when time ran out",
        State::Waiting => "waiting for its time or its trigger",
    }
}

/// Why a run is not verified.
pub fn failure(summary: &Summary) -> Option<String> {
    if summary.failed_check.is_some() {
        return summary.failed_check.clone();
    }
    let was_cut = summary.unfinished_flows.first()?.state >= State::Running;
    let limit = summary.settings.until.filter(|until| was_cut && summary.elapsed_us >= until.as_us());
    Some(format!(
        "{} of {} did not finish{}",
        grouped(summary.unfinished as u64),
        counted(summary.flows as u64, "flow"),
        limit.map(|until| format!(" within {}", span(until.as_us()))).unwrap_or_default()
    ))
}

fn percent(share: f64) -> String {
    format!("{}%", (share * 1e12).round() / 1e10)
}
