//! Random scenarios. In each, every message must arrive whole, once and in order.

use plait_driver::Counter;
use plait_fabric::{Faults, Link, Rate, Time};
use plait_testbench::{Message, QpOptions, Scenario, Setup, Traffic};
use plait_wire::Psn;
use proptest::prelude::*;
use proptest::{collection, option, sample};

use crate::harness::{SHORT, folder, setup, smallest_failure};

/// Mostly at and around the edges of words, beats and packets.
fn length(longest: u32) -> impl Strategy<Value = u32> {
    let edge = (sample::select(&[64u32, 256, 1024, 4096]), 1..4u32, -4..=4i32);
    let edge =
        edge.prop_map(move |(unit, count, off)| (unit * count).saturating_add_signed(off).min(longest));
    prop_oneof![0..=130u32, edge, 0..=longest]
}

fn message(longest: u32) -> impl Strategy<Value = Message> {
    let offset = || prop_oneof![0..64u16, 4032..4096u16, 0..4096u16];
    (length(longest), any::<bool>(), [offset(), offset()]).prop_map(|(length, immediate, offsets)| Message {
        length,
        immediate,
        offsets,
    })
}

pub fn traffic(qps: usize, count: u64, longest: u32) -> impl Strategy<Value = Traffic> {
    (1..=qps, any::<bool>(), 1..=count, collection::vec(message(longest), 1..8))
        .prop_map(|(qps, bidirectional, count, messages)| Traffic { qps, bidirectional, count, messages })
}

prop_compose! {
    fn options()(
        mtu in sample::select(&[4096, 2048, 1024, 512, 256]),
        bitmap in prop_oneof![Just(256), sample::select(&[128, 64]), 16..=256u32],
        span in option::weighted(0.25, 8..=256u32),
        before_wrap in option::of(1..40u32),
        depth in prop_oneof![Just(64), 4..=16usize],
    ) -> QpOptions {
        let (span, start_psn) = (span.unwrap_or(bitmap), before_wrap.map(|steps| Psn::SPACE - steps));
        QpOptions { mtu, bitmap, span, start_psn, depth, ..QpOptions::default() }
    }
}

/// Zero, or up to `most` percent.
pub fn chance(most: u32) -> impl Strategy<Value = f64> {
    prop_oneof![1 => Just(0), 2 => 0..=most].prop_map(|percent| f64::from(percent) / 100.0)
}

prop_compose! {
    fn faulty_path()(
        gbps in sample::select(&[100, 40, 10]),
        delay_ns in 0..3000u64,
        jitter_ns in prop_oneof![Just(0), 0..3000u64],
        (loss, duplicate, corrupt) in (chance(10), chance(20), chance(5)),
    ) -> Link {
        let faults = Faults { loss, duplicate, corrupt, jitter: Time::from_ns(jitter_ns), fails_at: None };
        Link { rate: Rate::from_gbps(gbps), delay: Time::from_ns(delay_ns), faults }
    }
}

/// Up to four, of which the last may die if it is not alone.
pub fn faulty_paths() -> impl Strategy<Value = Vec<Link>> {
    (collection::vec(faulty_path(), 1..=4), option::weighted(0.2, 0..20u64)).prop_map(|(mut paths, death)| {
        if let [_, .., last] = &mut paths[..] {
            last.faults.fails_at = death.map(Time::from_us);
        }
        paths
    })
}

pub fn clean_paths() -> impl Strategy<Value = Vec<Link>> {
    Just(vec![SHORT; 4])
}

pub fn scenario(
    paths: impl Strategy<Value = Vec<Link>>,
    stall: impl Strategy<Value = f64>,
    traffic: impl Strategy<Value = Traffic>,
) -> impl Strategy<Value = Scenario> {
    (traffic, paths, stall, options(), any::<u64>().no_shrink()).prop_map(
        |(traffic, paths, stall, options, seed)| Scenario {
            setup: Setup { seed, paths, stall, ..setup() },
            options,
            traffic,
        },
    )
}

pub fn passes(scenario: &Scenario) -> Result<(), String> {
    let outcome = scenario.run().map_err(|failure| failure.to_string())?;
    outcome.failure.as_ref().map_or(Ok(()), |failure| Err(failure.to_string()))?;
    let Scenario { options, traffic, .. } = scenario;
    assert_eq!(
        (outcome.done.messages, outcome.done.bytes),
        (traffic.total_messages(), traffic.total_bytes())
    );
    // The engines' counters against what the network saw.
    assert_eq!(outcome.counter(Counter::TxData), Some(outcome.wire.data_packets));
    assert_eq!(outcome.counter(Counter::RxPlaced), Some(outcome.wire.data_packets));
    assert_eq!(outcome.counter(Counter::TxResends), Some(outcome.wire.retransmits));
    assert!(options.span > options.bitmap || outcome.counter(Counter::RxBitmapOverflows) == Some(0));
    Ok(())
}

fn check(cases: u32, scenarios: impl Strategy<Value = Scenario>) {
    if let Some(smallest) = smallest_failure(cases, scenarios, passes) {
        let evidence = smallest.investigate(&folder()).unwrap();
        let counts = if evidence.outcome.failure.is_none() {
            "the counts asserted above are wrong, though "
        } else {
            ""
        };
        panic!("{smallest:?}\n{counts}{evidence}");
    }
}

#[test]
fn any_size_at_any_alignment_arrives() {
    check(24, scenario(clean_paths(), Just(0.0), traffic(2, 12, 20_000)));
}

#[test]
fn small_messages_back_to_back_arrive() {
    check(12, scenario(clean_paths(), chance(30), traffic(3, 60, 200)));
}

#[test]
fn many_qps_share_the_engine() {
    check(6, scenario(faulty_paths(), chance(20), traffic(100, 3, 5000)));
}

#[test]
fn lost_reordered_copied_and_damaged_frames_do_no_harm() {
    check(24, scenario(faulty_paths(), Just(0.0), traffic(3, 10, 40_000)));
}

#[test]
fn back_pressure_on_every_port_does_no_harm() {
    check(
        16,
        scenario(
            clean_paths(),
            (5..90u32).prop_map(|percent| f64::from(percent) / 100.0),
            traffic(4, 8, 12_000),
        ),
    );
}

#[test]
fn everything_at_once_does_no_harm() {
    check(24, scenario(faulty_paths(), chance(60), traffic(8, 8, 16_000)));
}
