//! What a simulation writes down: waveforms, frames and events.

mod capture;
mod description;
mod events;
mod names;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub(crate) use capture::Pcap;
pub use capture::{Captured, Dma};
pub use description::Description;
pub(crate) use events::Events;

use crate::{Failure, Recording};

/// The cycles of waveform that lead up to a failure: a few round trips of DMA.
const DRAWN: u64 = 2000;
/// The same for frames and events: a millisecond.
const TOLD: u64 = 250_000;
const LAYOUT: &str = include_str!("../../embedded/plait.gtkw");

/// A [`Recording`], with the part of the run that it covers and a log of events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorder {
    /// The waveforms and the frames.
    pub files: Recording,
    /// A text file of register accesses, DMAs, frames and completions.
    pub events: Option<PathBuf>,
    /// The cycles in the waveforms.
    pub drawn: Range<u64>,
    /// The cycles in the other files.
    pub told: Range<u64>,
}

impl From<Recording> for Recorder {
    fn from(files: Recording) -> Self {
        Self { files, events: None, drawn: 0..u64::MAX, told: 0..u64::MAX }
    }
}

impl Recorder {
    /// Every file, in `folder`, for the time that leads up to `cycle`. It puts a GTKWave layout there at once.
    pub fn before(cycle: u64, folder: &Path) -> Result<Self, Failure> {
        let layout = folder.join("plait.gtkw");
        fs::write(&layout, LAYOUT).map_err(|cause| Failure::file(&layout, cause))?;
        Ok(Self {
            files: Recording { waveforms: Some(folder.to_owned()), pcap: Some(folder.join("frames.pcap")) },
            events: Some(folder.join("events.log")),
            drawn: cycle.saturating_sub(DRAWN)..cycle + 1,
            told: cycle.saturating_sub(TOLD)..u64::MAX,
        })
    }
}
