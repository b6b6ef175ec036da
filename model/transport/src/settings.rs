//! What software chooses for a QP.

use plait_wire::host::Rights;
use plait_wire::{DATA_OVERHEAD, Mtu, TICK_NS, Ticks};

/// The largest bitmap and span.
pub const MAX_SPAN: u32 = 512;

/// The most path slots that a QP can have.
pub const MAX_SLOTS: usize = 16;

/// The longest round trip that the sender can measure, about 1 ms. Longer ones count as this.
pub const MAX_RTT: Ticks = (1 << 18) - 1;

/// The value of [`Settings::rnr_limit`] that means no limit.
pub const RNR_FOREVER: u8 = 7;

/// A QP's settings, fixed while it is connected. Each has a `QP_` register of the same name, and must
/// fit that register's width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    /// The payload of a full packet.
    pub mtu: Mtu,
    /// How many PSNs past the cumulative one the receiver tracks.
    pub bitmap: u32,
    /// The most PSNs outstanding. Up to `bitmap`, no packet can overflow the receiver.
    pub span: u32,
    /// The round trip of a full packet on an idle path. The sender lowers it when it measures less.
    pub base_rtt: Ticks,
    /// The time that a full packet takes at line rate.
    pub packet_time: Ticks,
    /// The window in full packets, at the start and while some paths are congested.
    pub window: u32,
    /// How long the cumulative PSN may stand still before everything is sent again.
    pub timeout: Ticks,
    /// Timeouts in a row that the QP survives.
    pub retry_limit: u8,
    /// How long to wait when the receiver is not ready. An RC QP waits as long as its peer says.
    pub rnr_delay: Ticks,
    /// Such waits in a row that the QP survives, or [`RNR_FOREVER`].
    pub rnr_limit: u8,
    /// Seeds the choice of UDP source ports.
    pub seed: u16,
}

/// A QP's mode, and what it allows. Each field has a `QP_` register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// It speaks standard RoCEv2 RC, and not the multipath mode.
    pub rc: bool,
    /// What the peer may ask for.
    pub accepts: Rights,
    /// The most READs or atomics outstanding.
    pub read_limit: u8,
    /// The code of the wait that its RNR NAKs ask for.
    pub rnr_code: u8,
}

impl Settings {
    /// The defaults for a link of `bits_per_second` (at least 1) and a path with this idle round trip.
    /// `host_delay` is the time that the two NICs add to each round trip, mostly for DMA.
    pub fn for_path(mtu: Mtu, bits_per_second: u64, base_rtt: Ticks, host_delay: Ticks) -> Self {
        const MICROSECOND: Ticks = 1000 / TICK_NS;
        let packet_bits = 8 * (u64::from(mtu.bytes()) + DATA_OVERHEAD as u64);
        let packet_ps = (packet_bits * 1_000_000_000_000).div_ceil(bits_per_second);
        let tick_ps = u64::from(TICK_NS) * 1000;
        let loop_time = u64::from(base_rtt) + u64::from(host_delay);
        let bdp = (loop_time * tick_ps).div_ceil(packet_ps);
        Self {
            mtu,
            bitmap: 256,
            span: 256,
            base_rtt: base_rtt.min(MAX_RTT),
            packet_time: (packet_ps / tick_ps).clamp(1, 0xfff) as Ticks,
            window: (bdp * 13 / 8).clamp(1, MAX_SPAN.into()) as u32,
            timeout: (32 * loop_time).clamp(1000 * u64::from(MICROSECOND), (1 << 22) - 1) as Ticks,
            retry_limit: 7,
            rnr_delay: 20 * MICROSECOND,
            rnr_limit: RNR_FOREVER,
            seed: 0,
        }
    }
}
