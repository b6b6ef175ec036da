//! A packet's bytes in a message of one or more segments, and the part that lies in each.

use plait_wire::host::{Rights, SEGMENTS, Segment};
use rand::Rng;

use super::{Fields, Unit, fields, layout};

/// `mishap_e`, less its first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Access = 1,
    Length,
    Dma,
}

pub fn mishap(mishap: Option<Mishap>) -> Fields {
    fields().with("mishap", 2, mishap.map_or(0, |mishap| mishap as u8))
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The bus address of the segments. With no list there is only the first.
    pub list: Option<u64>,
    pub unreadable: bool,
    pub segments: [Segment; SEGMENTS],
    pub offset: u32,
    pub len: u32,
    /// It must end where its segments do.
    pub exact: bool,
    pub right: Rights,
    pub domain: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub segment: Segment,
    pub skip: u32,
    pub len: u32,
}

impl Extent {
    /// Its segments end at, next to and between its own ends, and some are empty. Their keys and addresses
    /// are noise. Now and then the list is too short.
    pub fn random(unit: &mut Unit) -> Self {
        let [listed, unreadable, exact, far] = unit.toss([65, 4, 30, 15]);
        let offset = 256 * unit.noise.random_range(0..if far { 1 << 23 } else { 3 });
        let [short, long] = [200, 4096].map(|most| unit.noise.random_range(1..=most));
        let len = unit.pick(&[0, 4096, long, short, short, short, short]);
        let (end, inside) = (offset + len, offset..=offset + len);
        let beyond = unit.noise.random_range(end..=u32::MAX);
        let total = unit.pick(&[end, end, end, end, end + 1, beyond, end.saturating_sub(listed.into())]);

        let mut ends = [total; SEGMENTS];
        for cut in ends.iter_mut().skip(1).filter(|_| listed) {
            let [before, within] = [0..=offset, inside.clone()].map(|range| unit.noise.random_range(range));
            *cut = total.min(unit.pick(&[0, before, offset, offset + 1, within, within, within, end, total]));
        }
        ends.sort_unstable();
        let mut start = 0;
        let segments = ends.map(|end| {
            let (address, key) = unit.noise.random();
            Segment { address, key, length: end - std::mem::replace(&mut start, end) }
        });
        let right = Rights::from_bits_truncate(1 << unit.noise.random_range(0..5));
        let (list, domain) = (listed.then(|| unit.noise.random()), unit.noise.random());
        Self { list, unreadable: listed && unreadable, segments, offset, len, exact, right, domain }
    }

    /// `extent_t`.
    pub fn fields(&self) -> Fields {
        let Segment { address, length, key } = self.segments[0];
        let message = layout::message(self.offset, self.list.unwrap_or(address), key, length);
        fields()
            .with("listed", 1, self.list.is_some())
            .and(if self.list.is_some() { message.ignoring("key").ignoring("length") } else { message })
            .with("len", 13, self.len)
            .with("exact", 1, self.exact)
            .and(layout::rights(self.right))
            .with("domain", 16, self.domain)
    }

    /// At least one part, which may be empty. A mishap is the last, in place of the part where it shows.
    pub fn parts(&self) -> Vec<Result<Part, Mishap>> {
        if self.unreadable {
            return vec![Err(Mishap::Dma)];
        }
        let (from, to) = (self.offset, self.offset + self.len);
        let (mut parts, mut total) = (Vec::new(), 0);
        for segment in self.segments {
            let (first, end) = (from.max(total), to.min(total + segment.length));
            parts.push((first < end).then(|| Part { segment, skip: first - total, len: end - first }));
            total += segment.length;
        }
        if total < to {
            parts.pop();
            return parts.into_iter().flatten().map(Ok).chain([Err(Mishap::Length)]).collect();
        }
        let mut parts: Vec<_> = parts.into_iter().flatten().map(Ok).collect();
        let last = parts.pop().unwrap_or(Ok(Part { segment: Segment::default(), skip: 0, len: 0 }));
        parts.push(if self.exact && total > to { Err(Mishap::Length) } else { last });
        parts
    }
}
