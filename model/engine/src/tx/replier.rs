//! Sends what the peers are owed: responses, and RC's ACKs and NAKs.
//!
//! All QPs share one pool, which is served in rotation. Each item takes a ticket from its QP, so a QP's answers
//! leave in order, and a long RC READ takes turns with the others. An item with nothing to read and nothing
//! before it skips the pool. One whose QP holds as many places as are free is dropped, and its requester asks
//! again.

use plait_transport::{Arrears, READ_PIECE};
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Operation, Psn, QpId, Ticks, Timestamp};

use super::overhead;
use crate::Cycle;
use crate::common::{Fifo, Pacer};
use crate::host::Registers;
use crate::items::{Job, Now, Owed, Work};

const POOL: usize = 512;
/// Past this many items, multipath responses are marked, as by a switch.
const CROWD: usize = 64;
/// The last places go only to QPs that hold none.
const RESERVE: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
struct Qp {
    issued: u16,
    serving: u16,
    /// Places in the pool, with those of cancelled items.
    held: usize,
    /// How far the RC READ being served has come.
    offset: u32,
    /// Of the last READ or atomic.
    newest: Psn,
    visited: Timestamp,
    arrears: Arrears,
    /// From DCQCN.
    rate: Option<u32>,
}

/// A look at the head of one of the two queues.
#[derive(Clone, Copy, Debug)]
struct Visit {
    started: Cycle,
    qp: QpId,
    may_send: bool,
    rate: Option<u32>,
    elapsed: Ticks,
}

#[derive(Debug)]
pub(crate) struct Replier {
    /// With nothing, the QP has been reset and is owed no more.
    pub fresh: Fifo<(QpId, Option<Owed>)>,
    pool: Fifo<(QpId, u16, Owed)>,
    pooled: usize,
    qps: Vec<Qp>,
    visit: Option<Visit>,
    from_pool: bool,
}

impl Replier {
    pub fn new(qps: usize) -> Self {
        let (fresh, pool, qps) = (Fifo::new(8), Fifo::new(POOL), vec![Qp::default(); qps]);
        Self { fresh, pool, pooled: 0, qps, visit: None, from_pool: false }
    }

    /// Call this after the cycle's [`Replier::tick`].
    pub fn set_rate(&mut self, qp: QpId, rate: Option<u32>) {
        self.qps[qp.index()].rate = rate;
    }

    #[inline]
    pub fn tick(
        &mut self,
        now: Now,
        (registers, held): (&Registers, bool),
        (jobs, pacer): (&mut Fifo<Job>, &mut Pacer),
        counts: &mut CounterSet,
    ) {
        let Some(visit) = &mut self.visit else {
            return self.choose(now.cycle, jobs.has_room(now.cycle) && !held, pacer.is_open());
        };
        match now.cycle - visit.started {
            1 => {
                visit.elapsed =
                    now.clock.since(std::mem::replace(&mut self.qps[visit.qp.index()].visited, now.clock))
            }
            2 => {}
            _ => {
                let Some((job, payload)) = self.decide(now.cycle, registers, counts) else { return };
                pacer.charge(payload as usize + overhead(job.rc, registers));
                jobs.push(now.cycle, job);
                counts.insert(Counter::TxReplies);
            }
        }
    }

    #[inline]
    fn choose(&mut self, now: Cycle, may_send: bool, paid: bool) {
        let fresh = self.fresh.head(now).map(|&(qp, _)| qp);
        let is_its_turn = may_send && paid && !(fresh.is_some() && self.from_pool);
        let pooled = self.pool.head(now).filter(|_| is_its_turn).map(|&(qp, ..)| qp);
        if let Some(qp) = pooled.or(fresh) {
            self.from_pool = pooled.is_some();
            self.visit =
                Some(Visit { started: now, qp, may_send, rate: self.qps[qp.index()].rate, elapsed: 0 });
        }
    }

    /// Ends the visit. Returns the job that comes of it, and its payload.
    fn decide(&mut self, now: Cycle, registers: &Registers, counts: &mut CounterSet) -> Option<(Job, u32)> {
        let Visit { qp, may_send, rate, elapsed, .. } = self.visit.take()?;
        let arrears = &mut self.qps[qp.index()].arrears;
        // The debt is judged as it was at the last visit, which is never less.
        let allowed = rate.is_none() || arrears.allows();
        match rate {
            Some(rate) => arrears.pay(elapsed, rate),
            None => *arrears = Arrears::default(),
        }
        let marked = self.pooled > CROWD;
        let (owed, offset) =
            if self.from_pool { self.serve(now, allowed)? } else { (self.admit(now, may_send, counts)?, 0) };

        let Owed { rc, operation, stamp, link, since, mtu, domain, message, aeth, .. } = owed;
        let (psn, mut payload) = (owed.psn + if rc { offset / mtu.bytes() } else { 0 }, 0);
        if operation == Operation::ReadResponse {
            payload = mtu.bytes().min(message.length - offset);
            self.qps[qp.index()].arrears.charge(payload + overhead(rc, registers) as u32);
        }
        let work = Work::Reply { operation, message, aeth, marked: marked && !rc };
        Some((Job { qp, rc, psn, stamp, link, since, mtu, domain, offset, own_list: None, work }, payload))
    }

    /// Takes a new item. Returns it if it skips the pool.
    fn admit(&mut self, now: Cycle, may_send: bool, counts: &mut CounterSet) -> Option<Owed> {
        let (qp, owed) = self.fresh.pop(now)?;
        let state = &mut self.qps[qp.index()];
        let pull =
            owed.filter(|owed| matches!(owed.operation, Operation::ReadResponse | Operation::AtomicResponse));
        // An RC requester that asks again has gone back, and wants none of the responses that wait.
        if owed.is_none() || pull.is_some_and(|pull| pull.rc && !state.newest.is_before(pull.psn)) {
            (state.serving, state.offset) = (state.issued, 0);
        }
        state.newest = pull.map_or(state.newest, |pull| pull.psn);
        let owed = owed?;
        if owed.operation != Operation::ReadResponse && may_send && state.issued == state.serving {
            return Some(owed);
        }
        // One place is kept for an item on its way round.
        if state.held < POOL - 1 - self.pooled && (state.held == 0 || self.pooled < POOL - RESERVE) {
            self.pool.push(now, (qp, state.issued, owed));
            state.issued = state.issued.wrapping_add(1);
            (state.held, self.pooled) = (state.held + 1, self.pooled + 1);
        } else {
            counts.insert(Counter::ReplyOverruns);
        }
        None
    }

    /// Visits the oldest item of the pool. Returns it, and the offset of its packet, if it sends one.
    fn serve(&mut self, now: Cycle, allowed: bool) -> Option<(Owed, u32)> {
        let item @ (qp, ticket, owed) = *self.pool.head(now)?;
        let (state, mtu) = (&mut self.qps[qp.index()], owed.mtu.bytes());
        let is_read = owed.operation == Operation::ReadResponse;
        let ahead = ticket.wrapping_sub(state.serving).cast_signed();
        let serves = ahead == 0 && (allowed || !is_read);
        let offset = if owed.rc { state.offset } else { owed.message.offset } * u32::from(is_read);
        let goes_on = serves && is_read && owed.rc && owed.message.length - offset > mtu;
        if goes_on {
            state.offset += mtu;
        } else if serves {
            (state.serving, state.offset) = (state.serving.wrapping_add(1), 0);
        }
        // A READ sends a piece in a turn.
        if !goes_on || (state.offset / mtu).is_multiple_of(READ_PIECE) {
            self.pool.pop(now);
            if ahead >= 0 && (goes_on || !serves) {
                self.pool.push(now, item);
            } else {
                (state.held, self.pooled) = (state.held - 1, self.pooled - 1);
            }
        }
        serves.then_some((owed, offset))
    }
}
