use plait_wire::Operation::{self, *};
use plait_wire::host::Counter::*;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::receiving::{Action, agrees};
use super::bench::traffic::{blunder, message, mischance, opcodes, post, revival, stray};
use super::bench::{Build, Connection, open_policy, usual_settings};

const REQUESTS: &[Operation] = &[Write, Write, Send, Send, Read, CompareSwap, FetchAdd];

fn connection(build: Build) -> impl Strategy<Value = Connection> {
    Connection::under(open_policy(Just(true)), usual_settings(build))
}

#[test]
fn requests_are_taken_in_order_a_gap_draws_one_nak_and_duplicates_are_only_answered() {
    let mix = |_| {
        let post = (0..8u16).prop_map(Action::Post);
        prop_oneof![6 => message(REQUESTS, mischance()), 1 => post, 2 => revival()]
    };
    agrees(
        connection,
        mix,
        &[RxPlaced, RxReads, RxAtomics, RxReplays, RxDuplicates, RxOutOfOrder, RxNotReady],
    );
}

#[test]
fn request_that_is_invalid_or_out_of_its_message_fails_the_qp_and_flushes_its_receives() {
    let mix = |_| {
        let stray = stray(select(opcodes(true)));
        prop_oneof![3 => message(REQUESTS, blunder()), 3 => stray, 1 => post(), 3 => revival()]
    };
    agrees(connection, mix, &[RxRefused, RxStale]);
}

#[test]
fn responses_are_taken_in_order_and_acks_naks_and_cnps_go_to_the_sender() {
    let mix = |_| {
        let is_answer =
            |operation: Operation| operation.is_response() || [Acknowledge, Cnp].contains(&operation);
        let answers = opcodes(true).into_iter().filter(|opcode| is_answer(opcode.operation()));
        let message = message(&[ReadResponse, ReadResponse, AtomicResponse, Write], mischance());
        prop_oneof![6 => stray(select(Vec::from_iter(answers))), 3 => message, 1 => revival()]
    };
    agrees(connection, mix, &[RxPlaced, RxDuplicates, RxOutOfOrder, RxUnasked, RxCnps]);
}
