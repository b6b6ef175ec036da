//! `plait soak`: random episodes on all cores.

mod report;

use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use plait_lab::study::Shard;
use plait_testbench::{Engine, Episode, Failure, Theme};

use self::report::{Finding, Report};
use crate::console::{self, Error};
use crate::progress::Meter;
use crate::run::variant;
use crate::staging::INTERRUPTED;
use crate::units::{count, duration, grouped};

const USUAL_TIME: Duration = Duration::from_secs(60);
/// One episode in this many is a siege. It is a prime, so that any usual number of shards shares them.
const SIEGES: u64 = 7;
/// One in each mode.
const LAPS: u64 = 2;
/// Roughly, for the progress meter.
const LAP_CYCLES: f64 = 340e6;

#[derive(clap::Args)]
#[command(
    after_help = "Episodes that are under way at the end of the time are finished. An interrupt cuts them \
                        short, and reports what was run. The first failure ends the soak."
)]
pub struct Flags {
    /// Start episodes for this long, such as 90s, 10min or 8h [default: 1min, if nothing else ends it]
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// Start episodes until this many cycles have run
    #[arg(long, value_name = "N", value_parser = count::<u64>)]
    cycles: Option<u64>,
    /// Run the episodes with numbers below this
    #[arg(long, value_name = "N", value_parser = count::<u32>)]
    episodes: Option<u32>,
    /// Run only one kind of episode [default: mixed, and one siege in seven]
    #[arg(long, value_name = "KIND")]
    only: Option<Kind>,
    /// Chooses the series of episodes
    #[arg(long, value_name = "N", value_parser = count::<u32>, default_value = "1")]
    seed: u32,
    /// Run only the I-th of N shares of the series
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Episodes at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// What stands for each NIC [default: cosim]
    #[arg(long, value_parser = variant::<Engine>(["cosim", "rtl", "model"]))]
    engine: Option<Engine>,
    /// Plant a bug in the model, to see what a failure leaves: longer DMA writes lose a byte
    #[arg(long, value_name = "BYTES", value_parser = count::<u16>)]
    planted_bug: Option<u16>,
    /// The folder for failing cases
    #[arg(long, value_name = "DIR", default_value = "results/soak")]
    out: PathBuf,
    /// Print one JSON object in place of the summary
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Any traffic, hardware and network, with QPs and NICs stopped under traffic
    Mixed,
    /// Hostile frames, and garbage in rings and registers, beside ordinary traffic
    Siege,
    /// Two episodes of 250 and 420 million cycles, in which one QP passes every PSN
    Lap,
}

struct Soak<'a> {
    flags: &'a Flags,
    started: Instant,
    next_number: AtomicU64,
    cycles: AtomicU64,
    is_stopped: Arc<AtomicBool>,
    report: Mutex<Report>,
}

pub fn main(flags: &Flags) -> Result<(), Error> {
    let engine = flags.engine.unwrap_or_default();
    let soak = Soak {
        flags,
        started: Instant::now(),
        next_number: AtomicU64::new(0),
        cycles: AtomicU64::new(0),
        is_stopped: Arc::default(),
        report: Mutex::new(Report::new(engine, flags.seed, flags.shard)),
    };
    let is_stopped = Arc::clone(&soak.is_stopped);
    let interrupt = move || {
        // It is shrinking a case that is saved already, or this is the second interrupt.
        if is_stopped.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    };
    // Without a handler an interrupt loses the totals, which is no reason not to run.
    ctrlc::set_handler(interrupt).ok();

    let jobs =
        flags.jobs.map_or_else(|| thread::available_parallelism().map_or(1, NonZero::get), usize::from);
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..jobs).map(|_| scope.spawn(|| soak.work(engine))));
        let mut meter = Meter::new();
        while !workers.iter().all(|worker| worker.is_finished()) {
            meter.show(|| soak.status());
            thread::sleep(Duration::from_millis(20));
        }
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().map_err(|_| Error::failed("a worker panicked"))?)
    })?;

    let mut report = soak.report.into_inner().unwrap_or_else(PoisonError::into_inner);
    report.wall_s = soak.started.elapsed().as_secs_f64();
    if flags.json { console::print_json(&report) } else { console::print(&report) }?;
    report.failures.first().map_or(Ok(()), |finding| Err(Error::failed(finding)))
}

impl Soak<'_> {
    fn episodes(&self) -> Option<u64> {
        let laps = (self.flags.only == Some(Kind::Lap)).then_some(LAPS);
        self.flags.episodes.map(u64::from).or(laps)
    }

    fn status(&self) -> (f64, String) {
        let cycles = self.cycles.load(Relaxed);
        let finished = self.report.lock().unwrap_or_else(PoisonError::into_inner).episodes();
        let by_episodes = match (self.flags.only, self.episodes()) {
            (Some(Kind::Lap), Some(laps)) => cycles as f64 / (laps as f64 * LAP_CYCLES),
            (_, Some(episodes)) => finished as f64 / episodes as f64,
            (_, None) => 0.0,
        };
        (self.share_done().max(by_episodes).min(1.0), format!("after {} cycles", grouped(cycles)))
    }

    /// By whichever of the time and the cycles is nearer its limit.
    fn share_done(&self) -> f64 {
        let Flags { time, cycles, .. } = *self.flags;
        let time = time.or((cycles.is_none() && self.episodes().is_none()).then_some(USUAL_TIME));
        let by_time = time.map(|time| self.started.elapsed().div_duration_f64(time));
        let by_cycles = cycles.map(|cycles| match cycles {
            0 => 1.0,
            _ => self.cycles.load(Relaxed) as f64 / cycles as f64,
        });
        by_time.into_iter().chain(by_cycles).fold(0.0, f64::max).min(1.0)
    }

    fn next_episode(&self) -> Option<u64> {
        let numbers = std::iter::repeat_with(|| self.next_number.fetch_add(1, Relaxed));
        let mut numbers = numbers.take_while(|&number| number < self.episodes().unwrap_or(1 << u32::BITS));
        let is_over = self.share_done() >= 1.0 || self.is_stopped.load(Relaxed);
        numbers.find(|&number| self.flags.shard.is_none_or(|shard| shard.holds(number))).filter(|_| !is_over)
    }

    fn work(&self, engine: Engine) -> Result<(), Error> {
        while let Some(number) = self.next_episode() {
            let theme = match self.flags.only {
                Some(Kind::Lap) => Theme::Lap,
                Some(Kind::Siege) => Theme::Siege,
                None if number % SIEGES == SIEGES - 1 => Theme::Siege,
                Some(Kind::Mixed) | None => Theme::Mixed,
            };
            let mut episode =
                Episode::generate(theme, u64::from(self.flags.seed) << u32::BITS | number, engine);
            episode.setup.planted_bug = self.flags.planted_bug;
            let mut counted = 0;
            let (tally, failure) = episode.run(&mut |cycles| {
                self.cycles.fetch_add(cycles - std::mem::replace(&mut counted, cycles), Relaxed);
                if self.is_stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            self.cycles.fetch_add(tally.cycles - counted, Relaxed);
            let finding = failure.map(|failure| self.investigate(number, &episode, failure)).transpose()?;
            self.report.lock().unwrap_or_else(PoisonError::into_inner).add(tally, finding);
        }
        Ok(())
    }

    /// Stops the soak, and saves the episode: at once, and again when it has been shrunk.
    fn investigate(&self, number: u64, episode: &Episode, failure: Failure) -> Result<Finding, Error> {
        self.is_stopped.store(true, Relaxed);
        if let Failure::Invalid { name, reason } = failure {
            return Err(Error::input(format!("--{name}: {reason}")));
        }
        let folder = self.flags.out.join(format!("seed-{}-episode-{number}", self.flags.seed));
        let unsaved =
            |cause| Error::failed(format!("episode {number}: {failure}\nIt cannot be saved: {cause}"));
        episode.save(&folder).map_err(unsaved)?;
        console::note(format!(
            "Episode {number} has failed, and is saved in {}. Shrinking it.",
            folder.display()
        ));
        let case = episode.shrunk().save(&folder).map_err(unsaved)?;
        Ok(Finding { episode: number, failure: failure.to_string(), case: case.display().to_string() })
    }
}
