//! Long random runs, as episodes that can be saved, shrunk and run again.

mod connection;
mod generate;
mod player;
mod siege;
mod tally;

use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use plait_driver::Mode;
use serde::{Deserialize, Serialize};

pub use self::generate::Theme;
use self::player::Player;
pub use self::tally::Tally;
use crate::scenario::SavedMode;
use crate::{
    BuiltSize, Engine, Failure, Fault, HostLink, Message, Op, QpOptions, Recorder, Recording, Rig, Setup,
};

/// The most messages, cycles or frames of one step.
const LONGEST_STEP: u64 = 100_000_000;
/// The cycles that shrinking may spend.
const SHRINKING: u64 = 5_000_000;

/// A story for two NICs: connections are made, loaded and torn down, hosts crash, and a peer turns hostile.
///
/// Besides every check of a [`System`](crate::System), the work of a connection that no step has disturbed must
/// all succeed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Episode {
    /// The hardware.
    pub setup: Setup,
    config: BuiltSize,
    dma: HostLink,
    guarded_cqs: bool,
    steps: Vec<Step>,
}

/// A `connection` counts round those made so far, and a `nic` round the two. So a step makes sense whichever
/// others are taken away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
enum Step {
    SetClock {
        nic: usize,
        ticks: u32,
    },
    /// `ops` is what each NIC's requests do.
    Connect {
        #[serde(with = "SavedMode")]
        mode: Mode,
        ops: [Op; 2],
        options: QpOptions,
    },
    /// Gives an end more to post, as its queue allows. The receives of `late` WRITEs are posted after them.
    Load {
        connection: usize,
        nic: usize,
        count: u64,
        messages: Vec<Message>,
        late: bool,
    },
    /// Forgets the work that has not been posted.
    Unload,
    Run {
        cycles: u64,
    },
    /// Runs until all work has completed.
    Drain,
    Flush {
        connection: usize,
        nic: usize,
    },
    Destroy {
        connection: usize,
        nic: usize,
    },
    Reconnect {
        connection: usize,
        nic: usize,
    },
    /// Resets a NIC as soon as a frame is halfway in or out. Every connection ends.
    Reboot {
        nic: usize,
    },
    /// Gives two other QPs of a NIC hostile frames, and garbage in their rings and in the registers.
    Siege {
        nic: usize,
        frames: u64,
        seed: u64,
    },
}

impl Episode {
    /// Runs it. `progress` is given the cycles so far, often, and may cut it short.
    pub fn run(&self, progress: &mut dyn FnMut(u64) -> ControlFlow<()>) -> (Tally, Option<Failure>) {
        self.record(&Recording::default().into(), progress)
    }

    /// An episode that fails in the same way with fewer steps, or else this one.
    #[must_use]
    pub fn shrunk(&self) -> Self {
        let (mut smallest, mut longest, mut left) = (self.clone(), SHRINKING, SHRINKING);
        let mut failure_of = |episode: &Self| {
            // One that has run longer than the last to fail is of no use.
            let limit = longest.min(left);
            let mut watch =
                |cycles| if cycles < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
            let (tally, failure) = (limit > 0).then(|| episode.run(&mut watch))?;
            left = left.saturating_sub(tally.cycles);
            longest = if failure.is_some() { tally.cycles + 1 } else { longest };
            failure.as_ref().map(kind_of)
        };
        let Some(kind) = failure_of(self) else { return smallest };
        let mut stride = self.steps.len();
        while stride > 1 {
            stride = stride.div_ceil(2);
            for first in (0..smallest.steps.len()).step_by(stride).rev() {
                let mut shorter = smallest.clone();
                shorter.steps.drain(first..shorter.steps.len().min(first + stride));
                if failure_of(&shorter) == Some(kind) {
                    smallest = shorter;
                }
            }
        }
        smallest
    }

    pub(crate) fn record(
        &self,
        recorder: &Recorder,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
    ) -> (Tally, Option<Failure>) {
        let mut tally = Tally { episodes: 1, ..Tally::default() };
        let rig = match Rig::build(&self.setup, self.config, self.dma, recorder) {
            Ok(rig) => rig,
            Err(failure) => return (tally, Some(failure)),
        };
        // The model checks its arithmetic and its queues by panicking.
        let played = panic::catch_unwind(AssertUnwindSafe(|| Player::play(&rig, self, &mut tally, progress)));
        let fault = Fault::Simulator("the model or the testbench panicked".to_owned());
        let result = played.unwrap_or(Err(Failure::Check { cycle: rig.cycle(), nic: 0, fault }));
        tally.cycles = rig.cycle();
        (tally, rig.conclude(result).err())
    }

    /// Refuses what cannot be simulated, or would never end.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        self.setup.check()?;
        if self.setup.engine == Engine::Packet {
            return Err(Failure::invalid("engine", "the packet engine runs no episodes"));
        }
        for step in &self.steps {
            if let Step::Connect { options, .. } = step {
                options.check(self.config, 1)?;
            }
        }
        let length = |step: &Step| match *step {
            Step::Load { count, .. } | Step::Run { cycles: count } | Step::Siege { frames: count, .. } => {
                count
            }
            _ => 0,
        };
        match self.steps.iter().map(length).max() {
            Some(count) if count > LONGEST_STEP => Err(Failure::invalid(
                "steps",
                format!("one counts to {count}, and the limit is {LONGEST_STEP}"),
            )),
            _ => Ok(()),
        }
    }
}

/// Enough of a failure to tell it from those that taking a step away may cause.
fn kind_of(failure: &Failure) -> impl Copy + PartialEq + use<> {
    let fault =
        if let Failure::Check { fault, .. } = failure { Some(std::mem::discriminant(fault)) } else { None };
    (std::mem::discriminant(failure), fault)
}
