//! The files of a run.

use std::ops::Range;
use std::path::{Path, PathBuf};

use plait_testbench::{Recorder, Recording};

use super::Flags;
use crate::console::Error;
use crate::request::Refusal;
use crate::staging::{Staged, is_stream, prepare, publish, remove_on_interrupt};
use crate::units::window;

const FRAMES: &str = "frames.pcap";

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
        let [vcd, pcap, page] = prepare(files)?;
        page.iter().try_for_each(|page| page.spare(flags.scenario.as_deref().into_iter()))?;
        Ok(Self { vcd, drawn: drawn.flatten(), pcap, page })
    }

    pub fn remove_on_interrupt(&self) {
        remove_on_interrupt([&self.vcd, &self.pcap, &self.page].into_iter().flatten());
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
            let path = |name: &str| staged.folder().join(name);
            let of_nic = |nic| ["rtl", "model"].map(|kind| format!("nic{nic}-{kind}.vcd"));
            let nics = (0..).map(of_nic).take_while(|names| names.iter().any(|name| path(name).exists()));
            let mut names = nics.flatten().filter(|name| path(name).exists());
            // The first gets the name that was asked for.
            moves.extend(names.next().map(|name| (path(&name), target.clone())));
            moves.extend(
                names.filter(|_| !is_stream(target)).map(|name| (path(&name), target.with_extension(name))),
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
