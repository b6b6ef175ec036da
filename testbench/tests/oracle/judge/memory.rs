//! The rule for bytes: which writes a read may see.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use super::order::Interval;

/// A read from an address on.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    pub host: usize,
    pub start: usize,
    pub when: Interval,
}

pub enum Source {
    Bytes(Vec<u8>),
    Copy(Read),
    /// The outcome of an atomic that nobody saw.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It happened, and so hides the writes that precede it.
    Certain,
    /// Each of its bytes may or may not have been written.
    Possible,
    /// No write, but what software loaded: it settles the matter for later reads.
    Sighting,
}

pub struct Write {
    pub span: Range<usize>,
    pub when: Interval,
    pub kind: Kind,
    pub source: Source,
}

/// Pairs of requests that were open together and had a byte in common, which at least one of them wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlaps {
    /// Ordered only by a fence.
    pub fenced: u64,
    /// Ordered because the later one is a READ or an atomic.
    pub awaited: u64,
    /// On one QP, and not ordered.
    pub unfenced: u64,
    pub across_qps: u64,
}

/// Every write to each host.
#[derive(Default)]
pub struct Memory(pub [Vec<Write>; 2]);

impl Memory {
    /// Checks that a read could have returned these bytes. Sightings may only narrow the choice, so the
    /// bytes must be possible without them too.
    pub fn check(&self, host: usize, start: usize, when: Interval, seen: &[u8]) -> Result<(), String> {
        for with_sightings in [false, true] {
            let mut done = 0;
            while done < seen.len() {
                let read = Read { host, start: start + done, when };
                done += self.explained(read, &seen[done..], with_sightings).ok_or_else(|| {
                    let writes = self.visible(read, with_sightings);
                    let events = Vec::from_iter(writes.map(|(_, write)| write.when.after));
                    let byte = format!("byte {} of host {host} is {:#04x}", read.start, seen[done]);
                    format!("event {}: {byte}, which none of events {events:?} put there", when.after)
                })?;
            }
        }
        Ok(())
    }

    /// Follows copies back until something accounts for the first byte, and says for how many it does.
    fn explained(&self, read: Read, seen: &[u8], with_sightings: bool) -> Option<usize> {
        let (mut reads, mut followed) = (VecDeque::from([(read, seen.len())]), BTreeSet::new());
        while let Some((read, most)) = reads.pop_front() {
            // Up to the next edge of any write, every byte has the same writes to choose from.
            let edges = self.0[read.host].iter().flat_map(|write| [write.span.start, write.span.end]);
            let most =
                edges.filter(|&edge| edge > read.start).fold(most, |most, edge| most.min(edge - read.start));
            for (index, write) in self.visible(read, with_sightings) {
                let offset = read.start - write.span.start;
                match &write.source {
                    Source::Unknown => return Some(most),
                    Source::Bytes(bytes) if bytes[offset] == seen[0] => {
                        return Some(
                            bytes[offset..].iter().zip(&seen[..most]).take_while(|(a, b)| a == b).count(),
                        );
                    }
                    Source::Copy(from) if followed.insert((read.host, index, offset)) => {
                        reads.push_back((Read { start: from.start + offset, ..*from }, most));
                    }
                    _ => {}
                }
            }
        }
        None
    }

    /// The writes that the first byte of a read may see, with their indices.
    fn visible(
        &self,
        Read { host, start, when }: Read,
        with_sightings: bool,
    ) -> impl Iterator<Item = (usize, &Write)> {
        let is_in_time = |write: &Write| match write.kind {
            Kind::Sighting => with_sightings && write.when.precedes(when),
            _ => write.when != when && !when.precedes(write.when),
        };
        let writes = self.0[host].iter().enumerate();
        let writes =
            Vec::from_iter(writes.filter(|(_, write)| write.span.contains(&start) && is_in_time(write)));
        let covers =
            writes.iter().filter(|(_, write)| write.kind != Kind::Possible && write.when.precedes(when));
        let covers = Vec::from_iter(covers.map(|(_, write)| write.when));
        writes.into_iter().filter(move |(_, write)| !covers.iter().any(|&cover| write.when.precedes(cover)))
    }

    pub fn overlaps(&self) -> Overlaps {
        let mut accesses = Vec::new();
        for (host, writes) in self.0.iter().enumerate() {
            for write in
                writes.iter().filter(|write| write.kind == Kind::Certain && write.when.rank.is_some())
            {
                accesses.push((host, write.span.clone(), write.when, true));
                if let Source::Copy(from) = write.source {
                    accesses.push((from.host, from.start..from.start + write.span.len(), from.when, false));
                }
            }
        }
        let mut pairs = BTreeSet::new();
        let mut overlaps = Overlaps::default();
        for &(host, ref span, first, writes) in &accesses {
            for &(other_host, ref other, second, other_writes) in &accesses {
                let [id, other_id] =
                    [first, second].map(|when| when.rank.map(|rank| (rank.end.0, rank.index)));
                let collide = host == other_host && span.start < other.end && other.start < span.end;
                let are_open = !first.ended_before(second) && !second.ended_before(first);
                if collide
                    && (writes || other_writes)
                    && are_open
                    && id < other_id
                    && pairs.insert((id, other_id))
                {
                    *match first.ahead_on_qp(second) {
                        None => &mut overlaps.across_qps,
                        _ if first.is_awaited_by(second) => &mut overlaps.awaited,
                        _ if first.is_fenced_from(second) => &mut overlaps.fenced,
                        _ => &mut overlaps.unfenced,
                    } += 1;
                }
            }
        }
        overlaps
    }
}
