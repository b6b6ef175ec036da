//! A run as lines of text.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use plait_engine::ports::{Descriptor, Inputs, Outputs};
use plait_wire::host::{Command, Counter, Register, split_doorbell};
use plait_wire::{Observed, Vlan};

use super::Description;
use crate::Failure;

/// Ethernet and IPv4.
const BEFORE_UDP: usize = 34;

pub(crate) struct Events {
    path: PathBuf,
    file: BufWriter<File>,
    cycles: Range<u64>,
    /// The first write that failed.
    written: io::Result<()>,
}

impl Events {
    pub fn create(path: &Path, cycles: Range<u64>) -> Result<Self, Failure> {
        let mut file = BufWriter::new(File::create(path).map_err(|cause| Failure::file(path, cause))?);
        let written = writeln!(file, "{:>10} NIC event", "cycle");
        Ok(Self { path: path.to_owned(), file, cycles, written })
    }

    pub fn note(&mut self, cycle: u64, nic: Option<usize>, what: impl Display) {
        if self.written.is_ok() && self.cycles.contains(&cycle) {
            let nic = nic.map(|nic| nic.to_string()).unwrap_or_default();
            self.written = writeln!(self.file, "{cycle:>10} {nic:>3} {what}");
        }
    }

    pub fn frame(&mut self, cycle: u64, nic: usize, verb: &str, frame: &[u8]) {
        match frame.get(BEFORE_UDP + Vlan::len_of(Vlan::of(frame))..).and_then(Observed::new) {
            Some(packet) => self.note(cycle, Some(nic), format_args!("{verb} {}", Description(packet))),
            None => self.note(cycle, Some(nic), format_args!("{verb} a frame of {} bytes", frame.len())),
        }
    }

    /// A register that software has written, or read.
    pub fn access(&mut self, cycle: u64, nic: usize, verb: &str, address: u16, value: u32) {
        use Register::{CqDoorbell, ReceiveDoorbell, SendDoorbell};
        let counter = Counter::ALL.iter().find(|counter| counter.address() == address);
        let (queue, index) = split_doorbell(value);
        let what = match (Register::at(address), counter, Command::from_word(value)) {
            (Some(Register::Busy), ..) if value != 0 => return,
            (Some(Register::Command), _, Some((command, index))) => format!("command {command:?} {index}"),
            (Some(bell @ (SendDoorbell | ReceiveDoorbell | CqDoorbell)), ..) => {
                format!("{bell:?} {} to {index}", queue.0)
            }
            (Some(register), ..) => format!("{register:?} = {value:#x}"),
            (None, Some(counter), _) => format!("{counter:?} = {value}"),
            (None, None, _) => format!("{address:#x} = {value:#x}"),
        };
        self.note(cycle, Some(nic), format_args!("host {verb} {what}"));
    }

    /// What crosses the DMA ports in this cycle.
    pub fn ports(&mut self, cycle: u64, nic: usize, inputs: &Inputs, outputs: &Outputs) {
        if inputs.reset {
            return self.note(cycle, Some(nic), "is reset");
        }
        let read = outputs.read.filter(|_| inputs.read_ready).map(|read| ("read", read));
        let write = outputs.write.filter(|_| inputs.write_ready).map(|write| ("write", write));
        for (way, Descriptor { address, len, tag }) in read.into_iter().chain(write) {
            self.note(cycle, Some(nic), format_args!("DMA {way} tag={tag} address={address:#x} bytes={len}"));
        }
        let read = inputs.read_data.filter(|beat| beat.error).map(|beat| ("read", beat.tag));
        let write = inputs.write_status.filter(|status| status.error).map(|status| ("write", status.tag));
        for (way, tag) in read.into_iter().chain(write) {
            self.note(cycle, Some(nic), format_args!("DMA {way} tag={tag} fails"));
        }
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.written.and(self.file.flush()).map_err(|cause| Failure::file(&self.path, cause))
    }
}
