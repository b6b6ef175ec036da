//! `ibv_modify_qp`.
//!
//! The engine takes all of a QP's settings at once, and libibverbs gives the sender's only with RTS. So a QP
//! is loaded then, or in RTR as soon as its peer has something to send.

use plait_driver::{Endpoint, Mode, Mtu, Psn, QpProfile, Rights, Settings, Status};
use plait_testbench::Lan;
use plait_wire::host::Register;
use plait_wire::{QpId, rnr_ticks};
use rustix::io::Errno;

use super::queries::{GIDS, LARGEST_MTU, PORT, resolve};
use super::{Adapter, Handle, Name, Refusal, find, require};
use crate::abi::state::{ERR, INIT, RESET, RTR, RTS, SQD};
use crate::abi::{Access, EVENT_QP_FATAL, Mask, QpAttr};

pub const MOST_READS: u8 = 16;
/// The most retries. For a receiver that is not ready, it means any number.
const MOST_RETRIES: u8 = 7;

/// The attributes that a change of state must have, and those that it may have.
fn rules(from: u32, to: u32) -> Result<(Mask, Mask), Errno> {
    let initial = Mask::PKEY_INDEX | Mask::PORT | Mask::ACCESS_FLAGS;
    let path = Mask::AV | Mask::PATH_MTU | Mask::DEST_QPN;
    let receiving = Mask::RQ_PSN | Mask::MAX_DEST_RD_ATOMIC | Mask::MIN_RNR_TIMER;
    let sending = Mask::SQ_PSN | Mask::MAX_QP_RD_ATOMIC | Mask::TIMEOUT | Mask::RETRY_CNT | Mask::RNR_RETRY;
    let running = Mask::CUR_STATE | Mask::ACCESS_FLAGS | Mask::MIN_RNR_TIMER | Mask::PATH_MIG_STATE;
    match (from, to) {
        (_, RESET) | (INIT.., ERR) => Ok((Mask::empty(), Mask::empty())),
        (RESET, INIT) => Ok((initial, Mask::empty())),
        (INIT, INIT) => Ok((Mask::empty(), initial)),
        (INIT, RTR) => Ok((path | receiving, Mask::ACCESS_FLAGS | Mask::PKEY_INDEX)),
        (RTR, RTS) => Ok((sending, running)),
        (RTS, RTS) => Ok((Mask::empty(), running)),
        (RTS, SQD) => Err(Errno::OPNOTSUPP),
        _ => Err(Errno::INVAL),
    }
}

/// `old`, with the attributes that `mask` picks from `asked`.
fn changed(old: QpAttr, asked: QpAttr, mask: Mask) -> Result<QpAttr, Errno> {
    let mut new = old;
    macro_rules! take {
        ($($flag:ident: $field:ident $(in $range:expr)?,)*) => {$(
            if mask.contains(Mask::$flag) {
                $(require($range.contains(&asked.$field), Errno::INVAL)?;)?
                new.$field = asked.$field;
            }
        )*};
    }
    take! {
        STATE: qp_state,
        ACCESS_FLAGS: qp_access_flags,
        PKEY_INDEX: pkey_index in 0..=0,
        PORT: port_num in PORT..=PORT,
        AV: ah_attr,
        PATH_MTU: path_mtu in 1..=LARGEST_MTU,
        DEST_QPN: dest_qp_num in 0..=Register::QpPeerQp.max(),
        RQ_PSN: rq_psn,
        SQ_PSN: sq_psn,
        MAX_QP_RD_ATOMIC: max_rd_atomic in 0..=MOST_READS,
        MAX_DEST_RD_ATOMIC: max_dest_rd_atomic in 0..=MOST_READS,
        MIN_RNR_TIMER: min_rnr_timer in 0..32,
        TIMEOUT: timeout in 0..32,
        RETRY_CNT: retry_cnt in 0..=MOST_RETRIES,
        RNR_RETRY: rnr_retry in 0..=MOST_RETRIES,
    }
    require(new.ah_attr.is_global == 0 || u32::from(new.ah_attr.sgid_index) < GIDS, Errno::INVAL)?;
    Ok(QpAttr { rq_psn: new.rq_psn % Psn::SPACE, sq_psn: new.sq_psn % Psn::SPACE, ..new })
}

impl Adapter {
    /// Whether this `ibv_modify_qp` would have its QP stop answering.
    pub fn would_stop(&self, asked_at: u64, mask: u32) -> bool {
        Mask::from_bits_retain(mask).contains(Mask::STATE)
            && matches!(self.process.get(asked_at), Ok(RESET | ERR))
    }

    pub(super) fn modify_qp(&mut self, handle: Handle, asked_at: u64, mask: u32) -> Result<(), Refusal> {
        let qp = find(&mut self.qps, handle)?;
        let (old, asked, mask) =
            (qp.attributes, self.process.get::<QpAttr>(asked_at)?, Mask::from_bits_retain(mask));
        let migrates = mask.contains(Mask::PATH_MIG_STATE) && asked.path_mig_state != 0;
        require(
            !migrates && !mask.intersects(Mask::ALT_PATH | Mask::CAP | Mask::RATE_LIMIT),
            Errno::OPNOTSUPP,
        )?;
        let new = changed(old, asked, mask)?;
        let (required, optional) = rules(old.qp_state, new.qp_state)?;
        require(mask.contains(required) && (required | optional | Mask::STATE).contains(mask), Errno::INVAL)?;
        let loaded = |it: QpAttr| (Access::from_bits_retain(it.qp_access_flags).rights(), it.min_rnr_timer);
        require(!qp.is_loaded || loaded(old) == loaded(new), Errno::OPNOTSUPP)?;
        if new.qp_state == RTR {
            let nic = resolve(&new.ah_attr).ok_or(Errno::NETUNREACH)?;
            qp.peer = Some(Name { nic, number: new.dest_qp_num });
        }

        qp.attributes = new;
        let own = qp.own;
        match new.qp_state {
            RESET => self.reset(handle)?,
            RTS => self.load(handle, new.sq_psn)?,
            ERR if old.qp_state != ERR => {
                self.load(handle, 0)?;
                self.driver.flush_qp(own)?;
            }
            _ => {}
        }
        Ok(self.process.put(handle, &find(&mut self.qps, handle)?.shown())?)
    }

    /// Fails a QP whose peer is gone, as if it had run out of retries.
    pub fn give_up(&mut self, handle: Handle) -> Result<(), Refusal> {
        self.load(handle, 0)?;
        let qp = find(&mut self.qps, handle)?;
        (qp.attributes.qp_state, qp.untold) = (ERR, Some(Status::RetryExceeded));
        self.notes
            .push(format!("The peer of QP {:#x} has ended, and the QP fails with a retry error.", qp.number));
        find(&mut self.events, qp.context)?.raise(handle, EVENT_QP_FATAL);
        Ok(self.driver.flush_qp(qp.own)?)
    }

    /// Connects a QP in the engine, unless that is done. Short of RTS it gets the most generous limits.
    pub fn load(&mut self, handle: Handle, first_psn: u32) -> Result<(), Refusal> {
        let qp = find(&mut self.qps, handle)?;
        if std::mem::replace(&mut qp.is_loaded, true) {
            return Ok(());
        }
        let mut asked = qp.attributes;
        if asked.qp_state != RTS {
            (asked.max_rd_atomic, asked.retry_cnt, asked.rnr_retry) =
                (MOST_READS, MOST_RETRIES, MOST_RETRIES);
        }
        let mut profile = QpProfile::of(self.setup.mode);
        profile.domain = qp.domain;
        profile.accepts = Access::from_bits_retain(asked.qp_access_flags).rights() | Rights::LOCAL_WRITE;
        (profile.read_limit, profile.rnr_code) = (asked.max_rd_atomic.max(1), asked.min_rnr_timer);
        self.driver.amend_qp(qp.own, Psn::new(first_psn), profile)?;

        let usual = self.lan.settings(&self.setup.options, Mtu::from_code(asked.path_mtu.max(1) - 1))?;
        // A multipath sender is not told how long to wait. One that counts its tries assumes a peer like itself.
        let rnr_delay = match asked.rnr_retry {
            MOST_RETRIES => usual.rnr_delay,
            _ => rnr_ticks(asked.min_rnr_timer).min(Register::QpRnrDelay.max()),
        };
        let settings =
            Settings { retry_limit: asked.retry_cnt, rnr_limit: asked.rnr_retry, rnr_delay, ..usual };

        // One that is flushed before it has a peer stands for its own.
        let Name { nic, number } = qp.peer.unwrap_or(Name { nic: self.nic, number: qp.number });
        let (index, epoch) = QpId(number).from_rc_wire().unwrap_or((QpId(number), 0));
        let peer = Endpoint {
            address: Lan::address(nic),
            qp: if self.setup.mode == Mode::Rc { QpId(number) } else { index },
            epoch,
            first_psn: Psn::new(asked.rq_psn),
        };
        Ok(self.driver.connect(qp.own, &peer, &settings)?)
    }
}
