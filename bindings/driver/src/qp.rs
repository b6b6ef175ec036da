//! The life of a queue pair: created, connected, perhaps flushed, then reset or destroyed.

use plait_transport::Settings;
use plait_wire::host::{Command, Queue, ReceiveEntry, Register, SendEntry};
use plait_wire::{Address, DATA_OVERHEAD, Mtu, Psn, QpId, Status, TICK_NS};

use crate::control::Control;
use crate::error::check_range;
use crate::ring::{Ring, WorkQueue};
use crate::table::Handle;
use crate::{Bus, Cq, DmaMemory, Driver, Error};

const QUEUES: [Queue; 2] = [Queue::Send, Queue::Receive];
const SMALLEST_SEND_RING: usize = 8;
/// Half of the indices, so that a full ring differs from an empty one.
const DEEPEST_QUEUE: u64 = 1 << 15;

/// A queue pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qp(pub(crate) Handle);

impl Qp {
    /// Its number on the wire.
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

/// What a peer must be told before it can connect to a QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// The NIC. Across a router, put the next hop's MAC address here.
    pub address: Address,
    /// The QP's number.
    pub qp: QpId,
    /// Its epoch, which changes whenever that number is reset or reused.
    pub epoch: u8,
    /// The first PSN that it will send.
    pub first_psn: Psn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Reset,
    Connected,
    Flushing,
}

#[derive(Debug)]
pub(crate) struct QpState {
    pub phase: Phase,
    /// The index of the peer's receive entry that the next immediate consumes.
    pub peer_entry: u16,
    config: QpConfig,
    epoch: u8,
    mtu: Mtu,
    /// By [`Queue`].
    queues: [WorkQueue; 2],
}

impl QpState {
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
    /// Makes a QP. It takes receives at once, and requests when it is connected.
    pub fn create_qp(&mut self, config: QpConfig) -> Result<Qp, Error> {
        let QpConfig { send_cq, receive_cq, send_depth, receive_depth, .. } = config;
        check_range("send_depth", send_depth as u64, 1..=DEEPEST_QUEUE)?;
        check_range("receive_depth", receive_depth as u64, 0..=DEEPEST_QUEUE)?;
        let shared = if send_cq == receive_cq { receive_depth } else { 0 };
        self.cqs.get(send_cq.0)?.check_room(send_depth + shared)?;
        self.cqs.get(receive_cq.0)?.check_room(receive_depth)?;
        let index = self.qps.vacancy()?;

        let send_entries = send_depth.next_power_of_two().max(SMALLEST_SEND_RING);
        let send = Ring::allocate(&mut self.host, send_entries, SendEntry::SIZE)?;
        let receive = Ring::allocate(&mut self.host, receive_depth.next_power_of_two(), ReceiveEntry::STRIDE)
            .inspect_err(|_| self.host.free(send.base))?;
        self.cqs.get_mut(send_cq.0)?.promised += send_depth;
        self.cqs.get_mut(receive_cq.0)?.promised += receive_depth;
        let state = QpState {
            phase: Phase::Reset,
            peer_entry: 0,
            config,
            epoch: self.qps.next_generation(index) as u8,
            mtu: Mtu::default(),
            queues: [WorkQueue::new(send, send_depth), WorkQueue::new(receive, receive_depth)],
        };
        self.qps.insert(state).map(Qp)
    }

    /// What to tell the peer. It holds until the QP is reset.
    pub fn endpoint(&self, qp: Qp) -> Result<Endpoint, Error> {
        let QpState { epoch, config, .. } = *self.qps.get(qp.0)?;
        Ok(Endpoint { address: self.address, qp: qp.id(), epoch, first_psn: config.first_psn })
    }

    /// Connects a new or reset QP. Both ends must use the same MTU and bitmap.
    pub fn connect(&mut self, qp: Qp, peer: &Endpoint, settings: &Settings) -> Result<(), Error> {
        if self.qps.get(qp.0)?.phase != Phase::Reset {
            return Err(Error::AlreadyConnected);
        }
        check_range("the peer's QP", peer.qp.0.into(), 0..=Register::QpPeerQp.max().into())?;
        self.load_settings(settings)?;
        self.load_peer(peer)?;
        self.load_queues(qp)?;
        self.host.command(Command::Connect, qp.0.index)?;

        let state = self.qps.get_mut(qp.0)?;
        state.phase = Phase::Connected;
        state.mtu = settings.mtu;
        state.peer_entry = state.config.first_psn.first_entry();
        state.queue(Queue::Send).head = state.config.first_psn.first_entry();
        state.queue(Queue::Receive).head = peer.first_psn.first_entry();
        if state.queue(Queue::Receive).outstanding() > 0 {
            self.ring_doorbell(qp, Queue::Receive)?;
        }
        Ok(())
    }

    /// Stops a QP. Its outstanding work, and whatever is posted until it is reset, completes as
    /// [`Status::Flushed`].
    pub fn flush_qp(&mut self, qp: Qp) -> Result<(), Error> {
        if self.qps.get(qp.0)?.phase == Phase::Reset {
            return Err(Error::NotConnected);
        }
        self.host.command(Command::Flush, qp.0.index)?;
        self.qps.get_mut(qp.0)?.phase = Phase::Flushing;
        Ok(())
    }

    /// Makes a QP as new, with another epoch. On return none of its DMAs is in flight, and all its work
    /// is ready to poll: as it completed, or else as [`Status::Flushed`].
    pub fn reset_qp(&mut self, qp: Qp, first_psn: Psn) -> Result<(), Error> {
        self.stop(qp)?;
        let epoch = self.qps.next_generation(qp.0.index) as u8;
        let state = self.qps.get_mut(qp.0)?;
        state.epoch = epoch;
        state.config.first_psn = first_psn;
        Ok(())
    }

    /// Frees a QP. Its work completes as in [`Driver::reset_qp`].
    pub fn destroy_qp(&mut self, qp: Qp) -> Result<(), Error> {
        self.stop(qp)?;
        let mut state = self.qps.remove(qp.0)?;
        for queue in QUEUES {
            self.cqs.get_mut(state.cq(queue).0)?.promised -= state.queue(queue).depth;
            self.host.free(state.queue(queue).ring.base);
        }
        Ok(())
    }

    /// Holds a path slot of a connected QP to a rate on the wire, or with `None` lifts its cap.
    pub fn cap_slot(&mut self, qp: Qp, slot: u32, bits_per_second: Option<u64>) -> Result<(), Error> {
        let state = self.qps.get(qp.0)?;
        if state.phase != Phase::Connected {
            return Err(Error::NotConnected);
        }
        check_range("the slot", slot.into(), 0..=u64::from(self.sizes.slots) - 1)?;
        let gap = bits_per_second.map_or(Ok(0), |rate| ticks_per_frame(state.mtu, rate))?;
        self.host.set(Register::CapSlot, slot)?;
        self.host.set(Register::CapGap, gap)?;
        self.host.command(Command::CapSlot, qp.0.index)
    }

    fn stop(&mut self, qp: Qp) -> Result<(), Error> {
        if self.qps.get(qp.0)?.phase != Phase::Reset {
            self.host.command(Command::Reset, qp.0.index)?;
            self.qps.get_mut(qp.0)?.phase = Phase::Reset;
        }
        for queue in QUEUES {
            self.drain(self.qps.get(qp.0)?.cq(queue))?;
        }
        QUEUES.into_iter().try_for_each(|queue| self.complete(qp, queue, usize::MAX, Status::Flushed))
    }

    fn load_settings(&mut self, settings: &Settings) -> Result<(), Error> {
        let any = u32::MAX;
        let fields = [
            ("mtu", Register::QpMtu, settings.mtu.code(), 0, any),
            ("bitmap", Register::QpBitmap, settings.bitmap, 1, self.sizes.bitmap),
            ("span", Register::QpSpan, settings.span, 1, self.sizes.bitmap),
            ("base_rtt", Register::QpBaseRtt, settings.base_rtt, 1, any),
            ("packet_time", Register::QpPacketTime, settings.packet_time, 1, any),
            ("window", Register::QpWindow, settings.window, 1, any),
            ("timeout", Register::QpTimeout, settings.timeout, 1, any),
            ("retry_limit", Register::QpRetryLimit, settings.retry_limit.into(), 0, any),
            ("rnr_delay", Register::QpRnrDelay, settings.rnr_delay, 0, any),
            ("rnr_limit", Register::QpRnrLimit, settings.rnr_limit.into(), 0, any),
            ("seed", Register::QpSeed, settings.seed.into(), 0, any),
        ];
        for (name, register, value, least, most) in fields {
            check_range(name, value.into(), least..=most.min(register.max()).into())?;
        }
        fields.into_iter().try_for_each(|(_, register, value, ..)| self.host.set(register, value))
    }

    fn load_peer(&mut self, peer: &Endpoint) -> Result<(), Error> {
        self.host.set_mac([Register::QpPeerMacLo, Register::QpPeerMacHi], peer.address.mac)?;
        self.host.set(Register::QpPeerIp, peer.address.ip.to_bits())?;
        self.host.set(Register::QpPeerQp, peer.qp.0)?;
        self.host.set(Register::QpPeerEpoch, peer.epoch.into())?;
        self.host.set(Register::QpReceivePsn, peer.first_psn.get())
    }

    fn load_queues(&mut self, qp: Qp) -> Result<(), Error> {
        let QpState { config, epoch, queues: [send, receive], .. } = self.qps.get(qp.0)?;
        self.host.set(Register::QpEpoch, (*epoch).into())?;
        self.host.set(Register::QpSendPsn, config.first_psn.get())?;
        self.host.set_wide([Register::QpSqBaseLo, Register::QpSqBaseHi], send.ring.base)?;
        self.host.set(Register::QpSqLogSize, send.ring.log_size())?;
        self.host.set_wide([Register::QpRqBaseLo, Register::QpRqBaseHi], receive.ring.base)?;
        self.host.set(Register::QpRqLogSize, receive.ring.log_size())?;
        self.host.set(Register::QpSendCq, config.send_cq.0.index.into())?;
        self.host.set(Register::QpReceiveCq, config.receive_cq.0.index.into())
    }
}

/// The ticks from one full frame to the next at this rate, rounded up so that a cap is never exceeded.
fn ticks_per_frame(mtu: Mtu, bits_per_second: u64) -> Result<u32, Error> {
    let ticks_per_second = 1_000_000_000 / u64::from(TICK_NS);
    let fastest = 8 * (u64::from(mtu.bytes()) + DATA_OVERHEAD as u64) * ticks_per_second;
    let slowest = fastest.div_ceil(Register::CapGap.max().into());
    check_range("the cap in bits per second", bits_per_second, slowest..=fastest)?;
    Ok(fastest.div_ceil(bits_per_second) as u32)
}
