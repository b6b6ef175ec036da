//! The files of a run.

use std::ops::Range;
use std::path::{Path, PathBuf};

use plait_testbench::{Recorder, Recording};

use super::Flags;
use crate::console::Error;
use crate::request::Refusal;
use crate::staging::{Staged, is_stream, publish, stage};
use crate::units::window;

const FRAMES: &str = "frames.pcap";
/// The first of these that exists gets the name that was asked for.
const WAVEFORMS: [&str; 4] = ["nic0-rtl.vcd", "nic0-model.vcd", "nic1-rtl.vcd", "nic1-model.vcd"];

pub struct Outputs {
    vcd: Option<Staged>,
    drawn: Option<Range<u64>>,
    pcap: Option<Staged>,
    pub page: Option<Staged>,
}

impl Outputs {
    /// Refuses a file that cannot be written.
    pub fn stage(flags: &Flags) -> Result<Self, Refusal> {
        let (vcd, drawn) = flags.vcd.as_deref().map(split_window).transpose()?.unzip();
        let files = [("vcd", vcd), ("pcap", flags.pcap.as_deref()), ("report", flags.report.as_deref())];
        let [vcd, pcap, page] = stage(files)?;
        page.iter().try_for_each(|page| page.spare(flags.scenario.as_deref().into_iter()))?;
        Ok(Self { vcd, drawn: drawn.flatten(), pcap, page })
    }

    pub fn recorder(&self) -> Recorder {
        let mut recorder = Recorder::from(Recording {
            waveforms: self.vcd.as_ref().map(|staged| staged.folder().to_owned()),
            pcap: self.pcap.as_ref().map(|staged| staged.folder().join(FRAMES)),
        });
        recorder.drawn = self.drawn.clone().unwrap_or(recorder.drawn);
        recorder
    }

    /// Moves every file to its place, and returns the places.
    pub fn publish(&self) -> Result<Vec<PathBuf>, Error> {
        let mut moves: Vec<_> =
            self.pcap.iter().map(|staged| (staged.folder().join(FRAMES), staged.target.clone())).collect();
        if let Some(staged @ Staged { target, .. }) = &self.vcd {
            let path = |name| staged.folder().join(name);
            let mut names = WAVEFORMS.into_iter().filter(|&name| path(name).exists());
            moves.extend(names.next().map(|name| (path(name), target.clone())));
            moves.extend(
                names.filter(|_| !is_stream(target)).map(|name| (path(name), target.with_extension(name))),
            );
        }
        moves.into_iter().map(|(from, to)| publish(&from, to)).collect()
    }
}

/// `run.vcd@10us..12us` as a file and its cycles. Any other `@` is part of the name.
fn split_window(path: &Path) -> Result<(&Path, Option<Range<u64>>), Refusal> {
    let parts = path.to_str().and_then(|text| text.rsplit_once('@'));
    match parts.filter(|(_, times)| times.contains("..") && !times.contains('/')) {
        Some((file, times)) => match window(times) {
            Ok(cycles) => Ok((Path::new(file), Some(cycles))),
            Err(reason) => Err(Refusal { name: "vcd", reason: format!("the window {times}: {reason}") }),
        },
        None => Ok((path, None)),
    }
}
