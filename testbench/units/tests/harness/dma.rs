//! Stand-ins for the DMA engine, which ends its transfers in any order.

use rand::Rng;

use super::{Outcome, Unit, fields, layout};

/// The open reads.
#[derive(Default)]
pub struct Reads {
    waiting: Vec<Read>,
    returning: Option<Read>,
}

struct Read {
    tag: u64,
    rest: Vec<u8>,
    fails: bool,
}

impl Reads {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.returning.is_none()
    }

    /// Accepts the read in `descriptor_o`.
    pub fn open(&mut self, unit: &mut Unit, data: Vec<u8>, fails: bool) -> Outcome {
        let [tag] = unit.get_fields("descriptor_o", [8])?;
        self.open_tag(unit, tag, data, fails)
    }

    pub fn open_tag(&mut self, unit: &mut Unit, tag: u64, data: Vec<u8>, fails: bool) -> Outcome {
        let is_free = self.waiting.iter().chain(&self.returning).all(|read| read.tag != tag);
        self.waiting.push(Read { tag, rest: data, fails });
        unit.require(is_free, || format!("two reads have the tag {tag}"))
    }

    /// Drives a `read_beat_t`: if `active`, the next of the read that has begun, or the first of any.
    pub fn serve(&mut self, unit: &mut Unit, port: &str, active: bool) {
        if active && self.returning.is_none() && !self.waiting.is_empty() {
            self.returning = Some(self.waiting.swap_remove(unit.noise.random_range(0..self.waiting.len())));
        }
        let Some(read) = self.returning.as_mut().filter(|_| active) else {
            return unit.set_fields(port, &fields().with("valid", 1, false).any("beat", 522));
        };
        let row: Vec<_> = read.rest.drain(..read.rest.len().min(64)).collect();
        let beat = fields()
            .with("valid", 1, true)
            .and(layout::row(&row))
            .with("tag", 8, read.tag)
            .with("last", 1, read.rest.is_empty())
            .with("error", 1, std::mem::take(&mut read.fails));
        unit.set_fields(port, &beat);
        self.returning.take_if(|read| read.rest.is_empty());
    }
}

/// The open writes: their tags, and whether they will fail.
#[derive(Default)]
pub struct Writes(Vec<(u64, bool)>);

impl Writes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_open(&self, tag: u64) -> bool {
        self.0.iter().any(|&(open, _)| open == tag)
    }

    /// Accepts the write in `job_o`, and returns its tag.
    pub fn open(&mut self, unit: &mut Unit, fails: bool) -> Outcome<u64> {
        let [_, _, tag] = unit.get_first_fields("job_o", [64, 13, 8])?;
        unit.require(!self.is_open(tag), || format!("two writes have the tag {tag}"))?;
        self.0.push((tag, fails));
        Ok(tag)
    }

    /// Drives `status_i`: if `active`, with the end of any write.
    pub fn serve(&mut self, unit: &mut Unit, active: bool) {
        let ended = (active && !self.is_empty())
            .then(|| self.0.swap_remove(unit.noise.random_range(0..self.0.len())));
        let (tag, fails) = ended.unzip();
        let status = fields().with("valid", 1, ended.is_some()).maybe("tag", 8, tag).maybe("error", 1, fails);
        unit.set_fields("status_i", &status);
    }
}
