//! The ports' stall counters, read at an interval and gathered by tier.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use plait_fabric::sim::{Run, Setup};
use plait_fabric::{Time, Topology};
use serde::Serialize;

/// One tier's ports in one interval, in which some of them stalled.
#[derive(Clone, Copy, Debug, Default)]
struct Reading {
    interval: u64,
    stalled_ports: u64,
    /// Their forced-idle-time fractions: together, and the greatest.
    sum: f64,
    most: f64,
}

#[derive(Debug)]
struct Tier {
    name: String,
    ports: usize,
    readings: Vec<Reading>,
}

/// What a [`Trial`](crate::Trial) has read of its ports. Times count from the first flow's start.
#[derive(Debug)]
pub struct Stalls {
    origin: Time,
    interval: Time,
    /// Intervals so far.
    taken: u64,
    tiers: Vec<Tier>,
    /// By link, the tier of each of its ports and its last count. Empty, if nothing can stall.
    ports: Vec<[(usize, Time); 2]>,
}

/// The stalls of one tier's ports over a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TierStalls {
    /// `NIC`, or such as `Tier 1 up`: where the ports are, and where they lead.
    pub tier: String,
    /// How many.
    pub ports: usize,
    /// The readings of each.
    pub intervals: u64,
    /// The forced-idle-time fraction: the share of its time in which a port had data and could not send it.
    pub fitf: f64,
    /// That of the worst port in its worst interval.
    pub max_fitf: f64,
    /// The share of the readings in which a port had stalled at all.
    pub stalled_share: f64,
}

/// A port's place in the order of a packet's way, up and down again, with the name of its tier.
fn place(topology: &Topology, tiers: &[Option<u32>], [from, to]: [usize; 2]) -> ((bool, i64, bool), String) {
    let [own, other] = [from, to].map(|node| tiers[node].map_or(i64::MAX, i64::from));
    let is_global = topology.group_of(from) != topology.group_of(to);
    match own.cmp(&other) {
        _ if own == 0 => ((false, 0, false), "NIC".to_owned()),
        _ if own == i64::MAX => ((true, 0, false), "Cut off".to_owned()),
        Ordering::Less => ((false, own, false), format!("Tier {own} up")),
        Ordering::Greater => ((true, -own, true), format!("Tier {own} down")),
        Ordering::Equal if is_global => ((true, -own, false), "Global".to_owned()),
        Ordering::Equal if topology.groups() > 0 => ((false, own, true), "Local".to_owned()),
        Ordering::Equal => ((false, own, true), format!("Tier {own} across")),
    }
}

impl Stalls {
    pub(crate) fn new(Setup { topology, switches, .. }: &Setup, origin: Time, interval: Time) -> Self {
        let (levels, mut counts) = (topology.tiers(), BTreeMap::new());
        let places = topology
            .links()
            .iter()
            .map(|&([a, b], _)| [[a, b], [b, a]].map(|ends| place(topology, &levels, ends)));
        let places = Vec::from_iter(places);
        places.iter().flatten().for_each(|place| *counts.entry(place).or_insert(0) += 1);
        let port = |place| (counts.keys().filter(|&&other| other < place).count(), Time::ZERO);
        let ports =
            places.iter().filter(|_| switches.pfc || switches.credits).map(|ends| ends.each_ref().map(port));
        let tiers =
            counts.iter().map(|((_, name), &ports)| Tier { name: name.clone(), ports, readings: Vec::new() });
        Self { origin, interval, taken: 0, ports: ports.collect(), tiers: tiers.collect() }
    }

    /// The time between two readings.
    pub fn interval(&self) -> Time {
        self.interval
    }

    /// Each tier, in the order of a packet's way, up to `end`: that of an interval, or of the last stall at least.
    pub fn by_tier(&self, end: Time) -> Vec<TierStalls> {
        let (intervals, length) = self.intervals(end);
        let most = |reading: &Reading| reading.most / (length - reading.interval as f64).min(1.0);
        let figures = |tier: &Tier| {
            let readings = || tier.readings.iter().take_while(|reading| reading.interval < intervals);
            let all = tier.ports as f64 * intervals as f64;
            TierStalls {
                tier: tier.name.clone(),
                ports: tier.ports,
                intervals,
                fitf: readings().fold(0.0, |sum, reading| sum + reading.sum) / (tier.ports as f64 * length),
                max_fitf: readings().map(most).fold(0.0, f64::max).min(1.0),
                stalled_share: readings().map(|reading| reading.stalled_ports).sum::<u64>() as f64 / all,
            }
        };
        self.tiers.iter().map(figures).collect()
    }

    /// Those intervals in at most this many equal periods: their length, and each tier's fraction in each.
    pub fn over_time(&self, end: Time, periods: u64) -> (Time, Vec<Vec<f64>>) {
        let (intervals, length) = self.intervals(end);
        let stride = intervals.div_ceil(periods.max(1));
        let row = |tier: &Tier| {
            let mut row = vec![0.0; intervals.div_ceil(stride) as usize];
            for Reading { interval, sum, .. } in tier.readings.iter().take_while(|it| it.interval < intervals)
            {
                let covered = (length - (interval / stride * stride) as f64).min(stride as f64);
                row[(interval / stride) as usize] += sum / (tier.ports as f64 * covered);
            }
            row
        };
        (self.interval * stride, self.tiers.iter().map(row).collect())
    }

    /// Takes the readings that are due by `at`. If there are several, no event lies between them.
    pub(crate) fn catch_up(&mut self, run: &dyn Run, at: Time) {
        let due = (at - self.origin).0 / self.interval.0;
        let mut quiet = 0;
        while self.taken < due {
            quiet =
                if self.read(run, self.origin + self.interval * (self.taken + 1)) { 0 } else { quiet + 1 };
            // A whole interval with no event and no stall is followed by more of them.
            self.taken = if quiet == 2 { due } else { self.taken + 1 };
        }
    }

    /// Reads what there is of the last interval.
    pub(crate) fn close(&mut self, run: &dyn Run, at: Time) {
        self.read(run, at);
    }

    /// Returns whether any port has stalled in the next interval, up to `at`.
    fn read(&mut self, run: &dyn Run, at: Time) -> bool {
        let mut readings = vec![Reading { interval: self.taken, ..Reading::default() }; self.tiers.len()];
        for (link, ports) in self.ports.iter_mut().enumerate() {
            for ((tier, before), count) in
                ports.iter_mut().zip(run.waited(link, at)).filter(|(port, count)| *count > port.1)
            {
                let fraction =
                    ((count - std::mem::replace(before, count)).as_us() / self.interval.as_us()).min(1.0);
                let Reading { stalled_ports, sum, most, .. } = &mut readings[*tier];
                (*stalled_ports, *sum, *most) = (*stalled_ports + 1, *sum + fraction, most.max(fraction));
            }
        }
        let has_stalled = readings.iter().any(|reading| reading.stalled_ports > 0);
        for (tier, reading) in self.tiers.iter_mut().zip(readings) {
            tier.readings.extend((reading.stalled_ports > 0).then_some(reading));
        }
        has_stalled
    }

    /// How many start before `end`, and how many fit, since the last may be cut short.
    fn intervals(&self, end: Time) -> (u64, f64) {
        let (end, interval) = (end.0.max(1), self.interval.0);
        (end.div_ceil(interval), end as f64 / interval as f64)
    }
}
