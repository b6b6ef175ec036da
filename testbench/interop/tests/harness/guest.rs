//! A running guest, and the conversation with its agent. guest/agent.h describes the lines.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::{env, thread};

use super::{ENGINE, LINUX, PATIENCE};

const MACHINE: &str = "-accel tcg -machine pc -m 256 -nodefaults -no-user-config -display none -no-reboot";
/// Both sockets are inherited, so the guest is reached by no port and no path.
const DEVICES: &str = "-netdev socket,id=cable,fd=0 -chardev socket,id=agent,fd=1 \
    -device virtio-serial-pci -device virtserialport,chardev=agent -serial file:console.log";
const KERNEL_OPTIONS: &str = "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check";

enum Message {
    Line(String),
    Bytes(Vec<u8>),
}

pub struct Guest {
    /// The index of the GID that holds its IPv4 address.
    pub gid_index: u64,
    /// The numbers of each "completion" line not yet taken.
    pub completions: VecDeque<Vec<u64>>,
    /// What programs have printed.
    pub output: String,
    /// The status of the last program, once it has ended.
    pub exit: Option<u64>,
    qemu: Child,
    commands: UnixStream,
    messages: Receiver<Message>,
    folder: PathBuf,
}

/// The folder that scripts/guest.sh has built. One that `PLAIT_GUEST` names must be there.
pub fn find() -> Option<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let named = env::var_os("PLAIT_GUEST");
    let folder = repository.join(named.as_deref().unwrap_or(".tools/guest".as_ref()));
    let is_built = folder.join("initrd.stamp").exists();
    assert!(is_built || named.is_none(), "PLAIT_GUEST: there is no guest in {}", folder.display());
    is_built.then_some(folder)
}

impl Guest {
    /// Boots `image` with its NIC on `cable`, and waits for the agent. Its logs go to `folder`.
    pub fn boot(image: &Path, cable: UnixDatagram, vlan: Option<u16>, folder: &Path) -> Self {
        let [own_mac, peer_mac] =
            [LINUX, ENGINE].map(|at| at.mac.map(|byte| format!("{byte:02x}")).join(":"));
        let vlan = vlan.map_or(String::new(), |id| format!("VLAN={id}"));
        let network = format!("ADDRESS={} PEER={} PEER_MAC={peer_mac} {vlan}", LINUX.ip, ENGINE.ip);
        let (commands, far_end) = UnixStream::pair().unwrap();
        let qemu = Command::new(image.join("qemu"))
            .args(MACHINE.split(' ').chain(DEVICES.split(' ')))
            .args(["-device", &format!("virtio-net-pci,netdev=cable,mac={own_mac},romfile=")])
            .args(["-append", &format!("{KERNEL_OPTIONS} {network}")])
            .args(["-kernel".into(), image.join("vmlinux"), "-initrd".into(), image.join("initrd")])
            .current_dir(folder)
            .stdin(OwnedFd::from(cable))
            .stdout(OwnedFd::from(far_end))
            .stderr(File::create(folder.join("qemu.log")).unwrap())
            .spawn()
            .expect("QEMU starts");
        commands.set_write_timeout(Some(PATIENCE)).unwrap();
        let messages = listen(commands.try_clone().unwrap());
        let (completions, output, folder) = (VecDeque::new(), String::new(), folder.to_owned());
        let mut guest =
            Self { gid_index: 0, completions, output, exit: None, qemu, commands, messages, folder };
        guest.gid_index = guest.answer()[0];
        guest
    }

    /// Sends a command, and returns the numbers of its answer.
    pub fn ask(&mut self, name: &str, arguments: &[u64]) -> Vec<u64> {
        self.send(line(name, arguments).as_bytes());
        self.answer()
    }

    /// Sends many commands of one kind at once, and waits for all of them.
    pub fn ask_each<const N: usize>(&mut self, name: &str, each: impl Iterator<Item = [u64; N]>) {
        let lines: Vec<String> = each.map(|arguments| line(name, &arguments)).collect();
        self.send(lines.concat().as_bytes());
        lines.iter().for_each(|_| drop(self.answer()));
    }

    pub fn store(&mut self, offset: usize, bytes: &[u8]) {
        self.send(&[line("store", &[offset as u64, bytes.len() as u64]).as_bytes(), bytes].concat());
        self.answer();
    }

    pub fn load(&mut self, offset: usize, len: usize) -> Vec<u8> {
        self.send(line("load", &[offset as u64, len as u64]).as_bytes());
        match self.reply() {
            Message::Bytes(bytes) => bytes,
            Message::Line(line) => self.give_up(&line),
        }
    }

    /// Starts a shell command.
    pub fn start(&mut self, command: &str) {
        (self.exit, self.output) = (None, String::new());
        self.send(format!("run {command}\n").as_bytes());
        self.answer();
    }

    /// Takes in what the agent has said of its own accord.
    pub fn catch_up(&mut self) {
        loop {
            match self.messages.try_recv().map(|message| self.note(message)) {
                Ok(None) => {}
                Ok(Some(_)) => self.give_up("the agent answers nothing that was asked"),
                Err(TryRecvError::Empty) => return,
                Err(TryRecvError::Disconnected) => self.give_up("it has stopped"),
            }
        }
    }

    fn send(&mut self, bytes: &[u8]) {
        self.commands.write_all(bytes).unwrap_or_else(|cause| self.give_up(&cause.to_string()));
    }

    fn answer(&mut self) -> Vec<u64> {
        match self.reply() {
            Message::Line(line) if line.starts_with("ok") => numbers(&line["ok".len()..]),
            _ => self.give_up("the agent's answer is not \"ok\""),
        }
    }

    fn reply(&mut self) -> Message {
        loop {
            let message = self.messages.recv_timeout(PATIENCE);
            if let Some(reply) = self.note(message.unwrap_or_else(|cause| self.give_up(&cause.to_string()))) {
                return reply;
            }
        }
    }

    /// Records an event, or gives a reply back.
    fn note(&mut self, message: Message) -> Option<Message> {
        let Message::Line(line) = &message else { return Some(message) };
        match line.split_once(' ') {
            Some(("completion", rest)) => self.completions.push_back(numbers(rest)),
            Some(("output", rest)) => self.output += &format!("{rest}\n"),
            Some(("exit", rest)) => self.exit = Some(numbers(rest)[0]),
            Some(("error", rest)) => self.give_up(rest),
            _ => return Some(message),
        }
        None
    }

    fn give_up(&self, reason: &str) -> ! {
        let logs = ["qemu.log", "console.log"].map(|log| fs::read_to_string(self.folder.join(log)));
        panic!("guest: {reason}\n{}", String::from_iter(logs.into_iter().flatten()));
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.qemu.kill().and_then(|()| self.qemu.wait()).ok();
    }
}

fn line(name: &str, arguments: &[u64]) -> String {
    arguments.iter().fold(name.to_owned(), |line, argument| format!("{line} {argument}")) + "\n"
}

fn numbers(text: &str) -> Vec<u64> {
    text.split_whitespace().map(|word| word.parse().expect("the agent sends numbers")).collect()
}

/// Reads in a thread of its own, so that the agent never waits for the simulation.
fn listen(stream: UnixStream) -> Receiver<Message> {
    let (sender, receiver) = mpsc::channel();
    let mut stream = BufReader::new(stream);
    let mut next = move || {
        let line = stream.by_ref().lines().next()?.ok()?;
        let Some(len) = line.strip_prefix("bytes ") else { return Some(Message::Line(line)) };
        let mut bytes = vec![0; len.parse().ok()?];
        stream.read_exact(&mut bytes).ok().map(|()| Message::Bytes(bytes))
    };
    thread::spawn(move || while next().is_some_and(|message| sender.send(message).is_ok()) {});
    receiver
}
