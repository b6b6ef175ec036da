use plait_transport::Settings;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, run, sleep, weather};
use super::bench::network::Path;
use super::bench::sending::agrees;
use super::bench::{Build, usual_settings};

#[test]
fn reordering_and_needless_resends_make_loss_harder_to_believe() {
    let settings = |build: Build| {
        (usual_settings(build), 1..=build.bitmap).prop_map(|(usual, span)| Settings { span, ..usual })
    };
    let mix = || {
        let path = (chance(), chance(), prop_oneof![0..30u32, 0..400u32])
            .prop_map(|(loss, copies, jitter)| Path { loss: loss / 4, copies, jitter, ..Path::IDLE });
        prop_oneof![12 => run(weather(path)), 1 => sleep()]
    };
    agrees(settings, mix, &[LinkLosses, SweepLosses, TxResends]);
}
