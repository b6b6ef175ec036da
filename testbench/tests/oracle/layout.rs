//! Gives the buffers of each draft their places.
//!
//! A host's memory has two halves, one contiguous on the bus and one paged. Each has, in order: bytes
//! outside every region, the words that only atomics write, the results of atomics, room for any buffer,
//! and more bytes outside every region.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::case::{Aim, Connection, Draft, Piece, Share, Spoil};
use crate::judge::{Buffer, End, Request, Verb};

pub const PAGE: usize = 4096;
pub const HALF: usize = 64 * PAGE;
/// Bytes at each end of a half that no region covers.
pub const MARGIN: usize = 40;
/// Words for atomics on each host.
pub const WORDS: usize = 2;
/// The second result crosses a page.
const RESULTS: usize = PAGE - 13;
const RESULT_PITCH: usize = 9;
const GENERAL: usize = 5 * PAGE;
const LONGEST: usize = 24 * PAGE;

/// A request, and the receive that it needs.
pub struct Placed {
    pub request: Request,
    pub receive: Option<Vec<Buffer>>,
}

#[derive(Default)]
struct Plot {
    /// Bytes given out so far of each half's room for any buffer. When that is used up it starts again.
    used: [usize; 2],
    results: [usize; 2],
    /// The start of each buffer, and whose request it belongs to.
    starts: Vec<(End, usize)>,
}

pub struct Layout {
    plots: [Plot; 2],
    rng: Pcg64Mcg,
}

impl Layout {
    pub fn new(rng: Pcg64Mcg) -> Self {
        Self { plots: Default::default(), rng }
    }

    pub fn place(&mut self, end: End, connection: &Connection, draft: &Draft) -> Placed {
        let (verb, mtu) = (draft.verb, connection.mtu as usize);
        let [here, there] = self.plots.get_disjoint_mut([end.host(), end.peer().host()]).unwrap();
        let room = if verb == Verb::Send && draft.receive.is_empty() { 0 } else { LONGEST };
        let len = if draft.local.is_empty() { 0 } else { draft.size.bytes(mtu).min(room) };
        let local = match verb.is_atomic() {
            true => vec![here.result(end, self.rng.random())],
            false => here.list(end, &draft.local, len, mtu, verb == Verb::Read),
        };
        let remote = match verb {
            Verb::Send => Buffer::default(),
            Verb::Write | Verb::Read => there.buffer(end, draft.remote, len, verb == Verb::Write),
            Verb::FetchAdd | Verb::CompareSwap => there.word(end, draft.remote),
        };
        let request = Request {
            verb,
            local,
            remote,
            immediate: (draft.immediate && verb.is_push()).then(|| self.rng.random()),
            operand: self.rng.random(),
            compare: self.rng.random(),
            fenced: draft.fenced,
            signalled: !draft.unsignalled,
        };
        let capacity = match draft.spoil {
            Some(Spoil::ReceiveShort { by }) => len.saturating_sub(by),
            _ => len + draft.slack,
        };
        let receive = request.takes_receive().then(|| there.list(end, &draft.receive, capacity, mtu, true));
        let mut placed = Placed { request, receive };
        draft.spoil.inspect(|&spoil| placed.spoil(spoil));
        placed
    }
}

impl Placed {
    /// A mistake that does not suit the verb is not made.
    fn spoil(&mut self, spoil: Spoil) {
        let Request { verb, local, remote, compare, .. } = &mut self.request;
        let (buffers, segment) = match spoil {
            Spoil::LocalKey { segment } | Spoil::LocalBounds { segment } => (&mut local[..], segment),
            Spoil::ReceiveKey { segment } => (self.receive.as_deref_mut().unwrap_or_default(), segment),
            Spoil::RemoteKey | Spoil::RemoteBounds => (std::slice::from_mut(remote), 0),
            Spoil::Misaligned if verb.is_atomic() => {
                return remote.start += 1 + *compare as usize % 7;
            }
            Spoil::Misaligned | Spoil::ReceiveShort { .. } => return,
        };
        if let Some(buffer) = buffers.iter_mut().filter(|buffer| buffer.len > 0).take(segment + 1).last() {
            let is_short = matches!(spoil, Spoil::LocalBounds { .. } | Spoil::RemoteBounds);
            buffer.granted = if is_short { buffer.len.saturating_sub(1) } else { 0 };
        }
    }
}

impl Plot {
    fn list(&mut self, end: End, pieces: &[Piece], len: usize, mtu: usize, is_written: bool) -> Vec<Buffer> {
        let mut left = len;
        let buffer = |(index, piece): (usize, &Piece)| {
            let len = match piece.share {
                _ if index + 1 == pieces.len() => left,
                Share::Percent(percent) => left * percent / 100,
                Share::AtMost(size) => left.min(size.bytes(mtu)),
            };
            left -= len;
            self.buffer(end, piece.aim, len, is_written)
        };
        pieces.iter().enumerate().map(buffer).collect()
    }

    fn buffer(&mut self, end: End, aim: Aim, len: usize, is_written: bool) -> Buffer {
        let (half, offset) = match (aim, self.near(end, aim)) {
            (_, Some(start)) => (start / HALF, start % HALF),
            (Aim::Fresh { paged, at_page_end, distance }, _) => {
                self.fresh(paged.into(), at_page_end, distance, len)
            }
            (Aim::Word(word), _) if !is_written => (word % 2, word_offset(word)),
            _ => self.fresh(0, false, 1, len),
        };
        let offset = offset.clamp(if is_written { GENERAL } else { MARGIN }, HALF - MARGIN - len);
        self.note(end, Buffer::new(half * HALF + offset, len))
    }

    /// The target of an atomic: inside an earlier buffer if that is the aim, else a word of its own kind.
    fn word(&mut self, end: End, aim: Aim) -> Buffer {
        let is_free = |start: &usize| (GENERAL..HALF - MARGIN - 16).contains(&(start % HALF));
        let own = |word: usize| word % 2 * HALF + word_offset(word);
        let start = match (aim, self.near(end, aim).filter(is_free)) {
            (_, Some(start)) => start.next_multiple_of(8),
            (Aim::Word(word), _) => own(word),
            (Aim::Fresh { paged, .. }, _) => own(paged.into()),
            _ => own(0),
        };
        self.note(end, Buffer::new(start, 8))
    }

    fn result(&mut self, end: End, paged: bool) -> Buffer {
        let count = &mut self.results[usize::from(paged)];
        let offset = RESULTS + RESULT_PITCH * std::mem::replace(count, *count + 1);
        assert!(offset + 8 <= GENERAL, "the case has too many atomics");
        self.note(end, Buffer::new(usize::from(paged) * HALF + offset, 8))
    }

    fn fresh(&mut self, half: usize, at_page_end: bool, distance: usize, len: usize) -> (usize, usize) {
        let from = |free: usize| match at_page_end {
            true => (free + distance).next_multiple_of(PAGE) - distance,
            false => free + distance,
        };
        let fits = |offset: &usize| offset + len <= HALF - MARGIN;
        let offset = Some(from(GENERAL + self.used[half])).filter(fits).unwrap_or(from(GENERAL));
        self.used[half] = offset + len - GENERAL;
        (half, offset)
    }

    /// The place that an aim at an earlier buffer gives, if there is such a buffer.
    fn near(&self, end: End, aim: Aim) -> Option<usize> {
        let (Aim::Own { back, shift } | Aim::Anyone { back, shift }) = aim else { return None };
        let is_eligible = |owner: End| owner == end || matches!(aim, Aim::Anyone { .. });
        let (_, start) =
            self.starts.iter().rev().filter(|(owner, _)| is_eligible(*owner)).take(back + 1).last()?;
        Some(start.saturating_add_signed(shift).min(2 * HALF - 1))
    }

    fn note(&mut self, end: End, buffer: Buffer) -> Buffer {
        self.starts.extend((buffer.len > 0).then_some((end, buffer.start)));
        buffer
    }
}

fn word_offset(word: usize) -> usize {
    MARGIN + 8 * (word / 2)
}
