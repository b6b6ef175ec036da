use plait_wire::host::Counter::*;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::receiving::{Action, agrees};
use super::bench::traffic::{opcodes, post, stray, write_or_probe};
use super::bench::{Connection, any_policy, any_settings};

#[test]
fn packet_is_placed_only_if_it_fits_is_permitted_and_has_its_entry() {
    let mix = |_| prop_oneof![6 => stray(write_or_probe()), 1 => post()];
    let goals = [RxPlaced, RxRefused, RxNotReady, RxDuplicates, RxStale, RxTrimmed];
    agrees(|build| Connection::any(any_settings(build)), mix, &goals);
}

#[test]
fn flushed_or_reset_qp_hears_nothing_until_it_connects_afresh_and_then_only_its_own_mode() {
    let mix = |_| {
        let command = select(&[Action::Connect, Action::Connect, Action::Reset, Action::Flush, Action::Cap]);
        let opcode = prop_oneof![write_or_probe(), select(opcodes(false)), select(opcodes(true))];
        prop_oneof![2 => stray(opcode), 1 => post(), 1 => command]
    };
    agrees(
        |build| Connection::under(any_policy(any::<bool>()), any_settings(build)),
        mix,
        &[RxPlaced, RxStale],
    );
}
