//! A file as lines of words, however it was saved, and with bounded effort whatever it holds.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::str::SplitWhitespace;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::Error;
use crate::error::{Flaw, refuse};

/// The longest line. It has room for the ids of as many switches as a topology may have.
const MAX_LINE: usize = 1_000_000;
/// A file may have this many bytes of text, and [`BYTES_PER_RECORD`] more for each flow, trigger or link.
const BASE_BYTES: u64 = 8_000_000;
const BYTES_PER_RECORD: u64 = 256;

/// A cursor on the lines of a file that are neither blank nor `#` comments.
pub(crate) struct Text {
    reader: Box<dyn BufRead>,
    /// The present line without its comment, and the part that [`Text::next_word`] has not passed.
    line: String,
    unread: Range<usize>,
    number: u64,
    raw: Vec<u8>,
    follows_return: bool,
    consumed: u64,
    allowed: u64,
}

impl Text {
    /// Calls `parse` on the first line of a file, and adds the place to any flaw that it finds.
    pub fn read<T>(path: &Path, parse: impl FnOnce(&mut Self) -> Result<T, Flaw>) -> Result<T, Error> {
        let mut text = Self::open(path).map_err(|cause| Error::Open { path: path.to_owned(), cause })?;
        let start = |text: &mut Self| match text.advance()? {
            true => parse(text),
            false => refuse!("the file has no content"),
        };
        start(&mut text).map_err(|Flaw { line, reason }| Error::File {
            path: path.to_owned(),
            line: line.unwrap_or(text.number).max(1),
            reason,
        })
    }

    fn open(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let bytes: Box<dyn Read> = match file.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
            _ => Box::new(file),
        };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            reader: Box::new(BufReader::with_capacity(1 << 16, decoded)),
            line: String::new(),
            unread: 0..0,
            number: 0,
            raw: Vec::new(),
            follows_return: false,
            consumed: 0,
            allowed: BASE_BYTES,
        })
    }

    /// The present line. It is empty only at the end of the file.
    pub fn line(&self) -> &str {
        &self.line
    }

    /// Its number, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn words(&self) -> SplitWhitespace<'_> {
        self.line.split_whitespace()
    }

    /// Moves to the next line; false at the end of the file.
    pub fn advance(&mut self) -> Result<bool, Flaw> {
        self.line.clear();
        while self.line.is_empty() && self.fetch()? {
            if self.consumed > self.allowed {
                refuse!(
                    "the file is too long: the limit is 8 MB, and 256 bytes for each flow, trigger or link"
                );
            }
            let line = String::from_utf8_lossy(&self.raw);
            self.line.push_str(line.split_once('#').map_or(&*line, |(content, _)| content).trim());
        }
        self.unread = 0..self.line.len();
        Ok(!self.line.is_empty())
    }

    /// The next word, on this line or a later one.
    pub fn next_word(&mut self) -> Result<Option<&str>, Flaw> {
        if self.unread.is_empty() && !self.advance()? {
            return Ok(None);
        }
        let unread = self.line[self.unread.clone()].trim_start();
        let word = unread.split_whitespace().next();
        self.unread.start = self.unread.end - unread.len() + word.map_or(0, str::len);
        Ok(word)
    }

    /// Passes the words that are left on this line.
    pub fn pass_line(&mut self) {
        self.unread.start = self.unread.end;
    }

    /// Lets the file be longer by one record.
    pub fn count_record(&mut self) {
        self.allowed += BYTES_PER_RECORD;
    }

    /// Reads past the `declared` records, which also verifies a gzip checksum. If there are more, which
    /// `is_record` tells from prose, it returns a sentence that says so.
    pub fn surplus(
        &mut self,
        declared: usize,
        records: &str,
        is_record: impl Fn(&str) -> bool,
    ) -> Result<Option<String>, Flaw> {
        let mut more = u64::from(is_record(&self.line[self.unread.clone()]));
        self.allowed = self.consumed + BASE_BYTES;
        let qualifier = loop {
            match self.advance() {
                Ok(true) => more += u64::from(is_record(&self.line)),
                Ok(false) => break "",
                // Lowering the count is the usual way to run the start of a long trace.
                Err(_) if more > 0 && self.consumed > self.allowed => break " or more",
                Err(flaw) => return Err(flaw),
            }
        };
        let count = format!("The file's count of {records} is {declared}");
        Ok((more > 0).then(|| format!("{count}, so the {more}{qualifier} after that are ignored.")))
    }

    /// Puts the bytes up to the next LF, CRLF or CR in `raw`; false at the end of the file.
    fn fetch(&mut self) -> Result<bool, Flaw> {
        self.raw.clear();
        let flaw = |reason: String| Err(Flaw::at(self.number + 1, reason));
        loop {
            let buffer = match self.reader.fill_buf() {
                Ok([]) if self.raw.is_empty() => return Ok(false),
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(cause) => return flaw(format!("the file is damaged or cut short: {cause}")),
            };
            if std::mem::take(&mut self.follows_return) && buffer[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let length = buffer.iter().position(|byte| b"\n\r\0".contains(byte)).unwrap_or(buffer.len());
            let ending = buffer.get(length).copied();
            self.raw.extend_from_slice(&buffer[..length]);
            self.reader.consume(length + usize::from(ending.is_some()));
            match ending {
                Some(0) => return flaw("this is a binary file; expected text, or text in gzip".to_owned()),
                _ if self.raw.len() > MAX_LINE => {
                    return flaw("the line is over the limit of 1 MB".to_owned());
                }
                None => continue,
                Some(ending) => self.follows_return = ending == b'\r',
            }
            break;
        }
        self.number += 1;
        self.consumed += self.raw.len() as u64 + 1;
        Ok(true)
    }
}
