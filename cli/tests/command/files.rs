//! `--pcap` and `--vcd`.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::Desk;

/// How many frames scapy reads, and in how many it would put another ICRC or IP checksum.
fn ask_scapy(pcap: &Path) -> [u64; 2] {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let own = package.join("../.tools/venv/bin/python");
    let python = if own.exists() { own } else { "python3".into() };
    let advice = "this test needs Python with scapy, which `make setup` installs";
    let output =
        Command::new(python).arg(package.join("tests/count_bad_frames.py")).arg(pcap).output().expect(advice);
    assert!(output.status.success(), "{advice}\n{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn scapy_computes_the_same_icrc_for_every_frame() {
    // Every opcode, and every length of pad.
    for size in 2101..=2104 {
        let desk = Desk::new();
        let flags = format!(
            "--op write-imm --size {size} --count 4 --mtu 1024 --bidirectional --loss 0.3 --path-delay 0"
        );
        let counters = &desk.plait(&format!("run {flags} --pcap a.pcap --json")).json(0)["counters"];
        let sent =
            ["tx_data", "tx_resends", "tx_probes", "tx_feedback"].map(|key| counters[key].as_u64().unwrap());
        assert!(!sent.contains(&0), "{sent:?}");
        assert_eq!(ask_scapy(&desk.path("a.pcap")), [sent.iter().sum(), 0]);
    }
}

#[test]
fn pcap_has_nanosecond_stamps_and_scapy_notices_damage_to_it() {
    let desk = Desk::new();
    desk.plait("run --size 100 --pcap a.pcap --json").json(0);
    let mut bytes = fs::read(desk.path("a.pcap")).unwrap();
    let magic = *bytes.first_chunk().unwrap();
    assert!([u32::from_le_bytes(magic), u32::from_be_bytes(magic)].contains(&0xa1b2_3c4d));
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(desk.path("a.pcap"), bytes).unwrap();
    assert_eq!(ask_scapy(&desk.path("a.pcap")), [2, 1]);
}

#[test]
fn each_engine_gets_a_waveform() {
    let desk = Desk::new();
    let report = desk.plait("run --size 100 --vcd a.vcd --json").json(0);
    let with_rtl = ["a.nic0-model.vcd", "a.nic1-model.vcd", "a.nic1-rtl.vcd", "a.vcd"];
    assert_eq!(
        desk.files(),
        if cfg!(feature = "rtl") { &with_rtl[..] } else { &["a.nic1-model.vcd", "a.vcd"] }
    );
    let last_cycle = format!("\n#{}\n", 4 * (report["cycles"].as_u64().unwrap() - 1));
    for name in desk.files() {
        let text = fs::read_to_string(desk.path(&name)).unwrap();
        assert!(text.contains(" tx_tdata_o ") && text.contains(&last_cycle), "{name}");
    }
}

#[test]
fn refused_run_leaves_an_older_file_alone() {
    let desk = Desk::with("a.pcap", "older");
    for flags in ["--engine packet", "--vcd missing/a.vcd", "--vcd ./a.pcap"] {
        desk.plait(&format!("run --pcap a.pcap {flags}")).assert_refused("error: --");
        assert_eq!(
            (desk.files(), fs::read(desk.path("a.pcap")).unwrap()),
            (vec!["a.pcap".into()], b"older".into())
        );
    }
}

#[test]
fn interrupted_run_leaves_nothing() {
    let desk = Desk::new();
    let flags = "--engine model --size 2GiB --path-rate 100M --pcap a.pcap";
    let mut child = desk.command(&format!("run {flags}")).stdout(Stdio::null()).spawn().unwrap();
    while !desk.files().iter().any(|folder| desk.path(folder).join("frames.pcap").exists()) {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it was interrupted");
        thread::sleep(Duration::from_millis(10));
    }
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert_eq!((child.wait().unwrap().code(), desk.files()), (Some(130), vec![]));
}
