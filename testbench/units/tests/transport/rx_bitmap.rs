use plait_wire::host::Counter::*;
use plait_wire::{Opcode, Operation};
use proptest::option;
use proptest::prelude::*;

use super::bench::receiving::{Action, agrees};
use super::bench::shapes::{Shape, Sight};
use super::bench::traffic::{restart, write_or_probe};
use super::bench::{Build, Connection, any_settings, usual_settings};

/// Good packets in bad orders: runs that leave a hole at the cumulative PSN, combs, and strays.
fn disorder(build: Build, kind: impl Strategy<Value = (Opcode, Sight)>) -> impl Strategy<Value = Action> {
    let size = build.bitmap as i32;
    let near = |at: i32| at - 2..=at + 2;
    let ahead =
        prop_oneof![3 => 0..2, 2 => -size..2 * size, 1 => near(size), 1 => near(63), 1 => near(1 << 23)];
    let link = option::of(prop_oneof![-3..=3i16, -600..600i16, any::<i16>()]);
    let count = prop_oneof![8 => 1..4u32, 1 => 1..build.bitmap, 1 => Just(build.bitmap)];
    let stride = prop_oneof![Just(1), -3..=3];
    let packets = (ahead, link, kind, any::<bool>(), count, stride).prop_map(
        |(ahead, link, (opcode, sight), resend, count, stride)| Action::Packets {
            first: Shape { opcode, ahead, link, sight, resend, ..Shape::default() },
            count,
            stride,
        },
    );
    prop_oneof![6 => packets, 1 => (0..2000u16).prop_map(Action::Post)]
}

fn request() -> impl Strategy<Value = (Opcode, Sight)> {
    (write_or_probe(), Just(Sight::Asked))
}

#[test]
fn cumulative_psn_slides_over_what_is_placed_in_any_order() {
    let goals = [RxPlaced, RxDuplicates, RxBitmapOverflows];
    agrees(|build| Connection::any(usual_settings(build)), |build| disorder(build, request()), &goals);
}

#[test]
fn bitmap_ends_at_the_size_that_software_chose() {
    let goals = [RxPlaced, RxBitmapOverflows];
    agrees(|build| Connection::any(any_settings(build)), |build| disorder(build, request()), &goals);
}

#[test]
fn responses_have_a_bitmap_of_their_own_that_starts_afresh_with_each_run_of_them() {
    let mix = |build| {
        let response = Just(Opcode::multipath(Operation::ReadResponse, false).unwrap());
        let sight = prop_oneof![6 => Just(Sight::Asked), 1 => restart()];
        disorder(build, prop_oneof![request(), (response, sight)])
    };
    agrees(|build| Connection::any(any_settings(build)), mix, &[RxPlaced, RxDuplicates, RxBitmapOverflows]);
}
