//! Output files. Each is written in a hidden folder beside its place, and moved there once it is whole.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use plait_testbench::{Failure, Recording};
use tempfile::TempDir;

use super::Flags;
use crate::console::Error;

const FRAMES: &str = "frames.pcap";
/// The first of these that exists gets the name that was asked for.
const WAVEFORMS: [&str; 4] = ["nic0-rtl.vcd", "nic0-model.vcd", "nic1-rtl.vcd", "nic1-model.vcd"];
/// What a shell reports for a program that was interrupted.
const INTERRUPTED: i32 = 130;

struct Staged {
    folder: TempDir,
    target: PathBuf,
}

impl Staged {
    fn new(name: &'static str, path: &Path) -> Result<Self, Failure> {
        let refuse = |cause: io::Error| Failure::Invalid {
            name,
            reason: format!("cannot write {}: {cause}", path.display()),
        };
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(refuse)?;
        if target.is_dir() || path.to_string_lossy().ends_with('/') {
            return Err(refuse(io::ErrorKind::IsADirectory.into()));
        }
        if target.is_file() {
            OpenOptions::new().append(true).open(&target).map_err(refuse)?;
        }
        let parent =
            target.parent().filter(|_| !is_stream(&target)).map_or_else(std::env::temp_dir, Path::to_owned);
        let folder =
            TempDir::with_prefix_in(".plait-", parent).map_err(|cause| refuse(cause.kind().into()))?;
        Ok(Self { folder, target })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

pub struct Outputs {
    vcd: Option<Staged>,
    pcap: Option<Staged>,
}

impl Outputs {
    /// Refuses a file that cannot be written.
    pub fn stage(flags: &Flags) -> Result<Self, Failure> {
        let vcd = flags.vcd.as_deref().map(|path| Staged::new("vcd", path)).transpose()?;
        let pcap = flags.pcap.as_deref().map(|path| Staged::new("pcap", path)).transpose()?;
        if vcd.as_ref().zip(pcap.as_ref()).is_some_and(|(vcd, pcap)| vcd.target == pcap.target) {
            return Err(Failure::Invalid { name: "pcap", reason: "--vcd names the same file".to_owned() });
        }
        remove_on_interrupt(vcd.iter().chain(&pcap).map(|staged| staged.folder.path().to_owned()).collect());
        Ok(Self { vcd, pcap })
    }

    pub fn recording(&self) -> Recording {
        Recording {
            waveforms: self.vcd.as_ref().map(|staged| staged.folder.path().to_owned()),
            pcap: self.pcap.as_ref().map(|staged| staged.path(FRAMES)),
        }
    }

    /// Moves every file to its place, and returns the places.
    pub fn publish(self) -> Result<Vec<PathBuf>, Error> {
        let mut moves: Vec<_> =
            self.pcap.iter().map(|staged| (staged.path(FRAMES), staged.target.clone())).collect();
        if let Some(staged @ Staged { target, .. }) = &self.vcd {
            let mut names = WAVEFORMS.into_iter().filter(|name| staged.path(name).exists());
            moves.extend(names.next().map(|name| (staged.path(name), target.clone())));
            moves.extend(
                names
                    .filter(|_| !is_stream(target))
                    .map(|name| (staged.path(name), target.with_extension(name))),
            );
        }
        let publish = |(from, to): (PathBuf, PathBuf)| match place(&from, &to) {
            Ok(()) => Ok(to),
            Err(cause) => Err(Error::failed(format!("cannot write {}: {cause}", to.display()))),
        };
        moves.into_iter().map(publish).collect()
    }
}

/// Whether this is a pipe or a device, which must be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

fn place(from: &Path, to: &Path) -> io::Result<()> {
    if is_stream(to) {
        io::copy(&mut File::open(from)?, &mut File::create(to)?).map(drop)
    } else {
        fs::rename(from, to)
    }
}

fn remove_on_interrupt(folders: Vec<PathBuf>) {
    if folders.is_empty() {
        return;
    }
    let clean_up = move || {
        folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
        std::process::exit(INTERRUPTED);
    };
    // Without a handler an interrupt leaves a hidden folder behind, which is no reason not to run.
    ctrlc::set_handler(clean_up).ok();
}
