//! `--pcap` and `--vcd`.

use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use plait_referees::check;

use crate::Desk;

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
        assert_eq!(check(&desk.path("a.pcap")).unwrap().frames as u64, sent.iter().sum::<u64>());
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
    assert_eq!(Vec::from_iter(check(&desk.path("a.pcap")).unwrap_err().0.into_keys()), [2]);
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
