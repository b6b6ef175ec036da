//! The life of a queue pair: created, perhaps flushed, then reset or destroyed.

use plait_wire::host::{ATOMIC_LOG_BYTES, Command, Queue, ReceiveEntry, Register, Segment, WorkEntry};
use plait_wire::{Mtu, Psn, QpId, Status};

use crate::control::Control;
use crate::error::check_range;
use crate::ring::{Ring, WorkQueue};
use crate::table::Handle;
use crate::{Bus, Cq, DmaMemory, Driver, Error, QpProfile};

const QUEUES: [Queue; 2] = [Queue::Send, Queue::Receive];
const SMALLEST_SEND_RING: usize = 8;
/// Half of the indices, so that a full ring differs from an empty one.
const DEEPEST_QUEUE: u64 = 1 << 15;

/// A queue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qp(pub(crate) Handle);

impl Qp {
    /// Its number in the engine, and on the wire in multipath mode.
    pub fn id(self) -> QpId {
        QpId(self.0.index.into())
    }
}

/// How to make a QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QpConfig {
    /// Where requests complete.
    pub send_cq: Cq,
    /// Where receives complete; it may be the same.
    pub receive_cq: Cq,
    /// The most requests outstanding, from 1 to 32,768.
    pub send_depth: usize,
    /// The most receives outstanding, from 0 to 32,768.
    pub receive_depth: usize,
    /// The first PSN that it will send.
    pub first_psn: Psn,
}

/// How far a QP has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QpState {
    /// New or reset. It takes receives, and drops packets.
    Init,
    /// It answers its peer, but takes no requests.
    ReadyToReceive,
    /// It takes requests too.
    ReadyToSend,
    /// It failed or was flushed. All its work completes as [`Status::Flushed`] until it is reset.
    Error,
}

#[derive(Debug)]
pub(crate) struct QpRecord {
    pub state: QpState,
    /// The index of the peer's receive entry that the next SEND or immediate consumes.
    pub peer_entry: u16,
    /// The segment lists of the newest receives, which are not yet in the ring.
    pub unplaced: Vec<[u8; Segment::LIST_SIZE]>,
    pub config: QpConfig,
    pub profile: QpProfile,
    pub epoch: u8,
    pub mtu: Mtu,
    /// By [`Queue`].
    pub queues: [WorkQueue; 2],
}

impl QpRecord {
    pub fn queue(&mut self, queue: Queue) -> &mut WorkQueue {
        &mut self.queues[queue as usize]
    }

    pub fn room(&self, queue: Queue) -> usize {
        self.queues[queue as usize].room()
    }

    pub fn cq(&self, queue: Queue) -> Cq {
        match queue {
            Queue::Send => self.config.send_cq,
            Queue::Receive => self.config.receive_cq,
        }
    }
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// Makes a QP with the default [`QpProfile`].
    pub fn create_qp(&mut self, config: QpConfig) -> Result<Qp, Error> {
        self.create_qp_with(config, QpProfile::default())
    }

    /// Makes a QP. It takes receives at once, and requests when it is connected.
    pub fn create_qp_with(&mut self, config: QpConfig, profile: QpProfile) -> Result<Qp, Error> {
        self.check_profile(profile)?;
        let QpConfig { send_cq, receive_cq, send_depth, receive_depth, .. } = config;
        check_range("send_depth", send_depth as u64, 1..=DEEPEST_QUEUE)?;
        check_range("receive_depth", receive_depth as u64, 0..=DEEPEST_QUEUE)?;
        let shared = if send_cq == receive_cq { receive_depth } else { 0 };
        self.cqs.get(send_cq.0)?.check_room(send_depth + shared)?;
        self.cqs.get(receive_cq.0)?.check_room(receive_depth)?;
        let index = self.qps.vacancy()?;

        let send_entries = send_depth.next_power_of_two().max(SMALLEST_SEND_RING);
        let send = Ring::with_lists(&mut self.host, send_entries, WorkEntry::SIZE, 0)?;
        let receive_entries = receive_depth.next_power_of_two();
        let receive =
            Ring::with_lists(&mut self.host, receive_entries, ReceiveEntry::STRIDE, ATOMIC_LOG_BYTES)
                .inspect_err(|_| self.host.free(send.base))?;
        self.cqs.get_mut(send_cq.0)?.serve(send_depth);
        self.cqs.get_mut(receive_cq.0)?.serve(receive_depth);
        let record = QpRecord {
            state: QpState::Init,
            peer_entry: 0,
            unplaced: Vec::new(),
            config,
            profile,
            epoch: self.qps.next_generation(index) as u8,
            mtu: Mtu::default(),
            queues: [WorkQueue::new(send, send_depth), WorkQueue::new(receive, receive_depth)],
        };
        self.qps.insert(record).map(Qp)
    }

    /// Gives a new or reset QP another first PSN and profile. It keeps the receives that it has taken.
    pub fn amend_qp(&mut self, qp: Qp, first_psn: Psn, profile: QpProfile) -> Result<(), Error> {
        self.check_profile(profile)?;
        let record @ QpRecord { state: QpState::Init, .. } = self.qps.get_mut(qp.0)? else {
            return Err(Error::AlreadyConnected);
        };
        (record.config.first_psn, record.profile) = (first_psn, profile);
        Ok(())
    }

    /// Its state. A failure shows once its completion has been polled.
    pub fn state(&self, qp: Qp) -> Result<QpState, Error> {
        Ok(self.qps.get(qp.0)?.state)
    }

    /// Stops a QP. Its outstanding work, and whatever is posted until it is reset, completes as
    /// [`Status::Flushed`].
    pub fn flush_qp(&mut self, qp: Qp) -> Result<(), Error> {
        if self.qps.get(qp.0)?.state == QpState::Init {
            return Err(Error::NotConnected);
        }
        self.host.command(Command::Flush, qp.0.index)?;
        self.qps.get_mut(qp.0)?.state = QpState::Error;
        Ok(())
    }

    /// Makes a QP as new, with another epoch. On return none of its DMAs is in flight, and all its work
    /// is ready to poll: as it completed, or else as [`Status::Flushed`].
    pub fn reset_qp(&mut self, qp: Qp, first_psn: Psn) -> Result<(), Error> {
        self.stop(qp)?;
        let epoch = self.qps.next_generation(qp.0.index) as u8;
        let record = self.qps.get_mut(qp.0)?;
        record.epoch = epoch;
        record.config.first_psn = first_psn;
        Ok(())
    }

    /// The same, but it keeps its epoch and so its endpoint, as libibverbs requires. Only their PSNs then
    /// tell the packets of its last connection from those of its next.
    pub fn rewind_qp(&mut self, qp: Qp) -> Result<(), Error> {
        self.stop(qp)
    }

    /// Frees a QP. Its work completes as in [`Driver::reset_qp`].
    pub fn destroy_qp(&mut self, qp: Qp) -> Result<(), Error> {
        self.stop(qp)?;
        let mut record = self.qps.remove(qp.0)?;
        for queue in QUEUES {
            self.cqs.get_mut(record.cq(queue).0)?.release(record.queue(queue).depth);
            self.host.free(record.queue(queue).ring.base);
        }
        Ok(())
    }

    fn check_profile(&self, profile: QpProfile) -> Result<(), Error> {
        if profile != QpProfile::default() {
            self.require_verbs()?;
        }
        check_range("read_limit", profile.read_limit.into(), 1..=Register::QpReadLimit.max().into())?;
        check_range("rnr_code", profile.rnr_code.into(), 0..=Register::QpRnrCode.max().into())
    }

    fn stop(&mut self, qp: Qp) -> Result<(), Error> {
        if self.qps.get(qp.0)?.state != QpState::Init {
            self.host.command(Command::Reset, qp.0.index)?;
            self.qps.get_mut(qp.0)?.state = QpState::Init;
        }
        self.qps.get_mut(qp.0)?.unplaced.clear();
        for queue in QUEUES {
            self.drain(self.qps.get(qp.0)?.cq(queue))?;
        }
        QUEUES.into_iter().try_for_each(|queue| self.complete(qp, queue, usize::MAX, Status::Flushed))
    }
}
