use plait_transport::{Event, Offer};
use plait_wire::Status;
use plait_wire::host::Counter::*;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::mix::{forgery, just, lossy_run, post, refusal, sleep};
use super::bench::sending::{Action, agrees};
use super::bench::{Cause, any_settings, usual_settings};

#[test]
fn failed_or_flushed_qp_completes_its_requests_and_can_connect_afresh() {
    let mix = || {
        let fault = (-1..2i8, select(&[Status::LocalAccess, Status::LocalRequest, Status::LocalDma]));
        prop_oneof![
            8 => lossy_run(),
            4 => post(),
            2 => refusal(&[Status::RemoteAccess, Status::RemoteLength, Status::RemoteDma]),
            2 => fault.prop_map(|(ahead, status)| Action::Fault(ahead, status)),
            1 => just(Event::Flush),
            2 => Just(Action::Just(Cause::Reset)),
            5 => Just(Action::Just(Cause::Connect)),
        ]
    };
    agrees(usual_settings, mix, &[QpFailures, StaleFeedback]);
}

#[test]
fn any_event_at_any_time_with_any_settings_does_what_the_model_does() {
    let mix = || {
        prop_oneof![
            6 => lossy_run(),
            6 => forgery().prop_map(Action::Forge),
            1 => refusal(&[Status::NotReady]),
            2 => post(),
            2 => sleep(),
            2 => just(Event::Turn(None)),
            2 => just(Event::Turn(Some(Offer { payload: 0, last: true }))),
            1 => just(Event::Timer),
            1 => just(Event::Poll),
            1 => Just(Action::Just(Cause::Connect)),
        ]
    };
    agrees(any_settings, mix, &[WaitFetch, WaitSpan, WaitWindow, WaitRnr, TxProbes, Timeouts]);
}
