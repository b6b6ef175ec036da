//! Frames to and from pcap files.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pcap_file::pcap::{PcapPacket, PcapReader, PcapWriter};
use tempfile::{NamedTempFile, TempPath};

/// Puts Ethernet frames, a microsecond apart, in a file that is removed when the path is dropped.
pub fn write_pcap(frames: impl IntoIterator<Item: AsRef<[u8]>>) -> TempPath {
    let mut writer = PcapWriter::new(NamedTempFile::with_suffix(".pcap").unwrap()).unwrap();
    for (micros, frame) in (0..).zip(frames) {
        let (at, frame) = (Duration::from_micros(micros), frame.as_ref());
        writer.write_packet(&PcapPacket::new(at, frame.len() as u32, frame)).unwrap();
    }
    writer.into_writer().into_temp_path()
}

/// Every frame in a pcap file.
pub fn read_pcap(path: &Path) -> Vec<Vec<u8>> {
    let mut reader = PcapReader::new(File::open(path).unwrap()).unwrap();
    std::iter::from_fn(|| Some(reader.next_raw_packet()?.unwrap().data.into_owned())).collect()
}

/// The captures of Linux Soft-RoCE in `../shared/data/softroce`, which is not part of the repository.
/// If that folder is absent, this says that the test is skipped.
pub fn softroce_captures() -> Option<Vec<PathBuf>> {
    let folder = crate::tools::in_repository("../shared/data/softroce");
    let Ok(entries) = fs::read_dir(&folder) else {
        // Unlike `eprintln!`, this is not hidden when the test passes.
        writeln!(io::stderr(), "SKIPPED: there are no Soft-RoCE captures in {}", folder.display()).ok();
        return None;
    };
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension() == Some("pcap".as_ref()));
    paths.sort();
    assert!(!paths.is_empty(), "there is no pcap in {}", folder.display());
    Some(paths)
}
