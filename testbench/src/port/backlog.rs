//! Frames that have come faster than the simulation takes them.
//!
//! A peer whose timers run in real time may send its whole window again and again before the engine has seen
//! it once. So no more than two copies of a packet wait. One is too few: after a loss, the second copy is the
//! one that comes in order.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hasher};

const MOST_COPIES: usize = 2;
/// With this many the port stops reading, and so holds the peer back.
const MOST_FRAMES: usize = 4096;

const IP_UDP: u8 = 17;
const ROCE_PORT: [u8; 2] = 4791u16.to_be_bytes();

/// A digest of a RoCEv2 packet, the same in every copy of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u64);

impl Fingerprint {
    /// `None` unless the frame holds IPv4 and UDP to the RoCEv2 port. The IP identification differs between
    /// copies, and with it the checksums and the ICRC.
    pub fn of(frame: &[u8]) -> Option<Self> {
        let ip = match frame.get(12..)? {
            [0x81, 0x00, _, _, 0x08, 0x00, ip @ ..] | [0x08, 0x00, ip @ ..] => ip,
            _ => return None,
        };
        let udp = ip.get(4 * usize::from(ip.first()? & 0xf)..)?;
        if *ip.get(9)? != IP_UDP || udp.get(2..4)? != ROCE_PORT {
            return None;
        }
        let stated = usize::from(u16::from_be_bytes([*udp.get(4)?, *udp.get(5)?]));
        let packet = udp.get(8..stated.saturating_sub(plait_wire::icrc::LEN)).unwrap_or(udp);
        let mut hasher = DefaultHasher::new();
        [ip.get(12..20)?, packet].into_iter().for_each(|bytes| hasher.write(bytes));
        Some(Self(hasher.finish()))
    }
}

#[derive(Debug, Default)]
pub(super) struct Backlog {
    frames: VecDeque<(Fingerprint, Vec<u8>)>,
    copies: HashMap<Fingerprint, usize>,
}

impl Backlog {
    /// Returns whether the frame is kept.
    pub fn push(&mut self, fingerprint: Fingerprint, frame: Vec<u8>) -> bool {
        let copies = self.copies.entry(fingerprint).or_default();
        let is_kept = *copies < MOST_COPIES;
        if is_kept {
            *copies += 1;
            self.frames.push_back((fingerprint, frame));
        }
        is_kept
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        let (fingerprint, frame) = self.frames.pop_front()?;
        if let Some(copies @ 2..) = self.copies.remove(&fingerprint) {
            self.copies.insert(fingerprint, copies - 1);
        }
        Some(frame)
    }

    pub fn is_full(&self) -> bool {
        self.frames.len() >= MOST_FRAMES
    }
}
