//! Connecting a queue pair to its peer.

use plait_transport::Settings;
use plait_wire::host::{Command, Queue, Register, Rights};
use plait_wire::{Address, Psn, QpId};

use crate::control::Control;
use crate::error::check_range;
use crate::qp::QpRecord;
use crate::{Bus, DmaMemory, Driver, Error, Mode, Qp, QpState};

/// An RC QP asks for a READ in pieces of this many packets, and its span must hold one.
const RC_READ_PACKETS: u32 = 16;

/// What a peer must be told before it can connect to a QP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// The NIC. Across a router, put the next hop's MAC address here.
    pub address: Address,
    /// The QP's number on the wire.
    pub qp: QpId,
    /// Its epoch, which changes whenever that number is reset or reused. RC does not use it.
    pub epoch: u8,
    /// The first PSN that it will send.
    pub first_psn: Psn,
}

impl<H: Bus + DmaMemory> Driver<H> {
    /// What to tell the peer. It holds until the QP is reset.
    pub fn endpoint(&self, qp: Qp) -> Result<Endpoint, Error> {
        let QpRecord { epoch, config, profile, .. } = *self.qps.get(qp.0)?;
        let number = match profile.mode {
            Mode::Multipath => qp.id(),
            Mode::Rc => qp.id().on_rc_wire(epoch),
        };
        Ok(Endpoint { address: self.address, qp: number, epoch, first_psn: config.first_psn })
    }

    /// Takes a new or reset QP through [`Driver::ready_to_receive`] and [`Driver::ready_to_send`].
    pub fn connect(&mut self, qp: Qp, peer: &Endpoint, settings: &Settings) -> Result<(), Error> {
        self.ready_to_receive(qp, peer, settings)?;
        self.ready_to_send(qp)
    }

    /// Has a new or reset QP answer `peer`. Both ends must use the same mode, MTU and bitmap.
    pub fn ready_to_receive(&mut self, qp: Qp, peer: &Endpoint, settings: &Settings) -> Result<(), Error> {
        let QpRecord { state: QpState::Init, profile, .. } = *self.qps.get(qp.0)? else {
            return Err(Error::AlreadyConnected);
        };
        check_range("the peer's QP", peer.qp.0.into(), 0..=Register::QpPeerQp.max().into())?;
        self.load_settings(settings, profile.mode)?;
        self.load_peer(peer)?;
        self.load_own(qp)?;
        self.host.command(Command::Connect, qp.0.index)?;

        let record = self.qps.get_mut(qp.0)?;
        record.state = QpState::ReadyToReceive;
        record.mtu = settings.mtu;
        record.peer_entry = record.config.first_psn.first_entry();
        record.queue(Queue::Send).head = record.config.first_psn.first_entry();
        record.queue(Queue::Receive).head = peer.first_psn.first_entry();
        self.place_receives(qp)
    }

    /// Lets a QP that is ready to receive take requests.
    pub fn ready_to_send(&mut self, qp: Qp) -> Result<(), Error> {
        let state = &mut self.qps.get_mut(qp.0)?.state;
        *state = match state {
            QpState::Init => return Err(Error::NotConnected),
            QpState::ReadyToReceive => QpState::ReadyToSend,
            QpState::ReadyToSend | QpState::Error => return Err(Error::AlreadyConnected),
        };
        Ok(())
    }

    fn load_settings(&mut self, settings: &Settings, mode: Mode) -> Result<(), Error> {
        let any = u32::MAX;
        let least_span = if mode == Mode::Rc { RC_READ_PACKETS } else { 1 };
        let fields = [
            ("mtu", Register::QpMtu, settings.mtu.code(), 0, any),
            ("bitmap", Register::QpBitmap, settings.bitmap, 1, self.sizes.bitmap),
            ("span", Register::QpSpan, settings.span, least_span, self.sizes.bitmap),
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
            check_range(name, value.into(), least.into()..=most.min(register.max()).into())?;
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

    fn load_own(&mut self, qp: Qp) -> Result<(), Error> {
        let QpRecord { config, profile, epoch, queues: [send, receive], .. } = self.qps.get(qp.0)?;
        self.host.set(Register::QpMode, (profile.mode == Mode::Rc).into())?;
        self.host.set(Register::QpDomain, profile.domain.0.into())?;
        self.host.set(Register::QpAccess, (profile.accepts & Rights::all()).bits())?;
        self.host.set(Register::QpReadLimit, profile.read_limit.into())?;
        self.host.set(Register::QpRnrCode, profile.rnr_code.into())?;
        self.host.set(Register::QpOwnLists, 1)?;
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
