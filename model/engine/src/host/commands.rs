//! Passes doorbells on, and runs one command at a time.

use plait_wire::QpId;
use plait_wire::host::{Command, Queue, Register, split_doorbell};

use super::{CQS, REGIONS, Registers};
use crate::Cycle;
use crate::items::Order;

/// A step ends when the units it concerns have been idle this long, which is longer than any pipeline.
const QUIET: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// The RTL clears its tables.
    Wipe,
    Idle,
    Start,
    Sender,
    Receiver,
    /// Receiving drains first, since it can leave responses to be sent.
    DrainReceive,
    DrainTransmit,
}

/// What a cycle does to the other units.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Effect {
    Order(Queue, QpId, Order),
    LoadRegion(u16),
    LoadCq(u16),
    /// Software has read this many entries of a completion queue.
    CqRead(u16, u16),
}

#[derive(Debug)]
pub(crate) struct Commands {
    step: Step,
    command: Command,
    index: u16,
    quiet: u32,
    qps: usize,
}

impl Commands {
    pub fn new(qps: usize) -> Self {
        Self { step: Step::Wipe, command: Command::SetCq, index: 0, quiet: 0, qps }
    }

    pub fn step(&self) -> Step {
        self.step
    }

    pub fn loads_region(&self) -> bool {
        self.step == Step::Start && self.command == Command::SetRegion
    }

    /// `idle` says whether the units that the current step concerns are.
    pub fn tick(
        &mut self,
        now: Cycle,
        write: Option<(Register, u32)>,
        idle: bool,
        registers: &Registers,
    ) -> Option<Effect> {
        match self.step {
            Step::Idle => return write.and_then(|(register, word)| self.write(register, word)),
            Step::Wipe if now + 1 == self.qps.max(REGIONS) as Cycle => self.step = Step::Idle,
            Step::Wipe => {}
            Step::Start => {
                self.step = Step::Sender;
                return match self.command {
                    Command::SetRegion => Some(Effect::LoadRegion(self.index)),
                    Command::SetCq => Some(Effect::LoadCq(self.index)),
                    _ => self.order(Queue::Send),
                };
            }
            _ => {
                self.quiet = if idle { self.quiet + 1 } else { 0 };
                if self.quiet == QUIET {
                    return self.advance(registers);
                }
            }
        }
        None
    }

    fn write(&mut self, register: Register, word: u32) -> Option<Effect> {
        let queue = match register {
            Register::SendDoorbell => Queue::Send,
            Register::ReceiveDoorbell => Queue::Receive,
            Register::CqDoorbell => {
                let (cq, read) = split_doorbell(word);
                return (cq.index() < CQS).then_some(Effect::CqRead(cq.0 as u16, read));
            }
            Register::Command => {
                self.start(word);
                return None;
            }
            _ => return None,
        };
        let (qp, tail) = split_doorbell(word);
        (qp.index() < self.qps).then_some(Effect::Order(queue, qp, Order::Posted(tail)))
    }

    fn start(&mut self, word: u32) {
        let Some((command, index)) = Command::from_word(word) else { return };
        let count = match command {
            Command::SetRegion => REGIONS,
            Command::SetCq => CQS,
            _ => self.qps,
        };
        if usize::from(index) < count {
            (self.step, self.command, self.index) = (Step::Start, command, index);
        }
    }

    fn advance(&mut self, registers: &Registers) -> Option<Effect> {
        let drains = matches!(self.command, Command::Reset | Command::Flush)
            || (self.command == Command::SetRegion && registers.region().rights.is_empty());
        self.quiet = 0;
        self.step = match self.step {
            Step::Sender => Step::Receiver,
            Step::Receiver if drains => Step::DrainReceive,
            Step::DrainReceive => Step::DrainTransmit,
            _ => Step::Idle,
        };
        self.order(Queue::Receive).filter(|_| self.step == Step::Receiver)
    }

    fn order(&self, queue: Queue) -> Option<Effect> {
        let order = match self.command {
            Command::SetRegion | Command::SetCq => return None,
            Command::Connect => Order::Connect,
            Command::Reset => Order::Reset,
            Command::Flush => Order::Flush,
            Command::CapSlot => Order::Cap,
        };
        Some(Effect::Order(queue, QpId(self.index.into()), order))
    }
}
