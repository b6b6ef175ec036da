//! Rendezvous protocols against size and arrival skew, and in a halo exchange.

use plait_fabric::Time;
use plait_lab::ranks::{Job, Message, Outcome, Step};
use plait_report::{Axis, Figure, Page, rounded};
use plait_tagged::{Costs, Protocol, Site, select};
use plait_testbench::{Engine, LanSetup, Mode};

use super::results::Measure;
use super::{Bench, Study};
use crate::console::Error;
use crate::units::{bytes, span};

pub const STUDY: Study = Study {
    name: "rendezvous",
    title: "Choosing a rendezvous protocol",
    source: "\"Near-Optimal Rendezvous Protocols for RDMA-Enabled Clusters\", ICPP 2010",
    run,
};

const WRITE: &str = "Sender, WRITE";
const READ: &str = "Sender, READ";
/// Those of [`Protocol::ALL`], and then the selector.
const SCHEMES: [&str; 6] = ["Eager", WRITE, READ, "Receiver", "Hybrid", SELECTED];
const SELECTED: &str = "Selected";
/// Between posting and waiting, in the sweep.
const OVERLAPS: [Time; 2] = [Time::ZERO, Time::from_us(40)];
const SKEW: &str = "The receiver posts later by (µs)";
const HALO: &str = "Halo";
const IN_CALLS: Measure = ("in_calls_us", "Time in calls (µs)");
const ITERATION: Measure = ("iteration_us", "An iteration (µs)");

/// The ranks of the halo exchange are a torus this wide.
const SIDE: u32 = 3;
/// The bytes for the neighbours to the east and the west, and for the other two.
const FACES: [u32; 2] = [256 * 1024, 4096];
/// A rank computes its boundary for one to three times this, and its interior for a fixed time.
const BOUNDARY: Time = Time::from_us(15);
const INTERIOR: Time = Time::from_us(60);

type Trouble = Box<dyn std::error::Error + Send + Sync>;

fn setup(mode: Mode, loss: f64) -> LanSetup {
    let mut setup = LanSetup::default();
    (setup.mode, setup.setup.engine) = (mode, Engine::Model);
    setup.setup.paths.iter_mut().for_each(|path| path.faults.loss = loss);
    setup
}

/// The outcome of each scheme. The selector has only the profile of the default protocol's run.
fn compare(job: &Job, costs: &Costs) -> Result<Vec<Outcome>, Trouble> {
    let mut outcomes =
        Protocol::ALL.iter().map(|&it| job.run(&job.always(it))).collect::<Result<Vec<_>, _>>()?;
    let usual = Protocol::ALL.iter().position(|&it| it == Protocol::default()).unwrap_or(0);
    outcomes.push(job.run(&select(&outcomes[usual].profiles, costs))?);
    Ok(outcomes)
}

fn run(bench: &mut Bench, page: Page) -> Result<Page, Error> {
    let page = sweep(bench, page)?;
    let [long, short] = FACES.map(|face| bytes(face.into()));
    Ok(halo(bench, page)?.heading("Method").paragraph(&format!(
        "Each rank has a cycle-accurate NIC, and every two are joined by four paths of 100 Gb/s with a round trip of 8 µs. \
         Every byte is checked. A copy runs at 10 GB/s, and a post takes 0.1 µs. Time in calls is that of both sides \
         together. The selector sees one run with the sender's WRITE, and predicts the others. The halo exchange has {} \
         ranks on a torus. Each posts its receives, computes its boundary for one to three times {}, sends {long} to two \
         neighbours and {short} to the other two, computes for {}, and waits.",
        SIDE * SIDE,
        span(BOUNDARY.as_us()),
        span(INTERIOR.as_us()),
    )))
}

fn sweep(bench: &mut Bench, mut page: Page) -> Result<Page, Error> {
    let sizes: &[u32] = bench.pick(&[256, 65_536, 1 << 20], &[256, 4096, 16_384, 65_536, 1 << 18, 1 << 20]);
    let skews: &[i64] = bench.pick(&[-40, 0, 40], &[-160, -40, -20, -10, -5, 0, 5, 10, 20, 40, 160]);
    let parts =
        Vec::from_iter(OVERLAPS.iter().flat_map(|&overlap| sizes.iter().map(move |&size| (overlap, size))));
    let name =
        |(overlap, size): (Time, u32)| format!("{}, overlap {}", bytes(size.into()), span(overlap.as_us()));
    let points = Vec::from_iter(parts.iter().flat_map(|&part| skews.iter().map(move |&skew| (part, skew))));
    let hardware = setup(Mode::Multipath, 0.0);
    let costs = Job { setup: hardware.clone(), scripts: Vec::new() }.costs().map_err(Error::failed)?;
    let outcomes = bench.run_all(&points, |&((overlap, length), skew)| {
        let script = |delay: i64, call: fn(Message) -> Step, peer| {
            let [before, between] = [Time::from_us(delay.max(0) as u64), overlap].map(Step::Compute);
            vec![before, call(Message { peer, tag: 0, length, site: Site(0) }), between]
        };
        let scripts = vec![script(-skew, Step::Send, 1), script(skew, Step::Receive, 0)];
        compare(&Job { setup: hardware.clone(), scripts }, &costs)
    })?;

    let (mut worst, mut log_gains) = (0.0_f64, [0.0; 2]);
    for (&(part, skew), outcomes) in points.iter().zip(&outcomes) {
        let times = Vec::from_iter(outcomes.iter().map(|outcome| outcome.in_calls.as_us()));
        for (scheme, &time) in SCHEMES.iter().zip(&times) {
            bench.results.add([&name(part), scheme, &skew.to_string()], IN_CALLS, time);
        }
        let &[_, write, read, .., selected] = &times[..] else { continue };
        worst = worst.max(selected / times.iter().copied().fold(f64::MAX, f64::min));
        log_gains = [log_gains[0] + (write / selected).ln(), log_gains[1] + (read / selected).ln()];
    }
    let [write, read] = log_gains.map(|sum| rounded((sum / points.len() as f64).exp()));
    let finding = format!(
        "Over {} points, the selected protocol is at most {:.1}% slower than the best. The sender's WRITE takes {write} \
         times as long as it, and the sender's READ {read} times, as geometric means.",
        points.len(),
        100.0 * (worst - 1.0),
    );
    page = bench.find(page.heading("Size and skew"), finding);
    let slices =
        Vec::from_iter(parts.iter().map(|&part| (name(part), bench.results.slice(&name(part), IN_CALLS))));
    let plots = slices.iter().map(|(name, slice)| slice.plot(SKEW, Axis::log).titled(name));
    let tables = Vec::from_iter(slices.iter().map(|(name, slice)| (name.clone(), slice.table(SKEW))));
    Ok(page.figure(&Figure::new("Time in calls against skew", 3, plots)).folded_tables("Tables", &tables))
}

fn halo(bench: &mut Bench, mut page: Page) -> Result<Page, Error> {
    let iterations = bench.pick(2, 20);
    let scripts = Vec::from_iter((0..SIDE * SIDE).map(|rank| halo_iteration(rank).repeat(iterations)));
    let networks = [
        ("RC", Mode::Rc, 0.0),
        ("plait", Mode::Multipath, 0.0),
        ("RC, 0.1% loss", Mode::Rc, 0.001),
        ("plait, 0.1% loss", Mode::Multipath, 0.001),
    ];
    let outcomes = bench.run_all(&networks, |&(_, mode, loss)| {
        let job = Job { setup: setup(mode, loss), scripts: scripts.clone() };
        compare(&job, &job.costs()?)
    })?;
    page = page.heading("Halo exchange");
    for ((network, ..), outcomes) in networks.iter().zip(&outcomes) {
        for (scheme, outcome) in SCHEMES.iter().zip(outcomes) {
            let end = outcome.finished.iter().max().map_or(0.0, |end| end.as_us());
            bench.results.add([HALO, scheme, network], ITERATION, end / iterations as f64);
        }
        let slice = bench.results.slice(HALO, ITERATION);
        let best = SCHEMES[..Protocol::ALL.len()]
            .iter()
            .map(|scheme| slice.value(scheme, network))
            .fold(f64::MAX, f64::min);
        let [selected, write, best] =
            [slice.value(SELECTED, network), slice.value(WRITE, network), best].map(rounded);
        let finding = format!(
            "Halo over {network}: an iteration takes {selected} µs, against {write} with the sender's WRITE and {best} \
             with the best single protocol."
        );
        page = bench.find(page, finding);
    }
    let slice = bench.results.slice(HALO, ITERATION);
    Ok(page
        .figure(&Figure::new("A halo exchange", 1, [slice.plot("Network", Axis::linear)]))
        .table(&slice.table(ITERATION.1)))
}

/// A message's tag is the direction in which it travels.
fn halo_iteration(rank: u32) -> Vec<Step> {
    const MOVES: [[u32; 2]; 4] = [[1, 0], [SIDE - 1, 0], [0, 1], [0, SIDE - 1]];
    let message = |tag: u32, towards: u32, site| {
        let [east, north] = MOVES[towards as usize];
        let peer = (rank + east) % SIDE + (rank / SIDE + north) % SIDE * SIDE;
        Message { peer, tag, length: FACES[tag as usize / 2], site: Site(site) }
    };
    let receives = (0..4).map(|tag| Step::Receive(message(tag, tag ^ 1, tag)));
    let sends = (0..4).map(|tag| Step::Send(message(tag, tag, 4 + tag)));
    let boundary = Step::Compute(BOUNDARY * u64::from(1 + (rank + rank / SIDE) % 3));
    receives.chain([boundary]).chain(sends).chain([Step::Compute(INTERIOR), Step::Wait]).collect()
}
