//! A simulation as a page, for `--report`.

use plait_fabric::sim::Fate;
use plait_fabric::{History, Sample};
use plait_lab::{Bitmap, Spread, Summary, Trial};
use plait_report::{Axis, Figure, Look, Page, Plot, Point, Series, Table, rounded};

use super::stalls;
use super::summary::{self, Plan};
use crate::charts::{self, Lane, Timeline, percent, share_axis};
use crate::units::{bytes, counted, grouped, span};

/// Slowdown is shown for this many groups of flows, as in ConWeave's analysis.
const SIZE_GROUPS: usize = 20;
const SMALLEST_GROUP: usize = 50;
const MOST_UNFINISHED: usize = 100;

/// Watches a trial.
pub struct Recorder {
    history: History,
    spines: Vec<Lane>,
    /// For each spine, its links, and the direction of each that leaves it.
    ports: Vec<Vec<(usize, usize)>>,
}

impl Recorder {
    pub fn new(trial: &Trial) -> Self {
        let topology = &trial.setup().topology;
        let nodes = topology.spines();
        let mut spines =
            Vec::from_iter(nodes.iter().map(|node| Lane { name: format!("Node {node}"), gbps: f64::MAX }));
        let mut ports = vec![Vec::new(); nodes.len()];
        for (index, (ends, link)) in topology.links().iter().enumerate() {
            for (side, end) in ends.iter().enumerate() {
                let Ok(spine) = nodes.binary_search(end) else { continue };
                ports[spine].push((index, side));
                spines[spine].gbps = spines[spine].gbps.min(link.rate.as_gbps());
            }
        }
        spines.iter_mut().for_each(|spine| spine.name += &format!(", {} Gb/s links", spine.gbps));
        Self { history: History::default(), spines, ports }
    }

    pub fn watch(&mut self, trial: &Trial) {
        let elapsed = trial.now() - trial.first_start();
        // Timers outlast the flows, and waiting for them would thin the samples.
        let is_busy = || trial.simulation().totals().finished < trial.workload().flows.len() as u64;
        if elapsed >= self.history.due() && is_busy() {
            self.history.observe(elapsed, || sample(trial, &self.ports));
        }
    }

    pub fn page(mut self, trial: &Trial, summary: &Summary) -> Page {
        self.history.close(stalls::end(summary), sample(trial, &self.ports));
        let packets = summary.data_packets + summary.retransmits;
        let timeline = Timeline { history: &self.history, packets, directions: 1 };
        let bitmap = match summary.settings.bitmap {
            Some(Bitmap::Packets(packets)) => Some(packets as usize),
            _ => None,
        };
        let mut page = timeline.goodput(top(trial, summary), "All hosts together");
        page = timeline.lanes(page, "spine", &self.spines);
        page = charts::reordering(page, trial.simulation().reordering(), bitmap);
        page = stalls::section(page, trial, summary);
        page = slowdowns(completions(page, trial, summary), trial);
        unfinished(page, summary).heading("Counts").facts(counts(summary))
    }
}

fn sample(trial: &Trial, ports: &[Vec<(usize, usize)>]) -> Sample {
    let (run, totals) = (trial.simulation(), trial.simulation().totals());
    let carried =
        |ports: &Vec<(usize, usize)>| ports.iter().map(|&(link, side)| run.carried(link)[side]).sum();
    Sample {
        arrived_bytes: totals.arrived_bytes,
        placed_bytes: totals.placed_bytes,
        completed: totals.finished,
        carried: ports.iter().map(carried).collect(),
    }
}

fn top(trial: &Trial, summary: &Summary) -> Page {
    let (flows, hosts) = (counted(summary.flows as u64, "flow"), counted(summary.hosts as u64, "host"));
    let (transport, routing) = (summary.settings.transport, summary.settings.routing);
    let mut page = Page::new("plait sim", &format!("{flows} among {hosts}, with {transport} over {routing}"));
    if let Some(failure) = summary::failure(summary) {
        page = page.warning(&format!("{failure}. The figures for flows cover only those that did."));
    }
    let known = |figure: Option<f64>| figure.map_or_else(|| "–".to_owned(), rounded);
    page.headlines([
        ("Goodput of a flow", known(summary.flow_goodput_gbps), "Gb/s"),
        ("Mean completion", known(summary.fct_us.map(|times| times.mean)), "µs"),
        ("Longest", known(summary.fct_us.map(|times| times.max)), "µs"),
        ("Mean slowdown", known(summary.slowdown.map(|slowdown| slowdown.mean)), ""),
        ("p99 slowdown", known(summary.slowdown.map(|slowdown| slowdown.p99)), ""),
        ("Needless resends", percent(summary.needless_retransmits, summary.data_packets), "%"),
    ])
    .terms(Plan(trial).lines())
}

fn completions(page: Page, trial: &Trial, summary: &Summary) -> Page {
    let page = page.heading("Completion times");
    let Some(Spread { min, max, .. }) = summary.fct_us else {
        return page
            .paragraph("No flow that started after the warm-up finished, so there is nothing to plot.");
    };
    let warm = trial.first_start() + summary.settings.warmup;
    let early = trial.flows().filter(|(_, result)| result.fate != Fate::Waiting && result.start < warm);
    let population = summary.flows - early.count();
    if population == 1 {
        return page
            .paragraph(&format!("The only flow took {}, so there is no distribution to plot.", span(max)));
    }
    let plot = |label, ratio: f64, values: Vec<f64>| {
        let x = if ratio > 10.0 { Axis::log(label) } else { Axis::linear(label) };
        Plot::new(x, share_axis("Flows")).with(Series::cdf("", Look::nth(0), values, population))
    };
    let times = trial.measured().map(|(_, result)| result.duration.as_us()).collect();
    let slowdowns = trial.measured().map(|(_, result)| result.slowdown()).collect();
    let worst = summary.slowdown.map_or(1.0, |slowdown| slowdown.max);
    let plots = [plot("Completion time (µs)", max / min, times), plot("Slowdown", worst, slowdowns)];
    let short =
        if summary.measured < population { " Unfinished flows keep the lines short of 100%." } else { "" };
    let text = format!(
        "From a flow's start to its last acknowledgement, for {}{}. Slowdown is that over its time in an \
         idle network.{short}",
        counted(population as u64, "flow"),
        if population < summary.flows { " after the warm-up" } else { "" },
    );
    page.paragraph(&text).figure(&Figure::new("The distributions of completion time and slowdown", 2, plots))
}

fn slowdowns(page: Page, trial: &Trial) -> Page {
    let page = page.heading("Slowdown by size");
    let mut flows =
        Vec::from_iter(trial.measured().map(|(flow, result)| (flow.size.max(1), result.slowdown())));
    flows.sort_by_key(|&(size, _)| size);
    let groups = size_groups(&flows);
    if groups.len() < 2 {
        return page.paragraph(&match flows[..] {
            [] => "No flow was measured, so there is nothing to plot.".to_owned(),
            [(size, _), ..] => {
                format!("Every measured flow has {}, so there is nothing to plot.", bytes(size))
            }
        });
    }
    let spread = |group: &&[(u64, f64)]| {
        Some((group[group.len() / 2].0 as f64, Spread::of(group.iter().map(|&(_, slowdown)| slowdown))?))
    };
    let spreads = Vec::from_iter(groups.iter().filter_map(spread));
    let line = |name, look, figure: fn(&Spread) -> f64| {
        let points = spreads.iter().map(|(size, spread)| Point::new(*size, figure(spread)));
        Series::marked_line(name, Look::nth(look), points)
    };
    let plot = Plot::new(Axis::log("Flow size").in_bytes(), Axis::log("Slowdown").reaching(1.0))
        .with(line("Mean", 0, |spread| spread.mean))
        .with(line("Median", 2, |spread| spread.p50))
        .with(line("99th percentile", 1, |spread| spread.p99));
    let text = format!("The flows in {} groups by size, each drawn at its median size.", groups.len());
    page.paragraph(&text).figure(&Figure::new("Slowdown against the size of a flow", 1, [plot]))
}

/// Divides sorted flows into groups of about equal count. Flows of one size stay together.
fn size_groups(flows: &[(u64, f64)]) -> Vec<&[(u64, f64)]> {
    let count = flows.len().div_ceil(SIZE_GROUPS).max(SMALLEST_GROUP.min(flows.len() / 2)).max(1);
    let (mut groups, mut rest) = (Vec::new(), flows);
    while let Some(&(largest, _)) = rest.get(count - 1).or(rest.last()) {
        let end = match rest.partition_point(|&(size, _)| size <= largest) {
            all if all == flows.len() && flows[0].0 < largest => {
                rest.partition_point(|&(size, _)| size < largest)
            }
            end => end,
        };
        groups.push(&rest[..end]);
        rest = &rest[end..];
    }
    groups
}

fn unfinished(page: Page, summary: &Summary) -> Page {
    if summary.unfinished == 0 {
        return page;
    }
    let mut table = Table::new(1, ["State", "Flow", "From", "To", "Size", "Started"]);
    for flow in summary.unfinished_flows.iter().take(MOST_UNFINISHED) {
        let numbers =
            [flow.flow, flow.source as usize, flow.destination as usize].map(|number| number.to_string());
        let rest = [bytes(flow.size), flow.start_us.map_or_else(|| "–".to_owned(), span)];
        table.push([summary::explain(flow.state).to_owned()].into_iter().chain(numbers).chain(rest));
    }
    let title =
        format!("{} of {}", summary.unfinished.min(MOST_UNFINISHED), grouped(summary.unfinished as u64));
    page.heading("Unfinished flows").folded_tables("Show them", &[(title, table)])
}

fn counts(summary: &Summary) -> impl Iterator<Item = (String, String)> {
    let counts = [
        ("Flows that finished", summary.finished as u64),
        ("Data packets", summary.data_packets),
        ("Dropped by queues", summary.dropped_by_queues),
        ("Lost on links", summary.dropped_by_links),
        ("Trimmed", summary.trimmed),
        ("Pauses", summary.pauses),
        ("Retransmits", summary.retransmits),
        ("Needless retransmits", summary.needless_retransmits),
        ("Spurious retransmits", summary.spurious_retransmits),
        ("Bitmap overflows", summary.bitmap_overflows),
        ("Timeouts", summary.timeouts),
    ];
    counts.into_iter().map(|(name, count)| (name.to_owned(), grouped(count)))
}
