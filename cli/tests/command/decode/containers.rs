//! The same frames, saved in the ways that capture tools save them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use plait_referees::{Reading, samples};

use super::{counts, decode, lines, pcap, totals};

const ETHERNET: u32 = 1;
const SECONDS: u64 = 1_700_000_000;

/// A few frames, every other one with a VLAN tag.
fn frames() -> Vec<Vec<u8>> {
    samples().into_iter().step_by(37).collect()
}

/// Writes files byte by byte, to be independent of the library that reads them.
#[derive(Clone, Copy)]
struct Order {
    is_big: bool,
}

const LITTLE: Order = Order { is_big: false };
const ORDERS: [Order; 2] = [LITTLE, Order { is_big: true }];

impl Order {
    /// Numbers, each of so many bytes.
    fn fields(self, fields: &[(u64, usize)]) -> Vec<u8> {
        let field = |&(value, len): &(u64, usize)| {
            if self.is_big {
                value.to_be_bytes()[8 - len..].to_vec()
            } else {
                value.to_le_bytes()[..len].to_vec()
            }
        };
        fields.iter().flat_map(field).collect()
    }

    /// Each frame is stamped a quarter of a second after [`SECONDS`].
    fn pcap(self, in_nanos: bool, link: u32, snap: usize, frames: &[Vec<u8>]) -> Vec<u8> {
        let (magic, quarter) = if in_nanos { (0xa1b2_3c4d, 250_000_000) } else { (0xa1b2_c3d4, 250_000) };
        let mut file = self.fields(&[(magic, 4), (2, 2), (4, 2), (0, 8), (snap as u64, 4), (link.into(), 4)]);
        for frame in frames {
            let kept = &frame[..frame.len().min(snap)];
            file.extend(self.fields(&[
                (SECONDS, 4),
                (quarter, 4),
                (kept.len() as u64, 4),
                (frame.len() as u64, 4),
            ]));
            file.extend(kept);
        }
        file
    }

    fn block(self, kind: u64, fields: &[(u64, usize)], data: &[u8]) -> Vec<u8> {
        let mut body = [&self.fields(fields), data].concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let len = (body.len() as u64 + 12, 4);
        [self.fields(&[(kind, 4), len]), body, self.fields(&[len])].concat()
    }

    fn section(self) -> Vec<u8> {
        self.block(0x0a0d_0d0a, &[(0x1a2b_3c4d, 4), (1, 2), (0, 2), (u64::MAX, 8)], &[])
    }

    fn interface(self, link: u32, resolution: Option<u8>) -> Vec<u8> {
        let option = resolution.map(|code| self.fields(&[(9, 2), (1, 2), (code.into(), 1), (0, 7)]));
        self.block(1, &[(link.into(), 2), (0, 2), (0, 4)], &option.unwrap_or_default())
    }

    fn packet(self, interface: u64, at: u64, frame: &[u8]) -> Vec<u8> {
        let len = (frame.len() as u64, 4);
        self.block(6, &[(interface, 4), (at >> 32, 4), (at, 4), len, len], frame)
    }

    /// The frames are on the second of two interfaces, with a block of statistics after each.
    fn pcapng(self, resolution: Option<u8>, per_second: u64, frames: &[Vec<u8>]) -> Vec<u8> {
        let mut file =
            [self.section(), self.interface(147, Some(3)), self.interface(ETHERNET, resolution)].concat();
        for frame in frames {
            file.extend(self.packet(1, SECONDS * per_second + per_second / 4, frame));
            file.extend(self.block(5, &[(1, 4), (0, 8)], &[]));
        }
        file
    }
}

fn plain(link: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    LITTLE.pcap(false, link, 0xffff, frames)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn format_byte_order_clock_and_compression_change_nothing() {
    let frames = frames();
    let expected = decode(&plain(ETHERNET, &frames)).out;
    assert!(
        expected.starts_with("    1 1700000000.250000000 192.0.2.1:")
            && expected.lines().count() == frames.len()
    );
    let (early, late) = frames.split_at(5);
    let mut files =
        vec![[LITTLE.pcapng(None, 1_000_000, early), ORDERS[1].pcapng(Some(2), 100, late)].concat()];
    for order in ORDERS {
        files.extend([false, true].map(|in_nanos| order.pcap(in_nanos, ETHERNET, 0xffff, &frames)));
        let clocks = [(None, 1_000_000), (Some(9), 1_000_000_000), (Some(0x80 + 20), 1 << 20)];
        files.extend(clocks.map(|(resolution, per_second)| order.pcapng(resolution, per_second, &frames)));
    }
    for (index, file) in files.iter().enumerate() {
        // The second is gzipped in two members.
        for file in [file, &[gzip(&file[..100]), gzip(&file[100..])].concat()] {
            let ran = decode(file);
            assert_eq!((ran.status, &ran.out), (Some(0), &expected), "file {index}: {}", ran.err);
        }
    }
}

#[test]
fn link_header_and_fcs_change_nothing() {
    let frames = frames();
    let expected = lines(&pcap(&frames));
    let rewrapped = |link, wrap: fn(&[u8]) -> Vec<u8>| {
        lines(&plain(link, &Vec::from_iter(frames.iter().map(|frame| wrap(frame)))))
    };
    assert_eq!(rewrapped(113, |frame| [&[0; 14], &frame[12..]].concat()), expected);
    assert_eq!(rewrapped(276, |frame| [&frame[12..14], &[0; 18], &frame[14..]].concat()), expected);
    // The header may say that there is an FCS, or may not.
    for link in [ETHERNET, ETHERNET | 0x2400_0000] {
        assert_eq!(rewrapped(link, |frame| [frame, &[0xde, 0xad, 0xbe, 0xef]].concat()), expected);
    }
    assert_eq!(lines(&plain(101, &[frames[0][14..].to_vec()])), expected[..1]);
}

#[test]
fn simple_and_obsolete_packet_blocks_are_read() {
    let frame = &frames()[0];
    let len = (frame.len() as u64, 4);
    for order in ORDERS {
        let obsolete = order.block(2, &[(0, 2), (7, 2), (0, 4), (5, 4), len, len], frame);
        let file =
            [order.section(), order.interface(ETHERNET, None), order.block(3, &[len], frame), obsolete]
                .concat();
        let line = &lines(&pcap([frame]))[0];
        assert_eq!(decode(&file).out, format!("    1 - {line}\n    2 0.000005000 {line}\n"));
    }
}

#[test]
fn snap_length_hides_the_icrc_and_does_not_make_it_bad() {
    let frames = samples();
    let whole = lines(&pcap(&frames));
    for snap in [46, 57, 58, 64, 96, 128] {
        let file = LITTLE.pcap(false, ETHERNET, snap, &frames);
        let cut = frames.iter().filter(|frame| frame.len() > snap).count();
        let keys = ["roce_frames", "snapped", "bad_icrc", "malformed", "trimmed"];
        assert_eq!(counts(&totals(&file), keys), [frames.len(), cut, 0, 0, 0], "{snap}");
        for ((line, whole), frame) in lines(&file).iter().zip(&whole).zip(&frames) {
            if Reading::of(frame).unwrap().headers.opcode.header_len() + 4 <= snap {
                assert_eq!(line.strip_suffix(" [snapped]").unwrap_or(line), whole);
            }
        }
    }
}

#[test]
fn file_cut_short_shows_what_it_has_and_then_says_so() {
    let frames = frames();
    let expected = decode(&plain(ETHERNET, &frames)).out;
    let pcapng = LITTLE.pcapng(None, 1_000_000, &frames);
    for file in [gzip(&pcapng), pcapng, plain(ETHERNET, &frames)] {
        let file = &file[..file.len() - 45];
        let ran = decode(file);
        let shown = ran.out.lines().count();
        assert!(shown >= frames.len() - 2 && expected.starts_with(&ran.out), "{ran:#?}");
        ran.assert_refused(&format!("a.pcap: after frame {shown}, the file is cut short"));
        let totals = totals(file);
        assert!(totals["frames"] == shown && totals["error"].is_string());
    }
}

#[test]
fn what_is_not_a_capture_is_refused_by_name() {
    decode(b"").assert_refused("a.pcap: it is empty");
    decode(b"No.,Time,Source\n").assert_refused("a.pcap: it is not a capture");
    decode(&gzip(b"No.,Time,Source\n")).assert_refused("a.pcap: it is not a capture");
    decode(&plain(ETHERNET, &[])[..20]).assert_refused("a.pcap: the file is cut short");
    decode(&plain(105, &frames())).assert_refused("a.pcap: its link type is 105");
    decode(&[LITTLE.section(), LITTLE.packet(0, 0, &[])].concat()).assert_refused("has no interface");
    crate::plait("decode absent.pcap").assert_refused("absent.pcap: No such file");
    crate::plait("decode .").assert_refused(".: Is a directory");
    assert_eq!(counts(&totals(&plain(ETHERNET, &[])), ["frames", "roce_frames", "bad_icrc"]), [0; 3]);
}

#[test]
fn no_damaged_byte_causes_a_panic() {
    // In each frame's headers, all in one file.
    let damaged = |bytes: &[u8], at: usize, byte| [&bytes[..at], &[byte], &bytes[at + 1..]].concat();
    let mut all = Vec::new();
    for frame in samples().into_iter().step_by(16) {
        all.extend((12..frame.len()).flat_map(|at| [0, 0x11, 0xff].map(|byte| damaged(&frame, at, byte))));
        all.extend((0..frame.len()).map(|len| frame[..len].to_vec()));
    }
    assert_eq!(lines(&pcap(&all)).len(), all.len());
    // In the file's own.
    let frames = &frames()[..1];
    for (file, framing) in [(plain(ETHERNET, frames), 40), (LITTLE.pcapng(Some(9), 1, frames), 120)] {
        for at in 0..framing {
            let ran = decode(&damaged(&file, at, !file[at]));
            assert!(matches!(ran.status, Some(0 | 2)), "byte {at}: {ran:#?}");
        }
    }
}
