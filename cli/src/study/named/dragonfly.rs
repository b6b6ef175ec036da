//! Routings of a Dragonfly, under uniform and adversarial traffic.

use plait_fabric::Time;
use plait_lab::{Destinations, Experiment, Routing, State, Summary, Traffic, Transport};
use plait_report::{Axis, Figure, Page, rounded};

use super::results::Measure;
use super::{Bench, Study};
use crate::console::Error;
use crate::units::{grouped, span};

pub const STUDY: Study = Study {
    name: "dragonfly",
    title: "Rerouting flows in a Dragonfly",
    source: "\"Flow-Level Rerouting in RDMA-Enabled Dragonfly Networks\", GLOBECOM 2021",
    run,
};

const UGAL: &str = "UGAL";
const REROUTE: &str = "Reroute";
const PLAIT: &str = "plait, mixed";
const SCHEMES: [(&str, Transport, Routing); 6] = [
    ("Minimal", Transport::Dcqcn, Routing::Minimal),
    ("Valiant", Transport::Dcqcn, Routing::Valiant),
    (UGAL, Transport::Dcqcn, Routing::Ugal),
    (REROUTE, Transport::Dcqcn, Routing::Reroute),
    ("plait, UGAL", Transport::Plait, Routing::Ugal),
    (PLAIT, Transport::Plait, Routing::Mixed),
];
const UNIFORM: &str = "Uniform";
const ADVERSARIAL: &str = "Adversarial";
/// At this load, in per cent, a run stops with its arrivals and shows only what the network carries.
const SATURATING: u32 = 100;
/// Each with its loads. Detours use two global links, so adversarial traffic cannot pass 52%.
const PARTS: [(&str, Destinations, &[u32]); 2] = [
    (UNIFORM, Destinations::Uniform, &[20, 40, 60, SATURATING]),
    (ADVERSARIAL, Destinations::NextGroup, &[10, 20, 30, 40, SATURATING]),
];
const WORKLOAD: &str = "hadoop";
const LOAD: &str = "Load of each host's link (%)";
const FCT: Measure = ("mean_fct_us", "Mean completion time (µs)");
const CARRIED: Measure = ("carried_percent", "Carried load (%)");
const DISORDER: Measure = ("out_of_order", "Packets out of order");

fn run(bench: &mut Bench, mut page: Page) -> Result<Page, Error> {
    let (topology, duration) =
        (bench.pick("dragonfly:2x4x2", "dragonfly:4x8x4"), Time::from_us(bench.pick(600, 1500)));
    let warmup = Time(duration.0 / 3);
    let mut runs = Vec::new();
    for (part, destinations, loads) in PARTS {
        for (&load, (scheme, transport, routing)) in
            loads.iter().flat_map(|load| SCHEMES.map(|it| (load, it)))
        {
            let (workload, share) = (WORKLOAD.to_owned(), f64::from(load) / 100.0);
            let experiment = Experiment {
                topology: Some(topology.to_owned()),
                traffic: Traffic::Poisson { workload, size_unit: None, load: share, duration },
                destinations: Some(destinations),
                pfc: true,
                transport,
                routing,
                warmup,
                until: (load == SATURATING).then_some(duration),
                ..Experiment::default()
            };
            runs.push((part, scheme, load.to_string(), experiment));
        }
    }
    // The list starts with the worst.
    let was_cut_short =
        |it: &Summary| it.unfinished_flows.first().is_some_and(|it| it.state >= State::Running);
    let summaries = bench.run_all(&runs, |(part, scheme, load, experiment)| match experiment.run() {
        Ok(summary) if summary.verified => Ok(summary),
        Ok(summary) if experiment.until.is_some() && was_cut_short(&summary) => {
            Ok(Summary { fct_us: None, ..summary })
        }
        Ok(_) => Err(format!("{scheme} left flows unfinished, under {part} traffic at {load}%")),
        Err(error) => Err(error.to_string()),
    })?;
    for ((part, scheme, load, _), Summary { fct_us, carried_load, out_of_order, .. }) in
        runs.iter().zip(&summaries)
    {
        let figures =
            [fct_us.map(|it| it.mean), carried_load.map(|it| 100.0 * it), out_of_order.map(|it| it as f64)];
        for (measure, figure) in [FCT, CARRIED, DISORDER].into_iter().zip(figures) {
            figure.into_iter().for_each(|figure| bench.results.add([part, scheme, load], measure, figure));
        }
    }

    page = page.heading("Findings");
    for (scheme, base) in [(REROUTE, UGAL), (REROUTE, "Valiant"), (PLAIT, UGAL), (PLAIT, REROUTE)] {
        page = bench.find(page, compare(bench, scheme, base));
    }
    let disorder: f64 =
        PARTS.iter().flat_map(|(part, ..)| bench.results.slice(part, DISORDER).values(REROUTE)).sum();
    page = bench.find(page, format!("Under {REROUTE}, {disorder} packets arrived out of order."));
    for part in [ADVERSARIAL, UNIFORM] {
        let [times, carried] = [FCT, CARRIED].map(|measure| bench.results.slice(part, measure));
        let figure = Figure::new(
            format!("{part} traffic"),
            2,
            [times.plot(LOAD, Axis::log), carried.plot(LOAD, Axis::linear)],
        );
        page = page.heading(part).figure(&figure);
        page =
            page.paragraph(FCT.1).table(&times.table(LOAD)).paragraph(CARRIED.1).table(&carried.table(LOAD));
    }
    Ok(page.heading("Method").paragraph(&format!(
        "{topology}, with {} hosts and PFC. Flows of the {WORKLOAD} distribution arrive for {}, and the first {} are \
         left out. Adversarial traffic goes from each group to the next. The hosts run DCQCN, unless they run plait. \
         Flows take longer than that to build up, so even a light load is not carried in full. \
         With mixed routing, the hash of a source port picks a minimal route or a detour.",
        grouped(summaries[0].hosts as u64),
        span(duration.as_us()),
        span(warmup.as_us()),
    )))
}

/// Under adversarial traffic. The saturation throughput is what is carried at the highest load.
fn compare(bench: &Bench, scheme: &str, base: &str) -> String {
    let [times, carried] = [FCT, CARRIED].map(|measure| bench.results.slice(ADVERSARIAL, measure));
    let ratios = Vec::from_iter(
        times.values(scheme).into_iter().zip(times.values(base)).map(|(own, other)| own / other),
    );
    let [least, most] =
        [f64::min, f64::max].map(|pick| rounded(ratios.iter().copied().fold(ratios[0], pick)));
    let saturation = |scheme| carried.value(scheme, &SATURATING.to_string());
    format!(
        "{scheme} against {base}, adversarial: {least} to {most} of its mean completion time, and {} of its \
         saturation throughput.",
        rounded(saturation(scheme) / saturation(base))
    )
}
