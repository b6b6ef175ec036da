//! The ingredients of a sender's scripts.

use plait_transport::Event;
use plait_wire::host::Action as Verb;
use plait_wire::{Feedback, Psn, SizeClass, Status};
use proptest::bool::weighted;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::network::{Path, Weather};
use super::sender_ports::Cause;
use super::sending::{Action, Forgery, Place};
use super::work::{Load, Verbs};
use crate::harness::magnitude;

/// Messages of any length, with turns from all at once to a third of line rate.
pub fn load() -> impl Strategy<Value = Load> {
    let packets = prop_oneof![1..4u32, 1..1000u32];
    let last_payload = prop_oneof![Just(4096), 0..=4096u32, magnitude(12)];
    (packets, last_payload, prop_oneof![Just(100), 0..300u32])
        .prop_map(|(packets, last_payload, pace)| Load { packets, last_payload, pace, verbs: Verbs::WRITES })
}

/// A chance in percent: often none, and sometimes certainty.
pub fn chance() -> impl Strategy<Value = u32> {
    prop_oneof![3 => Just(0), 2 => 0..10u32, 1 => 0..100u32, 1 => Just(100)]
}

/// Some slots, or all of them, on a path drawn from `odd`.
pub fn weather(odd: impl Strategy<Value = Path>) -> impl Strategy<Value = Weather> {
    let slots = prop_oneof![Just(u16::MAX), any::<u16>(), (0..4u32).prop_map(|slot| 1u16 << slot)];
    (odd, slots).prop_map(|(odd, odd_slots)| Weather { usual: Path::IDLE, odd, odd_slots })
}

pub fn run(weather: impl Strategy<Value = Weather>) -> impl Strategy<Value = Action> {
    (prop_oneof![3 => 0..60u32, 1 => 0..800u32], load(), weather)
        .prop_map(|(events, load, weather)| Action::Run { events, load, weather })
}

pub fn lossy() -> impl Strategy<Value = Weather> {
    weather((chance(), 0..100u32).prop_map(|(loss, jitter)| Path { loss, jitter, ..Path::IDLE }))
}

pub fn lossy_run() -> impl Strategy<Value = Action> {
    run(lossy())
}

pub fn verbs(among: &'static [Verb]) -> impl Strategy<Value = Verbs> {
    (chance(), chance(), chance()).prop_map(move |(change, fenced, unsignalled)| Verbs {
        among,
        change,
        fenced,
        unsignalled,
    })
}

/// Mostly of short messages, so that many requests meet.
pub fn verbs_run(
    verbs: impl Strategy<Value = Verbs>,
    weather: impl Strategy<Value = Weather>,
) -> impl Strategy<Value = Action> {
    let (events, packets) = (prop_oneof![3 => 0..60u32, 1 => 0..500u32], prop_oneof![1..3u32, 1..50u32]);
    (events, load(), packets, verbs, weather).prop_map(|(events, load, packets, verbs, weather)| {
        Action::Run { events, load: Load { packets, verbs, ..load }, weather }
    })
}

pub fn query() -> impl Strategy<Value = Action> {
    (place(), weighted(0.1)).prop_map(|(place, misdirected)| Action::Query(place, misdirected))
}

pub fn post() -> impl Strategy<Value = Action> {
    prop_oneof![0..4u16, 0..2000u16].prop_map(Action::Post)
}

/// Up to four laps of the clock.
pub fn sleep() -> impl Strategy<Value = Action> {
    magnitude(26).prop_map(Action::Sleep)
}

pub fn just(event: Event) -> Just<Action> {
    Just(Action::Just(Cause::Model(event)))
}

/// Feedback with anything in it that the parser lets through, but for a refusal.
pub fn forgery() -> impl Strategy<Value = Forgery> {
    let lost = option::of(prop_oneof![4 => -8..64i16, 1 => any::<i16>()]);
    let stamp =
        (prop_oneof![0..4u8, 0..16u8], option::weighted(0.1, any::<u16>()), magnitude(16), any::<bool>());
    let cumulative = prop_oneof![Just(Place::Cumulative(0)), place()];
    (place(), cumulative, lost, magnitude(24), stamp, [weighted(0.05), weighted(0.5)], feedback()).prop_map(
        |(psn, cumulative, lost, age, (slot, port, held, resend), [misdirected, landed], rest)| Forgery {
            psn,
            cumulative,
            lost,
            age,
            slot,
            port,
            held: held as u16,
            resend,
            misdirected,
            landed,
            rest,
        },
    )
}

/// Feedback that refuses one of the oldest packets.
pub fn refusal(statuses: &'static [Status]) -> impl Strategy<Value = Action> {
    (forgery(), 0..2, 0..2, select(statuses)).prop_map(|(forgery, psn, cumulative, status)| {
        let (psn, cumulative) = (Place::Cumulative(psn), Place::Cumulative(cumulative));
        Action::Forge(Forgery { psn, cumulative, rest: Feedback { status, ..forgery.rest }, ..forgery })
    })
}

fn place() -> impl Strategy<Value = Place> {
    let far = (Psn::SPACE / 2) as i32;
    prop_oneof![
        3 => (-2..8).prop_map(Place::Cumulative),
        3 => (-8..2).prop_map(Place::Next),
        2 => (-100..600).prop_map(Place::Cumulative),
        1 => (far - 2..far + 2).prop_map(Place::Cumulative),
        1 => (9..23, 0..4).prop_map(|(bit, ahead): (i32, i32)| Place::Cumulative((1 << bit) + ahead)),
    ]
}

fn feedback() -> impl Strategy<Value = Feedback> {
    let received = prop_oneof![Just(0), Just(1 << 63), Just(u64::MAX), any::<u64>()];
    (received, magnitude(16), any::<[bool; 2]>(), weighted(0.2), select(&SizeClass::ALL)).prop_map(
        |(received, lag, [marked, duplicate], overflow, size)| Feedback {
            received,
            lag: lag as u16,
            marked,
            duplicate,
            overflow,
            size,
            ..Feedback::default()
        },
    )
}
