use plait_transport::{Event, Offer};
use plait_wire::Status;
use plait_wire::host::Action as Verb;
use plait_wire::host::Counter::*;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::mix::{
    chance, forgery, just, lossy, lossy_run, post, query, refusal, sleep, verbs, verbs_run,
};
use super::bench::network::{Path, Weather};
use super::bench::sending::{Action, agrees, agrees_on};
use super::bench::{Cause, Connection, any_policy, any_settings, open_policy, usual_settings};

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

fn anything() -> impl Strategy<Value = Action> {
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
}

#[test]
fn any_event_at_any_time_with_any_settings_does_what_the_model_does() {
    agrees(any_settings, anything, &[WaitFetch, WaitSpan, WaitWindow, WaitRnr, TxProbes, Timeouts]);
}

#[test]
fn any_event_does_what_the_model_does_with_any_verbs_in_either_mode() {
    let mix = || {
        prop_oneof![
            24 => anything(),
            8 => verbs_run(verbs(Verb::ALL), lossy()),
            2 => query(),
            1 => refusal(&[Status::RemoteAccess, Status::RemoteLength, Status::RemoteDma]),
            1 => (-1..2i8).prop_map(|ahead| Action::Fault(ahead, Status::LocalDma)),
            1 => prop_oneof![just(Event::Flush), just(Event::Cap(0, 100)), Just(Action::Just(Cause::Reset))],
            4 => Just(Action::Revive),
        ]
    };
    let connection =
        |build| Connection::under(any_policy(proptest::bool::weighted(0.7)), any_settings(build));
    agrees_on(connection, mix, &[WaitFetch, WaitSpan, WaitRnr, WaitOrder, GoBacks, Timeouts, QpFailures]);
}

#[test]
fn rc_qp_goes_back_once_for_a_loss_and_again_only_after_progress_or_a_timeout() {
    let mix = || {
        let path = (prop_oneof![0..10u32, chance()], chance(), prop_oneof![Just(0), 0..30u32])
            .prop_map(|(loss, copies, jitter)| Path { loss, copies, jitter, ..Path::IDLE });
        let run = verbs_run(verbs(&[Verb::Write, Verb::Read]), path.prop_map(Weather::everywhere));
        let fault = (0..4i8).prop_map(|ahead| Action::Fault(ahead, Status::LocalAccess));
        prop_oneof![6 => run, 3 => forgery().prop_map(Action::Forge), 1 => fault, 1 => Just(Action::Revive)]
    };
    let connection = |build| Connection::under(open_policy(Just(true)), usual_settings(build));
    agrees_on(connection, mix, &[GoBacks, Timeouts, TxResends, StaleFeedback]);
}
