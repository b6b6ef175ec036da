//! The bytes that a host expects, against which every DMA write of a payload is checked as it lands.

use std::collections::BTreeMap;
use std::ops::Range;

use rangemap::RangeSet;

use super::Word;
use crate::Fault;
use crate::failure::require;

/// The pseudo-random bytes that a source holds at a bus address.
pub(crate) fn pattern(address: u64, len: usize) -> Vec<u8> {
    let fold = |value: u64| (value ^ value >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let skipped = (address % 8) as usize;
    let mut bytes = vec![0; (skipped + len).next_multiple_of(8)];
    for (word, index) in bytes.chunks_exact_mut(8).zip(address / 8..) {
        let mixed = fold(fold(!index));
        word.copy_from_slice(&(mixed ^ mixed >> 32).to_le_bytes());
    }
    bytes.truncate(skipped + len);
    bytes.drain(..skipped);
    bytes
}

/// Where a message's bytes come from.
#[derive(Clone, Copy, Debug)]
enum Origin {
    /// This bus address on the other host.
    Source(u64),
    /// The value that an atomic finds.
    Value(u64),
}

impl Origin {
    fn bytes(self, offset: u64, len: usize) -> Vec<u8> {
        match self {
            Self::Source(address) => pattern(address + offset, len),
            Self::Value(value) => value.to_le_bytes()[offset as usize..][..len].to_vec(),
        }
    }
}

#[derive(Debug)]
struct Expected {
    len: u64,
    origin: Origin,
    /// Offsets written so far.
    landed: RangeSet<u64>,
    sealed: bool,
}

/// The messages on their way to one host, by bus address. Every other byte is a guard byte.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Payload bytes that have landed, ever.
    pub landed_bytes: u64,
    /// The words on which the other host's atomics work.
    pub words: BTreeMap<u64, Word>,
    messages: BTreeMap<u64, Expected>,
}

impl Ledger {
    pub fn expect(&mut self, address: u64, len: u64, source: u64) {
        self.expect_from(address, len, Origin::Source(source));
    }

    /// Expects the result of an atomic.
    pub fn expect_value(&mut self, address: u64, value: u64) {
        self.expect_from(address, size_of::<u64>() as u64, Origin::Value(value));
    }

    fn expect_from(&mut self, address: u64, len: u64, origin: Origin) {
        self.messages.insert(address, Expected { len, origin, landed: RangeSet::new(), sealed: false });
    }

    /// Turns what has not landed of a message into guard bytes.
    pub fn seal(&mut self, address: u64) {
        self.messages.entry(address).and_modify(|message| message.sealed = true);
    }

    /// Turns a whole message into guard bytes.
    pub fn forget(&mut self, address: u64) {
        self.messages.remove(&address);
    }

    /// The offset of the first byte of a message that has not landed; 0 if none of it was expected.
    pub fn first_missing(&self, address: u64) -> Option<u64> {
        let Some(message) = self.messages.get(&address) else { return Some(0) };
        message.landed.gaps(&(0..message.len)).next().map(|gap| gap.start)
    }

    /// Whether these bytes of a message have all landed.
    pub fn has_landed(&self, address: u64, range: &Range<u64>) -> bool {
        self.messages.get(&address).is_some_and(|message| message.landed.gaps(range).next().is_none())
    }

    pub fn land(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        if let Some(word) = self.words.get_mut(&address) {
            return word.land(bytes);
        }
        let len = bytes.len() as u64;
        let nearest = self.messages.range_mut(..=address).next_back();
        let Some((start, message)) =
            nearest.filter(|(start, m)| !m.sealed && address + len <= *start + m.len)
        else {
            let what = "touches guard bytes, or a message that is complete, refused or abandoned";
            return Err(Fault::Memory(format!("a DMA write of {len} bytes at {address:#x} {what}")));
        };
        let offset = address - start;
        let range = offset..offset + len;
        require!(!message.landed.overlaps(&range), Memory, "bytes {range:?} of a message were written twice");
        let posted = message.origin.bytes(offset, bytes.len());
        if posted != bytes {
            let right = posted.iter().zip(bytes).take_while(|(posted, written)| posted == written).count();
            let (at, posted, written) = (offset + right as u64, posted[right], bytes[right]);
            return Err(Fault::Memory(format!(
                "byte {at} of a message is {written:#04x}, not {posted:#04x}"
            )));
        }
        message.landed.insert(range);
        self.landed_bytes += len;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Expects 100 bytes from address 5 at address 1,000.
    fn ledger() -> Ledger {
        let mut ledger = Ledger::default();
        ledger.expect(1000, 100, 5);
        ledger
    }

    fn complaint(result: Result<(), Fault>) -> String {
        result.unwrap_err().to_string()
    }

    #[test]
    fn message_is_whole_once_every_piece_has_landed() {
        let mut ledger = ledger();
        ledger.land(1060, &pattern(65, 40)).unwrap();
        ledger.land(1000, &pattern(5, 59)).unwrap();
        assert_eq!(ledger.first_missing(1000), Some(59));
        ledger.land(1059, &pattern(64, 1)).unwrap();
        assert_eq!(ledger.first_missing(1000), None);
    }

    #[test]
    fn atomic_result_must_be_the_value_found() {
        let mut ledger = Ledger::default();
        ledger.expect_value(1000, 0x0102);
        assert_eq!(complaint(ledger.land(1000, &[2, 0])), "byte 1 of a message is 0x00, not 0x01");
        ledger.land(1000, &0x0102u64.to_le_bytes()).unwrap();
        assert_eq!(ledger.first_missing(1000), None);
    }

    #[test]
    fn wrong_repeated_and_stray_bytes_are_reported() {
        let mut ledger = ledger();
        assert!(complaint(ledger.land(1000, &pattern(6, 10))).starts_with("byte 0 of a message is"));
        assert!(complaint(ledger.land(999, &pattern(4, 10))).contains("guard bytes"));
        assert!(complaint(ledger.land(1091, &pattern(96, 10))).contains("guard bytes"));
        ledger.land(1000, &pattern(5, 10)).unwrap();
        assert!(complaint(ledger.land(1009, &pattern(14, 2))).contains("written twice"));
        ledger.seal(1000);
        assert!(complaint(ledger.land(1010, &pattern(15, 2))).contains("abandoned"));
    }
}
