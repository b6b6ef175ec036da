//! The rules of the multipath mode for what a QP receives. They keep no state per path.

use plait_wire::host::Counter;
use plait_wire::{Feedback, Operation, Psn, SizeClass, Status};

use crate::admission::{Claim, Grant};
use crate::rx_bitmap::{RxBitmap, Standing};
use crate::{Reply, Ruling};

/// What a packet's label and its envelope say.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label {
    pub psn: Psn,
    pub link: Option<Psn>,
    pub resend: bool,
    pub marked: bool,
    pub trimmed: bool,
}

/// Judges a packet against the bitmap of requests or that of responses, and records it if it is accepted.
/// Also returns how many receive entries that completes.
#[inline(always)]
pub(crate) fn rule(bitmap: &mut RxBitmap, label: Label, claim: &Claim, grant: &Grant) -> (Ruling, u16) {
    use Operation::{Probe, ProbeResponse, PullProbe, Read};
    let (Label { psn, link, resend, marked, trimmed }, operation) = (label, claim.operation);
    let is_pull = operation == Read || operation.is_atomic();
    let standing = (!matches!(operation, Probe | PullProbe | ProbeResponse)).then(|| bitmap.standing(psn));
    let [duplicate, fresh, beyond] =
        [Standing::Placed, Standing::Missing, Standing::Beyond].map(|which| standing == Some(which));
    let early = fresh && operation.is_atomic() && psn != bitmap.cumulative();
    let is_judged = (fresh && !early) || (duplicate && is_pull);
    let status = if is_judged { claim.judge(grant) } else { Status::Ok };
    let (accept, replay) =
        if is_judged && status == Status::Ok { (fresh, duplicate) } else { (false, false) };

    let (reply, lost) = if (is_pull && (accept || replay)) || operation == PullProbe {
        // A response carries the back-link on, for the requester's bitmap to judge.
        (Reply::Response, link)
    } else {
        // A copy of a packet would report the same loss twice, and a resend may follow itself on a path.
        let is_lost = |&link: &Psn| {
            bitmap.standing(link) == Standing::Missing && !duplicate && (link != psn || standing.is_none())
        };
        (if operation.is_response() { Reply::Landed } else { Reply::Feedback }, link.filter(is_lost))
    };
    let lag = if fresh && !resend { bitmap.lag(psn) } else { 0 };
    if accept {
        bitmap.place(psn, claim.fills_entry());
    }
    let received = bitmap.neighbours(psn);
    let entries = bitmap.slide();

    let (cumulative, overflow) = (bitmap.cumulative(), beyond || early || trimmed);
    let size = standing.map_or(SizeClass::Probe, |_| SizeClass::of(claim.payload, grant.mtu));
    let feedback = Feedback { cumulative, received, lag, status, marked, duplicate, overflow, size };
    let mut ruling = Ruling { accept, replay, reply, lost, feedback, ..Ruling::default() };
    let drops =
        [(trimmed, Counter::RxTrimmed), (beyond, Counter::RxBitmapOverflows), (early, Counter::RxOutOfOrder)];
    let dropped = drops.into_iter().find_map(|(happened, counter)| happened.then_some(counter));
    ruling.counter = dropped.or(ruling.usual_counter(operation));
    (ruling, entries)
}
