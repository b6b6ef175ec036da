//! The placement bitmap: which PSNs past the cumulative one are in memory.

use plait_wire::Psn;

use crate::bits::PsnBits;

/// Where a PSN stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Placed already.
    Placed,
    /// Inside the bitmap and not placed.
    Missing,
    /// Past the end of the bitmap.
    Beyond,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RxBitmap {
    size: u32,
    cumulative: Psn,
    /// How far past `cumulative` the highest placed PSN is; zero if there is none.
    highest: u32,
    placed: PsnBits,
    /// The placed packets that complete a receive entry.
    completing: PsnBits,
}

impl RxBitmap {
    pub fn new(first: Psn, size: u32) -> Self {
        Self { size, cumulative: first, ..Self::default() }
    }

    /// Starts afresh, from this PSN.
    pub fn restart(&mut self, first: Psn) {
        *self = Self::new(first, self.size);
    }

    pub fn cumulative(&self) -> Psn {
        self.cumulative
    }

    pub fn standing(&self, psn: Psn) -> Standing {
        match psn.ahead_of(self.cumulative) {
            _ if psn.is_before(self.cumulative) => Standing::Placed,
            at if at >= self.size => Standing::Beyond,
            at if self.placed.get(at) => Standing::Placed,
            _ => Standing::Missing,
        }
    }

    /// How far `psn` is behind the highest PSN placed.
    pub fn lag(&self, psn: Psn) -> u16 {
        self.highest.saturating_sub(psn.ahead_of(self.cumulative)) as u16
    }

    /// The 64 bits that end with that of `psn`. All are zero if `psn` is outside the bitmap.
    pub fn neighbours(&self, psn: Psn) -> u64 {
        match psn.ahead_of(self.cumulative) {
            at if at >= self.size => 0,
            at => self.placed.ending_at(at),
        }
    }

    /// Records a PSN that was [`Standing::Missing`].
    pub fn place(&mut self, psn: Psn, completes_entry: bool) {
        let at = psn.ahead_of(self.cumulative);
        self.placed.set(at, true);
        self.completing.set(at, completes_entry);
        self.highest = self.highest.max(at);
    }

    /// Moves the cumulative PSN to the first hole. Returns how many receive entries that completes.
    pub fn slide(&mut self) -> u16 {
        if !self.placed.get(0) {
            return 0;
        }
        let run = (!self.placed).first();
        self.placed = self.placed >> run;
        self.cumulative = self.cumulative + run;
        self.highest = self.highest.saturating_sub(run);
        if self.completing.is_empty() {
            return 0;
        }
        let completed = self.completing.below(run).count();
        self.completing = self.completing >> run;
        completed as u16
    }
}
