//! A flow as one QP: `plait_transport`'s sender and receiver, driven as the engine drives them.

use plait_transport::{
    Answer, Arrival, Completed, Event, MAX_SLOTS, MAX_SPAN, Mechanism, Receiver, Sender, Settings, Transmit,
    Urgency,
};
use plait_wire::host::{Counter, CounterSet, Register};
use plait_wire::{Body, DATA_OVERHEAD, LINE_OVERHEAD, Mtu, Packet, Psn, QpId, Status};
use rand::Rng;

use super::messages::Messages;
use super::{Flow, FlowReport};
use crate::sim::{Context, FlowInfo, Incoming, Outgoing, Terms, Transport};
use crate::{Error, Time};

/// The most requests that a flow keeps posted, as a send ring of this size would.
const RING: u64 = 1 << 14;

/// What is chosen for every QP. The rest of their settings follows from the link's rate and the base RTT.
#[derive(Clone, Debug)]
pub struct Options {
    bitmap: u32,
    span: u32,
    without: Option<Mechanism>,
    pub(super) counters: Vec<u64>,
    /// Flows that bring their own settings and messages, and stay open when those are done.
    pub(super) scripted: Vec<(Flow, FlowReport)>,
    /// What the next flow to open has agreed with an external host, and whether that host is its sender.
    pub(crate) agreed: Option<(Terms, bool)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            bitmap: 256,
            span: 256,
            without: None,
            counters: vec![0; Counter::ALL.len()],
            scripted: vec![],
            agreed: None,
        }
    }
}

impl Options {
    /// With this many packets tracked by the receiver, and this many outstanding at the sender.
    pub fn new(bitmap: u32, span: u32) -> Result<Self, Error> {
        if [bitmap, span].iter().any(|size| !(1..=MAX_SPAN).contains(size)) {
            return Err(Error::Setting(format!("plait's bitmap and span must be from 1 to {MAX_SPAN}")));
        }
        Ok(Self { bitmap, span, ..Self::default() })
    }

    /// With one mechanism off, to measure what it is worth.
    #[must_use]
    pub fn without(self, mechanism: Mechanism) -> Self {
        Self { without: Some(mechanism), ..self }
    }

    /// The sum of one of the transport's counters over all flows so far.
    pub fn counter(&self, counter: Counter) -> u64 {
        self.counters[counter as usize]
    }

    /// The settings of a flow's QP. The transport knows only MTUs that are powers of two, so it is given the
    /// next such, with a rate at which one of those takes as long as a real packet.
    pub fn settings(&self, flow: &FlowInfo, rng: &mut impl Rng) -> Settings {
        let mtu = Mtu::new(flow.framing.mtu.max(256).next_power_of_two()).unwrap_or(Mtu::MAX);
        let rate =
            flow.rate.0 * (u64::from(mtu.bytes()) + DATA_OVERHEAD as u64) / u64::from(flow.framing.full());
        Settings {
            bitmap: self.bitmap,
            span: self.span,
            seed: rng.random_range(0..=Register::QpSeed.max()) as u16,
            ..Settings::for_path(mtu, rate, flow.base_rtt.ticks(), flow.host_delay.ticks())
        }
    }

    fn count(&mut self, counters: CounterSet) {
        for counter in counters.iter() {
            self.counters[counter as usize] += 1;
        }
    }
}

/// The plait transport.
#[derive(Debug)]
pub struct Plait {
    sender: Sender,
    receiver: Receiver,
    messages: Messages,
    /// Messages that are posted, that have completed at the sender, and that have at the receiver.
    posted: u64,
    retired: u64,
    received: u64,
    is_scripted: bool,
    /// A message completed before all of it was in memory.
    was_early: bool,
}

impl Transport for Plait {
    type Shared = Options;
    type Header = Packet;

    fn open(context: &mut Context<'_, Self>) -> Self {
        let info = *context.flow();
        let script = context.shared.scripted.get(info.index as usize).map(|&(flow, _)| flow);
        let agreed = context.shared.agreed.take();
        let (settings, messages) = match (script, agreed) {
            (_, Some((Terms { settings, first_psn }, is_sent_elsewhere))) => {
                let messages = Messages::covering(info.size, settings.mtu, first_psn);
                (settings, Messages { count: if is_sent_elsewhere { 0 } else { messages.count }, ..messages })
            }
            (Some(Flow { settings, first_psn, size, count, immediate, .. }), _) => {
                (settings, Messages { mtu: settings.mtu, first_psn, count, size, last_size: size, immediate })
            }
            (None, None) => {
                let settings = context.shared.settings(&info, context.rng);
                let (mtu, last) =
                    (u64::from(settings.mtu.bytes()), u64::from(info.payload(info.packets - 1)));
                let size = (info.packets - 1) * mtu + (last * mtu).div_ceil(info.framing.mtu.into());
                (settings, Messages::covering(size, settings.mtu, Psn::new(context.rng.random())))
            }
        };
        let mut plait = Self {
            sender: Sender::new(settings, MAX_SLOTS, messages.first_psn, context.now().timestamp()),
            receiver: Receiver::new(&settings, messages.first_psn),
            messages,
            posted: 0,
            retired: 0,
            received: 0,
            is_scripted: script.is_some(),
            was_early: false,
        };
        context.shared.without.into_iter().for_each(|mechanism| plait.sender.switch_off(mechanism));
        plait.receiver.post(messages.entry(RING));
        plait.post(context);
        plait
    }

    #[inline]
    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<Packet>> {
        let (cursor, messages) = (self.sender.cursor(), self.messages);
        let offer = (cursor.entry != self.sender.tail())
            .then(|| messages.offer(messages.message(cursor.entry, self.retired), cursor.packet));
        let Transmit { psn, stamp, link, position } = self.step(context, &Event::Turn(offer))?;
        let packet = |body| Packet { qp: QpId(0), epoch: 0, psn, stamp, link, body };
        let Some(position) = position else { return Some(context.probe(stamp.port, packet(Body::Probe))) };
        let message = messages.message(position.entry, self.retired);
        let write = messages.write(message, position);
        let number = messages.packets_before(message) + u64::from(position.packet);
        let mut outgoing = context.data(number, stamp.port, packet(Body::Write(write)));
        if self.is_scripted {
            outgoing.payload = messages.payload(&write);
            outgoing.size = (outgoing.header.frame_len(outgoing.payload as usize) + LINE_OVERHEAD) as u32;
        }
        Some(outgoing)
    }

    #[inline]
    fn receive(&mut self, context: &mut Context<'_, Self>, incoming: &Incoming<Packet>) {
        let Incoming { header: packet @ Packet { psn, link, stamp, body, .. }, marked, .. } = *incoming;
        let write = if let Body::Write(write) = body { Some(write) } else { None };
        let payload = write.map_or(0, |write| self.messages.payload(&write));
        let arrival = Arrival { psn, link, resend: stamp.resend, marked, write, payload, permitted: true };
        let verdict = if incoming.trimmed {
            self.receiver.receive_trimmed(psn)
        } else {
            self.receiver.receive(&arrival)
        };
        if verdict.place {
            context.place();
        } else if verdict.counter == Some(Counter::RxBitmapOverflows) {
            context.count_overflow();
        }
        if let Some(Completed { end, .. }) = verdict.completed {
            self.received = self.messages.message(end, self.received);
            self.was_early |= context.placed() < self.messages.packets_before(self.received);
            self.receiver.post(self.messages.entry(self.received + RING));
        }
        context.shared.count(verdict.counter.map(CounterSet::from).unwrap_or_default());
        context.answer(
            stamp.port,
            Packet { link: verdict.lost, body: Body::Feedback(verdict.feedback), ..packet },
        );
    }

    #[inline]
    fn feedback(&mut self, context: &mut Context<'_, Self>, packet: &Packet) {
        if let Packet { psn, stamp, link: lost, body: Body::Feedback(feedback), .. } = *packet {
            self.step(context, &Event::Answer(Answer { psn, stamp, lost, feedback }));
        }
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        self.step(context, &Event::Timer);
    }

    fn held(packet: &mut Packet, time: Time) {
        packet.stamp.hold(time.ticks());
    }
}

impl Plait {
    /// Gives the sender an event and carries out its actions, but for the packet to send.
    #[inline]
    fn step(&mut self, context: &mut Context<'_, Self>, event: &Event) -> Option<Transmit> {
        let actions = self.sender.step(context.now().timestamp(), event);
        context.wake_at(actions.wake.map(|ticks| context.now() + Time::CYCLE * ticks.into()));
        match actions.turn {
            Some(Urgency::Repair) => context.want_urgent_turn(),
            Some(Urgency::Fresh) => context.want_turn(),
            None => {}
        }
        if actions.counters.contains(Counter::Timeouts) {
            context.count_timeout();
        }
        context.shared.count(actions.counters);
        if let Some(completed) = actions.completed {
            self.complete(context, completed);
        }
        actions.transmit
    }

    /// Refills the send ring.
    fn post(&mut self, context: &mut Context<'_, Self>) {
        let posted = self.messages.count.min(self.retired + RING);
        if std::mem::replace(&mut self.posted, posted) != posted {
            self.step(context, &Event::Posted(self.messages.entry(posted)));
        }
    }

    fn complete(&mut self, context: &mut Context<'_, Self>, Completed { end, status }: Completed) {
        self.retired = self.messages.message(end, self.retired);
        let (is_done, now, index) =
            (self.retired == self.messages.count, context.now(), context.flow().index);
        if status == Status::Ok {
            self.was_early |= context.placed() < self.messages.packets_before(self.retired);
        }
        match context.shared.scripted.get_mut(index as usize) {
            Some((flow, report)) => {
                report.error = report.error.or((status != Status::Ok).then_some(status));
                report.completed = if report.error.is_none() { self.retired } else { report.completed };
                report.finished = is_done.then_some(now);
                let receives = if flow.immediate { flow.count } else { 0 };
                report.verified =
                    !self.was_early && report.completed == flow.count && self.received == receives;
            }
            None if status != Status::Ok => context.fail(),
            None if is_done => context.finish(),
            None => {}
        }
        self.post(context);
    }
}
