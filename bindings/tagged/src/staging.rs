//! Room for the copies of hybrid messages.

use std::collections::BTreeMap;

use plait_driver::Segment;

#[derive(Debug)]
pub struct Staging {
    area: Segment,
    /// The end of each copy, by its start.
    taken: BTreeMap<u64, u64>,
}

impl Staging {
    pub fn new(area: Segment) -> Self {
        Self { area, taken: BTreeMap::new() }
    }

    /// The first gap that is wide enough.
    pub fn take(&mut self, length: u32) -> Option<Segment> {
        let (wanted, end) = (u64::from(length.max(1)), self.area.address + u64::from(self.area.length));
        let starts = [self.area.address].into_iter().chain(self.taken.values().copied());
        let mut gaps = starts.zip(self.taken.keys().copied().chain([end]));
        let (address, _) = gaps.find(|(start, end)| end - start >= wanted)?;
        self.taken.insert(address, address + wanted);
        Some(Segment { address, length, ..self.area })
    }

    pub fn give_back(&mut self, copy: Segment) {
        self.taken.remove(&copy.address);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_never_overlap_and_gaps_are_used_again() {
        let mut staging = Staging::new(Segment { address: 100, length: 10, key: 0 });
        let [first, second] = [4, 5].map(|length| staging.take(length).unwrap());
        assert_eq!((first.address, second.address, staging.take(2)), (100, 104, None));
        staging.give_back(first);
        assert_eq!(
            [3, 0, 1, 1].map(|length| Some(staging.take(length)?.address)),
            [Some(100), Some(103), Some(109), None]
        );
    }
}
