use plait_wire::MAX_MESSAGE;
use plait_wire::host::Counter::*;
use proptest::bool::weighted;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::bench::receiving::{Action, Data, Shape, agrees};
use super::bench::{Build, any_settings};
use crate::harness::magnitude;

/// Payloads around every MTU, that end at or around the end of their message.
fn data() -> impl Strategy<Value = Data> {
    let offset = prop_oneof![4 => magnitude(24).prop_map(|units| units * 256), 1 => Just(MAX_MESSAGE)];
    let payload =
        prop_oneof![magnitude(12), (7..=12, 0..2u32).prop_map(|(log, more)| (1u32 << log) + more), Just(0)];
    let rest = prop_oneof![4 => Just(0), 1 => -1..=1, 1 => magnitude(32).prop_map(u32::cast_signed)];
    (offset, payload, rest, option::of(-1..4i16)).prop_map(|(offset, payload, rest, entry)| Data {
        offset,
        payload,
        length: offset.wrapping_add(payload).wrapping_add_signed(rest),
        entry,
    })
}

fn packet() -> impl Strategy<Value = Action> {
    let epoch = prop_oneof![9 => Just(0), 1 => (0..8).prop_map(|bit| 1u8 << bit)];
    (
        -1..4,
        option::of(-2..3i16),
        epoch,
        any::<[bool; 2]>(),
        [weighted(0.2), weighted(0.1)],
        option::weighted(0.9, data()),
    )
        .prop_map(|(ahead, link, epoch, [resend, marked], [forbidden, trimmed], data)| Action::Packets {
            first: Shape { ahead, link, epoch, resend, marked, forbidden, trimmed, data },
            count: 1,
            stride: 0,
        })
}

fn post() -> impl Strategy<Value = Action> {
    (0..3u16).prop_map(Action::Post)
}

#[test]
fn packet_is_placed_only_if_it_fits_is_permitted_and_has_its_entry() {
    let mix = |_: Build| prop_oneof![6 => packet(), 1 => post()];
    agrees(any_settings, mix, &[RxPlaced, RxRefused, RxNotReady, RxDuplicates, RxStale, RxTrimmed]);
}

#[test]
fn flushed_or_reset_qp_hears_nothing_until_it_connects_afresh() {
    let mix = |_: Build| {
        let command = select(&[Action::Connect, Action::Connect, Action::Reset, Action::Flush, Action::Cap]);
        prop_oneof![2 => packet(), 1 => post(), 1 => command]
    };
    agrees(any_settings, mix, &[RxPlaced, RxStale]);
}
