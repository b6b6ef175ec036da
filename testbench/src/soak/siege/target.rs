//! A QP under siege, with what its process and its peer know of it.

use std::collections::VecDeque;

use plait_driver::Mode;
use plait_wire::host::{ATOMIC_LOG_BYTES, Register, Rights, Segment, WorkEntry, doorbell};
use plait_wire::{Headers, Mtu, Operation, Psn, QpId, Syndrome};
use rand::Rng;

use super::estate::{CQ, DOMAIN, Estate};
use super::{entries, pick, word};
use crate::{Failure, Rig};

const LOG_SIZE: u32 = 4;
/// Of the entries, and again of their lists.
const RING_BYTES: u64 = (WorkEntry::SIZE as u64) << LOG_SIZE;
/// The requests that its peer remembers.
const MEMORY: usize = 8;
/// The chance that a setting is garbage.
const ODD_SETTING: f64 = 0.03;

pub(super) struct Target {
    pub mode: Mode,
    pub qp: QpId,
    pub epoch: u8,
    pub mtu: Mtu,
    /// What its peer takes for the next PSN and the next receive entry.
    pub next_psn: Psn,
    pub next_entry: u16,
    /// Its latest requests.
    pub asked: VecDeque<Headers>,
    /// It has sent a NAK that ends an RC connection.
    pub has_refused: bool,
    /// The bus address and the tail of the send ring, and of the receive ring.
    rings: [(u64, u16); 2],
}

impl Target {
    pub fn new(estate: &mut Estate, mode: Mode, qp: QpId) -> Self {
        let rings = [0, ATOMIC_LOG_BYTES as u64].map(|log| (estate.allocate(2 * RING_BYTES + log), 0));
        let (mtu, next_psn, asked) = (Mtu::default(), Psn::default(), VecDeque::new());
        Self { mode, qp, epoch: 0, mtu, next_psn, next_entry: 0, asked, has_refused: false, rings }
    }

    /// Its number in a frame. Its peer has the same, on a QP that is never connected.
    pub fn number(&self) -> QpId {
        if self.mode == Mode::Rc { self.qp.on_rc_wire(self.epoch) } else { self.qp }
    }

    /// Starts it afresh.
    pub fn connect(&mut self, estate: &mut Estate, rng: &mut impl Rng) -> Result<(), Failure> {
        use Register::*;
        use plait_wire::host::Command;
        estate.command(Command::Reset, self.qp.0)?;
        let [send_psn, receive_psn] = [0, 1].map(|_| Psn::new(word(rng)) - rng.random_range(0..20));
        (self.epoch, self.has_refused) = (self.epoch.wrapping_add(1), false);
        self.mtu = Mtu::from_code(pick(rng, &[0, 0, 1, 2, 4]));
        (self.next_psn, self.next_entry) = (receive_psn, receive_psn.first_entry());
        (self.rings[0].1, self.rings[1].1) = (send_psn.first_entry(), receive_psn.first_entry());
        self.asked.clear();

        let peer = Rig::address(1 - estate.nic);
        let mac = peer.mac.iter().fold(0, |mac, &byte| mac << 8 | u64::from(byte));
        estate.set_wide([QpPeerMacLo, QpPeerMacHi], mac)?;
        estate.set_wide([QpSqBaseLo, QpSqBaseHi], self.rings[0].0)?;
        estate.set_wide([QpRqBaseLo, QpRqBaseHi], self.rings[1].0)?;
        #[rustfmt::skip]
        let trusted = [
            (QpPeerIp, peer.ip.to_bits()), (QpPeerQp, self.number().0), (QpEpoch, self.epoch.into()),
            (QpSendPsn, send_psn.get()), (QpReceivePsn, receive_psn.get()), (QpMode, (self.mode == Mode::Rc).into()),
            (QpSqLogSize, LOG_SIZE), (QpRqLogSize, LOG_SIZE), (QpSendCq, CQ), (QpReceiveCq, CQ),
            (QpDomain, DOMAIN), (QpOwnLists, 1),
        ];
        #[rustfmt::skip]
        let chosen = [
            (QpMtu, self.mtu.code()), (QpBitmap, 64), (QpSpan, 64), (QpBaseRtt, 300), (QpPacketTime, 20),
            (QpWindow, 16), (QpTimeout, 1500), (QpRetryLimit, 7), (QpRnrDelay, 200), (QpRnrLimit, 7),
            (QpSeed, 1), (QpAccess, Rights::all().bits()), (QpReadLimit, 16), (QpRnrCode, 1), (QpPeerEpoch, 0),
        ];
        let chosen =
            chosen.map(|(it, value)| (it, if rng.random_bool(ODD_SETTING) { word(rng) } else { value }));
        trusted.into_iter().chain(chosen).try_for_each(|(register, value)| estate.set(register, value))?;
        estate.command(Command::Connect, self.qp.0)?;
        (0..4).try_for_each(|_| self.post_receive(estate, false, rng))
    }

    pub fn post_request(
        &mut self,
        estate: &mut Estate,
        is_spoilt: bool,
        rng: &mut impl Rng,
    ) -> Result<(), Failure> {
        let place = self.next_place(0, is_spoilt, rng);
        let (entry, list) = entries::request(estate, place + RING_BYTES, is_spoilt, rng);
        estate.store(place, &entry);
        estate.store(place + RING_BYTES, &list);
        estate.set(Register::SendDoorbell, doorbell(self.qp, self.rings[0].1))
    }

    pub fn post_receive(
        &mut self,
        estate: &mut Estate,
        is_spoilt: bool,
        rng: &mut impl Rng,
    ) -> Result<(), Failure> {
        let list: [u8; Segment::LIST_SIZE] = entries::list(estate, 5000, is_spoilt, rng);
        estate.store(self.next_place(1, is_spoilt, rng) + RING_BYTES, &list);
        estate.set(Register::ReceiveDoorbell, doorbell(self.qp, self.rings[1].1))
    }

    /// Notes a frame that has left its NIC.
    pub fn hear(&mut self, headers: &Headers) {
        use Operation::{Acknowledge, Feedback};
        if headers.qp != self.number() {
            return;
        }
        match (headers.opcode.operation(), headers.aeth.meaning()) {
            (Feedback, _) if headers.feedback.overflow => self.next_psn = headers.feedback.cumulative,
            (Acknowledge, Syndrome::OutOfSequence | Syndrome::NotReady(_)) => self.next_psn = headers.psn,
            (Acknowledge, Syndrome::Refused(_)) => self.has_refused = true,
            (operation, _) if operation.is_response() || matches!(operation, Feedback | Acknowledge) => {}
            _ => {
                self.asked.drain(..usize::from(self.asked.len() == MEMORY));
                self.asked.push_back(*headers);
            }
        }
    }

    /// The bus address of a ring's next entry; or, at times, of one that the engine is working on.
    fn next_place(&mut self, ring: usize, is_spoilt: bool, rng: &mut impl Rng) -> u64 {
        let (base, tail) = &mut self.rings[ring];
        *tail = tail.wrapping_add(u16::from(!is_spoilt || rng.random_bool(0.7)));
        *base + u64::from(tail.wrapping_sub(1)) * WorkEntry::SIZE as u64 % RING_BYTES
    }
}
