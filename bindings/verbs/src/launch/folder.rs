//! The user's private folder, in which programs find their hub and their library.

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::fs::{FlockOperation, StatVfsMountFlags, flock, statvfs};
use rustix::process::geteuid;
use tempfile::NamedTempFile;

use super::Error;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.so"));
const LONGEST_NAME: usize = 32;
/// With the folder and the longest name, the path of a socket then stays within its 107 bytes.
const LONGEST_PARENT: usize = 50;

pub struct Folder {
    path: PathBuf,
    network: String,
}

impl Folder {
    pub fn open(network: &str) -> Result<Self, Error> {
        let is_plain = network.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if !is_plain || !(1..=LONGEST_NAME).contains(&network.len()) {
            let reason =
                format!("--network: a name has 1 to {LONGEST_NAME} letters, digits, dashes and underscores");
            return Err(Error::Refused(reason));
        }
        let parent = Some(std::env::temp_dir()).filter(|it| suits(it)).unwrap_or_else(|| "/tmp".into());
        let path = parent.join(format!("plait-{}", geteuid().as_raw()));
        make_private(&path).map_err(Error::at(&path))?;
        Ok(Self { path, network: network.to_owned() })
    }

    pub fn socket(&self) -> PathBuf {
        self.file("sock")
    }

    /// Has the hub's standard error.
    pub fn log(&self) -> PathBuf {
        self.file("log")
    }

    /// Writes the library, unless it is there.
    pub fn library(&self) -> Result<PathBuf, Error> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(LIBRARY);
        let path = self.path.join(format!("verbs-{hash:016x}.so"));
        let write = || {
            if statvfs(&self.path)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
                return Err(io::Error::other(
                    "no library can be loaded from there; set TMPDIR to another folder",
                ));
            }
            if !fs::read(&path).is_ok_and(|found| found == LIBRARY) {
                let mut draft = NamedTempFile::new_in(&self.path)?;
                draft.write_all(LIBRARY)?;
                draft.persist(&path)?;
            }
            Ok(())
        };
        write().map_err(Error::at(&path)).map(|()| path)
    }

    /// Connects to the network's hub, having started it if there is none.
    pub fn dial(&self, hub: &mut dyn FnMut() -> Command) -> Result<UnixStream, Error> {
        let socket = self.socket();
        let mut dial = || {
            let lock = File::create(self.file("lock"))?;
            flock(&lock, FlockOperation::LockExclusive)?;
            if let Ok(line) = UnixStream::connect(&socket) {
                return Ok(line);
            }
            // A hub leaves its socket behind, since another may have taken the name by the time it has ended.
            fs::remove_file(&socket).ok();
            let listener = OwnedFd::from(UnixListener::bind(&socket)?);
            let line = UnixStream::connect(&socket)?;
            // In a group of its own, it outlives an interrupt of the program that happened to start it.
            let mut hub = hub();
            hub.stdin(listener).stdout(Stdio::null()).stderr(File::create(self.log())?);
            hub.current_dir("/").process_group(0).spawn().map(|_| line)
        };
        dial().map_err(Error::at(&socket))
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.path.join(&self.network).with_extension(extension)
    }
}

/// `LD_PRELOAD` has no way to quote its separators.
fn suits(parent: &Path) -> bool {
    let text = parent.to_string_lossy();
    parent.is_absolute() && text.len() <= LONGEST_PARENT && !text.contains([' ', ':', '$'])
}

fn make_private(path: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o700).create(path) {
        Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
        _ => {}
    }
    let found = fs::symlink_metadata(path)?;
    if found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o077 == 0 {
        return Ok(());
    }
    Err(io::Error::other("it must be a folder that only you can enter; remove it, or set TMPDIR to another"))
}
