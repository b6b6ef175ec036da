use plait_transport::Settings;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{forgery, run, weather};
use super::bench::network::Path;
use super::bench::sending::{Action, agrees};
use super::bench::usual_settings;

#[test]
fn late_or_overflowing_packet_holds_the_sender_to_the_bitmap_for_a_while() {
    let settings = |build| {
        (usual_settings(build), 1..4u32).prop_map(|(usual, halvings)| Settings {
            bitmap: (usual.span >> halvings).max(1),
            window: 1023,
            packet_time: 1,
            ..usual
        })
    };
    let mix = || {
        let path = (100..300u32).prop_map(|transit| Path { transit, ..Path::IDLE });
        prop_oneof![3 => run(weather(path)), 1 => forgery().prop_map(Action::Forge)]
    };
    agrees(settings, mix, &[WaitSpan, TxResends]);
}
