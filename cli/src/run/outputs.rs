//! The files of a run.

use std::path::PathBuf;

use plait_testbench::Recording;

use super::Flags;
use crate::console::Error;
use crate::request::Refusal;
use crate::staging::{Staged, is_stream, publish, stage};

const FRAMES: &str = "frames.pcap";
/// The first of these that exists gets the name that was asked for.
const WAVEFORMS: [&str; 4] = ["nic0-rtl.vcd", "nic0-model.vcd", "nic1-rtl.vcd", "nic1-model.vcd"];

pub struct Outputs {
    vcd: Option<Staged>,
    pcap: Option<Staged>,
    pub page: Option<Staged>,
}

impl Outputs {
    /// Refuses a file that cannot be written.
    pub fn stage(flags: &Flags) -> Result<Self, Refusal> {
        let files = [("vcd", &flags.vcd), ("pcap", &flags.pcap), ("report", &flags.report)];
        let [vcd, pcap, page] = stage(files.map(|(name, path)| (name, path.as_deref())))?;
        page.iter().try_for_each(|page| page.spare(flags.scenario.as_deref().into_iter()))?;
        Ok(Self { vcd, pcap, page })
    }

    pub fn recording(&self) -> Recording {
        Recording {
            waveforms: self.vcd.as_ref().map(|staged| staged.folder().to_owned()),
            pcap: self.pcap.as_ref().map(|staged| staged.folder().join(FRAMES)),
        }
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
