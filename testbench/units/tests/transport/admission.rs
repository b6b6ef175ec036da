use plait_wire::Operation::*;
use plait_wire::host::Counter::*;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::receiving::agrees;
use super::bench::traffic::{blunder, message, opcodes, post, revival, stray};
use super::bench::{Connection, any_policy, usual_settings};

fn agrees_in_mode(rc: bool) {
    let mix = |_| {
        let message = message(&[Write, Send, Read, CompareSwap, FetchAdd, ReadResponse], blunder());
        prop_oneof![3 => stray(select(opcodes(rc))), 3 => message, 1 => post(), 3 => revival()]
    };
    let goals = [RxPlaced, RxReads, RxAtomics, RxRefused, RxNotReady];
    agrees(|build| Connection::under(any_policy(Just(rc)), usual_settings(build)), mix, &goals);
}

#[test]
fn multipath_packet_needs_its_lengths_its_alignment_and_the_rights_of_both_its_key_and_its_qp() {
    agrees_in_mode(false);
}

#[test]
fn rc_packet_must_also_be_full_unless_it_is_last_and_only_the_first_shows_a_key() {
    agrees_in_mode(true);
}
