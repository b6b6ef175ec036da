//! What is said of each kind of frame.

use std::fs;

use plait_referees::{
    ENVELOPE, Reading, Tshark, assert_tshark_agrees, read_pcap, samples, softroce_captures, write_pcap,
};
use plait_wire::{
    Aeth, Feedback, Headers, Opcode, Psn, QpId, Stamp, Status, Vlan, icrc, mark_congestion, trim,
};

use super::{counts, lines, pcap, totals};
use crate::Desk;

const ROUTE: &str = "192.0.2.1:49152 > 192.0.2.2 ";
const OPCODE: usize = 42;

/// IP packets made by scapy, each a SEND in partition 0x8001: over IPv6, and over IPv4 with options.
const BY_SCAPY: [&str; 2] = [
    "66b12345001c114020010db800000000000000000000000120010db8000000000000000000000002\
     c00012b7001c8b0e04008001000000110000000964617461ea28ff73",
    "46000034000100004011f3b2c0000201c000020201010101c00012b7001c14050400800100000011\
     00000009646174615c34dbe2",
];

fn headers(code: u8) -> Headers {
    Headers {
        opcode: Opcode::new(code).unwrap(),
        qp: QpId(17),
        psn: Psn::new(9),
        epoch: 2,
        stamp: Stamp { port: 0xc000, slot: 3, ..Stamp::default() },
        address: 0x1000,
        key: 0xab,
        length: 517,
        offset: 512,
        immediate: 0xf00d,
        entry: 4,
        operand: 5,
        compare: 6,
        original: 7,
        aeth: Aeth { syndrome: 0x1f, msn: 8 },
        ..Headers::default()
    }
}

fn frame(headers: Headers) -> Vec<u8> {
    headers.to_frame(&ENVELOPE, if headers.opcode.operation().has_payload() { b"hello" } else { b"" })
}

#[track_caller]
fn assert_described(cases: &[(Vec<u8>, &str)]) {
    let lines = lines(&pcap(cases.iter().map(|(frame, _)| frame)));
    assert_eq!(lines.len(), cases.len());
    for (line, (_, expected)) in lines.iter().zip(cases) {
        assert_eq!(line.strip_prefix(ROUTE).unwrap_or(line).replace(" qp=17 psn=9", ""), *expected);
    }
}

#[test]
fn rc_packets_show_the_fields_that_they_have() {
    let plain = |code| frame(headers(code));
    let answer = |syndrome| frame(Headers { aeth: Aeth { syndrome, msn: 8 }, ..headers(0x11) });
    assert_described(&[
        (plain(0x00), "RC SendFirst bytes=5"),
        (
            frame(Headers { ack_request: true, ..headers(0x03) }),
            "RC SendLastImmediate imm=0xf00d bytes=5 ackreq",
        ),
        (plain(0x07), "RC WriteMiddle bytes=5"),
        (plain(0x0b), "RC WriteOnlyImmediate addr=0x1000 key=0xab length=517 imm=0xf00d bytes=5"),
        (plain(0x0c), "RC Read addr=0x1000 key=0xab length=517"),
        (plain(0x0d), "RC ReadResponseFirst ACK msn=8 bytes=5"),
        (plain(0x0e), "RC ReadResponseMiddle bytes=5"),
        (plain(0x12), "RC AtomicResponse ACK msn=8 original=0x7"),
        (plain(0x13), "RC CompareSwap addr=0x1000 key=0xab compare=0x6 swap=0x5"),
        (plain(0x14), "RC FetchAdd addr=0x1000 key=0xab add=0x5"),
        (plain(0x81), "CNP"),
        (answer(0x2c), "RC Acknowledge RNR wait=640us msn=8"),
        (answer(0x20), "RC Acknowledge RNR wait=655360us msn=8"),
        (answer(0x60), "RC Acknowledge NAK=sequence msn=8"),
        (answer(0x61), "RC Acknowledge NAK=invalid msn=8"),
        (answer(0x62), "RC Acknowledge NAK=access msn=8"),
        (answer(0x63), "RC Acknowledge NAK=operational msn=8"),
        (answer(0x40), "RC Acknowledge syndrome=0x40 msn=8"),
    ]);
}

#[test]
fn multipath_packets_show_the_fields_that_they_have() {
    let plain = |code| frame(headers(code));
    let (link, stamp) = (Some(Psn::new(1)), Stamp { resend: true, ..headers(0xe0).stamp });
    let (cumulative, status) = (Psn::new(1), Status::NotReady);
    let feedback =
        Feedback { cumulative, received: 1 << 63, lag: 2, status, marked: true, ..Feedback::default() };
    assert_described(&[
        (
            plain(0xe1),
            "MP WriteImmediate epoch=2 slot=3 addr=0x1000 key=0xab length=517 imm=0xf00d entry=4 offset=512 \
             bytes=5",
        ),
        (plain(0xe2), "MP Send epoch=2 slot=3 length=517 entry=4 offset=512 bytes=5"),
        (plain(0xe4), "MP Read epoch=2 slot=3 addr=0x1000 key=0xab length=517 offset=512"),
        (plain(0xe6), "MP FetchAdd epoch=2 slot=3 addr=0x1000 key=0xab add=0x5"),
        (
            frame(Headers { link, stamp, ..headers(0xe7) }),
            "MP ReadResponse epoch=2 slot=3 link=1 resend bytes=5",
        ),
        (plain(0xe8), "MP AtomicResponse epoch=2 slot=3 original=0x7"),
        (plain(0xfe), "MP Probe epoch=2 slot=3"),
        (
            frame(Headers { link, feedback, ..headers(0xff) }),
            "MP Feedback epoch=2 slot=3 missing=1 cumulative=1 received=0x8000000000000000 lag=2 \
             status=NotReady marked",
        ),
    ]);
}

#[test]
fn what_befell_a_frame_on_the_way_is_shown_and_counted() {
    let changed = |code, change: fn(&mut Vec<u8>)| {
        let mut frame = frame(headers(code));
        change(&mut frame);
        frame
    };
    let cases = [
        (changed(4, |frame| mark_congestion(frame)), "RC SendOnly bytes=5 CE"),
        (changed(4, |frame| Vlan(0x6005).insert(frame)), "vlan=5 RC SendOnly bytes=5"),
        (
            changed(4, |frame| [5, 6].into_iter().for_each(|id| Vlan(id).insert(frame))),
            "vlan=6 vlan=5 RC SendOnly bytes=5",
        ),
        (changed(4, |frame| frame[55] ^= 1), "RC SendOnly bytes=5 [bad ICRC]"),
        (changed(4, |frame| frame.truncate(60)), "RC SendOnly bytes=5 [malformed]"),
        (changed(0xe7, trim), "MP ReadResponse epoch=2 slot=3 bytes=5 [trimmed]"),
        (changed(0xe3, trim), "MP SendImmediate bytes=5 [trimmed]"),
        (headers(0x11).to_frame(&ENVELOPE, b"hello"), "RC Acknowledge ACK msn=8 [malformed]"),
        (headers(4).to_frame(&ENVELOPE, &[0; 8900]), "RC SendOnly bytes=8900"),
    ];
    assert_described(&cases);
    let totals = totals(&pcap(cases.map(|(frame, _)| frame)));
    let keys = ["roce_frames", "multipath_frames", "bad_icrc", "malformed", "trimmed", "marked", "snapped"];
    assert_eq!(counts(&totals, keys), [9, 2, 1, 2, 2, 1, 0]);
    assert_eq!(totals["opcodes"]["RC SendOnly"], 6);
}

#[test]
fn other_services_are_named_and_other_protocols_mentioned() {
    let with_opcode = |code| {
        let mut frame = frame(headers(4));
        frame[OPCODE] = code;
        let (covered, stored) = frame.split_last_chunk_mut().unwrap();
        *stored = icrc::compute(covered).to_le_bytes();
        frame
    };
    let with = |at: usize, byte| {
        let mut frame = frame(headers(4));
        frame[at] = byte;
        frame
    };
    assert_described(&[
        (with_opcode(0x17), "RC SendOnlyInvalidate after_bth=5"),
        (with_opcode(0x28), "UC WriteLast after_bth=5"),
        (with_opcode(0x64), "UD SendOnly after_bth=5"),
        (with_opcode(0xa1), "XRC SendMiddle after_bth=5"),
        (with_opcode(0xc0), "opcode 0xc0 after_bth=5"),
        (with(37, 0), "192.0.2.1:49152 > 192.0.2.2:4608 UDP captured=66"),
        (with(20, 0x20), "192.0.2.1 > 192.0.2.2 UDP fragment captured=66"),
        (with(12, 0x88), "EtherType 0x8800 captured=66"),
        (vec![0; 13], "runt captured=13"),
    ]);
}

#[test]
fn icrc_is_checked_over_ipv6_and_under_ip_options() {
    let [ipv6, ipv4] = [(BY_SCAPY[0], [0x86, 0xdd]), (BY_SCAPY[1], [8, 0])].map(|(hex, ether_type)| {
        let packet = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        Vec::from_iter([0; 12].into_iter().chain(ether_type).chain(packet))
    });
    let mut spoilt = ipv6.clone();
    spoilt[37] = 3;
    assert_described(&[
        (ipv6, "[2001:db8::1]:49152 > 2001:db8::2 RC SendOnly pkey=0x8001 bytes=4 CE"),
        (spoilt, "[2001:db8::3]:49152 > 2001:db8::2 RC SendOnly pkey=0x8001 bytes=4 CE [bad ICRC]"),
        (ipv4, "RC SendOnly pkey=0x8001 bytes=4"),
    ]);
}

/// Asserts that a line names this packet, and finds no fault with it.
#[track_caller]
fn assert_names(line: &str, Reading { headers: Headers { opcode, qp, psn, .. }, .. }: &Reading) {
    let name = format!(" {opcode} qp={} psn={}", qp.0, psn.get()).replace("Cnp", "CNP");
    assert!(line.contains(&name) && !line.contains('['), "expected `{name}` in `{line}`");
}

#[test]
fn every_opcode_has_its_line() {
    let frames = samples();
    let lines = lines(&pcap(&frames));
    assert_eq!(lines.len(), frames.len());
    lines.iter().zip(&frames).for_each(|(line, frame)| assert_names(line, &Reading::of(frame).unwrap()));
}

#[test]
fn captures_from_linux_read_as_tshark_reads_them() {
    let Some(captures) = softroce_captures() else { return };
    let frames = Vec::from_iter(captures.iter().flat_map(|path| read_pcap(path)));
    let all = write_pcap(frames);
    let readings = assert_tshark_agrees(&all);
    let roce = Tshark::Stock.fields(&all, "infiniband", &["frame.number"]).len();
    let files = Vec::from_iter(captures.iter().map(|path| fs::read(path).unwrap()));
    let lines = Vec::from_iter(files.iter().flat_map(|file| lines(file)));
    let rc = Vec::from_iter(lines.iter().filter(|line| line.contains(" RC ")));
    assert_eq!(rc.len(), readings.len());
    rc.iter().zip(&readings).for_each(|(line, reading)| assert_names(line, reading));
    for word in ["UD SendOnly", "ARP", "TCP", "RNR wait=640us", "NAK=access"] {
        assert!(lines.iter().any(|line| line.contains(word)), "{word}");
    }
    let counts = files.iter().map(|file| counts(&totals(file), ["roce_frames", "bad_icrc"]));
    assert_eq!(counts.fold([0, 0], |[roce, bad], [more, worse]| [roce + more, bad + worse]), [roce, 0]);
}

#[test]
fn capture_of_a_run_has_the_frames_that_the_nics_counted() {
    let desk = Desk::new();
    let counters = &desk.plait("run --size 100KB --loss 0.1 --pcap a.pcap --json").json(0)["counters"];
    let [data, resends, probes, feedback] =
        counts(counters, ["tx_data", "tx_resends", "tx_probes", "tx_feedback"]);
    let file = fs::read(desk.path("a.pcap")).unwrap();
    let (totals, all) = (totals(&file), data + resends + probes + feedback);
    assert_eq!(counts(&totals, ["frames", "roce_frames", "bad_icrc"]), [all, all, 0]);
    assert_eq!(counts(&totals["opcodes"], ["MP Write", "MP Feedback"]), [data + resends, feedback]);
    let resent = lines(&file).into_iter().filter(|line| line.contains("MP Write") && line.contains("resend"));
    assert!(resends > 0 && resent.count() == resends);
}
