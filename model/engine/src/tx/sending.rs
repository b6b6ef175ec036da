//! What the requester does for one QP in one event: its sender, and the send entries that that needs.

use plait_transport::{Actions, Event, Offer, QpSender, READ_PIECE, Stimulus, Terms, Transmit, Urgency};
use plait_wire::host::{Action, Counter, CounterSet, Queue, Register};
use plait_wire::{IMMEDIATE_OVERHEAD, Mtu, Operation, Psn, QpId, Timestamp};

use crate::host::{Prefetch, Registers, Shelves};
use crate::items::{Cause, Completion, Fetch, Job, Located, Order, Request, Turn, Work};

/// What the first packet of an RC WRITE adds.
const RETH: usize = 16;

/// The sending half of a connected QP.
#[derive(Clone, Debug)]
pub(super) struct Qp {
    sender: QpSender,
    pub prefetch: Prefetch,
    epoch: u8,
    domain: u16,
    cq: u16,
    own_lists: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Asked {
    Atomic,
    Bytes(usize),
}

/// What an event does when it leaves the pipeline.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub qp: QpId,
    pub connected: bool,
    pub served: Option<Turn>,
    pub turn: Option<Turn>,
    /// A fetch had to be put off, so the QP needs another event.
    pub retry: bool,
    pub deadline: Option<Timestamp>,
    pub rate: Option<u32>,
    pub fetch: Option<Fetch>,
    /// With its time on the link beyond the usual overhead, in bytes.
    pub job: Option<(Job, usize)>,
    /// The job's QP waits for responses; and the one that the job asks for.
    pub pulls: bool,
    pub asked: Option<Asked>,
    pub is_query: bool,
    pub located: Option<Located>,
    pub completion: Option<Completion>,
    pub counts: CounterSet,
}

impl Qp {
    pub fn new(qp: QpId, slots: usize, clock: Timestamp, registers: &Registers) -> Self {
        let (first, ring, cq) = registers.queue(Queue::Send);
        Self {
            sender: QpSender::new(registers.settings(), &registers.policy(), slots, first, clock),
            prefetch: Prefetch::new(qp, ring, first.first_entry()),
            epoch: registers.get(Register::QpEpoch) as u8,
            domain: registers.get(Register::QpDomain) as u16,
            cq,
            own_lists: registers.get(Register::QpOwnLists) != 0,
        }
    }

    pub fn process(
        &mut self,
        clock: Timestamp,
        cause: Cause,
        may_fetch: bool,
        registers: &Registers,
        shelves: &mut Shelves,
        outcome: &mut Outcome,
    ) {
        let request =
            self.prefetch.current(&self.sender, shelves).filter(|_| matches!(cause, Cause::Turn(_)));
        let begins_piece = self.sender.cursor().packet.is_multiple_of(READ_PIECE);
        let defers = request.is_some_and(|request| !request.operation().has_payload())
            && begins_piece
            && !matches!(cause, Cause::Turn(Turn::Pull));
        let at_cursor = request.map(|request| (request, self.offer(&request)));
        let offer = at_cursor.filter(|_| !defers).map(|(request, offer)| (offer, Terms::of(&request.entry)));
        let stimulus = match cause {
            Cause::Turn(_) => Stimulus::Turn(offer),
            Cause::Landed(answer) => Stimulus::Landed(answer),
            Cause::Cnp => Stimulus::Cnp,
            _ => Stimulus::Event(self.event(cause, registers, outcome)),
        };
        let Actions { transmit, completed, turn, wake, counters } =
            self.sender.step(clock, &registers.tuning(), &stimulus);
        outcome.turn =
            turn.map(|urgency| if urgency == Urgency::Repair { Turn::Repair } else { Turn::Fresh });
        outcome.rate = self.sender.rate();
        outcome.deadline = wake.map(|ticks| clock + ticks);
        outcome.completion = completed.map(|completed| Completion { qp: outcome.qp, cq: self.cq, completed });
        outcome.counts |= counters;
        if defers && counters.contains(Counter::WaitFetch) {
            (outcome.turn, outcome.counts) = (Some(Turn::Pull), Counter::WaitOrder.into());
        }
        if let Some(transmit) = transmit {
            self.dispatch(transmit, at_cursor, outcome);
        }

        // An event finds one address at most, and a resend or a response may need it.
        let looks_back = outcome.is_query || transmit.is_some_and(|transmit| transmit.stamp.resend);
        if !self.prefetch.is_due(&self.sender) {
            self.prefetch.tidy(&self.sender, shelves);
        } else if may_fetch && !looks_back {
            outcome.fetch = Some(self.prefetch.fetch(&self.sender, shelves));
        } else {
            outcome.retry = true;
        }
    }

    fn event(&mut self, cause: Cause, registers: &Registers, outcome: &mut Outcome) -> Event {
        match cause {
            Cause::Order(Order::Posted(tail)) => return Event::Posted(tail),
            Cause::Order(Order::Flush) => return Event::Flush,
            Cause::Order(Order::Cap) => {
                return Event::Cap(
                    registers.get(Register::CapSlot) as u8,
                    registers.get(Register::CapGap) as u16,
                );
            }
            Cause::Fault(psn, status) => return Event::Fault(psn, status),
            Cause::Answer(answer, epoch) if self.is_named(epoch, false) => return Event::Answer(answer),
            Cause::Ack(answer) => return Event::Answer(answer),
            Cause::Timer => return Event::Timer,
            Cause::Answer(..) => outcome.counts.insert(Counter::StaleFeedback),
            Cause::Fetched(count) => self.prefetch.arrive(count),
            Cause::Query { psn, epoch, rc } if self.is_named(epoch, rc) => outcome.located = self.locate(psn),
            _ => {}
        }
        Event::Poll
    }

    fn is_named(&self, epoch: u8, rc: bool) -> bool {
        epoch == self.epoch && rc == self.sender.is_rc()
    }

    fn locate(&mut self, psn: Psn) -> Option<Located> {
        let (sighting, position) = self.sender.locate(psn)?;
        let offset = position.packet.wrapping_mul(self.mtu().bytes());
        Some(Located { sighting, offset, list: self.prefetch.list_of(position.entry) })
    }

    fn mtu(&self) -> Mtu {
        self.sender.settings().mtu
    }

    fn offer(&self, request: &Request) -> Offer {
        let rest = request.entry.length - self.sender.cursor().packet * self.mtu().bytes();
        Offer { payload: rest.min(self.mtu().bytes()), last: rest <= self.mtu().bytes() }
    }

    /// Makes the job for a packet, given what was at the cursor before it was sent.
    fn dispatch(&self, transmit: Transmit, at_cursor: Option<(Request, Offer)>, outcome: &mut Outcome) {
        let (request, offer) = at_cursor.unwrap_or((Request::default(), Offer { payload: 0, last: false }));
        let (Transmit { psn, stamp, link, position }, rc, mtu) = (transmit, self.sender.is_rc(), self.mtu());
        let offset = position.map_or(0, |position| position.packet.wrapping_mul(mtu.bytes()));
        let (mut work, pulls) = (Work::Request(Some(request)), self.sender.is_pulling());
        let bytes = match position {
            None => {
                work = Work::Probe(if pulls { Operation::PullProbe } else { Operation::Probe });
                0
            }
            // A resend's length is not known yet, and counts as full.
            Some(position) if stamp.resend => {
                if position.entry != self.sender.cursor().entry {
                    (work, outcome.fetch) =
                        (Work::Request(None), Some(self.prefetch.refetch(position.entry)));
                }
                mtu.bytes() as usize
            }
            Some(_) => {
                let extra = match rc {
                    true if request.operation() == Operation::Write && offset == 0 => RETH,
                    false if offer.last && request.entry.action.is_some_and(Action::has_immediate) => {
                        IMMEDIATE_OVERHEAD
                    }
                    _ => 0,
                };
                offer.payload.next_multiple_of(4) as usize + extra
            }
        };
        let (qp, since, domain) = (outcome.qp, stamp.sent, self.domain);
        let own_list =
            position.filter(|_| self.own_lists).map(|position| self.prefetch.list_of(position.entry));
        let job = Job { qp, rc, psn, stamp, link, since, mtu, domain, offset, own_list, work };
        let asked = match stamp.resend {
            true => Asked::Bytes(mtu.bytes() as usize),
            false if request.operation().is_atomic() => Asked::Atomic,
            false => Asked::Bytes(offer.payload as usize),
        };
        (outcome.pulls, outcome.asked) = (pulls, (pulls && position.is_some()).then_some(asked));
        outcome.job = Some((job, if pulls { 0 } else { bytes }));
    }
}
