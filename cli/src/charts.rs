//! The plots that the reports of `run` and `sim` share. Each adds a figure, or says why there is none.

use plait_fabric::{History, Sample, Time};
use plait_report::{Axis, Figure, HeatMap, Look, Page, Plot, Point, Series, rounded};

use crate::units::{counted, grouped, span};

/// Rates are averaged over periods of about this many packets, or over longer ones.
const PACKETS_IN_A_PERIOD: u64 = 32;
const MOST_PERIODS: u64 = 160;
/// More paths than this are drawn in groups of equal speed.
const MOST_LINES: usize = 8;
const MOST_BARS: usize = 128;
/// The simulator counts all greater distances as this one.
const FARTHEST: usize = 4095;

/// The columns of a heat map of stalls, at most.
pub const STALL_PERIODS: u64 = 80;
pub const FORCED_IDLE: &str = "Forced idle time (%)";

/// A run over time.
pub struct Timeline<'a> {
    pub history: &'a History,
    /// Data packets sent in all.
    pub packets: u64,
    /// Rates are divided by this.
    pub directions: usize,
}

/// A path or a spine.
pub struct Lane {
    pub name: String,
    /// The rate of its slowest link.
    pub gbps: f64,
}

/// The axis for times up to `us`, and its unit in microseconds.
pub fn time_axis(label: &str, us: f64) -> (Axis, f64) {
    let (name, unit) =
        [("s", 1e6), ("ms", 1e3)].into_iter().find(|&(_, unit)| us > 5.0 * unit).unwrap_or(("µs", 1.0));
    (Axis::linear(format!("{label} ({name})")), unit)
}

/// Each row has a name, and its forced idle time in per cent in periods of this length.
pub fn stalls(title: &str, period: Time, rows: Vec<(String, Vec<f64>)>) -> HeatMap {
    let periods = rows.first().map_or(0, |(_, row)| row.len()) as u64;
    let starts = (0..periods).map(|column| rounded((period * column).as_us())).collect();
    let map = HeatMap::new(title, "Time (µs)", starts).reaching(0.0);
    rows.into_iter().fold(map, |map, (name, row)| map.with(name, row))
}

/// The axis of a cumulative distribution.
pub fn share_axis(label: &str) -> Axis {
    Axis::linear(format!("{label} (%)")).reaching(100.0)
}

/// `part` as a percentage.
pub fn percent(part: u64, whole: u64) -> String {
    rounded(100.0 * part as f64 / whole.max(1) as f64)
}

impl Timeline<'_> {
    pub fn goodput(&self, page: Page, scope: &str) -> Page {
        let page = page.heading("Goodput and throughput");
        let Some(Sample { arrived_bytes: arrived @ 1.., placed_bytes: placed, .. }) = self.last() else {
            return page.paragraph("No payload arrived, so there is nothing to plot.");
        };
        let periods = self.periods(1);
        let line = |name, look, bytes: fn(&Sample) -> u64| {
            let rates = self.rates(periods, bytes);
            Series::line(name, look, self.steps(periods, |period, x| Point::new(x, rates[period])))
        };
        let plot = self
            .plot()
            .with(line("Goodput: payload placed in memory", Look::nth(0), |sample| sample.placed_bytes))
            .with(line("Throughput: payload that arrived", Look::nth(1), |sample| sample.arrived_bytes));
        let waste = match arrived - placed {
            0 => "All that arrived was placed, so the two lines are one.".to_owned(),
            waste => format!(
                "{}% of what arrived was of no use: it was there already, or the receiver could not take it.",
                percent(waste, *arrived)
            ),
        };
        page.paragraph(&format!("{scope}, {}. {waste}", self.averaging(periods))).figure(&Figure::new(
            "Goodput and throughput over time",
            1,
            [plot],
        ))
    }

    pub fn lanes(&self, page: Page, noun: &str, lanes: &[Lane]) -> Page {
        let page = page.heading(&format!("Rate of each {noun}"));
        if lanes.is_empty() {
            return page.paragraph(&format!("The topology has no {noun}s, so there is nothing to plot."));
        } else if self.last().is_none_or(|last| last.carried.iter().all(|&bytes| bytes == 0)) {
            return page.paragraph(&format!("No data crossed a {noun}, so there is nothing to plot."));
        }
        let periods = self.periods(lanes.len());
        let rates =
            |lane: usize| self.rates(periods, |sample| sample.carried.get(lane).copied().unwrap_or(0));
        let mut plot = self.plot();
        for (index, (name, members)) in groups(noun, lanes).into_iter().enumerate() {
            let members = Vec::from_iter(members.into_iter().map(rates));
            let point = |period: usize, x| {
                let rates = || members.iter().map(|rates| rates[period]);
                let mean = Point::new(x, rates().sum::<f64>() / members.len() as f64);
                let (low, high) = (rates().fold(f64::MAX, f64::min), rates().fold(0.0, f64::max));
                if members.len() > 1 { mean.spread(low, high) } else { mean }
            };
            plot = plot.with(Series::line(name, Look::nth(index), self.steps(periods, point)));
        }
        let bands = " A line is the mean of its group, and a band runs from its least to its greatest.";
        let bands = if lanes.len() > MOST_LINES { bands } else { "" };
        page.paragraph(&format!(
            "The data frames that it carried in all, with their headers, {}.{bands}",
            self.averaging(periods)
        ))
        .figure(&Figure::new(format!("The rate of each {noun} over time"), 1, [plot]))
    }

    fn last(&self) -> Option<&Sample> {
        self.history.samples().last().map(|(_, sample)| sample)
    }

    fn periods(&self, lines: usize) -> usize {
        let periods = self.packets / (PACKETS_IN_A_PERIOD * lines.min(2) as u64);
        (periods.clamp(1, MOST_PERIODS) as usize).min(self.history.samples().len() - 1).max(1)
    }

    fn averaging(&self, periods: usize) -> String {
        let each_way = if self.directions > 1 { "in each direction, " } else { "" };
        let us: f64 =
            format!("{:.2e}", self.history.end().as_us() / periods as f64).parse().unwrap_or_default();
        format!("{each_way}averaged over periods of {}", span(us).replace("us", "µs"))
    }

    fn rates(&self, periods: usize, bytes: impl Fn(&Sample) -> u64) -> Vec<f64> {
        self.history.gbps(periods, bytes).into_iter().map(|rate| rate / self.directions as f64).collect()
    }

    fn plot(&self) -> Plot {
        Plot::new(time_axis("Time", self.history.end().as_us()).0, Axis::linear("Gb/s"))
    }

    /// A level step for each period, so that the line claims nothing about what lies within one.
    fn steps(&self, periods: usize, point: impl Fn(usize, f64) -> Point) -> Vec<Point> {
        let us = self.history.end().as_us();
        let length = us / time_axis("", us).1 / periods as f64;
        let step = |period: usize| [period, period + 1].map(|edge| point(period, length * edge as f64));
        (0..periods).flat_map(step).collect()
    }
}

/// The lines to draw, each with its name and its lanes.
fn groups(noun: &str, lanes: &[Lane]) -> Vec<(String, Vec<usize>)> {
    let mut order = Vec::from_iter(0..lanes.len());
    if lanes.len() <= MOST_LINES {
        return order.into_iter().map(|index| (lanes[index].name.clone(), vec![index])).collect();
    }
    order.sort_by(|&a, &b| lanes[b].gbps.total_cmp(&lanes[a].gbps));
    let group = |members: &[usize]| {
        let name =
            format!("{} with links of {} Gb/s", counted(members.len() as u64, noun), lanes[members[0]].gbps);
        (name, members.to_vec())
    };
    match Vec::from_iter(order.chunk_by(|&a, &b| lanes[a].gbps == lanes[b].gbps).map(group)) {
        groups if groups.len() <= MOST_LINES => groups,
        _ => vec![(counted(lanes.len() as u64, noun), order)],
    }
}

/// Entry `n` of `counts` is the packets that arrived `n` ahead of the first missing one.
pub fn reordering(page: Page, counts: &[u64], bitmap: Option<usize>) -> Page {
    let page = page.heading("Reordering and the bitmap");
    let Some(farthest @ 1..) = counts.iter().rposition(|&count| count > 0) else {
        return page.paragraph("No packet arrived out of order, so there is nothing to plot.");
    };
    let limit = bitmap.unwrap_or(usize::MAX).min(counts.len());
    let width = (farthest.max(bitmap.unwrap_or(0)) + 1).div_ceil(MOST_BARS);
    let bars = |name, look, first: usize, counts: &[u64]| {
        let bins = (first..).step_by(width).zip(counts.chunks(width));
        let bin = |(from, counts): (usize, &[u64])| {
            ([from as f64, (from + counts.len()) as f64], counts.iter().sum::<u64>() as f64)
        };
        Series::bars(name, look, bins.map(bin))
    };
    let (within, beyond) = counts.split_at(limit);
    let (all, outside) = (counts.iter().sum::<u64>(), beyond.iter().sum::<u64>());
    let x = Axis::linear("Packets ahead of the first missing one");
    let mut plot = Plot::new(x, Axis::log("Arrivals").reaching(0.5));
    plot = plot.with(bars(if outside > 0 { "Within the bitmap" } else { "" }, Look::nth(0), 0, within));
    if outside > 0 {
        plot = plot.with(bars("Beyond it, and so dropped", Look::nth(1), limit, beyond));
    }
    let verdict = match bitmap {
        Some(bitmap) => {
            plot = plot.rule_at_x(bitmap as f64, format!("Bitmap: {bitmap}"));
            match outside {
                0 => "All fitted in the bitmap.".to_owned(),
                _ => format!("{} did not fit in the bitmap.", grouped(outside)),
            }
        }
        None => "The bitmap is not marked, as no fixed size was set for it.".to_owned(),
    };
    let or_more = if farthest >= FARTHEST { " or more" } else { "" };
    let text = format!(
        "{}% of new packets arrived ahead of a late or lost one, the farthest by {}{or_more}. {verdict}",
        percent(all - counts[0], all),
        grouped(farthest as u64),
    );
    page.paragraph(&text).figure(&Figure::new("A histogram of how far ahead packets arrived", 1, [plot]))
}
