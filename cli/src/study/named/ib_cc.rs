//! InfiniBand's congestion control on two switches: a victim flow, and four that contribute to a hot spot.

use plait_baselines::infiniband::{self, Infiniband};
use plait_fabric::packet::{self, Plait};
use plait_fabric::sim::{Flow, Run, Setup, Simulation, Workload};
use plait_fabric::{Fecn, Framing, Link, Rate, Time, Topology};
use plait_report::{Axis, Figure, Look, Page, Plot, Point, Series, rounded};

use super::results::Measure;
use super::{Bench, Study};
use crate::console::Error;
use crate::units::{bytes, span};

pub const STUDY: Study = Study {
    name: "ib-cc",
    title: "InfiniBand congestion control",
    source: "\"First experiences with congestion control in InfiniBand hardware\", IPDPS 2010",
    run,
};

const HOST_LINK: Link = Link::new(Rate::from_gbps(13), Time::from_ns(100));
const TRUNK: Link = Link::new(Rate::from_gbps(32), Time::from_ns(100));
const FRAMING: Framing = Framing { mtu: 2048, header: 26, feedback: 30 };
const BUFFER: u64 = 128 * 1024;
/// Hosts 0 to 2 are on one switch, and 3 to 6 on the other. Each flow has its measure, its source and its destination.
const FLOWS: [(Measure, u32, u32); 5] = [
    (("victim_percent", "Victim (%)"), 0, 3),
    (("f2_percent", "F2 (%)"), 1, 4),
    (("f3_percent", "F3 (%)"), 2, 4),
    (("f4_percent", "F4 (%)"), 5, 4),
    (("f5_percent", "F5 (%)"), 6, 4),
];
const VICTIM: Measure = FLOWS[0].0;
const JAIN: Measure = ("jain", "Jain's index of the contributors");
const HOT_LINK: Measure = ("hot_link_percent", "Use of the hot link (%)");
/// Samples of the rates after each flow joins.
const SAMPLES: u64 = 20;
const SHARES: &str = "Shares";
const SWEEP: &str = "Sweep";

#[derive(Clone, Copy)]
enum Scheme {
    Uncontrolled,
    Controlled { marking_rate: u32, timer: u32 },
    Plait,
}

const SCHEMES: [(&str, Scheme); 3] = [
    ("No control", Scheme::Uncontrolled),
    ("InfiniBand CC", Scheme::Controlled { marking_rate: 1, timer: 150 }),
    ("plait", Scheme::Plait),
];

/// Each flow's share of a host's link, in per cent.
type Shares = [f64; FLOWS.len()];

fn run(bench: &mut Bench, mut page: Page) -> Result<Page, Error> {
    let phase = Time::from_us(bench.pick(100_000, 400_000));
    let stories = bench.run_all(&SCHEMES, |&(_, scheme)| simulate(scheme, phase, phase))?;
    page = page.heading("A victim and four contributors");
    for ((name, _), story) in SCHEMES.iter().zip(&stories) {
        let (shares, jain) = record(bench, [SHARES, name, ""], story);
        let [victim, contributors @ ..] = shares.map(rounded);
        let contributors = contributors.join("%, ");
        let finding = format!(
            "{name}: the victim has {victim}%, and the contributors {contributors}%; Jain's index is {jain:.3}."
        );
        page = bench.find(page, finding);
    }
    let plots = SCHEMES.iter().zip(&stories).map(|((name, _), story)| plot(story, phase).titled(*name));
    let measures = Vec::from_iter(FLOWS.map(|(measure, ..)| measure).into_iter().chain([JAIN]));
    page = page
        .figure(&Figure::new("Each flow's rate", 3, plots))
        .table(&bench.results.table(SHARES, &measures));

    let rates: &[u32] = bench.pick(&[0, 1, 16], &[0, 1, 4, 16, 64, 256]);
    let timers: &[u32] = bench.pick(&[5, 150, 1000], &[5, 20, 50, 150, 400, 1000, 4000]);
    let pairs = Vec::from_iter(rates.iter().flat_map(|&rate| timers.iter().map(move |&timer| (rate, timer))));
    let together = Time(phase.0 / 100);
    let stories = bench.run_all(&pairs, |&(marking_rate, timer)| {
        simulate(Scheme::Controlled { marking_rate, timer }, together, phase)
    })?;
    for ((rate, timer), story) in pairs.iter().zip(&stories) {
        record(bench, [SWEEP, &format!("Marking_Rate {rate}"), &timer.to_string()], story);
    }
    let maps =
        [VICTIM, JAIN, HOT_LINK].map(|measure| bench.results.slice(SWEEP, measure).heat_map("CCTI_Timer"));
    page = maps.iter().fold(page.heading("Marking_Rate against CCTI_Timer"), Page::heat_map);
    Ok(page.heading("Method").paragraph(&format!(
        "Seven hosts of 13 Gb/s, on two switches that are joined at 32 Gb/s, with credits, {} for each ingress and an MTU \
         of 2,048. The victim crosses from one switch to the other. F2 and F3 cross with it, and F4 and F5 do not; all \
         four go to one other host. They join {} apart, or in the sweep almost at once. Shares are of a host's link, over \
         the second half of that time after the last has joined. plait has the same credits, with ECN.",
        bytes(BUFFER),
        span(phase.as_us()),
    )))
}

/// Returns the settled shares, and Jain's index.
fn record(bench: &mut Bench, place: [&str; 3], story: &[Shares]) -> (Shares, f64) {
    let settled = &story[story.len() - SAMPLES as usize / 2..];
    let shares: Shares =
        std::array::from_fn(|flow| settled.iter().map(|it| it[flow]).sum::<f64>() / settled.len() as f64);
    let (contributors, sum) = (&shares[1..], shares[1..].iter().sum::<f64>());
    let jain = sum * sum / (contributors.len() as f64 * contributors.iter().map(|it| it * it).sum::<f64>());
    for (measure, figure) in
        FLOWS.map(|(measure, ..)| measure).into_iter().zip(shares).chain([(JAIN, jain), (HOT_LINK, sum)])
    {
        bench.results.add(place, measure, figure);
    }
    (shares, jain)
}

/// The flows join `gap` apart, and all of them then run for `last`.
fn simulate(scheme: Scheme, gap: Time, last: Time) -> Result<Vec<Shares>, plait_fabric::Error> {
    let mut topology = Topology::new(9, [7, 8])?;
    (0..7).try_for_each(|host| topology.join(host, if host < 3 { 7 } else { 8 }, HOST_LINK))?;
    topology.join(7, 8, TRUNK)?;
    let mut setup = Setup::new(topology).with_switches_of(None)?;
    (setup.framing, setup.switches.credits, setup.topology.queues.capacity) =
        (FRAMING, true, BUFFER as usize);
    let flows =
        (0..).zip(FLOWS).map(|(turn, (_, from, to))| Flow::new(from, to, Workload::MAX_SIZE, gap * turn));
    let workload = Workload { flows: flows.collect(), triggers: Vec::new() };

    let mut options = infiniband::Options::default();
    let mut run: Box<dyn Run> = match scheme {
        Scheme::Plait => {
            Box::new(Simulation::<Plait>::new(&setup, &workload, packet::Options::new(256, 256)?)?)
        }
        Scheme::Uncontrolled => {
            setup.switches.fecn = Some(Fecn { threshold: 0, ..Fecn::default() });
            Box::new(Simulation::<Infiniband>::new(&setup, &workload, options)?)
        }
        Scheme::Controlled { marking_rate, timer } => {
            (setup.switches.fecn, options.timer) = (Some(Fecn { marking_rate, ..Fecn::default() }), timer);
            Box::new(Simulation::<Infiniband>::new(&setup, &workload, options)?)
        }
    };
    let (mut now, mut sent, mut story) = (Time::ZERO, [0; FLOWS.len()], Vec::new());
    for phase in [gap; FLOWS.len() - 1].into_iter().chain([last]) {
        let step = Time(phase.0 / SAMPLES);
        for _ in 0..SAMPLES {
            now += step;
            run.run_until(now);
            let before =
                std::mem::replace(&mut sent, FLOWS.map(|(_, source, _)| run.carried(source as usize)[0]));
            let busy = |flow: usize| HOST_LINK.rate.time_for(1).as_us() * (sent[flow] - before[flow]) as f64;
            story.push(std::array::from_fn(|flow| 100.0 * busy(flow) / step.as_us()));
        }
    }
    Ok(story)
}

fn plot(story: &[Shares], phase: Time) -> Plot {
    let plot = Plot::new(Axis::linear("Time (ms)"), Axis::linear("Share of a host's link (%)"));
    ["Victim", "F2", "F3", "F4", "F5"].into_iter().enumerate().fold(plot, |plot, (flow, name)| {
        let time = |sample: usize| (sample as f64 + 0.5) * phase.as_us() / SAMPLES as f64 / 1e3;
        let points = story.iter().enumerate().skip(flow * SAMPLES as usize);
        plot.with(Series::line(
            name,
            Look::nth(flow),
            points.map(|(sample, it)| Point::new(time(sample), it[flow])),
        ))
    })
}
