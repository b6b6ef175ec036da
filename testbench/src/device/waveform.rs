//! The model's ports as a VCD, with the names and the times of the RTL's.

use std::fs::File;
use std::io::{self, BufWriter};
use std::ops::Range;
use std::path::Path;

use plait_engine::ports::{Inputs, Outputs};
use plait_wire::TICK_NS;
use vcd::{IdCode, TimescaleUnit, Value, Writer};

use super::signals::{INPUTS, Level, OUTPUTS, Signal};

const PERIOD_NS: u64 = TICK_NS as u64;

struct Trace {
    code: IdCode,
    width: usize,
    drawn: Option<Level>,
}

pub(super) struct Waveform {
    /// The cycles that are not left out.
    pub drawn: Range<u64>,
    writer: Writer<BufWriter<File>>,
    clock: IdCode,
    /// The inputs, then the outputs.
    traces: Vec<Trace>,
    cycle: u64,
}

impl Waveform {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut writer = Writer::new(BufWriter::new(File::create(path)?));
        writer.timescale(1, TimescaleUnit::NS)?;
        writer.add_module("plait_engine")?;
        let clock = writer.add_wire(1, "clk_i")?;
        let inputs = INPUTS.iter().map(|&Signal(name, width, _)| (name, width));
        let outputs = OUTPUTS.iter().map(|&Signal(name, width, _)| (name, width));
        let declare =
            |(name, width)| Ok(Trace { code: writer.add_wire(width as u32, name)?, width, drawn: None });
        let traces = inputs.chain(outputs).map(declare).collect::<io::Result<_>>()?;
        writer.upscope()?;
        writer.enddefinitions()?;
        Ok(Self { drawn: 0..u64::MAX, writer, clock, traces, cycle: 0 })
    }

    /// Draws one cycle. The outputs of the first, which comes before reset, are undefined.
    pub fn draw(&mut self, inputs: &Inputs, outputs: &Outputs) -> io::Result<()> {
        let Self { drawn, writer, clock, traces, cycle: next } = self;
        let cycle = std::mem::replace(next, *next + 1);
        if !drawn.contains(&cycle) {
            return Ok(());
        }
        writer.timestamp(cycle * PERIOD_NS)?;
        writer.change_scalar(*clock, true)?;
        let driven = INPUTS.iter().map(|Signal(.., read)| read(inputs));
        let shown =
            OUTPUTS.iter().map(|Signal(.., read)| if cycle > 0 { read(outputs) } else { Level::UNDEFINED });
        for (trace, level) in traces.iter_mut().zip(driven.chain(shown)) {
            let bit = |index| level.bit(index).map_or(Value::X, Value::from);
            match trace.width {
                _ if trace.drawn.replace(level) == Some(level) => {}
                1 => writer.change_scalar(trace.code, bit(0))?,
                width => writer.change_vector(trace.code, (0..width).rev().map(bit))?,
            }
        }
        writer.timestamp(cycle * PERIOD_NS + PERIOD_NS / 2)?;
        writer.change_scalar(*clock, false)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
