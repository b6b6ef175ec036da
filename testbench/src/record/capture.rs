//! Copies of the frames that leave the NICs, and of their DMA descriptors.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pcap_file::TsResolution;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapWriter};
use plait_fabric::Time;

use crate::Failure;

/// A frame as it left a NIC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Captured {
    /// When its last bit left.
    pub at: Time,
    /// The NIC that sent it.
    pub nic: usize,
    /// From the destination MAC to the ICRC, and the padding of a frame shorter than 60 bytes.
    pub bytes: Vec<u8>,
}

/// A DMA that a host has taken from its engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dma {
    /// It writes to the host's memory, and does not read it.
    pub is_write: bool,
    /// The bus address of its first byte.
    pub address: u64,
    /// How many bytes.
    pub len: u16,
}

/// A pcap file with nanosecond stamps.
pub(crate) struct Pcap {
    path: PathBuf,
    writer: PcapWriter<BufWriter<File>>,
    cycles: Range<u64>,
}

impl Pcap {
    pub fn create(path: &Path, cycles: Range<u64>) -> Result<Self, Failure> {
        let file = File::create(path).map_err(|cause| Failure::file(path, cause))?;
        let header = PcapHeader { ts_resolution: TsResolution::NanoSecond, ..PcapHeader::default() };
        let writer = PcapWriter::with_header(BufWriter::new(file), header);
        Ok(Self {
            path: path.to_owned(),
            writer: writer.map_err(|cause| Failure::file(path, cause))?,
            cycles,
        })
    }

    pub fn write(&mut self, Captured { at, bytes, .. }: &Captured) -> Result<(), Failure> {
        if !self.cycles.contains(&(at.0 / Time::CYCLE.0)) {
            return Ok(());
        }
        let packet =
            PcapPacket::new(Duration::from_nanos(at.0 / Time::from_ns(1).0), bytes.len() as u32, bytes);
        self.writer.write_packet(&packet).map(drop).map_err(|cause| Failure::file(&self.path, cause))
    }

    pub fn finish(self) -> Result<(), Failure> {
        self.writer.into_writer().flush().map_err(|cause| Failure::file(&self.path, cause))
    }
}
