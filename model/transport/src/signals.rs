//! Leaves out the completions of a QP that has no signalled request outstanding. The next one covers them.

use plait_wire::Status;

use crate::Completed;

#[derive(Clone, Debug, Default)]
pub(crate) struct Signals {
    /// The index after the newest signalled request, while that is outstanding.
    awaited: Option<u16>,
    /// The end of the successes that have not been reported.
    unreported: Option<u16>,
}

impl Signals {
    /// The last packet of a signalled request has been sent, and the cursor is now at this entry.
    pub fn sent(&mut self, cursor: u16) {
        self.awaited = Some(cursor);
    }

    /// What to report of an event. A QP that has just `stopped` reports its successes before its failures.
    pub fn filter(&mut self, completed: Option<Completed>, stopped: bool) -> Option<Completed> {
        let Some(Completed { end, status }) = completed else {
            return self.unreported.take_if(|_| stopped).map(|end| Completed { end, status: Status::Ok });
        };
        let is_reported = self.awaited.is_some() || stopped || status != Status::Ok;
        self.awaited.take_if(|newest| end.wrapping_sub(*newest).cast_signed() >= 0);
        self.unreported = (!is_reported).then_some(end);
        completed.filter(|_| is_reported)
    }
}
