//! The units, wired together.

use plait_wire::host::{Counter, CounterSet, Queue, Register};

use crate::common::Fifo;
use crate::host::{Bus, Commands, Completer, Counters, DmaWriter, Effect, Regions, Registers, Step};
use crate::items::{Cause, Now};
use crate::ports::{Descriptor, Inputs, Outputs};
use crate::rx::{Acknowledger, Outlets, Parser, Placer, Responder};
use crate::tx::{Framer, Gatherer, Replier, Requester, Resolver, XmitWait};
use crate::{Config, ConfigError, Cycle};

/// The cycle model of one `plait_engine`.
#[derive(Debug)]
pub struct Engine {
    config: Config,
    cycle: Cycle,
    outputs: Outputs,

    bus: Bus,
    registers: Registers,
    counters: Counters,
    commands: Commands,
    regions: Regions,
    reads: Fifo<Descriptor>,

    requester: Requester,
    replier: Replier,
    resolver: Resolver,
    gatherer: Gatherer,
    framer: Framer,
    xmit_wait: XmitWait,

    parser: Parser,
    responder: Responder,
    placer: Placer,
    acknowledger: Acknowledger,

    completer: Completer,
    dma_writer: DmaWriter,
}

impl Engine {
    /// An engine as it is just after reset.
    pub fn new(config: Config) -> Result<Self, ConfigError> {
        config.check().map(Self::after_reset)
    }

    /// What the ports show in the current cycle.
    #[inline]
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// The clock edge that ends a cycle with these inputs.
    pub fn tick(&mut self, inputs: &Inputs) {
        if inputs.reset {
            if self.cycle > 0 {
                *self = Self::after_reset(self.config);
            }
            return;
        }
        let now = Now { cycle: self.cycle, clock: self.registers.clock() };
        let mut counts = CounterSet::default();
        let takes_cq_doorbell = self.completer.doorbell.is_none();
        self.grant_regions();
        self.transmit(now, &mut counts);
        self.read(now.cycle, inputs);
        self.receive(now, inputs, &mut counts);
        self.count_stalls(inputs, &mut counts);
        // Last, because the others read its registers and tables.
        self.control(now.cycle, inputs, takes_cq_doorbell);
        self.counters.tick(counts);
        self.drive_ports(inputs);
    }

    fn after_reset(config: Config) -> Self {
        Self {
            config,
            cycle: 0,
            outputs: Outputs { bus: Bus::default().outputs(), ..Outputs::default() },
            bus: Bus::default(),
            registers: Registers::new(config),
            counters: Counters::new(),
            commands: Commands::new(config.qps),
            regions: Regions::new(),
            reads: Fifo::new(4),
            requester: Requester::new(config),
            replier: Replier::new(config.qps),
            resolver: Resolver::new(),
            gatherer: Gatherer::new(),
            framer: Framer::new(config.qps),
            xmit_wait: XmitWait::new(),
            parser: Parser::new(config.qps),
            responder: Responder::new(config.qps),
            placer: Placer::new(config.qps),
            acknowledger: Acknowledger::new(config.qps),
            completer: Completer::new(),
            dma_writer: DmaWriter::new(),
        }
    }

    /// The walkers share a port of the region table with loads, which go first, and then the placer's.
    fn grant_regions(&mut self) {
        let placer = &mut self.placer.walker;
        placer.granted = !self.commands.loads_region();
        self.gatherer.walker.granted = placer.granted && !placer.asking;
    }

    fn transmit(&mut self, now: Now, counts: &mut CounterSet) {
        let Self { registers, requester, replier, resolver, gatherer, completer, .. } = self;
        let (cycle, step) = (now.cycle, self.commands.step());
        requester.admit(now, step, registers, resolver, completer.sends.has_room(cycle), counts);
        let outlets = (&mut resolver.replies, &mut requester.pacer);
        replier.tick(now, (registers, step == Step::DrainTransmit), outlets, counts);
        let queues = (&mut completer.sends, &mut self.responder.located);
        requester.retire(cycle, registers, (resolver, replier), queues, counts);
        resolver.tick(cycle, gatherer);
        gatherer.tick(cycle, &self.regions);
        self.framer.tick(now, registers, gatherer, requester, counts);
        requester.pacer.tick(registers.get(Register::LineRate));
        requester.inbound.tick(registers.get(Register::LineRate));
    }

    /// The read port. Short reads go first, then send entries, then payloads.
    fn read(&mut self, now: Cycle, inputs: &Inputs) {
        let Self { requester, gatherer, placer, reads, .. } = self;
        let room = reads.has_room(now);
        let short = if let Some(queue) = placer.walker.read(now) {
            queue.pop_if(now, |_| room)
        } else if placer.atomics.is_asking(now) {
            if room { placer.atomics.take_read() } else { None }
        } else if let Some(queue) = gatherer.walker.read(now) {
            queue.pop_if(now, |_| room)
        } else {
            if !requester.fetcher.request(now, reads) {
                gatherer.request(now, reads);
            }
            None
        };
        if let Some(descriptor) = short {
            reads.push(now, descriptor);
        }
        if let Some(beat) = &inputs.read_data {
            requester.fetcher.reader.receive(now, beat);
            gatherer.reader.receive(now, beat);
            gatherer.walker.receive(now, beat);
            placer.walker.receive(now, beat);
            placer.atomics.receive(now, beat);
        }
    }

    fn receive(&mut self, now: Now, inputs: &Inputs, counts: &mut CounterSet) {
        let Self { registers, regions, parser, responder, placer, completer, dma_writer, .. } = self;
        let scheduler = &mut self.requester.scheduler;
        parser.receive(now, inputs.rx.as_ref(), registers);
        let answer = parser.deliver(now, scheduler, &mut responder.arrivals, counts);
        counts.insert_if(scheduler.answers.tick(now.cycle, answer), Counter::MergedFeedback);
        if let Some(qp) =
            responder.tick(now.cycle, self.commands.step(), (registers, regions), placer, counts)
        {
            self.framer.connect(qp, registers.peer());
        }
        let atomic_left = placer.tick(now.cycle, regions, &mut dma_writer.placements);
        responder.watch_atomics(now.cycle, parser.ingress.claimed(now.cycle), atomic_left);
        let outlets = Outlets {
            feedback: &mut self.framer.feedback,
            owed: &mut self.replier.fresh,
            notices: &mut scheduler.notices,
            completions: &mut completer.receives,
            failures: &mut responder.failures,
        };
        self.acknowledger.tick(now, &mut placer.writes, outlets);
        let now = now.cycle;
        completer.tick(now, registers, &mut dma_writer.completions, counts);
        dma_writer.tick(now, &mut parser.ingress);
        if let Some(status) = inputs.write_status {
            placer.writes.end(now, status.tag, status.error);
            completer.writes.end(now, status.tag, status.error);
            counts.insert_if(status.error, Counter::DmaWriteErrors);
        }
    }

    fn control(&mut self, now: Cycle, inputs: &Inputs, takes_cq_doorbell: bool) {
        let (step, sender_orders, receiver_orders) =
            (self.commands.step(), &self.requester.scheduler.orders, &self.responder.orders);
        let write = self.bus.tick(
            &inputs.bus,
            || {
                step == Step::Idle
                    && takes_cq_doorbell
                    && sender_orders.has_room(now)
                    && receiver_orders.has_room(now)
            },
            |address| self.counters.read(address).unwrap_or(self.registers.read(address, step != Step::Idle)),
        );
        let write = write.and_then(|(address, word)| Some((Register::at(address)?, word)));
        let idle = match step {
            Step::Sender | Step::Receiver => sender_orders.is_empty(now) && receiver_orders.is_empty(now),
            Step::DrainTransmit => {
                self.requester.is_idle(now) && self.resolver.is_idle(now) && self.gatherer.is_idle(now)
            }
            Step::DrainReceive => {
                self.placer.is_idle(now)
                    && self.framer.feedback.is_empty(now)
                    && self.replier.fresh.is_empty(now)
                    && self.responder.has_no_failures(now)
                    && self.requester.scheduler.notices.is_empty(now)
                    && self.completer.is_idle(now)
            }
            _ => false,
        };
        let mut receiver_order = None;
        match self.commands.tick(now, write, idle, &self.registers) {
            Some(Effect::Order(Queue::Send, qp, order)) => {
                self.requester.scheduler.orders.push(now, (qp, Cause::Order(order)));
            }
            Some(Effect::Order(Queue::Receive, qp, order)) => receiver_order = Some((qp, order)),
            Some(Effect::LoadRegion(index)) => self.regions.load(index, self.registers.region()),
            Some(Effect::LoadCq(index)) => self.completer.load = Some(index),
            Some(Effect::CqRead(index, count)) => self.completer.doorbell = Some((index, count)),
            None => {}
        }
        self.responder.take_order(now, receiver_order);
        self.registers.tick(write);
    }

    fn count_stalls(&mut self, inputs: &Inputs, counts: &mut CounterSet) {
        let Outputs { tx, read, write, write_data, .. } = &self.outputs;
        counts.insert_if(tx.is_some() && !inputs.tx_ready, Counter::StallLink);
        let rate = self.registers.get(Register::LineRate);
        counts.insert_if(self.xmit_wait.tick(rate, tx.as_ref(), inputs.tx_ready), Counter::XmitWait);
        counts.insert_if(read.is_some() && !inputs.read_ready, Counter::StallRead);
        counts.insert_if(write.is_some() && !inputs.write_ready, Counter::StallWrite);
        counts.insert_if(write_data.is_some() && !inputs.write_data_ready, Counter::StallWrite);
    }

    /// Completes this cycle's handshakes, and shows the next cycle's outputs.
    fn drive_ports(&mut self, inputs: &Inputs) {
        fn drive<T: Copy>(now: Cycle, queue: &mut Fifo<T>, ready: bool, port: &mut Option<T>) {
            queue.pop_if(now, |_| ready);
            *port = queue.head(now + 1).copied();
        }
        let (now, outputs) = (self.cycle, &mut self.outputs);
        outputs.bus = self.bus.outputs();
        self.framer.outlet.drive(now, inputs.tx_ready, &mut outputs.tx);
        drive(now, &mut self.reads, inputs.read_ready, &mut outputs.read);
        drive(now, &mut self.dma_writer.descriptors, inputs.write_ready, &mut outputs.write);
        drive(now, &mut self.dma_writer.data, inputs.write_data_ready, &mut outputs.write_data);
        self.cycle += 1;
    }
}
