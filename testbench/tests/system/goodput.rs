//! Goodput with 32 MB over four paths, on the RTL.
//!
//! The median of 20 seeds must reach each row's target, and the packet engine must be within 3%. But for
//! the rows marked `MedianOnly`, no seed may be more than 8% below the target or overflow the bitmap.
//! The usual tests run one seed on the RTL, and 20 on the packet engine. That has no READs and no RC, so in
//! those rows the one seed must reach the target.
//! The whole table is printed by
//! `cargo test --release -p plait-testbench --test system -- --ignored --nocapture goodput`.

use std::thread;

use plait_driver::Counter;
use plait_fabric::{Link, Rate, Time};
use plait_testbench::{Engine, Message, Mode, Op, Outcome, Scenario, Setup, Traffic, Trial};

use crate::harness::engine;

const SEEDS: u64 = 20;
const LEAST_SHARE_OF_TARGET: f64 = 0.92;
const PACKET_ENGINE_TOLERANCE: f64 = 0.03;

struct Row {
    /// As `plait run --size 32MB` takes them.
    flags: &'static str,
    /// Where it is not multipath WRITEs.
    work: Option<(Op, Mode)>,
    target: f64,
    also: Option<Also>,
    change: fn(&mut Scenario),
}

/// A second figure, which must hold for every seed.
#[derive(Clone, Copy, PartialEq)]
enum Also {
    NoRetransmit,
    SpuriousPercentUnder(f64),
    RetransmitsPerDropAtMost(f64),
    /// The row needs every path, which ports drawn blindly may miss, or bets on a span past the bitmap.
    /// The share of packets resent is reported.
    MedianOnly,
}

use Also::*;

impl Also {
    fn measure(self, outcome: &Outcome) -> f64 {
        let wire = &outcome.wire;
        match self {
            NoRetransmit => wire.retransmits as f64,
            SpuriousPercentUnder(_) => {
                100.0 * outcome.spurious_retransmits.unwrap() as f64 / wire.data_packets as f64
            }
            RetransmitsPerDropAtMost(_) => wire.retransmits as f64 / wire.dropped as f64,
            MedianOnly => 100.0 * wire.retransmits as f64 / wire.data_packets as f64,
        }
    }

    /// Whether a figure is good enough, and the figure in words.
    fn judge(self, figure: f64) -> (bool, String) {
        match self {
            NoRetransmit => (figure == 0.0, format!("{figure} retransmits")),
            SpuriousPercentUnder(limit) => {
                (figure < limit, format!("{figure:.2}% spurious retransmits (limit {limit}%)"))
            }
            RetransmitsPerDropAtMost(limit) => {
                (figure <= limit, format!("{figure:.2} retransmits a drop (limit {limit})"))
            }
            MedianOnly => (true, format!("{figure:.1}% of packets resent")),
        }
    }
}

macro_rules! table {
    ($(
        $name:ident $(($op:ident, $mode:ident))?: $flags:literal, $target:literal, $also:expr, $change:expr;
    )*) => {
        const ROWS: &[Row] = &[$(Row {
            flags: $flags,
            work: [$(Some((Op::$op, Mode::$mode)),)? None][0],
            target: $target,
            also: $also,
            change: $change,
        }),*];

        $(#[test]
        fn $name() {
            ROWS.iter().find(|row| row.flags == $flags).unwrap().check_one_seed();
        })*
    };
}

table! {
    clean_paths: "", 96.0, Some(NoRetransmit), |_| {};
    both_ways: "--bidirectional", 92.0, Some(NoRetransmit), |s| s.traffic.bidirectional = true;
    small_unaligned_packets: "--mtu 1024 --offset 3", 88.0, None, |s| {
        s.options.mtu = 1024;
        s.traffic.messages[0].offsets = [3; 2];
    };
    one_long_path: "--path-delay 2us,2us,2us,12us", 95.0, Some(SpuriousPercentUnder(0.1)), |s| {
        s.setup.paths[3].delay = Time::from_us(12);
    };
    light_loss: "--loss 0.01", 94.0, Some(RetransmitsPerDropAtMost(1.1)), |s| lose(s, 0.01);
    heavy_loss: "--loss 0.05", 88.0, None, |s| lose(s, 0.05);
    loss_with_bitmap_128: "--loss 0.01 --bitmap 128", 90.0, None, |s| lose(bitmap(s, 128), 0.01);
    loss_with_bitmap_64: "--loss 0.01 --bitmap 64", 78.0, None, |s| lose(bitmap(s, 64), 0.01);
    very_long_path_with_bitmap_64: "--path-delay 2us,2us,2us,52us --bitmap 64", 92.0, None, |s| {
        bitmap(s, 64).setup.paths[3].delay = Time::from_us(52);
    };
    unequal_rates: "--path-rate 40G,40G,40G,1G", 90.0, None, |s| rates(s, [40, 40, 40, 1]);
    dying_path: "--fail 0@500us", 94.0, None, |s| s.setup.paths[0].faults.fails_at = Some(Time::from_us(500));
    jitter: "--jitter 5us", 90.0, Some(SpuriousPercentUnder(2.0)), |s| {
        s.setup.paths.iter_mut().for_each(|path| path.faults.jitter = Time::from_us(5));
    };
    every_qp: "--qps 1024 --size 64KB", 94.0, None, |s| {
        s.traffic = Traffic { qps: 1024, ..Traffic::of(1, Message::write(64_000)) };
    };
    no_spare_capacity: "--path-rate 25G", 92.0, Some(MedianOnly), |s| rates(s, [25; 4]);
    too_little_capacity: "--path-rate 25G,25G,25G,5G", 72.0, Some(MedianOnly), |s| rates(s, [25, 25, 25, 5]);
    span_past_the_bitmap: "--mtu 1024 --bitmap 64 --span 256 --path-rate 40G,40G,40G,10G", 85.0, Some(MedianOnly), |s| {
        (s.options.mtu, s.options.bitmap) = (1024, 64);
        rates(s, [40, 40, 40, 10]);
    };
    sends(Send, Multipath): "--op send --size 1MB --count 32", 94.0, Some(NoRetransmit), split;
    reads(Read, Multipath): "--op read --size 1MB --count 32", 94.0, Some(NoRetransmit), split;
    sends_with_loss_and_a_long_path(Send, Multipath):
        "--op send --size 1MB --count 32 --loss 0.01 --path-delay 2us,2us,2us,12us", 90.0, None, split_lossy;
    reads_with_loss_and_a_long_path(Read, Multipath):
        "--op read --size 1MB --count 32 --loss 0.01 --path-delay 2us,2us,2us,12us", 90.0, None, split_lossy;
    rc_writes(Write, Rc): "--mode rc --size 1MB --count 32", 95.0, Some(NoRetransmit), split;
    rc_sends(Send, Rc): "--mode rc --op send --size 1MB --count 32", 95.0, Some(NoRetransmit), split;
    rc_reads(Read, Rc): "--mode rc --op read --size 1MB --count 32", 95.0, Some(NoRetransmit), split;
}

/// Makes it 32 messages of 1 MB.
fn split(scenario: &mut Scenario) {
    *scenario = Scenario::new(scenario.setup.clone(), Traffic::of(32, Message::write(1_000_000)));
}

/// The same, with 1% loss and one long path.
fn split_lossy(scenario: &mut Scenario) {
    split(scenario);
    lose(scenario, 0.01);
    scenario.setup.paths[3].delay = Time::from_us(12);
}

fn lose(scenario: &mut Scenario, loss: f64) {
    scenario.setup.paths.iter_mut().for_each(|path| path.faults.loss = loss);
}

fn rates(scenario: &mut Scenario, gbps: [u64; 4]) {
    scenario.setup.paths = gbps.map(|gbps| Link { rate: Rate::from_gbps(gbps), ..Setup::PATH }).into();
}

fn bitmap(scenario: &mut Scenario, packets: u32) -> &mut Scenario {
    (scenario.options.bitmap, scenario.options.span) = (packets, packets);
    scenario
}

/// What some seeds gave.
struct Figures {
    median: f64,
    worst: f64,
    best: f64,
    /// The worst second figure, in words.
    also: String,
    /// The requirements on single seeds that were missed.
    misses: Vec<String>,
}

impl Row {
    fn has_packet_engine(&self) -> bool {
        self.work.is_none_or(|(op, mode)| op.is_push() && mode == Mode::Multipath)
    }

    /// The goodput and the second figure of one run, which must pass every check.
    fn run(&self, engine: Engine, seed: u64) -> (f64, f64) {
        let setup = Setup { engine, seed, ..Setup::default() };
        let mut scenario = Scenario::new(setup, Traffic::of(1, Message::write(32_000_000)));
        (self.change)(&mut scenario);
        let (op, mode) = self.work.unwrap_or_default();
        let outcome = Trial::new(scenario.clone(), op, mode).run().unwrap();
        let command = format!("{engine:?} with `{} --seed {seed}`", self.flags);
        outcome.failure.as_ref().inspect(|failure| panic!("{command}: {failure}"));
        let may_overflow = scenario.options.span > scenario.options.bitmap;
        for counter in [Counter::RxBitmapOverflows, Counter::Timeouts].into_iter().skip(may_overflow.into()) {
            assert_eq!(outcome.counter(counter), Some(0), "{command}: {counter:?}");
        }
        (outcome.goodput_gbps(), self.also.map_or(0.0, |also| also.measure(&outcome)))
    }

    fn summarise(&self, runs: Vec<(f64, f64)>) -> Figures {
        let (mut goodputs, seconds): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        goodputs.sort_by(f64::total_cmp);
        let (last, worst) = (goodputs.len() - 1, goodputs[0]);
        let worst_second = seconds.into_iter().fold(0.0, f64::max);
        let (holds, also) = self.also.map_or((true, String::new()), |also| also.judge(worst_second));
        let too_slow = (self.also != Some(MedianOnly) && worst < LEAST_SHARE_OF_TARGET * self.target)
            .then(|| format!("a seed gives {worst:.1} Gb/s"));
        let misses = too_slow.into_iter().chain((!holds).then(|| also.clone())).collect();
        let median = goodputs[last / 2].midpoint(goodputs[last.div_ceil(2)]);
        Figures { median, worst, best: goodputs[last], also, misses }
    }

    fn over_all_seeds(&self, engine: Engine) -> Figures {
        let threads = thread::available_parallelism().map_or(1, usize::from);
        let share = |first| {
            Vec::from_iter((1..=SEEDS).skip(first).step_by(threads).map(|seed| self.run(engine, seed)))
        };
        let mut figures = self.summarise(thread::scope(|scope| {
            let workers = Vec::from_iter((0..threads).map(|first| scope.spawn(move || share(first))));
            workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
        }));
        figures.misses.extend(
            (figures.median < self.target).then(|| format!("the median is {:.1} Gb/s", figures.median)),
        );
        figures
    }

    fn check_one_seed(&self) {
        let Figures { median: rtl, mut misses, .. } = self.summarise(vec![self.run(engine(Engine::Rtl), 1)]);
        println!("`{}`: {rtl:.1} Gb/s", self.flags);
        if self.has_packet_engine() {
            misses.extend(self.misses_of_packet_engine(rtl));
        } else if rtl < self.target {
            misses.push(format!("the seed gives {rtl:.1} Gb/s"));
        }
        assert!(misses.is_empty(), "`{}`, whose target is {} Gb/s: {misses:?}", self.flags, self.target);
    }

    /// Holds the packet engine to the target, and to what the RTL gave for the first seed.
    ///
    /// The engines lose different packets. Where that alone moves the goodput by more than the tolerance, one
    /// seed cannot tell them apart, so their medians are compared, with the cycle model in the RTL's place.
    fn misses_of_packet_engine(&self, rtl: f64) -> Vec<String> {
        let Figures { median, worst, best, .. } = self.over_all_seeds(Engine::Packet);
        let mut misses = Vec::from_iter(if self.also == Some(MedianOnly) {
            None
        } else if disagreement(worst, best).is_some() {
            assert_eq!(self.run(Engine::Model, 1).0, rtl);
            disagreement(self.over_all_seeds(Engine::Model).median, median)
        } else {
            disagreement(rtl, self.run(Engine::Packet, 1).0)
        });
        let is_astray = rtl < worst * (1.0 - PACKET_ENGINE_TOLERANCE);
        misses.extend(
            is_astray.then(|| format!("the RTL is below every seed of the packet engine: {worst:.1}")),
        );
        misses.extend(
            (median < self.target).then(|| format!("the packet engine's median is {median:.1} Gb/s")),
        );
        misses
    }
}

fn disagreement(rtl: f64, packet: f64) -> Option<String> {
    ((packet / rtl - 1.0).abs() > PACKET_ENGINE_TOLERANCE)
        .then(|| format!("the packet engine gives {packet:.1} Gb/s, not {rtl:.1}"))
}

#[test]
#[ignore = "simulates 320 million cycles of RTL"]
fn table_of_20_seeds() {
    println!("| Flags | Target, Gb/s | Median | Worst | Packet engine | Also, in the worst seed |");
    println!("|---|---|---|---|---|---|");
    let mut all_misses = Vec::new();
    for row @ Row { flags, target, .. } in ROWS {
        let Figures { median, worst, also, misses, .. } = row.over_all_seeds(engine(Engine::Rtl));
        let packet = row.has_packet_engine().then(|| row.over_all_seeds(Engine::Packet).median);
        let shown = packet.map(|packet| format!("{packet:.1}")).unwrap_or_default();
        let flags = if flags.is_empty() { "none".to_owned() } else { format!("`{flags}`") };
        println!("| {flags} | {target} | {median:.1} | {worst:.1} | {shown} | {also} |");
        all_misses.extend(
            misses
                .into_iter()
                .chain(packet.and_then(|packet| disagreement(median, packet)))
                .map(|miss| format!("{flags}: {miss}")),
        );
    }
    assert!(all_misses.is_empty(), "{all_misses:#?}");
}
