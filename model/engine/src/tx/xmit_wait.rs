//! Finds the cycles in which the MAC refuses a beat though its line must be idle, as it is under a pause.

use plait_wire::LINE_OVERHEAD;

use crate::common::Pacer;
use crate::ports::Beat;

/// The MAC pads a frame to this.
const SHORTEST_FRAME: usize = 60;

#[derive(Debug)]
pub(crate) struct XmitWait {
    /// Open while the line has nothing left to carry.
    line: Pacer,
    /// In each of the last two cycles, the later first.
    refused: [bool; 2],
    started: bool,
}

impl XmitWait {
    pub fn new() -> Self {
        Self { line: Pacer::new(0), refused: [false; 2], started: false }
    }

    /// Ends a cycle in which the port showed `beat`. Returns whether it waited two cycles before.
    #[inline]
    pub fn tick(&mut self, rate: u32, beat: Option<&Beat>, ready: bool) -> bool {
        let waited = self.refused[1] && self.line.is_open();
        self.refused = [beat.is_some() && !ready, self.refused[0]];
        if let Some(beat) = beat.filter(|_| ready) {
            let len = usize::from(beat.len).max(if self.started { 0 } else { SHORTEST_FRAME });
            self.line.charge(if beat.last { len + LINE_OVERHEAD } else { len });
            self.started = !beat.last;
        }
        self.line.tick(rate);
        waited
    }
}
