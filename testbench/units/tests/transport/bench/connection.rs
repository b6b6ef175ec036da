//! What software chooses when it connects a QP.

use plait_transport::{Policy, Settings};
use plait_wire::host::Rights;
use plait_wire::{Mtu, Psn};
use proptest::prelude::*;

use super::Build;
use crate::harness::{Fields, fields, layout, magnitude};

#[derive(Clone, Copy, Debug)]
pub struct Connection {
    pub settings: Settings,
    pub policy: Policy,
    pub domain: u16,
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
    /// In multipath mode.
    pub fn any(settings: impl Strategy<Value = Settings>) -> impl Strategy<Value = Self> {
        Self::under(open_policy(Just(false)), settings)
    }

    /// Most first PSNs are a little before the point where PSNs and ring indices wrap.
    pub fn under(
        policy: impl Strategy<Value = Policy>,
        settings: impl Strategy<Value = Settings>,
    ) -> impl Strategy<Value = Self> {
        let first = prop_oneof![3 => magnitude(10), 1 => any::<u32>()].prop_map(|back| Psn::new(0) - back);
        (settings, policy, first, any::<(u16, u8, u16, u64)>(), 0..16u8).prop_map(
            |(settings, policy, first, (domain, epoch, cq, ring_base), ring_log_size)| Self {
                settings,
                policy,
                domain,
                first,
                epoch,
                cq,
                ring_base,
                ring_log_size,
            },
        )
    }

    /// `settings_t`, to connect or else to `cap` a slot. The fields of the other half are noise.
    pub fn fields(&self, half: Half, cap: Option<(u8, u16)>) -> Fields {
        let (settings, receives) = (self.settings, half == Half::Receiver);
        let ring = fields().with("base", 64, self.ring_base).with("log_size", 4, self.ring_log_size);
        let transport = fields()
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
            .with("timeout", 30, settings.timeout)
            .with("retry_limit", 3, settings.retry_limit)
            .with("rnr_delay", 20, settings.rnr_delay)
            .with("rnr_limit", 3, settings.rnr_limit)
            .with("seed", 14, settings.seed)
            .only_if(cap.is_none());
        let policy = fields()
            .with("domain", 16, self.domain)
            .with("rc", 1, self.policy.rc)
            .and(layout::rights(self.policy.accepts).only_if(receives))
            .maybe("read_limit", 8, (!receives).then_some(self.policy.read_limit))
            .maybe("rnr_code", 5, receives.then_some(self.policy.rnr_code))
            .any("own_lists", 1);
        let (slot, gap) = cap.unzip();
        transport.maybe("slot", 4, slot).maybe("gap", 16, gap).and(policy.only_if(cap.is_none()))
    }
}

/// Accepts everything.
pub fn open_policy(rc: impl Strategy<Value = bool>) -> impl Strategy<Value = Policy> {
    (rc, 0..32u8).prop_map(|(rc, rnr_code)| Policy { rc, accepts: Rights::all(), read_limit: 16, rnr_code })
}

pub fn any_policy(rc: impl Strategy<Value = bool>) -> impl Strategy<Value = Policy> {
    let refused = prop_oneof![Just(0), 0..32u32].prop_map(Rights::from_bits_truncate);
    (open_policy(rc), refused, prop_oneof![0..20u8, any::<u8>()])
        .prop_map(|(open, refused, read_limit)| Policy { accepts: !refused, read_limit, ..open })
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
    let times =
        (magnitude(18), magnitude(12), prop_oneof![3 => magnitude(23), 1 => magnitude(30)], magnitude(20));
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
