//! Arbitrary parts of packets.

use plait_wire::{Address, Ecn, Envelope, Feedback, Psn, SizeClass, Status, icrc};
use proptest::prelude::*;
use proptest::sample;

pub fn psn() -> impl Strategy<Value = Psn> {
    prop_oneof![any::<u32>(), (-8..8i32).prop_map(i32::cast_unsigned)].prop_map(Psn::new)
}

pub fn address() -> impl Strategy<Value = Address> {
    any::<([u8; 6], u32)>().prop_map(|(mac, ip)| Address { mac, ip: ip.into() })
}

prop_compose! {
    pub fn envelope()(
        source in address(),
        destination in address(),
        dscp in 0..64u8,
        ecn in sample::select(&[Ecn::NotCapable, Ecn::Capable, Ecn::Congested]),
    ) -> Envelope {
        Envelope { source, destination, dscp, ecn }
    }
}

prop_compose! {
    pub fn feedback()(
        cumulative in psn(),
        (received, lag, marked, duplicate, overflow) in any::<(u64, u16, bool, bool, bool)>(),
        status in sample::select(Vec::from_iter(Status::ALL.into_iter().filter(|status| status.is_remote()))),
        size in sample::select(&SizeClass::ALL),
    ) -> Feedback {
        Feedback { cumulative, received, lag, status, marked, duplicate, overflow, size }
    }
}

pub fn reseal(frame: &mut [u8]) {
    let (covered, stored) = frame.split_at_mut(frame.len() - icrc::LEN);
    stored.copy_from_slice(&icrc::compute(covered).to_le_bytes());
}
