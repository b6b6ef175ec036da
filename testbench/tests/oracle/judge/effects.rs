//! What each verb does to memory.

use super::atomics::Atomic;
use super::failures::Defects;
use super::memory::{Kind, Memory, Read, Source, Write};
use super::order::{Interval, NEVER, Rank, Role};
use super::queues::{Entry, Queues};
use super::{Buffer, End, Event, History, Request, Status, Verb};

#[derive(Default)]
pub struct Effects {
    pub memory: Memory,
    pub atomics: Vec<Atomic>,
}

/// One side of a copy.
struct Side<'a> {
    host: usize,
    buffers: &'a [Buffer],
    when: Interval,
}

impl Effects {
    pub fn of(history: &History, queues: &Queues) -> Result<Self, String> {
        let mut effects = Self::default();
        let mut put = |host: usize, start, time, kind, bytes: &[u8]| {
            let (span, source) = (start..start + bytes.len(), Source::Bytes(bytes.to_vec()));
            effects.memory.0[host].push(Write { span, when: Interval::at(time), kind, source });
        };
        (0..2).for_each(|host| put(host, 0, 0, Kind::Certain, &history.memory[host]));
        for (time, event) in history.timed() {
            match event {
                Event::Store { host, start, bytes } => put(*host, *start, time, Kind::Certain, bytes),
                Event::Load { host, start, bytes } => put(*host, *start, time, Kind::Sighting, bytes),
                _ => {}
            }
        }
        history.ends().try_for_each(|end| effects.add_requests(history, queues, end)).map(|()| effects)
    }

    fn add_requests(&mut self, history: &History, queues: &Queues, end: End) -> Result<(), String> {
        let messages = Vec::from_iter(queues.messages(end));
        let (mut fence, mut has_failed, mut is_blocked) = (0, false, false);
        for (index, &(entry, receive)) in messages.iter().enumerate() {
            let Entry { work: request, posted, ended, status, .. } = *entry;
            if request.fenced && has_failed {
                break;
            }
            fence = if request.fenced { index } else { fence };
            has_failed |= status != Status::Ok;
            let defects = Defects::of(request, receive);
            is_blocked |= defects.is_blocking(request.verb);

            // The remote side is done once the request, its receive or a later receive has succeeded.
            let vouched = messages[index..].iter().filter_map(|(_, receive)| *receive).next();
            let vouched = vouched.filter(|it| it.status == Status::Ok).map_or(NEVER, |receive| receive.ended);
            let done = if status == Status::Ok { vouched.min(ended) } else { vouched };
            let during = |role, before| Interval {
                after: posted,
                before,
                rank: Some(Rank { end, index, fence, role }),
            };
            let kind_if = |is_certain| if is_certain { Kind::Certain } else { Kind::Possible };
            let local = |when| Side { host: end.host(), buffers: &request.local, when };
            let remote = |buffers, when| Side { host: end.peer().host(), buffers, when };
            let target = std::slice::from_ref(&request.remote);
            let (source, result) = (during(Role::Push, done.min(ended)), during(Role::Delivery, ended));
            match (request.verb, receive) {
                (Verb::Write, _) if !defects.is_refused() => {
                    self.copy(
                        local(source),
                        remote(target, during(Role::Push, done)),
                        kind_if(done != NEVER),
                    );
                }
                (Verb::Send, Some(receive)) => {
                    let when = during(Role::Push, done.min(receive.ended));
                    let when = Interval { after: posted.max(receive.posted), ..when };
                    self.copy(local(source), remote(receive.work, when), kind_if(done != NEVER));
                }
                (Verb::Read, _) => {
                    let execution = during(Role::Execution, ended);
                    self.copy(remote(target, execution), local(result), kind_if(status == Status::Ok));
                }
                (Verb::FetchAdd | Verb::CompareSwap, _) if !is_blocked => {
                    let original =
                        (status == Status::Ok).then(|| returned(history, end, entry)).transpose()?;
                    let word = remote(target, during(Role::Execution, done));
                    self.add_atomic(request, original, word, local(result));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Copies the bytes that the keys of both sides grant.
    fn copy(&mut self, from: Side, to: Side, kind: Kind) {
        for (source_offset, source) in with_offsets(from.buffers) {
            for (target_offset, target) in with_offsets(to.buffers) {
                let first = source_offset.max(target_offset);
                let end = (source_offset + source.granted).min(target_offset + target.granted);
                if first < end {
                    let start = source.start + first - source_offset;
                    let source = Source::Copy(Read { host: from.host, start, when: from.when });
                    let start = target.start + first - target_offset;
                    let span = start..start + end - first;
                    self.memory.0[to.host].push(Write { span, when: to.when, kind, source });
                }
            }
        }
    }

    fn add_atomic(&mut self, request: &Request, original: Option<u64>, word: Side, result: Side) {
        let Request { verb, operand, compare, remote: Buffer { start, .. }, .. } = *request;
        let atomic = Atomic { host: word.host, start, when: word.when, verb, operand, compare, original };
        let bytes = |value: u64| (Kind::Certain, Source::Bytes(value.to_le_bytes().to_vec()));
        let unknown = || (Kind::Possible, Source::Unknown);
        // One that changes nothing may still write back what it read.
        let left = original.map_or_else(unknown, |original| match atomic.apply(original) {
            same if same == original => (Kind::Possible, Source::Copy(atomic.read())),
            changed => bytes(changed),
        });
        for (side, (kind, source)) in [(word, left), (result, original.map_or_else(unknown, bytes))] {
            let Buffer { start, granted, .. } = side.buffers[0];
            self.memory.0[side.host].push(Write {
                span: start..start + granted,
                when: side.when,
                kind,
                source,
            });
        }
        self.atomics.push(atomic);
    }
}

/// Each buffer of a list with the offset in the message at which it starts.
fn with_offsets(buffers: &[Buffer]) -> impl Iterator<Item = (usize, Buffer)> {
    buffers.iter().scan(0, |offset, &buffer| Some((std::mem::replace(offset, *offset + buffer.len), buffer)))
}

/// What software first found in the result of an atomic that had completed.
fn returned(history: &History, end: End, atomic: &Entry<&Request>) -> Result<u64, String> {
    let mut loads = history.events[atomic.ended..].iter();
    let result = loads.find_map(|event| event.loaded_word(end.host(), atomic.work.local[0].start));
    result.ok_or_else(|| format!("the result of event {} was never loaded", atomic.posted))
}
