//! The envelope and the ICRC against traffic captured from Linux Soft-RoCE.
//!
//! The captures are not part of the repository. They are looked for in `../shared/data/softroce`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use pcap_file::pcap::PcapReader;
use plait_wire::{FrameError, Packet, RoceFrame};

/// IPv4, UDP and port 4791, told without the code under test.
fn is_roce(frame: &[u8]) -> bool {
    frame.len() > 38 && frame[12..14] == [8, 0] && frame[23] == 17 && frame[36..38] == 4791u16.to_be_bytes()
}

/// Checks every frame of a capture, and returns how many were RoCE.
fn verify(path: &Path) -> usize {
    let mut reader = PcapReader::new(File::open(path).unwrap()).unwrap();
    let (mut number, mut verified) = (0, 0);
    while let Some(packet) = reader.next_packet() {
        number += 1;
        let (mut frame, place) =
            (packet.unwrap().data.into_owned(), format!("{}, frame {number}", path.display()));
        let checked = RoceFrame::check(&frame, None);
        if !is_roce(&frame) {
            assert!(matches!(checked, Err(FrameError::Foreign | FrameError::Truncated)), "{place}");
            continue;
        }
        let checked = checked.unwrap_or_else(|error| panic!("{place}: {error}"));
        assert_eq!(
            Packet::parse(&checked).err(),
            Some(FrameError::Foreign),
            "{place} is not a multipath packet"
        );
        // The last byte before the ICRC, which is the pad if there is one.
        let last = 14 + usize::from(u16::from_be_bytes([frame[16], frame[17]])) - 5;
        frame[last] ^= 1;
        assert_eq!(RoceFrame::check(&frame, None).err(), Some(FrameError::BadIcrc), "{place}, damaged");
        verified += 1;
    }
    verified
}

#[test]
fn every_roce_frame_from_linux_is_verified() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/softroce");
    let Ok(entries) = fs::read_dir(&folder) else {
        // Unlike `eprintln!`, this is not hidden when the test passes.
        writeln!(io::stderr(), "SKIPPED: there are no Soft-RoCE captures in {}", folder.display()).unwrap();
        return;
    };
    let captures =
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("pcap".as_ref()));
    let counts: Vec<_> = captures.map(|path| verify(&path)).collect();
    assert!(!counts.is_empty() && !counts.contains(&0), "RoCE frames in each capture: {counts:?}");
    println!("verified {} RoCE frames in {} captures", counts.iter().sum::<usize>(), counts.len());
}
