use plait_transport::Settings;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{forgery, lossy_run, post};
use super::bench::sending::{Action, agrees};
use super::bench::usual_settings;

#[test]
fn only_what_was_sent_is_acknowledged_and_the_oldest_loss_is_resent_first() {
    // The window and the path let the whole span fill, and the peer's bitmap may be too small for it.
    let settings = |build| {
        (usual_settings(build), 0..2).prop_map(|(usual, halved)| Settings {
            bitmap: usual.bitmap >> halved,
            window: 1023,
            packet_time: 1,
            ..usual
        })
    };
    let mix = || prop_oneof![4 => lossy_run(), 6 => forgery().prop_map(Action::Forge), 1 => post()];
    agrees(settings, mix, &[WaitSpan, StaleFeedback, LinkLosses, SweepLosses, TxResends]);
}
