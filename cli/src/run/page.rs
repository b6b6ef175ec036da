//! A run as a page, for `--report`.

use plait_fabric::{History, Time};
use plait_report::{Figure, Look, Page, Plot, Point, Series, Table, rounded};
use plait_testbench::{Mode, Scenario, Trace, Trial};
use serde_json::Value;

use super::report::Report;
use super::summary::Plan;
use crate::charts::{self, FORCED_IDLE, Lane, STALL_PERIODS, Timeline, percent, share_axis, time_axis};
use crate::units::{bytes, counted, grouped, span};

pub fn page(trial @ Trial { scenario, op, mode, .. }: &Trial, report: &Report, trace: &Trace) -> Page {
    let mut page = Page::new("plait run", &Plan(trial).to_string().replace('\n', ". "));
    if let Some(failure) = &report.failure {
        page = page.warning(&format!("The run failed: {failure}"));
    }
    let (packets, directions) = (report.data_packets + report.retransmits, scenario.traffic.directions());
    let timeline = Timeline { history: &trace.history, packets, directions };
    let lanes = report.paths.iter().enumerate();
    let lanes = lanes.map(|(number, path)| Lane {
        name: format!("Path {number}, {} Gb/s", path.rate_gbps),
        gbps: path.rate_gbps,
    });

    page = timeline.goodput(headlines(page, report), "All QPs together");
    page = timeline.lanes(page, "path", &Vec::from_iter(lanes)).table(&paths(report));
    // RC and atomics take only the packet that is next in order, as a bitmap of one would.
    let bitmap = if *mode == Mode::Rc || op.is_atomic() { 1 } else { scenario.options.bitmap };
    page = charts::reordering(page, &trace.reordering, Some(bitmap as usize));
    page = stalls(page, &trace.waits);
    page = completions(page, scenario, report, trace);
    let size = bytes(scenario.traffic.messages[0].length.into());
    let why = format!("Every message has {size}, so there is nothing to plot. plait sim mixes sizes.");
    page.heading("Slowdown by size").paragraph(&why).heading("Settings").facts(settings(report))
}

fn headlines(page: Page, report: &Report) -> Page {
    let known = |count: Option<u64>| count.map_or_else(|| "unknown".to_owned(), grouped);
    page.headlines([
        ("Goodput", rounded(report.goodput_gbps), "Gb/s"),
        ("Time", rounded(report.elapsed_us), "µs"),
        ("Dropped", grouped(report.dropped), "packets"),
        ("Sent again", percent(report.retransmits, report.data_packets), "%"),
        ("Spurious resends", known(report.spurious_retransmits), ""),
        ("Timeouts", known(report.timeouts), ""),
    ])
}

fn paths(report: &Report) -> Table {
    let mut table =
        Table::new(1, ["Path", "Rate", "Delay", "Loss", "Dies at", "Packets", "Dropped", "Marked"]);
    for (number, path) in report.paths.iter().enumerate() {
        let settings = [
            number.to_string(),
            format!("{} Gb/s", path.rate_gbps),
            span(path.delay_us),
            format!("{}%", (path.loss * 1e12).round() / 1e10),
            path.fail_us.map_or_else(|| "–".to_owned(), span),
        ];
        let counts = [path.packets, path.lost + path.overflowed, path.marked].map(grouped);
        table.push(settings.into_iter().chain(counts));
    }
    table
}

fn stalls(page: Page, waits: &History) -> Page {
    let page = page.heading("Stalls");
    if waits.samples().iter().all(|(_, sample)| sample.carried.iter().all(|&lost| lost == 0)) {
        return page
            .paragraph("No MAC held its NIC back while its link was idle, so there is nothing to plot.");
    }
    // On a link of 100 Gb/s, a rate is also a percentage.
    let row = |nic: usize| {
        let lost = waits.gbps(STALL_PERIODS as usize, |sample| sample.carried.get(nic).copied().unwrap_or(0));
        (format!("NIC {nic}"), lost)
    };
    page.paragraph("The time in which a NIC had a frame, and its MAC held it back with the link idle.")
        .heat_map(&charts::stalls(FORCED_IDLE, Time(waits.end().0 / STALL_PERIODS), vec![row(0), row(1)]))
}

fn completions(page: Page, scenario: &Scenario, report: &Report, trace: &Trace) -> Page {
    let (page, traffic) = (page.heading("Completion times"), &scenario.traffic);
    let (messages, senders) = (traffic.total_messages(), traffic.qps * traffic.directions());
    if report.messages == 0 {
        return page.paragraph("No message completed, so there is nothing to plot.");
    } else if messages == 1 {
        let time = span(report.elapsed_us);
        return page
            .paragraph(&format!("The only message took {time}, so there is no distribution to plot."));
    }
    let (x, unit) = time_axis("Time from the first doorbell", report.elapsed_us);
    let mut plot = Plot::new(x, share_axis("Complete"));
    if traffic.count > 1 {
        let steps = trace.history.samples().windows(2).flat_map(|pair| {
            let share = |index: usize| 100.0 * pair[index].1.completed as f64 / messages as f64;
            [0, 1].map(|index| Point::new(pair[1].0.as_us() / unit, share(index)))
        });
        plot = plot.with(Series::line("Messages", Look::nth(0), steps));
    }
    if senders > 1 {
        let (name, look) =
            if traffic.count > 1 { ("QPs, with all their messages", 1) } else { ("Messages", 0) };
        let times = trace.finished.iter().map(|time| time.as_us() / unit).collect();
        plot = plot.with(Series::cdf(name, Look::nth(look), times, senders));
    }
    let text = format!(
        "All {} are ready at the start, so the time of each includes its wait behind the others.",
        counted(messages, "message")
    );
    page.paragraph(&text).figure(&Figure::new("The distribution of completion times", 1, [plot]))
}

/// Under their keys in `--json`.
fn settings(report: &Report) -> Vec<(String, String)> {
    let Ok(Value::Object(settings)) = serde_json::to_value(&report.settings) else { return Vec::new() };
    let text = |value| match value {
        Value::String(text) => text,
        Value::Null => "from the seed".to_owned(),
        other => other.to_string(),
    };
    settings.into_iter().map(|(key, value)| (key, text(value))).collect()
}
