//! The invariant CRC of RoCEv2 over IPv4.

use crate::frame::offset;

/// Bytes in the ICRC field.
pub const LEN: usize = 4;

/// The ICRC of an Ethernet frame, given from its destination MAC to the end of its pad.
///
/// Fields that switches may rewrite count as all ones, and eight bytes of ones stand in for the
/// Ethernet header. The result goes on the wire little-endian.
///
/// # Panics
///
/// If `frame` ends before the end of its BTH.
pub fn compute(frame: &[u8]) -> u32 {
    const MUTABLE: [usize; 7] = [
        offset::TOS,
        offset::TTL,
        offset::IP_CHECKSUM,
        offset::IP_CHECKSUM + 1,
        offset::UDP_CHECKSUM,
        offset::UDP_CHECKSUM + 1,
        offset::BTH_CONGESTION,
    ];
    let mut head = [0xff; offset::AFTER_BTH];
    head[offset::IP..].copy_from_slice(&frame[offset::IP..offset::AFTER_BTH]);
    for at in MUTABLE {
        head[at] = 0xff;
    }
    let mut crc = crc32fast::Hasher::new();
    crc.update(&head[offset::IP - 8..]);
    crc.update(&frame[offset::AFTER_BTH..]);
    crc.finalize()
}
