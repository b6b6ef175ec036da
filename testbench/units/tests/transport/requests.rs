use plait_transport::Settings;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{forgery, lossy_run, post};
use super::bench::sending::{Action, Forgery, Place, agrees};
use super::bench::usual_settings;

#[test]
fn psn_leads_back_to_its_request_however_far_the_cumulative_one_jumps() {
    let settings =
        |build| usual_settings(build).prop_map(|usual| Settings { window: 1023, packet_time: 1, ..usual });
    let mix = || {
        let cumulative = prop_oneof![(-2..=0).prop_map(Place::Next), (0..64).prop_map(Place::Cumulative)];
        let jump = (forgery(), cumulative).prop_map(|(forgery, cumulative)| {
            Action::Forge(Forgery { psn: Place::Next(-1), cumulative, ..forgery })
        });
        prop_oneof![4 => lossy_run(), 2 => jump, 1 => post()]
    };
    agrees(settings, mix, &[WaitSpan, TxResends]);
}
