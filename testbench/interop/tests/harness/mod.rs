//! A guest and a simulated NIC on one cable.

mod engine;
mod guest;
mod linux;
mod pair;
mod side;
mod tcp;

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use plait_driver::{Address, Counter, Vlan};
use plait_referees::{read_pcap, write_pcap};
use plait_testbench::{Cable, Port, Recording, Setup};

pub use engine::Engine;
pub use guest::Guest;
pub use linux::Linux;
pub use pair::Pair;
pub use side::{DEPTH, Done, MEMORY, RNR_FOREVER, Receive, Request, Side, Terms};
pub use tcp::Tcp;

pub const ENGINE: Address = Address { mac: [2, 0, 0, 0, 0, 1], ip: Ipv4Addr::new(192, 0, 2, 1) };
pub const LINUX: Address = Address { mac: [2, 0, 0, 0, 0, 2], ip: Ipv4Addr::new(192, 0, 2, 2) };

/// Priority 3 in a VLAN tag, as RoCE commonly has.
const PRIORITY: u16 = 3 << 13;

/// The longest wait for anything, the boot of a guest on a busy machine included.
const PATIENCE: Duration = Duration::from_secs(180);

/// Counters of frames that the engine could not make sense of.
const MISUNDERSTOOD: [Counter; 6] = [
    Counter::RxTruncated,
    Counter::RxForeign,
    Counter::RxOversized,
    Counter::RxMalformed,
    Counter::RxBadIcrc,
    Counter::RxNoSuchQp,
];

pub struct Bench {
    pub engine: Engine,
    pub linux: Linux,
    pub guest: Rc<RefCell<Guest>>,
    pcap: PathBuf,
    started: Instant,
}

impl Bench {
    /// Boots a guest for this test alone; `None` if none has been built.
    pub fn boot(vlan: Option<u16>) -> Option<Self> {
        let Some(image) = guest::find() else {
            report("skipped, since there is no guest; `make interop` builds one");
            return None;
        };
        let started = Instant::now();
        let folder =
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("interop").join(test_name().replace("::", "-"));
        fs::create_dir_all(&folder).unwrap();
        println!("frames and logs: {}", folder.display());
        let (near, far) = UnixDatagram::pair().unwrap();
        let guest = Rc::new(RefCell::new(Guest::boot(&image, far, vlan, &folder)));

        let pcap = folder.join("frames.pcap");
        let recording = Recording { pcap: Some(pcap.clone()), waveforms: None };
        let mut engine = Engine::new(Port::new(Cable::socket(near).unwrap(), &setup(), &recording).unwrap());
        engine.driver.set_vlan(vlan.map(|id| Vlan(PRIORITY | id))).unwrap();
        Some(Self { engine, linux: Linux::new(&guest, 0), guest, pcap, started })
    }

    /// Runs `test` with the engine as the requester, and then with Linux.
    pub fn both_ways(&mut self, mut test: impl FnMut(&mut Pair)) {
        test(&mut Pair::new(&mut self.engine, &mut self.linux));
        test(&mut Pair::new(&mut self.linux, &mut self.engine));
    }

    pub fn count(&mut self, counter: Counter) -> u32 {
        self.engine.driver.counter(counter).unwrap()
    }

    /// Checks that the engine understood every frame, and has tshark and scapy check those that it sent.
    /// Returns the opcodes of these.
    pub fn finish(mut self) -> BTreeSet<u8> {
        for counter in MISUNDERSTOOD {
            assert_eq!(self.count(counter), 0, "{counter:?}");
        }
        let Self { engine: Engine { port, .. }, linux, guest, pcap, started } = self;
        drop((linux, guest));
        port.finish().unwrap();
        let stats = port.stats();
        let opcodes = judge(&pcap, stats.sent);
        let (engine, cycles, seconds) = (setup().engine, port.cycle(), started.elapsed().as_secs());
        report(&format!(
            "{engine:?}, {cycles} cycles, {seconds} s; sent {} frames ({} lost), received {} ({} more lost)",
            stats.sent, stats.lost_outward, stats.received, stats.lost_inward
        ));
        opcodes
    }
}

/// Of frames that are the same byte for byte, only the first is judged: go-back-N repeats most of them, and
/// scapy is slow.
fn judge(pcap: &Path, sent: u64) -> BTreeSet<u8> {
    let mut frames = read_pcap(pcap);
    frames.retain(|frame| frame[6..12] == ENGINE.mac && !is_tcp_or_arp(frame));
    assert_eq!(frames.len() as u64, sent);
    let mut seen = HashSet::new();
    let distinct = write_pcap(frames.iter().filter(|frame| seen.insert(*frame)));
    let checked = plait_referees::check(&distinct).unwrap_or_else(|objections| {
        panic!("{}: {objections}", distinct.keep().unwrap().display());
    });
    assert_eq!(checked.frames, seen.len());
    checked.opcodes
}

fn is_tcp_or_arp(frame: &[u8]) -> bool {
    matches!((&frame[12..14], frame[23]), ([0x08, 0x06], _) | ([0x08, 0x00], 6))
}

/// Lock step unless `PLAIT_ENGINE` says otherwise, and the seed in `PLAIT_SEED`.
fn setup() -> Setup {
    let engine = env::var("PLAIT_ENGINE").map(|name| serde_json::from_value(name.into()));
    let engine =
        engine.map_or_else(|_| Default::default(), |named| named.expect("PLAIT_ENGINE names an engine"));
    Setup { engine, seed: seed(), ..Setup::default() }
}

pub fn seed() -> u64 {
    env::var("PLAIT_SEED").map_or(1, |seed| seed.parse().expect("PLAIT_SEED is a number"))
}

fn test_name() -> String {
    thread::current().name().unwrap_or("unnamed").to_owned()
}

/// Prints a line even if the test passes.
fn report(text: &str) {
    io::stderr().write_all(format!("{}: {text}\n", test_name()).as_bytes()).unwrap();
}

/// Calls `attempt` until it returns something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "waited {PATIENCE:?} for {what}");
    }
}
