//! How a simulation can go wrong.

use std::path::{Path, PathBuf};

use plait_wire::Status;

use crate::rig::BUS_PATIENCE;

/// Why a simulation stopped, or did not start.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A check failed.
    #[error("cycle {cycle}, NIC {nic}: {fault}")]
    Check {
        /// Clock cycles since the simulation began; in a waveform, this is at `4 * cycle` ns.
        cycle: u64,
        /// The NIC's number.
        nic: usize,
        /// What was wrong.
        fault: Fault,
    },
    /// Work is outstanding, and nothing moves.
    #[error("stuck at cycle {cycle}: {reason}")]
    Stuck {
        /// When the simulation gave up.
        cycle: u64,
        /// What it saw.
        reason: String,
    },
    /// A scenario's work completed with errors.
    #[error("{unfinished} of {messages} messages did not complete: {first}")]
    Unfinished {
        /// Messages that failed, were flushed or were never posted.
        unfinished: u64,
        /// Messages in all.
        messages: u64,
        /// The first error.
        first: Status,
    },
    /// A driver refused a call.
    #[error("driver: {0}")]
    Driver(plait_driver::Error),
    /// A setting is out of range.
    #[error("{name}: {reason}")]
    Invalid {
        /// The setting, as `plait run` spells it.
        name: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// A file could not be read or written.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        reason: String,
    },
}

/// What a check found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The RTL and the model differ on an output.
    #[error("{signal} is {rtl} in the RTL and {model} in the model")]
    Mismatch {
        /// The port's name.
        signal: &'static str,
        /// Its value in the RTL, in hexadecimal.
        rtl: String,
        /// Its value in the model.
        model: String,
    },
    /// An assertion in the RTL failed, or a waveform could not be written.
    #[error("{0}")]
    Simulator(String),
    /// The engine broke the rules of a port.
    #[error("{0}")]
    Port(String),
    /// A DMA went where it must not, or wrote the wrong bytes.
    #[error("{0}")]
    Memory(String),
    /// A completion was wrong, early or out of order.
    #[error("{0}")]
    Completion(String),
}

impl Failure {
    /// Whether the RTL and the model disagreed.
    pub fn is_mismatch(&self) -> bool {
        matches!(self, Self::Check { fault: Fault::Mismatch { .. }, .. })
    }

    pub(crate) fn invalid(name: &'static str, reason: impl ToString) -> Self {
        Self::Invalid { name, reason: reason.to_string() }
    }

    pub(crate) fn unanswered(cycle: u64, nic: usize, address: u16) -> Self {
        let reason = format!("NIC {nic} has not answered a read of {address:#x} for {BUS_PATIENCE} cycles");
        Self::Stuck { cycle, reason }
    }

    pub(crate) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }
}

impl From<plait_driver::Error> for Failure {
    /// A failure met inside a register access reaches the driver as a bus error; this unwraps it.
    fn from(error: plait_driver::Error) -> Self {
        use plait_driver::Error::Bus;
        match error {
            Bus(cause) => cause.downcast().map_or_else(|cause| Self::Driver(Bus(cause)), |failure| *failure),
            other => Self::Driver(other),
        }
    }
}

/// Returns the fault of this kind, with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Fault::$kind(format!($($message)+)));
        }
    };
}
pub(crate) use require;
