//! A sender, a receiver, two paths each way, and what has happened to the messages.

use std::collections::VecDeque;

use plait_transport::{
    Answer, Arrival, Completed, Event, Offer, Position, Receiver, Sender, Settings, Transmit,
};
use plait_wire::host::CounterSet;
use plait_wire::{Body, Immediate, Mtu, Packet, Psn, QpId, Status, Ticks, Timestamp, Write};

const MTU: u32 = 256;
/// The PSN, the ring indices and the clock all wrap within the transfer.
const FIRST: Psn = Psn::new(Psn::SPACE - 1);
const START: Timestamp = Timestamp::new(Timestamp::PERIOD - 100);
const BASE_RTT: Ticks = 200;
/// Two paths for data, then two for feedback.
const LANES: usize = 4;
/// Turns and timers in a row in which a sender with an empty network may send nothing.
const MOST_SILENT_MOVES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Of the messages. All but the first have an immediate.
    pub lengths: &'static [u32],
    pub bitmap: u32,
    pub span: u32,
    pub faults: u8,
    pub receives_are_late: bool,
    pub bug: Option<Bug>,
}

/// Planted, to show that the search can fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bug {
    /// The receiver places a duplicate.
    Repetitive,
    /// Its feedback takes a packet that comes out of order for the end of all holes.
    Boastful,
    /// The sender gets no timers.
    Sleepy,
    /// Its timers are set again and again, and never heard.
    Deaf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Turn,
    /// The first packet of a lane arrives.
    Deliver(usize),
    PostReceives,
    /// The sender's timer expires, with the network empty.
    Wait,
    /// A packet that was held back arrives, however late. Nothing may depend on it, since it may never happen.
    Release(usize),
    Lose(usize),
    /// Holds back the first packet of a lane.
    Delay(usize),
    /// Holds back a copy of it.
    Duplicate(usize),
    /// The sender's timer expires while anything else could happen.
    Stall,
}

impl Move {
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Lose(_) | Self::Delay(_) | Self::Duplicate(_) | Self::Stall)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    sender: Sender,
    receiver: Receiver,
    lanes: [VecDeque<Packet>; LANES],
    held: Vec<Packet>,
    now: Timestamp,
    alarm: Option<Timestamp>,
    wants_turn: bool,
    has_receives: bool,
    faults: u8,
    /// By message, a bit for each packet that is in memory.
    placed: [u8; 4],
    /// Messages that have completed at the sender, and receives.
    completed: [u16; 2],
    pub packets_sent: u8,
    pub has_misplaced: bool,
    pub has_miscompleted: bool,
}

impl Plan {
    fn message(&self, entry: u16) -> usize {
        entry.wrapping_sub(FIRST.first_entry()).into()
    }

    fn entry(&self, message: usize) -> u16 {
        FIRST.first_entry().wrapping_add(message as u16)
    }

    fn offer(&self, Position { entry, packet }: Position) -> Option<Offer> {
        let rest = self.lengths.get(self.message(entry))?.checked_sub(packet * MTU)?;
        Some(Offer { payload: rest.min(MTU), last: rest <= MTU })
    }

    /// Its address is the number of its message.
    fn write(&self, position: Position) -> Option<Write> {
        let (message, last) = (self.message(position.entry), self.offer(position)?.last);
        let immediate = (last && message > 0).then(|| Immediate { value: 0, entry: self.entry(message - 1) });
        let (address, length, offset) = (message as u64, self.lengths[message], position.packet * MTU);
        Some(Write { address, key: 0, length, offset, immediate })
    }

    /// The bits of all a message's packets.
    fn whole(&self, message: usize) -> u8 {
        (1 << self.lengths[message].div_ceil(MTU).max(1)) - 1
    }
}

impl World {
    pub fn new(plan: &Plan) -> Self {
        let usual = Settings::for_path(Mtu::new(MTU).unwrap(), 100_000_000_000, BASE_RTT, 0);
        let settings = Settings {
            bitmap: plan.bitmap,
            span: plan.span,
            timeout: 8 * BASE_RTT,
            rnr_delay: BASE_RTT,
            ..usual
        };
        let mut world = Self {
            sender: Sender::new(settings, 4, FIRST, START),
            receiver: Receiver::new(&settings, FIRST),
            lanes: Default::default(),
            held: Vec::new(),
            now: START,
            alarm: None,
            wants_turn: false,
            has_receives: false,
            faults: 0,
            placed: [0; 4],
            completed: [0; 2],
            packets_sent: 0,
            has_misplaced: false,
            has_miscompleted: false,
        };
        if !plan.receives_are_late {
            world.take(plan, Move::PostReceives);
        }
        world.tell_sender(plan, Event::Posted(plan.entry(plan.lengths.len())));
        world
    }

    pub fn is_done(&self, plan: &Plan) -> bool {
        self.completed.map(usize::from) == [plan.lengths.len(), plan.lengths.len() - 1]
    }

    /// Whether nothing is on its way, and the sender, left to itself, sends nothing either.
    pub fn is_silent(&self, plan: &Plan) -> bool {
        if self.is_done(plan) || !self.has_receives || self.lanes.iter().any(|lane| !lane.is_empty()) {
            return false;
        }
        let mut alone = self.clone();
        (0..MOST_SILENT_MOVES).all(|_| {
            let step = alone.moves(plan).find(|step| matches!(step, Move::Turn | Move::Wait));
            step.inspect(|&step| _ = alone.take(plan, step));
            alone.packets_sent == self.packets_sent
        })
    }

    pub fn moves(&self, plan: &Plan) -> impl Iterator<Item = Move> {
        let busy = || (0..LANES).filter(|&lane| !self.lanes[lane].is_empty());
        let is_idle = !self.wants_turn && self.has_receives && busy().next().is_none();
        let timer = self.alarm.map(|_| if is_idle { Move::Wait } else { Move::Stall });
        let network = busy()
            .flat_map(|lane| [Move::Deliver, Move::Lose, Move::Delay, Move::Duplicate].map(|it| it(lane)));
        let hosts = [
            self.wants_turn.then_some(Move::Turn),
            (!self.has_receives).then_some(Move::PostReceives),
            timer,
        ];
        let may_fail = self.faults < plan.faults;
        let all = hosts.into_iter().flatten().chain(network).chain((0..self.held.len()).map(Move::Release));
        all.filter(move |step| may_fail || !step.is_fault())
    }

    pub fn take(&mut self, plan: &Plan, step: Move) -> CounterSet {
        self.faults += u8::from(step.is_fault());
        let arriving = match step {
            Move::Turn => {
                self.wants_turn = false;
                return self.tell_sender(plan, Event::Turn(plan.offer(self.sender.cursor())));
            }
            Move::Wait | Move::Stall if plan.bug == Some(Bug::Deaf) => None,
            Move::Wait | Move::Stall => {
                self.now = self.alarm.filter(|&alarm| alarm.reached(self.now)).unwrap_or(self.now);
                return self.tell_sender(plan, Event::Timer);
            }
            Move::PostReceives => {
                self.has_receives = true;
                self.receiver.post(plan.entry(plan.lengths.len() - 1));
                None
            }
            Move::Deliver(lane) => self.lanes[lane].pop_front(),
            Move::Release(at) => Some(self.held.remove(at)),
            Move::Lose(lane) | Move::Delay(lane) | Move::Duplicate(lane) => {
                self.held.extend(self.lanes[lane].front().filter(|_| step != Move::Lose(lane)));
                self.lanes[lane].drain(..usize::from(step != Move::Duplicate(lane)));
                None
            }
        };
        arriving.map(|packet| self.arrive(plan, packet)).unwrap_or_default()
    }

    fn arrive(&mut self, plan: &Plan, packet @ Packet { psn, stamp, link, body, .. }: Packet) -> CounterSet {
        let write = match body {
            Body::Feedback(feedback) => {
                // No answer comes sooner than a round trip after its packet.
                let earliest = stamp.sent + BASE_RTT;
                self.now = if self.now.reached(earliest) { self.now } else { earliest };
                return self.tell_sender(plan, Event::Answer(Answer { psn, stamp, lost: link, feedback }));
            }
            Body::Write(write) => Some(write),
            Body::Probe => None,
        };
        let payload = write.map_or(0, |write| (write.length - write.offset).min(MTU));
        let arrival =
            Arrival { psn, link, resend: stamp.resend, marked: false, write, payload, permitted: true };
        let mut verdict = self.receiver.receive(&arrival);
        let is_early = verdict.place && !psn.is_before(verdict.feedback.cumulative);
        match plan.bug {
            Some(Bug::Repetitive) => verdict.place |= verdict.feedback.duplicate,
            Some(Bug::Boastful) if is_early => verdict.feedback.cumulative = psn + 1,
            _ => {}
        }
        if let Some(Write { address, offset, .. }) = write.filter(|_| verdict.place) {
            let (placed, bit) = (&mut self.placed[address as usize], 1 << (offset / MTU));
            self.has_misplaced |= *placed & bit != 0;
            *placed |= bit;
        }
        verdict.completed.inspect(|&completed| self.complete(plan, 1, completed));
        self.launch(2, Packet { link: verdict.lost, body: Body::Feedback(verdict.feedback), ..packet });
        verdict.counter.map(CounterSet::from).unwrap_or_default()
    }

    fn tell_sender(&mut self, plan: &Plan, event: Event) -> CounterSet {
        let actions = self.sender.step(self.now, &event);
        self.wants_turn |= actions.turn.is_some();
        self.alarm = actions.wake.map(|ticks| self.now + ticks).filter(|_| plan.bug != Some(Bug::Sleepy));
        actions.completed.inspect(|&completed| self.complete(plan, 0, completed));
        if let Some(Transmit { psn, stamp, link, position }) = actions.transmit {
            let write = position.and_then(|position| plan.write(position));
            self.has_misplaced |= write.is_some() != position.is_some();
            self.packets_sent += 1;
            self.launch(
                0,
                Packet {
                    qp: QpId(0),
                    epoch: 0,
                    psn,
                    stamp,
                    link,
                    body: write.map_or(Body::Probe, Body::Write),
                },
            );
        }
        actions.counters
    }

    /// Switches choose a path by the port.
    fn launch(&mut self, first_lane: usize, packet: Packet) {
        self.lanes[first_lane + usize::from(packet.stamp.port % 2)].push_back(packet);
    }

    /// `side` is 0 for the sender and 1 for the receiver, whose entries start one message later.
    fn complete(&mut self, plan: &Plan, side: usize, Completed { end, status }: Completed) {
        let (count, messages) = (plan.message(end) as u16, plan.message(end) + side);
        let is_earned =
            messages <= plan.lengths.len() && (0..messages).all(|it| self.placed[it] == plan.whole(it));
        self.has_miscompleted |= status != Status::Ok || count <= self.completed[side] || !is_earned;
        self.completed[side] = count;
    }
}
