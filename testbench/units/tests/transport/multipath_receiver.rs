use plait_wire::Operation::*;
use plait_wire::host::Counter::*;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::receiving::{Action, agrees};
use super::bench::traffic::{message, mischance, opcodes, post, stray};
use super::bench::{Build, Connection, usual_settings};

fn connection(build: Build) -> impl Strategy<Value = Connection> {
    Connection::any(usual_settings(build))
}

#[test]
fn send_is_placed_in_any_order_and_completes_its_receive_once_all_before_it_have_come() {
    let post = || (0..6u16).prop_map(Action::Post);
    let mix = |_| prop_oneof![3 => message(&[Send, Send, Write], mischance()), 1 => post()];
    agrees(connection, mix, &[RxPlaced, RxNotReady, RxDuplicates]);
}

#[test]
fn read_is_answered_in_any_order_and_an_atomic_only_in_its_turn_and_each_again_if_it_is_repeated() {
    let mix = |_| {
        let pull = message(&[Read, CompareSwap, FetchAdd, FetchAdd, PullProbe], mischance());
        prop_oneof![9 => pull, 1 => stray(select(opcodes(false)))]
    };
    agrees(connection, mix, &[RxReads, RxAtomics, RxReplays, RxOutOfOrder]);
}

#[test]
fn response_is_placed_once_if_it_was_asked_for_and_leaves_the_requests_alone() {
    let mix = |_| {
        let responses = opcodes(false).into_iter().filter(|opcode| opcode.operation().is_response());
        let message = message(&[ReadResponse, AtomicResponse, Send], mischance());
        prop_oneof![3 => stray(select(Vec::from_iter(responses))), 3 => message, 1 => post()]
    };
    agrees(connection, mix, &[RxPlaced, RxDuplicates, RxUnasked, RxTrimmed, RxBitmapOverflows, RxRefused]);
}
