use plait_transport::{Event, Settings};
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, run, sleep, weather};
use super::bench::network::Path;
use super::bench::sending::{Action, agrees};
use super::bench::{Cause, usual_settings};
use crate::harness::magnitude;

#[test]
fn slot_sends_no_faster_than_its_gap_or_cap_and_saves_up_one_burst() {
    let settings = |build| {
        (usual_settings(build), prop_oneof![magnitude(12), 2048..4096u32])
            .prop_map(|(usual, packet_time)| Settings { packet_time, window: 1023, ..usual })
    };
    let mix = || {
        let path = (chance(), 100..200u32).prop_map(|(marks, transit)| Path { marks, transit, ..Path::IDLE });
        let cap = (prop_oneof![0..4u8, 0..16u8], prop_oneof![magnitude(16), 0..=0xffffu32])
            .prop_map(|(slot, gap)| Action::Just(Cause::Model(Event::Cap(slot, gap as u16))));
        prop_oneof![4 => run(weather(path)), 4 => cap, 1 => sleep()]
    };
    agrees(settings, mix, &[WaitLimiter, LimiterCuts]);
}
