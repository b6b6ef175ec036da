//! Where programs run: a folder, and a network namespace that has only its loopback.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;
use tempfile::TempDir;

/// Only so that a hang fails.
const PATIENCE: Duration = Duration::from_secs(900);
const LIBRARIES: &[&str] = &["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu", "usr/lib/aarch64-linux-gnu"];

/// Debian's packages, unpacked.
pub fn packages() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(".tools/perftest")
}

pub fn libraries() -> OsString {
    env::join_paths(LIBRARIES.iter().map(|folder| packages().join(folder))).unwrap()
}

pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "still waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

fn command(program: &str) -> Command {
    let own = ["usr/bin", "bin", "sbin"].map(|folder| packages().join(folder));
    let path = own.into_iter().chain(Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap())));
    let mut command = Command::new(program);
    command.env("PATH", env::join_paths(path).unwrap()).env("LD_LIBRARY_PATH", libraries());
    command
}

pub struct Site {
    folder: TempDir,
    /// Keeps the namespace.
    holder: Child,
    started: AtomicUsize,
}

pub struct Running {
    child: Child,
    out: PathBuf,
}

#[derive(Debug)]
pub struct Ended {
    pub status: Option<i32>,
    pub report: Value,
    /// The program's output, and any notes.
    pub text: String,
}

impl Site {
    pub fn new() -> Self {
        let mut holder = command("unshare");
        holder.args(["--map-root-user", "--net", "sh", "-c", "ip link set lo up && echo up && exec cat"]);
        let mut holder = holder.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        let site = Self { folder: TempDir::new().unwrap(), holder, started: AtomicUsize::new(0) };
        assert!(said.is_some(), "these tests need `unshare --map-root-user --net`, and `ip`");
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start(&self, flags: &str, program: &str) -> Running {
        let out = self.path(&self.started.fetch_add(1, Ordering::Relaxed).to_string());
        let mut plait = command("nsenter");
        plait.args(["--user", "--net", "--preserve-credentials", "--target", &self.holder.id().to_string()]);
        plait.args([env!("CARGO_BIN_EXE_plait"), "exec", "--json"]).args(flags.split_whitespace());
        plait.arg("--").args(program.split_whitespace());
        plait.current_dir(self.folder.path()).env("TMPDIR", self.folder.path());
        plait.stdout(File::create(&out).unwrap()).stderr(File::create(out.with_extension("err")).unwrap());
        Running { child: plait.spawn().unwrap(), out }
    }

    /// Starts a server, and waits until it listens or has ended.
    pub fn serve(&self, flags: &str, program: &str) -> Running {
        let mut server = self.start(flags, program);
        let sockets = |kind| fs::read_to_string(format!("/proc/{}/net/{kind}", self.holder.id()));
        let listens = |kind| sockets(kind).is_ok_and(|table| table.contains(" 0A "));
        until("the server listens", || listens("tcp") || listens("tcp6") || server.has_ended());
        server
    }

    /// A server and its client, which must both succeed. Only the server is given the flags.
    pub fn pair(&self, flags: &str, program: &str) -> [Ended; 2] {
        let server = self.serve(flags, program);
        let client = self.start("", &format!("{program} 127.0.0.1")).end().success();
        [server.end().success(), client]
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.holder.kill().and_then(|()| self.holder.wait()).ok();
    }
}

impl Running {
    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn end(mut self) -> Ended {
        until("the program ends", || self.has_ended());
        Ended {
            status: self.child.wait().unwrap().code(),
            report: serde_json::from_slice(&fs::read(&self.out).unwrap()).unwrap_or_default(),
            text: fs::read_to_string(self.out.with_extension("err")).unwrap(),
        }
    }
}

impl Drop for Running {
    /// Kills `plait exec` outright.
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Ended {
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.status, Some(0), "{}\n{:#}", self.text, self.report);
        self
    }

    pub fn count(&self, key: &str) -> u64 {
        self.report[key].as_u64().unwrap()
    }
}
