//! What software chooses when it connects a QP.

use plait_transport::Settings;
use plait_wire::{Mtu, Psn};
use proptest::prelude::*;

use super::Build;
use crate::harness::{Fields, fields, magnitude};

#[derive(Clone, Copy, Debug)]
pub struct Connection {
    pub settings: Settings,
    pub first: Psn,
    pub epoch: u8,
    pub cq: u16,
    pub ring_base: u64,
    pub ring_log_size: u8,
}

/// The half of a QP that a pipeline holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    Sender,
    Receiver,
}

impl Connection {
    /// Most first PSNs are a little before the point where PSNs and ring indices wrap.
    pub fn any(settings: impl Strategy<Value = Settings>) -> impl Strategy<Value = Self> {
        let first = prop_oneof![3 => magnitude(10), 1 => any::<u32>()].prop_map(|back| Psn::new(0) - back);
        (settings, first, any::<(u8, u16, u64)>(), 0..16u8).prop_map(
            |(settings, first, (epoch, cq, ring_base), ring_log_size)| Self {
                settings,
                first,
                epoch,
                cq,
                ring_base,
                ring_log_size,
            },
        )
    }

    /// The fields of `settings_t` up to the seed. Those of the other half are noise.
    pub fn fields(&self, half: Half) -> Fields {
        let (settings, receives) = (self.settings, half == Half::Receiver);
        let ring = fields().with("base", 64, self.ring_base).with("log_size", 4, self.ring_log_size);
        fields()
            .with("epoch", 8, self.epoch)
            .maybe("send_psn", 24, (!receives).then_some(self.first.get()))
            .maybe("receive_psn", 24, receives.then_some(self.first.get()))
            .and(ring.clone().only_if(!receives))
            .and(ring.only_if(receives))
            .maybe("send_cq", 16, (!receives).then_some(self.cq))
            .maybe("receive_cq", 16, receives.then_some(self.cq))
            .with("mtu", 3, settings.mtu.code())
            .with("bitmap", 10, settings.bitmap)
            .with("span", 10, settings.span)
            .with("base_rtt", 18, settings.base_rtt)
            .with("packet_time", 12, settings.packet_time)
            .with("window", 10, settings.window)
            .with("timeout", 23, settings.timeout)
            .with("retry_limit", 3, settings.retry_limit)
            .with("rnr_delay", 20, settings.rnr_delay)
            .with("rnr_limit", 3, settings.rnr_limit)
            .with("seed", 14, settings.seed)
    }
}

/// The defaults for a datacentre path, with the whole bitmap.
pub fn usual_settings(build: Build) -> BoxedStrategy<Settings> {
    (0..=Mtu::MAX.code(), 25..=100u64, 500..8000u32, 0..1u16 << 14)
        .prop_map(move |(mtu, gigabits, base_rtt, seed)| Settings {
            bitmap: build.bitmap,
            span: build.bitmap,
            seed,
            ..Settings::for_path(Mtu::from_code(mtu), gigabits * 1_000_000_000, base_rtt, 500)
        })
        .boxed()
}

/// Whatever the registers can hold.
pub fn any_settings(build: Build) -> BoxedStrategy<Settings> {
    let packets = || prop_oneof![Just(build.bitmap), 0..=build.bitmap];
    let times = (magnitude(18), magnitude(12), magnitude(23), magnitude(20));
    (usual_settings(build), [packets(), packets()], magnitude(10), times, [0..8u8, 0..8u8])
        .prop_map(|(usual, [bitmap, span], window, times, [retry_limit, rnr_limit])| {
            let (base_rtt, packet_time, timeout, rnr_delay) = times;
            Settings {
                bitmap,
                span,
                base_rtt,
                packet_time,
                window,
                timeout,
                retry_limit,
                rnr_delay,
                rnr_limit,
                ..usual
            }
        })
        .boxed()
}
