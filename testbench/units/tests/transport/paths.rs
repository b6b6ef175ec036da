use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, forgery, run, weather};
use super::bench::network::Path;
use super::bench::sending::{Action, agrees};
use super::bench::usual_settings;

#[test]
fn slow_late_or_dead_path_is_cut_and_then_replaced_on_trial() {
    let mix = || {
        let path = (100..400u32, 0..40u32, prop_oneof![chance(), Just(100)], chance())
            .prop_map(|(transit, jitter, marks, loss)| Path { transit, jitter, marks, loss, ..Path::IDLE });
        prop_oneof![3 => run(weather(path)), 1 => forgery().prop_map(Action::Forge)]
    };
    agrees(usual_settings, mix, &[LimiterCuts, PathChanges, TxProbes, WaitLimiter]);
}
