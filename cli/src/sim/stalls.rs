//! The ports' stalls, as tables and as a heat map.

use plait_fabric::Time;
use plait_lab::{Stalls, Summary, TierStalls, Trial};
use plait_report::{HeatMap, Page, Table, rounded};

use crate::charts::{self, STALL_PERIODS};
use crate::units::span;

/// Between two readings, unless another is chosen.
pub const INTERVAL: Time = Time::from_us(10);

pub fn can_happen(summary: &Summary) -> bool {
    summary.settings.pfc || summary.settings.credits
}

pub fn end(summary: &Summary) -> Time {
    Time((summary.elapsed_us * 1e6).round() as u64)
}

/// Under the keys of `--json`.
pub fn exact_table(tiers: &[TierStalls]) -> Table {
    let mut table = Table::new(1, ["tier", "ports", "intervals", "fitf", "max_fitf", "stalled_share"]);
    for it in tiers {
        let shares = [it.fitf, it.max_fitf, it.stalled_share].map(|share| share.to_string());
        table.push(
            [it.tier.clone(), it.ports.to_string(), it.intervals.to_string()].into_iter().chain(shares),
        );
    }
    table
}

pub fn heat_map(title: &str, stalls: &Stalls, end: Time) -> HeatMap {
    let (period, rows) = stalls.over_time(end, STALL_PERIODS);
    let percent = |row: Vec<f64>| row.into_iter().map(|share| 100.0 * share).collect();
    let tiers = stalls.by_tier(end).into_iter().map(|it| it.tier);
    charts::stalls(title, period, tiers.zip(rows.into_iter().map(percent)).collect())
}

pub fn section(page: Page, trial: &Trial, summary: &Summary) -> Page {
    let page = page.heading("Stalls");
    let Some(stalls) = trial.stalls().filter(|_| can_happen(summary)) else {
        return page
            .paragraph("With neither PFC nor credits no port can stall, so there is nothing to plot.");
    };
    let heading = ["Tier", "Ports", "Forced idle time (%)", "At worst (%)", "Intervals with a stall (%)"];
    let mut table = Table::new(1, heading);
    for it in stalls.by_tier(end(summary)) {
        let shares = [it.fitf, it.max_fitf, it.stalled_share].map(|share| rounded(100.0 * share));
        table.push([it.tier, it.ports.to_string()].into_iter().chain(shares));
    }
    let text = format!(
        "The time in which a port had data and was paused or lacked credit, read every {}.",
        span(stalls.interval().as_us())
    );
    page.paragraph(&text).heat_map(&heat_map(charts::FORCED_IDLE, stalls, end(summary))).table(&table)
}
