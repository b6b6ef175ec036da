//! Episodes from seeds.

use plait_driver::Mode;
use plait_fabric::{Faults, Link, Rate, Time};
use plait_transport::READ_PIECE;
use plait_wire::{Psn, Timestamp};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Episode, Step};
use crate::{BuiltSize, Engine, HostLink, Message, Op, QpOptions, Setup};

const OPS: [Op; 8] =
    [Op::Write, Op::Write, Op::Write, Op::Send, Op::Send, Op::Read, Op::FetchAdd, Op::CompareSwap];
/// So that the small engine has QPs to spare.
const MOST_CONNECTIONS: usize = 48;
const SIEGE_FRAMES: u64 = 10_000;

/// What an [`Episode`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Theme {
    /// Every verb and both modes on any hardware and network, with QPs and NICs stopped under traffic. About
    /// half a million cycles.
    Mixed,
    /// Ten thousand hostile frames and the garbage that goes with them, beside ordinary traffic.
    Siege,
    /// One QP passes every PSN: in multipath mode if the seed is even, and else in RC mode, where it also
    /// passes every MSN. About 250 and 420 million cycles.
    Lap,
}

impl Episode {
    /// The episode of this seed.
    pub fn generate(theme: Theme, seed: u64, engine: Engine) -> Self {
        let mut author = Author { rng: Pcg64Mcg::seed_from_u64(seed), episode: Self::plain(seed, engine) };
        match theme {
            Theme::Mixed => author.mixed(),
            Theme::Siege => author.siege(),
            Theme::Lap => author.lap(if seed.is_multiple_of(2) { Mode::Multipath } else { Mode::Rc }),
        }
        author.add(Step::Drain);
        author.episode
    }

    fn plain(seed: u64, engine: Engine) -> Self {
        let setup = Setup { engine, seed, ..Setup::default() };
        Self { setup, config: BuiltSize::Default, dma: HostLink::Ideal, guarded_cqs: true, steps: Vec::new() }
    }
}

struct Author {
    rng: Pcg64Mcg,
    episode: Episode,
}

impl Author {
    fn add(&mut self, step: Step) {
        self.episode.steps.push(step);
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("there are choices")
    }

    fn mixed(&mut self) {
        use BuiltSize::{Default, Large, Small};
        self.episode.config = self.pick(&[Small, Default, Default, Default, Large]);
        self.episode.dma = self.pick(&[HostLink::Ideal, HostLink::Ideal, HostLink::Pcie3x16]);
        self.episode.guarded_cqs = self.rng.random();
        self.episode.setup.stall = self.pick(&[0.0, 0.0, 0.02, 0.1, 0.3]);
        self.episode.setup.junk = self.rng.random_bool(0.1);
        let rc_share = self.pick(&[0.0, 0.0, 0.3, 0.5, 1.0]);
        self.episode.setup.paths =
            (0..self.pick(&[1, 2, 3, 4, 4, 8])).map(|_| self.path(rc_share > 0.0)).collect();
        // RC has one path, and cannot leave it.
        if rc_share == 0.0 && self.episode.setup.paths.len() > 2 && self.rng.random() {
            self.episode.setup.paths[0].faults.fails_at = Some(Time::from_us(self.rng.random_range(0..1000)));
        }

        let (mut made, mut first_live) = (0, 0);
        for nic in 0..2 {
            let ticks = Timestamp::PERIOD - self.rng.random_range(1..300_000);
            self.add(Step::SetClock { nic, ticks });
        }
        let crowd = self.pick(&[1, 2, 4, 8, 16]);
        for _ in 0..self.rng.random_range(20..60) {
            let (connection, nic) =
                (self.rng.random_range(first_live..made.max(first_live + 1)), self.pick(&[0, 1]));
            let roll = if made == first_live { 0 } else { self.rng.random_range(0..40) };
            match roll {
                0..3 => {
                    if made == first_live && made < MOST_CONNECTIONS && self.rng.random_bool(0.8) {
                        self.bulk(if rc_share < 1.0 { Mode::Multipath } else { Mode::Rc }, made);
                        made += 1;
                    }
                    for _ in 0..crowd.min(MOST_CONNECTIONS - made) {
                        let mode = if self.rng.random_bool(rc_share) { Mode::Rc } else { Mode::Multipath };
                        self.connect(mode);
                        self.load(made, nic, 8_000_000 / crowd as u64);
                        made += 1;
                    }
                }
                3..20 => self.load(connection, nic, 4_000_000),
                20..33 => {
                    let cycles = self.rng.random_range(0..40_000);
                    self.add(Step::Run { cycles });
                }
                33 => self.episode.steps.extend([Step::Unload, Step::Drain]),
                34..37 => self.stop(connection, nic, roll == 34),
                37..39 => self.add(Step::Reconnect { connection, nic }),
                _ => {
                    self.add(Step::Reboot { nic });
                    first_live = made;
                }
            }
        }
        self.add(Step::Unload);
    }

    /// A peer that is left alone takes eight timeouts to give up, in which little else may happen.
    fn stop(&mut self, connection: usize, nic: usize, is_flushed: bool) {
        self.add(if is_flushed {
            Step::Flush { connection, nic }
        } else {
            Step::Destroy { connection, nic }
        });
        if self.rng.random_bool(0.8) {
            let cycles = self.rng.random_range(0..5000);
            self.episode.steps.extend([Step::Run { cycles }, Step::Destroy { connection, nic: 1 - nic }]);
        }
    }

    /// Go-back-N crawls under much loss or any reordering, so RC gets less of them.
    fn path(&mut self, carries_rc: bool) -> Link {
        let most = if carries_rc { 0.2 } else { 1.0 };
        let faults = Faults {
            loss: most * self.pick(&[0.0, 0.0, 0.002, 0.01, 0.05]),
            corrupt: most * self.pick(&[0.0, 0.0, 0.01]),
            duplicate: self.pick(&[0.0, 0.0, 0.02]),
            jitter: Time::from_ns(self.pick(if carries_rc { &[0, 0, 0, 20] } else { &[0, 0, 300, 4000] })),
            fails_at: None,
        };
        let rate = Rate::from_gbps(self.pick(&[100, 100, 100, 40, 25]));
        Link { rate, delay: Time::from_ns(self.pick(&[0, 500, 1000, 2000, 2000, 10_000])), faults }
    }

    /// A connection that keeps the link busy, whatever the others wait for.
    fn bulk(&mut self, mode: Mode, connection: usize) {
        let (options, op) = (self.options(), self.pick(&[Op::Write, Op::Write, Op::Send, Op::Read]));
        let options = QpOptions { depth: 128, span: options.bitmap, ..options };
        self.add(Step::Connect { mode, ops: [op, Op::Write], options });
        for nic in 0..self.rng.random_range(1..=2) {
            let messages = Vec::from([100, 1000, 8000].map(|longest| self.message(longest)));
            self.add(Step::Load { connection, nic, count: 1_000_000, messages, late: false });
        }
    }

    fn connect(&mut self, mode: Mode) {
        let (ops, options) = ([self.pick(&OPS), self.pick(&OPS)], self.options());
        self.add(Step::Connect { mode, ops, options });
    }

    fn options(&mut self) -> QpOptions {
        let built = self.episode.config.config().bitmap;
        let any = self.rng.random_range(READ_PIECE..=built);
        let bitmap = self.pick(&[built, built, any, READ_PIECE]);
        let soon = self.rng.random_range(1..200);
        QpOptions {
            mtu: 256 << self.pick(&[0, 1, 2, 2, 3, 4, 4]),
            bitmap,
            span: self.pick(&[bitmap, bitmap, built, any]),
            start_psn: self.pick(&[None, Some(Psn::SPACE - soon), Some(0x7f_ffff - soon)]),
            depth: self.pick(&[1, 3, 8, 16, 32, 64, 200]),
            timeout: Some(self.rng.random_range(20_000..40_000)),
            ..QpOptions::default()
        }
    }

    /// Up to about this many bytes, if each message counts as at least a thousand.
    fn load(&mut self, connection: usize, nic: usize, bytes: u64) {
        let longest = self.pick(&[0, 64, 64, 300, 1000, 5000, 5000, 20_000, 100_000]);
        let messages = Vec::from_iter((0..self.rng.random_range(1..4)).map(|_| self.message(longest)));
        let count = self.rng.random_range(1..=1 + bytes / u64::from(longest + 1000));
        let late = self.rng.random_bool(0.1);
        self.add(Step::Load {
            connection,
            nic,
            count: if late { count.min(8) } else { count },
            messages,
            late,
        });
    }

    fn message(&mut self, longest: u32) -> Message {
        let any = self.rng.random_range(0..=longest);
        let near_boundary = (any.next_multiple_of(256) + self.rng.random_range(0..3)).saturating_sub(1);
        let offsets = [0, 1].map(|_| if self.rng.random() { self.rng.random_range(0..4096) } else { 0 });
        Message {
            length: self.pick(&[any, any, near_boundary]),
            immediate: self.rng.random_bool(0.3),
            offsets,
        }
    }

    fn siege(&mut self) {
        self.episode.config = self.pick(&[BuiltSize::Small, BuiltSize::Default, BuiltSize::Default]);
        self.episode.setup.stall = self.pick(&[0.0, 0.0, 0.1]);
        self.episode.setup.paths = vec![Link { delay: Time::from_ns(200), ..Setup::PATH }; 2];
        let modes = [Mode::Multipath, Mode::Rc];
        for (connection, mode) in modes.repeat(2).into_iter().enumerate() {
            let ops = [self.pick(&OPS), self.pick(&OPS)];
            let options = QpOptions {
                mtu: 1024,
                bitmap: 64,
                span: 64,
                depth: 1,
                timeout: Some(20_000),
                ..QpOptions::default()
            };
            self.add(Step::Connect { mode, ops, options });
            for nic in 0..2 {
                let messages = vec![self.message(3000), self.message(100)];
                self.add(Step::Load { connection, nic, count: 1_000_000, messages, late: false });
            }
        }
        let (nic, seed) = (self.pick(&[0, 1]), self.rng.random());
        self.add(Step::Siege { nic, frames: SIEGE_FRAMES, seed });
        self.add(Step::Unload);
        for (connection, mode) in (4..).zip(modes) {
            self.connect(mode);
            self.load(connection, nic, 20_000);
        }
    }

    fn lap(&mut self, mode: Mode) {
        let (loss, lengths): (f64, &[u32]) = match mode {
            Mode::Multipath => (0.001, &[16_384, 1, 3001, 257, 40_000]),
            Mode::Rc => (0.000_01, &[8, 0, 61]),
        };
        let path = |delay| Link {
            delay: Time::from_ns(delay),
            faults: Faults { loss, ..Faults::default() },
            ..Setup::PATH
        };
        self.episode.setup.paths = [200, 200, 300, 500].map(path).into();
        let options = QpOptions { mtu: 256, depth: 1024, timeout: Some(20_000), ..QpOptions::default() };
        let message = |&length| Message { length, immediate: length == 257, offsets: [3, 4000] };
        let packets: u32 = lengths.iter().map(|length| length.div_ceil(options.mtu).max(1)).sum();
        let count = u64::from((Psn::SPACE + 10_000).div_ceil(packets)) * lengths.len() as u64;
        self.add(Step::Connect { mode, ops: [Op::Write; 2], options });
        self.add(Step::Load {
            connection: 0,
            nic: 0,
            count,
            messages: lengths.iter().map(message).collect(),
            late: false,
        });
    }
}
