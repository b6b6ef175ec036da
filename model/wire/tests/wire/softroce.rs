//! The envelope, the ICRC and the RC headers against traffic captured from Linux Soft-RoCE.
//!
//! The captures are not part of the repository. They are looked for in `../shared/data/softroce`.

use std::path::Path;

use plait_referees::{assert_tshark_agrees, read_pcap, softroce_captures, write_pcap};
use plait_wire::{FrameError, Packet, RoceFrame};

/// IPv4, UDP and port 4791, told without the code under test.
fn is_roce(frame: &[u8]) -> bool {
    frame.len() > 38 && frame[12..14] == [8, 0] && frame[23] == 17 && frame[36..38] == 4791u16.to_be_bytes()
}

/// Checks every frame of a capture, and returns how many were RoCE.
fn verify(path: &Path) -> usize {
    let mut verified = 0;
    for (number, mut frame) in (1..).zip(read_pcap(path)) {
        let place = format!("{}, frame {number}", path.display());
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
    let Some(captures) = softroce_captures() else { return };
    let counts: Vec<_> = captures.iter().map(|path| verify(path)).collect();
    assert!(!counts.contains(&0), "RoCE frames in each capture: {counts:?}");
    println!("verified {} RoCE frames in {} captures", counts.iter().sum::<usize>(), counts.len());
}

#[test]
fn every_rc_frame_from_linux_has_the_fields_that_tshark_shows() {
    let Some(captures) = softroce_captures() else { return };
    let frames = Vec::from_iter(captures.iter().flat_map(|path| read_pcap(path)));
    let rc = frames.iter().filter(|frame| is_roce(frame) && frame[42] < 0x20).count();
    let readings = assert_tshark_agrees(&write_pcap(&frames));
    assert!(rc > 0 && readings.len() == rc, "{} of {rc}", readings.len());
    println!("compared {rc} RC frames");
}
