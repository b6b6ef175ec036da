use plait_transport::Settings;
use plait_wire::Status;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, load, refusal, run, sleep};
use super::bench::network::{Path, Weather};
use super::bench::sending::{Action, agrees};
use super::bench::usual_settings;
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
