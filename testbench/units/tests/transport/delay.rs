use plait_transport::Settings;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, forgery, run, sleep, weather};
use super::bench::network::Path;
use super::bench::sending::{Action, agrees};
use super::bench::usual_settings;
use crate::harness::magnitude;

/// The averages show in when the sender wakes to probe, and in which paths it cuts.
#[test]
fn averages_follow_round_trips_from_zero_to_past_the_longest() {
    let settings = |build| {
        (usual_settings(build), prop_oneof![magnitude(18), 1 << 17..1u32 << 18], magnitude(12)).prop_map(
            |(usual, base_rtt, packet_time)| Settings {
                base_rtt,
                packet_time,
                timeout: (1 << 23) - 1,
                ..usual
            },
        )
    };
    let mix = || {
        let path = (prop_oneof![80..120u32, 0..600u32], 0..50u32, 0..100u32, chance())
            .prop_map(|(transit, jitter, held, marks)| Path { transit, jitter, held, marks, ..Path::IDLE });
        prop_oneof![8 => run(weather(path)), 2 => forgery().prop_map(Action::Forge), 1 => sleep()]
    };
    agrees(settings, mix, &[TxProbes, LimiterCuts, PathChanges]);
}
