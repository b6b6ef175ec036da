//! `plait decode`.

mod capture;
mod frame;
mod line;
mod totals;

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use self::capture::Capture;
use self::frame::Frame;
use self::line::Line;
use self::totals::Totals;
use crate::console::{self, Error};

#[derive(clap::Args)]
pub struct Flags {
    /// A pcap or pcapng file, gzipped or not; `-` is standard input
    file: PathBuf,
    /// Print the totals as one JSON object, in place of a line for each frame
    #[arg(long)]
    json: bool,
}

pub fn main(Flags { file, json }: &Flags) -> Result<(), Error> {
    let is_stdin = file == Path::new("-");
    let name = if is_stdin { "standard input".into() } else { file.display().to_string() };
    let refuse = |cause: &dyn std::fmt::Display| Error::input(format!("{name}: {cause}"));
    let capture = if is_stdin {
        Capture::new(io::stdin().lock())
    } else {
        Capture::new(File::open(file).map_err(|cause| refuse(&cause))?)
    };
    let capture = capture.map_err(|cause| refuse(&cause))?;

    let mut totals = Totals::new(&name);
    // A pipe may be a live capture, whose lines should not wait in a buffer.
    let buffer = if !is_stdin && file.is_file() { 1 << 16 } else { 0 };
    let mut out = BufWriter::with_capacity(buffer, io::stdout().lock());
    match decode(capture, &mut totals, (!json).then_some(&mut out)) {
        Err(cause) if cause.kind() == ErrorKind::BrokenPipe => return Ok(()),
        Err(cause) => return Err(Error::failed(format!("cannot write to standard output: {cause}"))),
        Ok(()) if *json => console::print_json(&totals)?,
        Ok(()) => console::note(&totals),
    }
    totals.error.map_or(Ok(()), |cause| Err(refuse(&cause)))
}

#[cfg(feature = "fuzzing")]
pub fn describe(source: impl io::Read + 'static, out: &mut impl Write) {
    let mut totals = Totals::new("capture");
    drop(Capture::new(source).map(|capture| decode(capture, &mut totals, Some(&mut *out))));
    drop(writeln!(out, "{totals} {}", serde_json::json!(totals)));
}

/// Counts the frames, and describes them if there is an `out`. An error in the capture goes in the totals.
fn decode(mut capture: Capture, totals: &mut Totals, mut out: Option<&mut impl Write>) -> io::Result<()> {
    let mut foreign_link = None;
    totals.error = loop {
        let record = match capture.next() {
            Ok(Some(record)) => record,
            Ok(None) => break foreign_link.filter(|_| totals.unread == totals.frames),
            Err(cause) => break Some(format!("after frame {}, {cause}", totals.frames)),
        };
        let frame = Frame::new(&record);
        totals.add(&frame);
        if frame.is_unread() {
            foreign_link.get_or_insert_with(|| {
                format!("its link type is {}, which is not Ethernet, Linux cooked or raw IP", record.link)
            });
        }
        if let Some(out) = &mut out {
            writeln!(out, "{}", Line { number: totals.frames, record: &record, frame: &frame })?;
        }
    };
    out.map_or(Ok(()), Write::flush)
}
