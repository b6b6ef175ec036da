//! Histories written by hand. The test plays the engine: it says when each request moves its bytes and when
//! it completes, and may do either wrongly.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::judge::{
    Buffer, Completion, End, Event, Hazards, History, Mode, Queue, Request, Status, Verb, judge,
};

const BYTES: usize = 256;

/// A request or a receive that has been posted.
#[derive(Clone, Copy)]
pub struct Ticket {
    end: End,
    index: usize,
    event: usize,
}

/// Two hosts and two connections.
pub struct Stage {
    pub history: History,
    pub memory: [Vec<u8>; 2],
}

impl Stage {
    pub fn new() -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(1);
        let memory = [0, 1].map(|_| Vec::from_iter((0..BYTES).map(|_| rng.random())));
        let (modes, hazards) = (vec![Mode::Multipath, Mode::Rc], Hazards::default());
        Self { history: History { modes, hazards, memory: memory.clone(), events: Vec::new() }, memory }
    }

    pub fn post(&mut self, end: usize, request: Request) -> Ticket {
        self.enter(
            end,
            Event::Request(End(end), request),
            |it| matches!(it, Event::Request(at, _) if at.0 == end),
        )
    }

    pub fn post_receive(&mut self, end: usize, buffer: Buffer) -> Ticket {
        let event = Event::Receive(End(end), vec![buffer]);
        self.enter(end, event, |it| matches!(it, Event::Receive(at, _) if at.0 == end))
    }

    /// Carries out a WRITE, a READ or an atomic, whole.
    pub fn execute(&mut self, ticket: Ticket) {
        let Request { verb, local, remote, operand, compare, .. } = self.request(ticket);
        let [here, there] =
            self.memory.get_disjoint_mut([ticket.end.host(), ticket.end.peer().host()]).unwrap();
        let (here, there) = (&mut here[local[0].span()], &mut there[remote.span()]);
        if verb == Verb::Write {
            return there.copy_from_slice(here);
        }
        here.copy_from_slice(there);
        if let Ok(word) = <&mut [u8; 8]>::try_from(there) {
            *word = match (verb, u64::from_le_bytes(*word)) {
                (Verb::FetchAdd, value) => value.wrapping_add(operand),
                (Verb::CompareSwap, value) if value == compare => operand,
                (_, value) => value,
            }
            .to_le_bytes();
        }
    }

    /// Puts a SEND in a receive.
    pub fn deliver(&mut self, send: Ticket, receive: Ticket) {
        let Event::Receive(_, buffers) = &self.history.events[receive.event] else { panic!("not a receive") };
        let bytes = self.memory[send.end.host()][self.request(send).local[0].span()].to_vec();
        self.memory[receive.end.host()][buffers[0].start..][..bytes.len()].copy_from_slice(&bytes);
    }

    /// Completes a request, and looks at all of memory.
    pub fn complete(&mut self, ticket: Ticket, status: Status) {
        self.report(ticket, Queue::Requests, status, ticket);
    }

    /// Completes a receive for a message, and looks at all of memory.
    pub fn complete_receive(&mut self, receive: Ticket, status: Status, message: Ticket) {
        self.report(receive, Queue::Receives, status, message);
    }

    /// Executes requests, and then completes them, each in the order given.
    pub fn run(&mut self, executed: &[Ticket], completed: &[Ticket]) {
        executed.iter().for_each(|&ticket| self.execute(ticket));
        completed.iter().for_each(|&ticket| self.complete(ticket, Status::Ok));
    }

    /// Has software clear a buffer.
    pub fn clear(&mut self, host: usize, buffer: Buffer) {
        self.memory[host][buffer.span()].fill(0);
        self.history.events.push(Event::Store { host, start: buffer.start, bytes: vec![0; buffer.len] });
    }

    /// The last completion, to be doctored.
    pub fn last_completion(&mut self) -> &mut Completion {
        let mut events = self.history.events.iter_mut().rev();
        events.find_map(|event| if let Event::Completion(_, it) = event { Some(it) } else { None }).unwrap()
    }

    pub fn verdict(mut self) -> Result<(), String> {
        self.history.events.push(Event::Teardown);
        self.look();
        judge(&self.history).map(drop)
    }

    fn report(&mut self, ticket: Ticket, queue: Queue, status: Status, message: Ticket) {
        let request = Some(self.request(message)).filter(|_| status == Status::Ok);
        let (verb, length) = (request.as_ref().map(|it| it.verb), request.as_ref().map_or(0, Request::len));
        let immediate = request.and_then(|it| it.immediate).filter(|_| queue == Queue::Receives);
        let completion = Completion { queue, index: ticket.index, status, verb, length, immediate };
        self.history.events.push(Event::Completion(ticket.end, completion));
        self.look();
    }

    fn look(&mut self) {
        let loads = [0, 1].map(|host| Event::Load { host, start: 0, bytes: self.memory[host].clone() });
        self.history.events.extend(loads);
    }

    fn enter(&mut self, end: usize, event: Event, is_same_queue: impl Fn(&Event) -> bool) -> Ticket {
        let index = self.history.events.iter().filter(|event| is_same_queue(event)).count();
        self.history.events.push(event);
        Ticket { end: End(end), index, event: self.history.events.len() - 1 }
    }

    fn request(&self, ticket: Ticket) -> Request {
        let Event::Request(_, request) = &self.history.events[ticket.event] else { panic!("not a request") };
        request.clone()
    }
}
