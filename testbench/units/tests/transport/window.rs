use plait_transport::Settings;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, run, weather};
use super::bench::network::Path;
use super::bench::sending::agrees;
use super::bench::usual_settings;
use crate::harness::magnitude;

#[test]
fn window_shrinks_under_a_run_of_marks_or_delay_and_grows_back_without_them() {
    let settings = |build| {
        (usual_settings(build), magnitude(10)).prop_map(|(usual, window)| Settings { window, ..usual })
    };
    let mix = || {
        let path = (
            prop_oneof![chance(), Just(100)],
            0..5u32,
            prop_oneof![Just(0), 0..20u32],
            prop_oneof![100..135u32, 180..260u32],
        )
            .prop_map(|(marks, loss, trims, transit)| Path {
                marks,
                loss,
                trims,
                transit,
                ..Path::IDLE
            });
        run(weather(path))
    };
    agrees(settings, mix, &[WindowCuts, WaitWindow, TxResends]);
}
