//! The Wireshark dissector, run by tshark.

use std::fs::File;
use std::time::Duration;

use pcap_file::pcap::{PcapPacket, PcapWriter};
use plait_referees::{ENVELOPE, Reading, Tshark, assert_tshark_agrees, samples, write_pcap};
use plait_wire::{Feedback, Headers, Opcode, Psn, QpId, Stamp, Status, Vlan, trim};
use tempfile::TempPath;

/// The Info column, which has this name in every version.
const INFO: &str = "_ws.col.Info";
const TROUBLE: &str = "_ws.lua.error || _ws.malformed || plait.malformed";

fn samples_of(rc: bool) -> Vec<Vec<u8>> {
    let mut frames = samples();
    frames.retain(|frame| Reading::of(frame).unwrap().headers.opcode.is_rc() == rc);
    frames
}

fn count(pcap: &TempPath, filter: &str) -> usize {
    Tshark::WithDissector.fields(pcap, filter, &["frame.number"]).len()
}

/// A capture of each frame under each snap length that cuts its headers.
fn snapped(frames: &[Vec<u8>]) -> TempPath {
    let path = write_pcap([[]; 0]);
    let mut writer = PcapWriter::new(File::create(&path).unwrap()).unwrap();
    for frame in frames {
        for len in 42..frame.len().min(110) {
            writer.write_packet(&PcapPacket::new(Duration::ZERO, frame.len() as u32, &frame[..len])).unwrap();
        }
    }
    path
}

#[test]
fn every_field_of_every_opcode_reads_as_in_the_model_with_a_tag_and_without() {
    let pcap = write_pcap(samples());
    let readings = assert_tshark_agrees(&pcap);
    for (opcode, is_tagged) in Opcode::all().flat_map(|opcode| [(opcode, false), (opcode, true)]) {
        assert!(
            readings.iter().any(|read| (read.headers.opcode, read.vlan.is_some()) == (opcode, is_tagged))
        );
    }
    assert_eq!(count(&pcap, &format!("{TROUBLE} || plait.trimmed")), 0);
}

#[test]
fn names_payloads_and_icrcs_are_the_frames_own() {
    let frames = samples_of(false);
    let rows =
        Tshark::WithDissector.fields(&write_pcap(&frames), "plait", &[INFO, "plait.payload", "plait.icrc"]);
    assert_eq!(rows.len(), frames.len());
    for (row, frame) in rows.iter().zip(&frames) {
        let Reading { headers, vlan, payload, .. } = Reading::of(frame).unwrap();
        assert!(row[INFO].starts_with(&format!("{} qp=", headers.opcode)), "{row:?}");
        let payload = &frame[headers.opcode.header_len() + Vlan::len_of(vlan)..][..payload];
        let hex = String::from_iter(payload.iter().map(|byte| format!("{byte:02x}")));
        assert_eq!(row.get("plait.payload").map_or(String::new(), |text| text.replace(':', "")), hex);
        assert_eq!(row["plait.icrc"], format!("{:#010x}", u32::from_le_bytes(*frame.last_chunk().unwrap())));
    }
}

#[test]
fn trimmed_frames_say_so_and_keep_the_fields_that_are_left() {
    let whole = samples_of(false);
    let mut frames = whole.clone();
    frames.iter_mut().for_each(trim);
    let pcap = write_pcap(frames);
    let readings = Reading::by_tshark(&pcap);
    for (number, frame) in (1..).zip(&whole) {
        let mut expected = Reading::of(frame).unwrap();
        // These lie past the 82nd byte, as does the entry of a WRITE.
        expected.headers = Headers { immediate: 0, operand: 0, compare: 0, ..expected.headers };
        if expected.headers.opcode.code() == plait_wire::opcode::WRITE_IMMEDIATE {
            expected.headers.entry = 0;
        }
        assert_eq!(readings[&number], expected, "frame {number}");
    }
    assert_eq!(
        count(&pcap, "plait.trimmed && !plait.icrc && !_ws.lua.error && !plait.malformed"),
        whole.len()
    );
}

#[test]
fn snap_length_is_neither_trimming_nor_damage() {
    let frames = Vec::from_iter(samples_of(false).into_iter().skip(7).step_by(16));
    let pcap = snapped(&frames);
    assert_eq!(count(&pcap, &format!("{TROUBLE} || plait.trimmed || plait.icrc")), 0);
    // With its tag, a frame has its PSN in the first 58 bytes.
    assert_eq!(count(&pcap, "plait.psn"), count(&pcap, "frame.cap_len >= 58"));
}

#[test]
fn standard_roce_reads_as_it_does_without_the_dissector() {
    let frames = samples_of(true);
    let fields =
        [INFO, "_ws.col.Protocol", "infiniband.bth.psn", "infiniband.invariant.crc", "_ws.expert.message"];
    let few = Vec::from_iter(frames.iter().step_by(16).cloned());
    for pcap in [write_pcap(&frames), snapped(&few)] {
        let stock = Tshark::Stock.fields(&pcap, "", &fields);
        let ours = Tshark::WithDissector.fields(&pcap, "!plait", &fields);
        assert_eq!(ours.len(), stock.len());
        ours.iter().zip(&stock).for_each(|(ours, stock)| assert_eq!(ours, stock));
    }
}

#[test]
fn payload_where_none_belongs_is_malformed() {
    let pcap = write_pcap([&[][..], &[1]].map(|payload| Headers::default().to_frame(&ENVELOPE, payload)));
    let rows = Tshark::WithDissector.fields(&pcap, "plait.malformed", &["frame.number"]);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["frame.number"])), ["2"]);
}

#[test]
fn summary_gives_what_matters() {
    let stamp = Stamp { port: 0xc000, slot: 3, resend: true, ..Stamp::default() };
    let common =
        Headers { qp: QpId(5), psn: Psn::new(70), stamp, offset: 8192, length: 9000, ..Headers::default() };
    let feedback =
        Feedback { cumulative: Psn::new(68), status: Status::NotReady, marked: true, ..Feedback::default() };
    let frames = [(0xe0, &[0; 808][..]), (0xff, &[])].map(|(code, payload)| {
        Headers { opcode: Opcode::new(code).unwrap(), feedback, ..common }.to_frame(&ENVELOPE, payload)
    });
    let rows = Tshark::WithDissector.fields(&write_pcap(frames), "", &[INFO]);
    assert_eq!(rows[0][INFO], "Write qp=5 psn=70 resend slot=3 offset=8192 length=9000 bytes=808");
    assert_eq!(rows[1][INFO], "Feedback qp=5 psn=70 resend slot=3 cumulative=68 [Receiver not ready] marked");
}
