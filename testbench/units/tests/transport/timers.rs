use plait_transport::{Event, Settings};
use plait_wire::Status;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, just, load, refusal, run, sleep};
use super::bench::network::{Path, Weather};
use super::bench::sending::{Action, agrees, agrees_on};
use super::bench::{Connection, open_policy, usual_settings};
use crate::harness::magnitude;

#[test]
fn timers_expire_on_their_tick_and_count_retries_up_to_the_limits() {
    let settings = |build| {
        let limit = || prop_oneof![0..8u8, Just(7)];
        (usual_settings(build), 1..8u32, 1..80u32, magnitude(20), [limit(), limit()]).prop_map(
            |(usual, window, round_trips, rnr_delay, [retry_limit, rnr_limit])| {
                let timeout = round_trips * usual.base_rtt;
                Settings { window, timeout, rnr_delay, retry_limit, rnr_limit, ..usual }
            },
        )
    };
    let mix = || {
        let path = (chance(), chance()).prop_map(|(loss, not_ready)| Path { loss, not_ready, ..Path::IDLE });
        prop_oneof![
            4 => run(path.prop_map(Weather::everywhere)),
            4 => (-1..=1i8).prop_map(Action::Wake),
            1 => refusal(&[Status::NotReady]),
            1 => sleep(),
        ]
    };
    agrees(settings, mix, &[TxProbes, Timeouts, WaitRnr, QpFailures]);
}

#[test]
fn refusals_of_the_oldest_packet_count_only_while_it_stays_the_oldest() {
    let settings =
        |build| {
            (usual_settings(build), magnitude(12), 0..8u8)
                .prop_map(|(usual, rnr_delay, rnr_limit)| Settings { rnr_delay, rnr_limit, ..usual })
        };
    let mix = || {
        let burst =
            load().prop_map(|load| Action::Run { events: 8, load, weather: Weather::everywhere(Path::IDLE) });
        prop_oneof![1 => burst, 3 => refusal(&[Status::NotReady])]
    };
    agrees(settings, mix, &[QpFailures]);
}

#[test]
fn rc_qp_waits_as_long_as_the_code_of_an_rnr_nak_says() {
    let settings = |build| {
        let limit = prop_oneof![0..8u8, Just(7)];
        (usual_settings(build), limit).prop_map(|(usual, rnr_limit)| Settings {
            rnr_limit,
            span: 16,
            ..usual
        })
    };
    let mix = || {
        let path =
            (0..100u32, chance()).prop_map(|(not_ready, copies)| Path { not_ready, copies, ..Path::IDLE });
        prop_oneof![
            4 => run(path.prop_map(Weather::everywhere)),
            4 => (-1..=1i8).prop_map(Action::Wake),
            2 => just(Event::Turn(None)),
            1 => refusal(&[Status::NotReady]),
            1 => Just(Action::Revive),
        ]
    };
    let connection = |build| Connection::under(open_policy(Just(true)), settings(build));
    agrees_on(connection, mix, &[WaitRnr, GoBacks, QpFailures]);
}

#[test]
fn timeout_that_is_longer_than_an_alarm_can_be_takes_several_of_them() {
    let settings = |build| {
        let timeout = prop_oneof![(1 << 23) - 2..(1u32 << 23) + 2, 1 << 23..1u32 << 30, Just((1 << 30) - 1)];
        (usual_settings(build), timeout).prop_map(|(usual, timeout)| Settings { timeout, span: 16, ..usual })
    };
    let mix = || {
        let path = prop_oneof![Just(100), chance()].prop_map(|loss| Path { loss, ..Path::IDLE });
        prop_oneof![run(path.prop_map(Weather::everywhere)), (-1..=1i8).prop_map(Action::Wake)]
    };
    let connection = |build| Connection::under(open_policy(any::<bool>()), settings(build));
    agrees_on(connection, mix, &[Timeouts, QpFailures]);
}
