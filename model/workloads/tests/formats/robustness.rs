//! Every reader on files as people save them, and on files that are not what they should be.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

/// A reader, with all that it returns as text.
type Reader = fn(&[u8]) -> Result<String, Error>;

const TOPOLOGY: Reader = |bytes| topology_in(bytes).map(|loaded| format!("{loaded:?}"));
const WORKLOAD: Reader = |bytes| flows_in(bytes).map(|loaded| format!("{loaded:?}"));
const SIZES: Reader = |bytes| sizes_in(bytes).map(|loaded| format!("{loaded:?}"));
const SAMPLES: [(Reader, &str); 5] =
    [(TOPOLOGY, LINKS), (TOPOLOGY, TIERS), (WORKLOAD, FLOWS), (WORKLOAD, MATRIX), (SIZES, CDF)];

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    for (read, clean) in SAMPLES {
        let (head, tail) = clean.split_at(9);
        let prose =
            "\nNodes are numbered from 0\n2 racks, src->dst\ntrigger order is kept\n...\nTier 0 is the leaf";
        let variants: [Vec<u8>; 13] = [
            clean.replace('\n', "\r\n").into(),
            clean.replace('\n', "\r").into(),
            format!("\u{feff}{clean}").into(),
            format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            clean.replace(' ', "\t").into(),
            clean.replace(' ', " \u{a0}").into(),
            format!("\n{}", clean.replace('\n', " \n\t\n\n  ")).into(),
            clean.trim_end().into(),
            format!("# 1 2 3\n{}", clean.replace('\n', " # 4\n")).into(),
            format!("{clean}{prose}").into(),
            [clean.as_bytes(), b"caf\xe9 in Latin-1"].concat(),
            gzip(format!("\u{feff}{clean}")),
            [gzip(head), gzip(tail)].concat(),
        ];
        let expected = read(clean.as_bytes()).unwrap();
        for variant in variants {
            let shown = String::from_utf8_lossy(&variant);
            assert_eq!(read(&variant).map_err(|error| error.to_string()), Ok(expected.clone()), "{shown}");
        }
    }
}

#[test]
fn line_numbers_are_those_of_an_editor() {
    for ending in ["\n", "\r\n", "\r"] {
        assert_refused_at(flows_in(["# a", "1", "", "0 0 3 1 0"].join(ending)), 4, "itself");
    }
}

#[test]
fn a_file_of_another_kind_is_refused() {
    for (read, own) in [(TOPOLOGY, 0..2), (WORKLOAD, 2..4), (SIZES, 4..5)] {
        for (index, (_, sample)) in SAMPLES.iter().enumerate() {
            assert_eq!(read(sample.as_bytes()).is_ok(), own.contains(&index), "{sample}");
        }
    }
}

#[test]
fn empty_binary_and_endless_files_are_refused() {
    for read in [TOPOLOGY, WORKLOAD, SIZES] {
        assert_refused_at(read(b""), 1, "no content");
        assert_refused_at(read(b"\x7fELF\x02\x01\0\0"), 1, "binary");
        assert_refused_at(read(&[b'1'; 2_000_000]), 1, "limit of 1 MB");
    }
    assert_refused(topology(std::env::temp_dir()), "cannot read");
    if cfg!(unix) {
        assert_refused(topology("/dev/zero"), "/dev/zero, line 1: this is a binary file");
    }
}

#[test]
fn gzip_bombs_are_refused_after_the_first_megabytes() {
    let gigabyte = gzip(format!("{:999}\n", "").repeat(1000)).repeat(1000);
    for (read, clean) in SAMPLES {
        assert_refused(read(&[&gzip(clean), &gigabyte[..]].concat()), "the limit is 8 MB");
    }
}

#[test]
fn damaged_gzip_is_refused_even_when_every_record_was_read() {
    for (read, clean) in SAMPLES {
        let mut bytes = gzip(clean);
        let checksum = bytes.len() - 8;
        assert_refused(read(&bytes[..checksum]), "damaged or cut short");
        bytes[checksum] ^= 1;
        assert_refused(read(&bytes), "damaged or cut short");
    }
}

#[test]
fn messages_show_little_of_a_files_text_and_no_control_characters() {
    let message = flows_in(format!("1\n0 1 3 \x1b[2J{} 0", "x".repeat(9999))).unwrap_err().to_string();
    assert!(message.contains("\\u{1b}[2Jxx") && message.len() < 300, "{message}");
}

#[rustfmt::skip]
const SPLINTERS: [&str; 24] = [
    "", "0", "1", "2", "3", "-1", "0.5", "1e308", "1e-320", "nan", "inf", "100000", "500000", "4294967296",
    "18446744073709551615", "\n", "#", "->", "é", "\u{a0}", "trigger", "Tier", "msg", "1e19s",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_file_is_read_or_refused_at_one_of_its_lines(
        (read, clean) in select(&SAMPLES[..]),
        words in prop::collection::vec((any::<Index>(), select(&SPLINTERS[..])), 0..4),
        bytes in prop::collection::vec((any::<Index>(), any::<u8>()), 0..2),
        cut in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let mut pieces = Vec::from_iter(clean.split_inclusive([' ', '\n']).map(str::to_owned));
        for (index, word) in words {
            let piece = index.get_mut(&mut pieces);
            piece.replace_range(..piece.len() - 1, word);
        }
        let mut content = pieces.concat().into_bytes();
        bytes.into_iter().for_each(|(index, byte)| *index.get_mut(&mut content) = byte);
        content.truncate(cut.map_or(usize::MAX, |index| index.index(content.len())));
        if let Err(error) = read(&content) {
            let lines = 1..=content.split(|byte| b"\r\n".contains(byte)).count() as u64;
            prop_assert!(matches!(error, Error::File { line, .. } if lines.contains(&line)), "{error}");
        }
    }
}
