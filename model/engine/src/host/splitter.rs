//! Cuts an extent where its segments end.

use plait_wire::host::{SEGMENTS, Segment};

use crate::items::{Extent, Mishap, Place};
use crate::ports::Row;

/// The part of an extent that lies in one segment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub segment: Segment,
    /// Bytes of the segment before it.
    pub skip: u32,
    pub len: u32,
    pub last: bool,
    pub mishap: Option<Mishap>,
}

/// How far the oldest extent has come.
#[derive(Debug, Default)]
pub(super) struct Splitter {
    index: usize,
    /// The bytes of the segments passed, and those of the extent that lay in them.
    passed: u32,
    taken: u32,
}

impl Splitter {
    /// Looks at one more segment. There is no part if the extent does not touch it.
    pub fn step(&mut self, extent: &Extent, list: &Row, unreadable: bool) -> Option<Part> {
        let (skip, len) = (extent.offset.saturating_sub(self.passed), extent.len - self.taken);
        let mut part = Part { segment: Segment::default(), skip, len, last: true, mishap: None };
        match extent.place {
            // Whoever gives an extent with no list has made sure that it fits.
            Place::Segment(segment) => part.segment = segment,
            Place::List(_) if unreadable => part.mishap = Some(Mishap::Dma),
            Place::List(_) => {
                let list = Segment::list_from_bytes(list);
                part.segment = list[self.index];
                let ahead = part.segment.length.checked_sub(skip);
                if ahead.is_some_and(|ahead| ahead >= len) {
                    let ends_list =
                        ahead == Some(len) && list[self.index + 1..].iter().all(|rest| rest.length == 0);
                    part.mishap = (extent.exact && !ends_list).then_some(Mishap::Length);
                } else if self.index + 1 == SEGMENTS {
                    part.mishap = Some(Mishap::Length);
                } else {
                    (part.len, part.last) = (ahead.unwrap_or(0), false);
                    self.index += 1;
                    self.passed = self.passed.saturating_add(part.segment.length);
                    self.taken += part.len;
                    return (part.len > 0).then_some(part);
                }
            }
        }
        *self = Self::default();
        Some(part)
    }
}
