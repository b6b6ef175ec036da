//! A token bucket.

/// Rates and debts are in these parts of a byte.
const BYTE: u32 = 256;
/// Past this debt, which is 8 MB, charges are forgiven.
const MOST_DEBT: u32 = 1 << 31;

/// Open while everything charged has been paid for. A charge shows two cycles later.
#[derive(Debug)]
pub(crate) struct Pacer {
    debt: u32,
    burst: u32,
    /// Bytes charged in this cycle and in the one before.
    charges: [u32; 2],
}

impl Pacer {
    /// An idle pacer saves up `burst` bytes.
    pub fn new(burst: u32) -> Self {
        Self { debt: 0, burst, charges: [0; 2] }
    }

    pub fn is_open(&self) -> bool {
        self.debt <= self.burst * BYTE
    }

    pub fn charge(&mut self, bytes: usize) {
        self.charges[0] += bytes as u32;
    }

    /// Ends the cycle.
    pub fn tick(&mut self, rate: u32) {
        let charge = if self.debt < MOST_DEBT { self.charges[1] * BYTE } else { 0 };
        self.debt = self.debt.saturating_sub(rate) + charge;
        self.charges = [0, self.charges[0]];
    }
}
