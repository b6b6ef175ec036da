//! Each port's `PortXmitWait`: the time in which it had data and a free link, but was not allowed to send.

use crate::Time;

#[derive(Clone, Copy, Debug)]
struct Wait {
    /// The start of the present stall, which may be a little in the future.
    since: Time,
    total: Time,
}

#[derive(Debug)]
pub(crate) struct Waits(Vec<Wait>);

impl Waits {
    pub fn new(ports: usize) -> Self {
        Self(vec![Wait { since: Time::NEVER, total: Time::ZERO }; ports])
    }

    /// It stalls from then on, unless it has already.
    pub fn begin(&mut self, port: u32, at: Time) {
        let wait = &mut self.0[port as usize];
        wait.since = wait.since.min(at);
    }

    pub fn end(&mut self, port: u32, at: Time) {
        self.0[port as usize] = Wait { since: Time::NEVER, total: self.read(port as usize, at) };
    }

    pub fn read(&self, port: usize, at: Time) -> Time {
        let Wait { since, total } = self.0[port];
        total + (at - since.min(at))
    }
}
