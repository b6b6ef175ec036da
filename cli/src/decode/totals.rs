//! The counts over a capture.

use std::collections::BTreeMap;
use std::fmt;

use plait_testbench::Description;
use plait_wire::Opcode;
use serde::{Serialize, Serializer};

use super::frame::{Frame, Icrc, is_marked};

/// docs/cli.md describes the keys.
#[derive(Default, Serialize)]
pub struct Totals {
    file: String,
    pub frames: u64,
    roce_frames: u64,
    multipath_frames: u64,
    bad_icrc: u64,
    malformed: u64,
    snapped: u64,
    trimmed: u64,
    marked: u64,
    pub unread: u64,
    #[serde(serialize_with = "by_name")]
    opcodes: BTreeMap<u8, u64>,
    pub error: Option<String>,
}

fn by_name<S: Serializer>(opcodes: &BTreeMap<u8, u64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(opcodes.iter().map(|(&code, count)| (Description::of_opcode(code), count)))
}

impl Totals {
    pub fn new(file: &str) -> Self {
        Self { file: file.into(), ..Self::default() }
    }

    pub fn add(&mut self, frame: &Frame<'_>) {
        self.frames += 1;
        self.unread += u64::from(frame.is_unread());
        let Frame::Packet { layers, roce: Some(roce), .. } = frame else { return };
        self.roce_frames += 1;
        self.bad_icrc += u64::from(roce.icrc == Icrc::Bad);
        self.snapped += u64::from(roce.icrc == Icrc::Snapped);
        self.trimmed += u64::from(roce.icrc == Icrc::Trimmed);
        self.malformed += u64::from(roce.is_malformed);
        self.marked += u64::from(is_marked(layers));
        if let Some(code) = roce.packet.map(|packet| packet.opcode()) {
            self.multipath_frames += u64::from(Opcode::new(code).is_some_and(|opcode| !opcode.is_rc()));
            *self.opcodes.entry(code).or_default() += 1;
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frames: {}, RoCE: {}, bad ICRC: {}", self.frames, self.roce_frames, self.bad_icrc)?;
        let rare = [
            ("malformed", self.malformed),
            ("trimmed", self.trimmed),
            ("snapped, so not checked", self.snapped),
            ("of an unknown link type", self.unread),
        ];
        rare.iter()
            .filter(|(_, count)| *count > 0)
            .try_for_each(|(what, count)| write!(f, ", {what}: {count}"))
    }
}
