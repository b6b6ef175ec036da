use plait_wire::host::Counter::*;
use proptest::option;
use proptest::prelude::*;

use super::bench::receiving::{Action, Data, Shape, agrees};
use super::bench::{Build, any_settings, usual_settings};

/// Good packets in bad orders: runs that leave a hole at the cumulative PSN, combs, and strays.
fn disorder(build: Build) -> impl Strategy<Value = Action> {
    let size = build.bitmap as i32;
    let near = |at: i32| at - 2..=at + 2;
    let ahead =
        prop_oneof![3 => 0..2, 2 => -size..2 * size, 1 => near(size), 1 => near(63), 1 => near(1 << 23)];
    let link = option::of(prop_oneof![-3..=3i16, -600..600i16, any::<i16>()]);
    let data = option::weighted(0.9, option::of(Just(0)).prop_map(|entry| Data { entry, ..Data::default() }));
    let count = prop_oneof![8 => 1..4u32, 1 => 1..build.bitmap, 1 => Just(build.bitmap)];
    let stride = prop_oneof![Just(1), -3..=3];
    let packets = (ahead, link, data, any::<bool>(), count, stride).prop_map(
        |(ahead, link, data, resend, count, stride)| Action::Packets {
            first: Shape { ahead, link, data, resend, ..Shape::default() },
            count,
            stride,
        },
    );
    prop_oneof![6 => packets, 1 => (0..2000u16).prop_map(Action::Post)]
}

#[test]
fn cumulative_psn_slides_over_what_is_placed_in_any_order() {
    agrees(usual_settings, disorder, &[RxPlaced, RxDuplicates, RxBitmapOverflows]);
}

#[test]
fn bitmap_ends_at_the_size_that_software_chose() {
    agrees(any_settings, disorder, &[RxPlaced, RxBitmapOverflows]);
}
