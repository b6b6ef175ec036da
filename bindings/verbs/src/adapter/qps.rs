//! Making and destroying queue pairs.

use std::collections::VecDeque;
use std::time::Instant;

use plait_driver::{DmaMemory, Domain, Memory, Psn, QpConfig, Rights, Status};
use plait_wire::QpId;
use plait_wire::host::SEGMENTS;
use rustix::io::Errno;

use super::regions::{Mapping, Pd};
use super::{Adapter, Handle, Refusal, find, require};
use crate::abi::{self, QpAttr, QpCap, QpInitAttr, state};

pub const DEEPEST_QUEUE: u32 = 1 << 15;
const MOST_INLINE_BYTES: u32 = 1024;

/// A QP of the network.
#[derive(Clone, Copy, PartialEq)]
pub struct Name {
    pub nic: usize,
    pub number: u32,
}

/// How a QP's peer went.
#[derive(Clone, Copy, PartialEq)]
pub enum Parting {
    /// Or reset, or put in error, by its program.
    Destroyed,
    /// With its process.
    Exited,
    Killed,
}

pub struct Qp {
    pub context: Handle,
    pub pd: Handle,
    /// Its number on the wire in RC mode, which also tells a multipath peer its epoch.
    pub number: u32,
    pub attributes: QpAttr,
    /// From RTR on.
    pub peer: Option<Name>,
    /// The engine has been told of it.
    pub is_loaded: bool,
    pub parting: Option<Parting>,
    /// Since when it has been waiting in vain.
    pub abandoned_at: Option<Instant>,
    /// Those that the engine has not completed: whether the program wants each signalled, and the cycle in
    /// which it was posted. The engine signals them all, so that their times are known.
    pub requests: VecDeque<(bool, u64)>,
    pub(super) own: plait_driver::Qp,
    pub(super) domain: Domain,
    pub(super) initial: QpInitAttr,
    /// Requests that have been posted and not yet covered by a completion that was polled.
    pub(super) places_taken: u32,
    /// Of those, the completed ones that no entry of the CQ covers.
    pub(super) unreported: u32,
    /// Requests in all.
    pub(super) posted: u64,
    /// A slot for each request's inline bytes.
    pub(super) inline: Option<Mapping>,
    /// Why the hub has flushed it, which its next completion reports.
    pub(super) untold: Option<Status>,
}

impl Qp {
    /// By [`Queue`](plait_driver::Queue).
    pub fn cqs(&self) -> [Handle; 2] {
        [self.initial.send_cq, self.initial.recv_cq]
    }

    pub fn is_connected(&self) -> bool {
        matches!(self.attributes.qp_state, state::RTR | state::RTS)
    }

    pub(super) fn shown(&self) -> abi::Qp {
        let QpInitAttr { qp_context, send_cq, recv_cq, qp_type, .. } = self.initial;
        let (context, pd, qp_num, state) = (self.context, self.pd, self.number, self.attributes.qp_state);
        abi::Qp { context, qp_context, pd, send_cq, recv_cq, srq: 0, handle: qp_num, qp_num, state, qp_type }
    }
}

impl Adapter {
    /// The QP that has this number.
    pub fn numbered(&self, number: u32) -> Option<Handle> {
        let handle = *self.handles.get(&QpId(number).from_rc_wire()?.0)?;
        (self.qps.get(&handle)?.number == number).then_some(handle)
    }

    pub fn has_unpolled(&self, handle: Handle) -> bool {
        let cqs = self.qps.get(&handle).map(Qp::cqs).unwrap_or_default();
        cqs.iter().filter_map(|cq| self.cqs.get(cq)).any(|cq| cq.holds(handle))
    }

    pub(super) fn create_qp(&mut self, handle: Handle, pd: Handle, asked_at: u64) -> Result<(), Refusal> {
        let Pd { context, domain } = *find(&mut self.pds, pd)?;
        let mut initial: QpInitAttr = self.process.get(asked_at)?;
        require(initial.qp_type == abi::QPT_RC && initial.srq == 0, Errno::OPNOTSUPP)?;
        for cq in [initial.send_cq, initial.recv_cq] {
            require(find(&mut self.cqs, cq)?.context == context, Errno::INVAL)?;
        }
        let cap = grant(initial.cap)?;
        initial.cap = cap;
        self.process.put(asked_at, &initial)?;

        let own = self.driver.create_qp(QpConfig {
            send_cq: self.engine_cq,
            receive_cq: self.engine_cq,
            send_depth: cap.max_send_wr.max(1) as usize,
            receive_depth: cap.max_recv_wr as usize,
            first_psn: Psn::new(0),
        })?;
        let inline = match self.map_inline(domain, cap) {
            Ok(inline) => inline,
            Err(refusal) => return self.driver.destroy_qp(own).map_err(Refusal::from).and(Err(refusal)),
        };
        let qp = Qp {
            context,
            pd,
            number: own.id().on_rc_wire(self.driver.endpoint(own)?.epoch).0,
            attributes: QpAttr { cap, ..QpAttr::default() },
            peer: None,
            is_loaded: false,
            parting: None,
            abandoned_at: None,
            requests: VecDeque::new(),
            own,
            domain,
            initial,
            places_taken: 0,
            unreported: 0,
            posted: 0,
            inline,
            untold: None,
        };
        self.handles.insert(own.id(), handle);
        let shown = qp.shown();
        self.qps.insert(handle, qp);
        Ok(self.process.put(handle, &shown)?)
    }

    pub(super) fn query_qp(&mut self, handle: Handle, to: u64, initial_to: u64) -> Result<(), Refusal> {
        let qp = find(&mut self.qps, handle)?;
        self.process.put(to, &QpAttr { cur_qp_state: qp.attributes.qp_state, ..qp.attributes })?;
        self.process.put(initial_to, &qp.initial)?;
        Ok(self.process.put(handle, &qp.shown())?)
    }

    pub(super) fn destroy_qp(&mut self, handle: Handle) -> Result<(), Refusal> {
        self.reset(handle)?;
        let Qp { own, inline, .. } = self.qps.remove(&handle).ok_or(Errno::INVAL)?;
        self.handles.remove(&own.id());
        self.withdraw_events(handle);
        self.driver.destroy_qp(own)?;
        inline.map_or(Ok(()), |inline| self.unmap(inline))
    }

    /// Makes a QP as new. Its work and its completions vanish.
    pub(super) fn reset(&mut self, handle: Handle) -> Result<(), Refusal> {
        let own = find(&mut self.qps, handle)?.own;
        self.driver.rewind_qp(own)?;
        self.handles.remove(&own.id());
        self.collect()?;
        self.handles.insert(own.id(), handle);

        let qp = find(&mut self.qps, handle)?;
        self.outstanding -= std::mem::take(&mut qp.requests).len();
        qp.attributes = QpAttr { cap: qp.initial.cap, ..QpAttr::default() };
        (qp.peer, qp.is_loaded, qp.parting, qp.abandoned_at) = (None, false, None, None);
        (qp.places_taken, qp.unreported, qp.untold) = (0, 0, None);
        qp.cqs().into_iter().try_for_each(|cq| Ok(find(&mut self.cqs, cq).map(|cq| cq.forget(handle))?))
    }

    fn map_inline(&mut self, domain: Domain, cap: QpCap) -> Result<Option<Mapping>, Refusal> {
        let len = u64::from(cap.max_send_wr) * u64::from(cap.max_inline_data);
        if len == 0 {
            return Ok(None);
        }
        let bus_address = self.host.allocate(len as usize).ok_or(Errno::NOMEM)?;
        self.map(domain, Memory { start: 0, bus_address, len }, Rights::empty()).map(Some)
    }
}

fn grant(asked: QpCap) -> Result<QpCap, Errno> {
    let segments = SEGMENTS as u32;
    require(asked.max_send_wr.max(asked.max_recv_wr) <= DEEPEST_QUEUE, Errno::INVAL)?;
    require(asked.max_send_sge.max(asked.max_recv_sge) <= segments, Errno::INVAL)?;
    require(asked.max_inline_data <= MOST_INLINE_BYTES, Errno::INVAL)?;
    Ok(QpCap { max_send_sge: segments, max_recv_sge: segments, ..asked })
}
