//! The records of a pcap or pcapng stream, one at a time.

use std::io::{self, Cursor, ErrorKind, Read};
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use pcap_file::pcap::PcapReader;
use pcap_file::pcapng::PcapNgReader;
use pcap_file::pcapng::blocks::interface_description::{
    InterfaceDescriptionBlock, InterfaceDescriptionOption,
};
use pcap_file::pcapng::blocks::{ENHANCED_PACKET_BLOCK, PACKET_BLOCK, SIMPLE_PACKET_BLOCK};
use pcap_file::{Endianness, PcapError, TsResolution};

const NANOS: u128 = 1_000_000_000;

type Source = Box<dyn Read>;

/// One captured frame.
pub struct Record {
    /// Its stamp, if it has one.
    pub at: Option<Duration>,
    /// The LINKTYPE number of its first header.
    pub link: u16,
    pub bytes: Vec<u8>,
    /// A snap length has cut it.
    pub is_snapped: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error("it is empty")]
    Empty,
    #[error("it is not a capture in pcap or pcapng format, plain or gzipped")]
    Foreign,
    #[error("the file is cut short, or a record's length is damaged")]
    Cut,
    #[error("the file is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Unreadable(io::Error),
}

impl From<io::Error> for CaptureError {
    fn from(cause: io::Error) -> Self {
        if cause.kind() == ErrorKind::UnexpectedEof { Self::Cut } else { Self::Unreadable(cause) }
    }
}

impl From<PcapError> for CaptureError {
    fn from(cause: PcapError) -> Self {
        match cause {
            PcapError::IoError(cause) => cause.into(),
            cause => Self::Damaged(cause.to_string()),
        }
    }
}

pub enum Capture {
    Pcap(PcapReader<Source>),
    PcapNg(PcapNgReader<Source>),
}

/// The first four bytes of a stream, and the whole stream.
fn peek(mut source: Source) -> io::Result<(Vec<u8>, Source)> {
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(source))))
}

impl Capture {
    /// The format is told by content.
    pub fn new(source: impl Read + 'static) -> Result<Self, CaptureError> {
        let (mut magic, mut source) = peek(Box::new(source))?;
        if magic.starts_with(&[0x1f, 0x8b]) {
            (magic, source) = peek(Box::new(MultiGzDecoder::new(source)))?;
        }
        match magic[..] {
            [] => Err(CaptureError::Empty),
            [0x0a, 0x0d, 0x0d, 0x0a] => Ok(Self::PcapNg(PcapNgReader::new(source)?)),
            [0xa1, 0xb2, 0xc3, 0xd4] | [0xd4, 0xc3, 0xb2, 0xa1] => Ok(Self::Pcap(PcapReader::new(source)?)),
            [0xa1, 0xb2, 0x3c, 0x4d] | [0x4d, 0x3c, 0xb2, 0xa1] => Ok(Self::Pcap(PcapReader::new(source)?)),
            _ => Err(CaptureError::Foreign),
        }
    }

    pub fn next(&mut self) -> Result<Option<Record>, CaptureError> {
        match self {
            Self::Pcap(reader) => next_in_pcap(reader),
            Self::PcapNg(reader) => next_in_pcapng(reader),
        }
    }
}

/// Raw records are read, since the library's checked ones refuse a frame that a snap length has cut.
fn next_in_pcap(reader: &mut PcapReader<Source>) -> Result<Option<Record>, CaptureError> {
    let header = reader.header();
    let Some(packet) = reader.next_raw_packet().transpose()? else { return Ok(None) };
    let fraction = match header.ts_resolution {
        TsResolution::MicroSecond => Duration::from_micros(packet.ts_frac.into()),
        TsResolution::NanoSecond => Duration::from_nanos(packet.ts_frac.into()),
    };
    Ok(Some(Record {
        at: Some(Duration::from_secs(packet.ts_sec.into()) + fraction),
        // The upper bits tell of an FCS.
        link: u32::from(header.datalink) as u16,
        is_snapped: packet.incl_len < packet.orig_len,
        bytes: packet.data.into_owned(),
    }))
}

/// Raw blocks are read, so that nothing depends on a frame's comments or on blocks of other kinds.
fn next_in_pcapng(reader: &mut PcapNgReader<Source>) -> Result<Option<Record>, CaptureError> {
    while let Some(block) = reader.next_raw_block().transpose()? {
        if [ENHANCED_PACKET_BLOCK, SIMPLE_PACKET_BLOCK, PACKET_BLOCK].contains(&block.type_) {
            let (kind, body) = (block.type_, block.body.into_owned());
            let fault = || CaptureError::Damaged("a frame overruns its block, or has no interface".into());
            return packet_block(reader, kind, &body).ok_or_else(fault).map(Some);
        }
    }
    Ok(None)
}

fn packet_block(reader: &PcapNgReader<Source>, kind: u32, body: &[u8]) -> Option<Record> {
    let field = |at: usize, len: usize| {
        let (bytes, shift_in) = (body.get(at..at + len)?.iter(), |sum, &byte| sum << 8 | usize::from(byte));
        Some(match reader.section().endianness {
            Endianness::Big => bytes.fold(0, shift_in),
            Endianness::Little => bytes.rfold(0, shift_in),
        })
    };
    let (interface, at, data, captured, sent);
    if kind == SIMPLE_PACKET_BLOCK {
        (interface, at, sent) = (reader.interfaces().first()?, None, field(0, 4)?);
        let limit = if interface.snaplen == 0 { sent } else { interface.snaplen as usize };
        (data, captured) = (&body[4..], sent.min(limit));
    } else {
        interface = reader.interfaces().get(field(0, if kind == PACKET_BLOCK { 2 } else { 4 })?)?;
        at = time(interface, (field(4, 4)? as u64) << 32 | field(8, 4)? as u64);
        (captured, sent, data) = (field(12, 4)?, field(16, 4)?, &body[20..]);
    }
    let (link, bytes) = (u32::from(interface.linktype) as u16, data.get(..captured)?.to_vec());
    Some(Record { at, link, bytes, is_snapped: captured < sent })
}

/// An interface counts time in a negative power of ten or of two, from an offset in seconds.
fn time(interface: &InterfaceDescriptionBlock<'_>, count: u64) -> Option<Duration> {
    let (mut per_second, mut offset) = (1_000_000, 0);
    for option in &interface.options {
        match *option {
            InterfaceDescriptionOption::IfTsResol(power @ ..0x80) => {
                per_second = 10u128.checked_pow(power.into())?
            }
            InterfaceDescriptionOption::IfTsResol(power) => per_second = 1 << (power - 0x80),
            InterfaceDescriptionOption::IfTsOffset(seconds) => offset = seconds.cast_signed(),
            _ => {}
        }
    }
    let nanos = u128::from(count) * NANOS / per_second;
    Some(Duration::new(((nanos / NANOS) as u64).checked_add_signed(offset)?, (nanos % NANOS) as u32))
}
