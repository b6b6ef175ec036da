//! Output files. Each is written in a hidden folder beside its place, and moved there once it is whole.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::console::Error;
use crate::request::Refusal;

/// What a shell reports for a program that was interrupted.
pub const INTERRUPTED: i32 = 130;

/// A file that is known to be writable, and the folder in which to prepare it.
pub struct Staged {
    flag: &'static str,
    folder: TempDir,
    pub target: PathBuf,
}

/// Prepares all of a command's files, each after its flag's name. Refuses one that cannot be written.
pub fn stage<const N: usize>(
    files: [(&'static str, Option<&Path>); N],
) -> Result<[Option<Staged>; N], Refusal> {
    prepare(files).inspect(|all| remove_on_interrupt(all.iter().flatten()))
}

/// The same for a command that sees to interrupts itself.
pub fn prepare<const N: usize>(
    files: [(&'static str, Option<&Path>); N],
) -> Result<[Option<Staged>; N], Refusal> {
    let mut all = [const { None::<Staged> }; N];
    for (index, (name, path)) in files.into_iter().enumerate() {
        let Some(path) = path else { continue };
        let staged = Staged::new(name, path)?;
        if let Some(earlier) = all.iter().flatten().find(|earlier| earlier.target == staged.target) {
            return Err(Refusal { name, reason: format!("--{} names the same file", earlier.flag) });
        }
        all[index] = Some(staged);
    }
    Ok(all)
}

impl Staged {
    fn new(name: &'static str, path: &Path) -> Result<Self, Refusal> {
        let refuse =
            |cause: io::Error| Refusal { name, reason: format!("cannot write {}: {cause}", path.display()) };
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
        Ok(Self { flag: name, folder, target })
    }

    /// Refuses to replace any of the command's inputs.
    pub fn spare<'a>(&self, mut inputs: impl Iterator<Item = &'a Path>) -> Result<(), Refusal> {
        match inputs.find(|input| input.canonicalize().is_ok_and(|input| input == self.target)) {
            Some(input) => Err(Refusal {
                name: self.flag,
                reason: format!("{} is an input of this run", input.display()),
            }),
            None => Ok(()),
        }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Has `contents` write the file, and moves it to its place, which it returns.
    pub fn write(
        &self,
        contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<PathBuf, Error> {
        let draft = self.folder().join(self.flag);
        let written = File::create(&draft).map(BufWriter::new).and_then(|mut file| {
            contents(&mut file)?;
            file.flush()
        });
        written.map_err(|cause| unwritable(&self.target, &cause))?;
        publish(&draft, self.target.clone())
    }
}

/// Moves a finished file to its place, which it returns.
pub fn publish(from: &Path, to: PathBuf) -> Result<PathBuf, Error> {
    place(from, &to).map_err(|cause| unwritable(&to, &cause))?;
    Ok(to)
}

fn unwritable(path: &Path, cause: &io::Error) -> Error {
    Error::failed(format!("cannot write {}: {cause}", path.display()))
}

/// Whether this is a pipe or a device, which must be written to and not replaced.
pub fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

fn place(from: &Path, to: &Path) -> io::Result<()> {
    if is_stream(to) {
        io::copy(&mut File::open(from)?, &mut File::create(to)?).map(drop)
    } else {
        fs::rename(from, to)
    }
}

pub fn remove_on_interrupt<'a>(files: impl Iterator<Item = &'a Staged>) {
    let folders = Vec::from_iter(files.map(|staged| staged.folder().to_owned()));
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
