//! The placement bitmap: which PSNs past the cumulative one are in memory.

use plait_wire::Psn;

use crate::{PsnBits, below};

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

#[derive(Clone, Debug, Default)]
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

    pub fn cumulative(&self) -> Psn {
        self.cumulative
    }

    pub fn standing(&self, psn: Psn) -> Standing {
        match psn.ahead_of(self.cumulative) {
            _ if psn.is_before(self.cumulative) => Standing::Placed,
            at if at >= self.size => Standing::Beyond,
            at if self.placed.bit(at as usize) => Standing::Placed,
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
            at if at < 63 => self.placed.as_limbs()[0] << (63 - at),
            at => (self.placed >> (at - 63) as usize).as_limbs()[0],
        }
    }

    /// Records a PSN that was [`Standing::Missing`].
    pub fn place(&mut self, psn: Psn, completes_entry: bool) {
        let at = psn.ahead_of(self.cumulative);
        self.placed.set_bit(at as usize, true);
        self.completing.set_bit(at as usize, completes_entry);
        self.highest = self.highest.max(at);
    }

    /// Moves the cumulative PSN to the first hole. Returns how many receive entries that completes.
    pub fn slide(&mut self) -> u16 {
        let run = self.placed.trailing_ones();
        let completed = below(self.completing, run as u32).count_ones();
        self.placed >>= run;
        self.completing >>= run;
        self.cumulative = self.cumulative + run as u32;
        self.highest = self.highest.saturating_sub(run as u32);
        completed as u16
    }
}
