//! The register map and the commands.

use crate::{Psn, QpId};

/// What [`Register::Id`] reads: "plai".
pub const ENGINE_ID: u32 = 0x706c_6169;

/// What [`Register::Version`] reads.
pub const INTERFACE_VERSION: u32 = 1;

/// What software may do with a register. Reading a write-only register gives zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Read only.
    R,
    /// Write only.
    W,
    /// Both.
    Rw,
}

macro_rules! registers {
    ($(#[doc = $doc:literal] $name:ident = $address:literal, $mode:ident, $width:literal;)*) => {
        /// A 32-bit control register. Its discriminant is its byte address.
        ///
        /// The registers from [`Register::RegionKey`] on are the arguments of the next [`Command`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u16)]
        pub enum Register {
            $(#[doc = $doc] $name = $address,)*
        }

        impl Register {
            /// Every register, by address.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The register at this byte address, if there is one.
            pub const fn at(address: u16) -> Option<Self> {
                match address {
                    $($address => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// Whether it is read, written or both.
            pub const fn mode(self) -> Mode {
                match self { $(Self::$name => Mode::$mode,)* }
            }

            /// How many of its low bits are implemented.
            pub const fn width(self) -> u32 {
                match self { $(Self::$name => $width,)* }
            }

            /// What it means, in a line.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$name => $doc.trim_ascii(),)* }
            }
        }
    };
}

registers! {
    /// Reads 0x706c6169.
    Id = 0x000, R, 32;
    /// The version of this interface.
    Version = 0x004, R, 32;
    /// How many QPs the engine was built with.
    Qps = 0x008, R, 32;
    /// The largest bitmap and span, in packets.
    Bitmap = 0x00c, R, 32;
    /// Path slots per QP.
    Slots = 0x010, R, 32;
    /// How many regions it has.
    Regions = 0x014, R, 32;
    /// How many completion queues it has.
    Cqs = 0x018, R, 32;
    /// 1 while tables are cleared after reset, and while a command runs.
    Busy = 0x01c, R, 1;
    /// The last four bytes of the NIC's MAC address.
    MacLo = 0x020, Rw, 32;
    /// Its first two bytes.
    MacHi = 0x024, Rw, 16;
    /// The NIC's IPv4 address.
    Ip = 0x028, Rw, 32;
    /// The DSCP of data and probes; 26 after reset.
    DataDscp = 0x02c, Rw, 6;
    /// The DSCP of feedback; 48 after reset.
    FeedbackDscp = 0x030, Rw, 6;
    /// The link's rate in 1/256 bytes per cycle; 12,800 (100 Gb/s) after reset.
    LineRate = 0x034, Rw, 16;
    /// The clock, in ticks.
    Clock = 0x038, Rw, 24;
    /// What a cycle adds to the clock, in 1/256 ticks; 256 after reset.
    ClockStep = 0x03c, Rw, 16;
    /// Bits 31:16 name a QP; bits 15:0 are the index after its last posted send entry.
    SendDoorbell = 0x040, W, 32;
    /// The same for receive entries.
    ReceiveDoorbell = 0x044, W, 32;
    /// Bits 18:16 are a command; bits 15:0 name its QP, region or completion queue.
    Command = 0x048, W, 19;
    /// Bits 31:16 name a guarded completion queue; bits 15:0 count the entries read from it.
    CqDoorbell = 0x04c, W, 32;
    /// With bit 16, frames are sent with the tag in bits 15:0, and only those of its VLAN are taken.
    Vlan = 0x050, Rw, 17;
    /// The fewest ticks between two CNPs of an RC QP; 12,500 after reset.
    CnpGap = 0x054, Rw, 20;
    /// Ticks from one rise of a DCQCN rate to the next; 13,750 after reset.
    DcqcnPeriod = 0x058, Rw, 20;
    /// DCQCN's additive step, in the units of `LINE_RATE`; 5 after reset.
    DcqcnStep = 0x05c, Rw, 8;
    /// Segments in a list. An engine that reads 0 has only WRITEs, in multipath mode.
    Segments = 0x060, R, 32;
    /// The region's key, whose low bits must be the region's number.
    RegionKey = 0x100, W, 32;
    /// From bit 0, allows: local reads, remote writes, local writes, remote reads, remote atomics.
    RegionAccess = 0x104, W, 5;
    /// The region's first virtual address, low word.
    RegionStartLo = 0x108, W, 32;
    /// High word.
    RegionStartHi = 0x10c, W, 32;
    /// The virtual address after its last byte, low word.
    RegionEndLo = 0x110, W, 32;
    /// High word.
    RegionEndHi = 0x114, W, 32;
    /// Bus address minus virtual address, wrapping, low word.
    RegionShiftLo = 0x118, W, 32;
    /// High word.
    RegionShiftHi = 0x11c, W, 32;
    /// The bus address of the completion ring, low word.
    CqBaseLo = 0x120, W, 32;
    /// High word.
    CqBaseHi = 0x124, W, 32;
    /// The base-2 logarithm of its entries.
    CqLogSize = 0x128, W, 5;
    /// Software will ring `CQ_DOORBELL`, and no unread entry may be overwritten.
    CqGuarded = 0x12c, W, 1;
    /// The path slot to cap.
    CapSlot = 0x130, W, 4;
    /// The fewest ticks per full packet on that slot; 0 lifts the cap.
    CapGap = 0x134, W, 16;
    /// The last four bytes of the next hop's MAC address.
    QpPeerMacLo = 0x140, W, 32;
    /// Its first two bytes.
    QpPeerMacHi = 0x144, W, 16;
    /// The peer's IPv4 address.
    QpPeerIp = 0x148, W, 32;
    /// The peer's QP.
    QpPeerQp = 0x14c, W, 24;
    /// The epoch of the peer's QP.
    QpPeerEpoch = 0x150, W, 8;
    /// This QP's epoch; packets with another are dropped.
    QpEpoch = 0x154, W, 8;
    /// The first PSN to send. Its low 16 bits are the index of the first send entry.
    QpSendPsn = 0x158, W, 24;
    /// The first PSN to receive. Its low 16 bits are the index of the first receive entry.
    QpReceivePsn = 0x15c, W, 24;
    /// The bus address of the send ring, low word.
    QpSqBaseLo = 0x160, W, 32;
    /// High word.
    QpSqBaseHi = 0x164, W, 32;
    /// The base-2 logarithm of its entries, 3 or more.
    QpSqLogSize = 0x168, W, 4;
    /// The bus address of the receive ring, low word.
    QpRqBaseLo = 0x16c, W, 32;
    /// High word.
    QpRqBaseHi = 0x170, W, 32;
    /// The base-2 logarithm of its entries.
    QpRqLogSize = 0x174, W, 4;
    /// The completion queue for send entries.
    QpSendCq = 0x178, W, 16;
    /// The completion queue for receive entries.
    QpReceiveCq = 0x17c, W, 16;
    /// The MTU is 256 bytes shifted left by this, up to 4.
    QpMtu = 0x180, W, 3;
    /// The bitmap in packets, up to the built size; the same at both ends.
    QpBitmap = 0x184, W, 10;
    /// The most PSNs outstanding, up to the built size.
    QpSpan = 0x188, W, 10;
    /// The round trip of a full packet on an idle path, in ticks, or more.
    QpBaseRtt = 0x18c, W, 18;
    /// The ticks that a full packet takes at line rate.
    QpPacketTime = 0x190, W, 12;
    /// The window in full packets, at the start and while paths are congested.
    QpWindow = 0x194, W, 10;
    /// Ticks without progress before everything is sent again.
    QpTimeout = 0x198, W, 30;
    /// Timeouts in a row that the QP survives.
    QpRetryLimit = 0x19c, W, 3;
    /// Multipath: ticks to wait when the receiver is not ready.
    QpRnrDelay = 0x1a0, W, 20;
    /// Such waits in a row that the QP survives; 7 means any number.
    QpRnrLimit = 0x1a4, W, 3;
    /// Seeds the QP's choice of UDP source ports.
    QpSeed = 0x1a8, W, 14;
    /// The QP's protection domain. It can use only the regions of that.
    QpDomain = 0x1ac, W, 16;
    /// 0 for multipath, 1 for standard RoCEv2 RC.
    QpMode = 0x1b0, W, 1;
    /// What the peer may ask for, in the bits of `REGION_ACCESS`; bit 2 allows SENDs. 2 after reset.
    QpAccess = 0x1b4, W, 5;
    /// The most READs or atomics outstanding, though never over 16 atomics; 16 after reset.
    QpReadLimit = 0x1b8, W, 8;
    /// RC: the code of the wait that this QP's RNR NAKs ask for.
    QpRnrCode = 0x1bc, W, 5;
    /// The region's protection domain.
    RegionDomain = 0x1c0, W, 16;
    /// The region has a page table, at `REGION_SHIFT` plus 8 bytes for every 4,096 of virtual address.
    RegionPaged = 0x1c4, W, 1;
    /// A WRITE or a SEND with a segment list uses its entry's own, whatever address the entry gives.
    QpOwnLists = 0x1c8, W, 1;
}

impl Register {
    /// Its byte address.
    pub const fn address(self) -> u16 {
        self as u16
    }

    /// The largest value it holds.
    pub const fn max(self) -> u32 {
        u32::MAX >> (32 - self.width())
    }
}

/// What a region may be used for by WRITEs. [`Rights`](super::Rights) has the flags of every verb.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access {
    /// This NIC may send its bytes.
    pub local_read: bool,
    /// Peers may write to it.
    pub remote_write: bool,
}

impl Access {
    /// The value of [`Register::RegionAccess`].
    pub fn to_word(self) -> u32 {
        u32::from(self.local_read) | u32::from(self.remote_write) << 1
    }

    /// The inverse of [`Access::to_word`].
    pub fn from_word(word: u32) -> Self {
        Self { local_read: word & 1 != 0, remote_write: word & 2 != 0 }
    }
}

/// A change to the engine's tables. [`Register::Busy`] reads 1 until it has taken effect, and writes to
/// any register wait until then. A reset, a flush or a deregistration also waits for earlier DMAs to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Command {
    /// Loads a region from the `REGION_` registers. With no access, that deregisters it.
    SetRegion = 1,
    /// Loads an empty completion queue from the `CQ_` registers.
    SetCq = 2,
    /// Starts a QP afresh from the `QP_` registers. Ignored unless the QP is reset.
    Connect = 3,
    /// Stops a QP and forgets its work, with no completions.
    Reset = 4,
    /// Stops a QP and flushes both its queues, and whatever is posted to them later.
    Flush = 5,
    /// Caps a path slot of a connected QP, from the `CAP_` registers.
    CapSlot = 6,
}

impl Command {
    /// Every command, by code.
    pub const ALL: [Self; 6] =
        [Self::SetRegion, Self::SetCq, Self::Connect, Self::Reset, Self::Flush, Self::CapSlot];

    /// The value of [`Register::Command`] that applies this command to QP, region or queue `index`.
    pub fn to_word(self, index: u16) -> u32 {
        (self as u32) << 16 | u32::from(index)
    }

    /// The inverse of [`Command::to_word`].
    pub fn from_word(word: u32) -> Option<(Self, u16)> {
        let command = Self::ALL.into_iter().find(|&command| command as u32 == word >> 16 & 7)?;
        Some((command, word as u16))
    }
}

/// The value of a doorbell register: the entries of `qp` before index `tail` are posted.
pub fn doorbell(qp: QpId, tail: u16) -> u32 {
    qp.0 << 16 | u32::from(tail)
}

/// The inverse of [`doorbell`].
pub fn split_doorbell(word: u32) -> (QpId, u16) {
    (QpId(word >> 16), word as u16)
}

impl Psn {
    /// The index of the first ring entry on a connection that starts at this PSN. Both ends know the
    /// PSN, so they agree on the numbers of receive entries without exchanging anything more.
    pub const fn first_entry(self) -> u16 {
        self.get() as u16
    }
}
