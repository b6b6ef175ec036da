//! Event counters.

use std::ops::BitOrAssign;

macro_rules! counters {
    ($(#[doc = $doc:literal] $name:ident,)*) => {
        /// A 32-bit wrapping count of events since reset, over all QPs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Counter {
            $(#[doc = $doc] $name,)*
        }

        impl Counter {
            /// Every counter, by address.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// What it counts, in a line.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$name => $doc.trim_ascii(),)* }
            }
        }
    };
}

counters! {
    /// Frames received, good or bad.
    RxFrames,
    /// Frames dropped because the MAC flagged them.
    RxMacErrors,
    /// Frames dropped because they were cut short.
    RxTruncated,
    /// Frames dropped because they were for another NIC or protocol.
    RxForeign,
    /// Frames dropped because they were too long.
    RxOversized,
    /// Frames dropped because their headers were inconsistent.
    RxMalformed,
    /// Frames dropped because their ICRC was wrong.
    RxBadIcrc,
    /// Frames dropped because the ingress buffer was full.
    RxOverruns,
    /// Frames dropped because their QP is past the built count.
    RxNoSuchQp,
    /// Packets dropped because their QP was not connected, or had another epoch or mode.
    RxStale,
    /// Data packets accepted for placement.
    RxPlaced,
    /// Data packets dropped because their PSN had been placed.
    RxDuplicates,
    /// Data packets dropped because their PSN was beyond the bitmap.
    RxBitmapOverflows,
    /// Data packets refused for want of a receive entry, and atomics refused under load.
    RxNotReady,
    /// Data packets refused for their key, bounds or length.
    RxRefused,
    /// Feedback dropped for its QP's state or epoch, or for naming a PSN never sent.
    StaleFeedback,
    /// Data packets sent for the first time.
    TxData,
    /// Data packets sent again.
    TxResends,
    /// Probes sent.
    TxProbes,
    /// Feedback packets sent.
    TxFeedback,
    /// Packets not sent because their send entry, local key or DMA read failed.
    TxFaults,
    /// Losses found by a back-link.
    LinkLosses,
    /// Sweeps that found losses.
    SweepLosses,
    /// Timeouts.
    Timeouts,
    /// Cuts of a window.
    WindowCuts,
    /// Cuts of a path's limiter.
    LimiterCuts,
    /// Times that a QP gave up on one or more of its source ports.
    PathChanges,
    /// Turns in which a QP waited for its window.
    WaitWindow,
    /// Turns in which a QP waited for its span.
    WaitSpan,
    /// Turns in which a QP waited for a path's limiter.
    WaitLimiter,
    /// Turns in which a QP waited for its receiver to be ready.
    WaitRnr,
    /// Turns in which a QP waited for a send entry to be fetched.
    WaitFetch,
    /// QPs that failed.
    QpFailures,
    /// Completion entries written.
    Completions,
    /// DMA writes that failed.
    DmaWriteErrors,
    /// Data packets that came without their payload, which a switch had trimmed.
    RxTrimmed,
    /// READ requests accepted.
    RxReads,
    /// Atomics accepted, each to be carried out once.
    RxAtomics,
    /// READ requests and atomics that came again, and were answered again.
    RxReplays,
    /// RC packets and atomics dropped because an earlier PSN was missing.
    RxOutOfOrder,
    /// Responses dropped because no such request was outstanding.
    RxUnasked,
    /// CNPs received.
    RxCnps,
    /// CNPs sent.
    TxCnps,
    /// Responses, ACKs and NAKs sent.
    TxReplies,
    /// Requests left unanswered because too many waited for their responses.
    ReplyOverruns,
    /// Times that an RC QP went back to its oldest PSN, other than on a timeout.
    GoBacks,
    /// Turns in which a request waited for earlier ones: for its fence, its kind or room for responses.
    WaitOrder,
    /// Guarded completion queues that ran out of room.
    CqOverruns,
    /// Feedback that replaced the one before it, and so cost the sender no event.
    MergedFeedback,
    /// Cycles in which the MAC did not take a beat.
    StallLink,
    /// Cycles in which the host did not take a read.
    StallRead,
    /// Cycles in which the host did not take a write, or its data.
    StallWrite,
    /// Cycles in which every event that the sender could take waited for an earlier one of its QP.
    StallSameQp,
    /// Cycles in which a turn waited for the link to have time.
    StallPacer,
    /// Cycles in which a turn waited for room for its packet or its fetch.
    StallTransmit,
    /// Cycles in which the sender had no room for completions.
    StallCompletion,
    /// Cycles in which the receiver had no room for placements.
    StallPlacement,
    /// Cycles in which the MAC did not take a beat, though at `LINE_RATE` its line was idle.
    XmitWait,
}

impl Counter {
    const BASE: u16 = 0x200;

    /// The byte address at which it is read.
    pub const fn address(self) -> u16 {
        Self::BASE + 4 * self as u16
    }

    /// The counter at this byte address, if there is one.
    pub fn at(address: u16) -> Option<Self> {
        let counter = *Self::ALL.get(usize::from(address.checked_sub(Self::BASE)? / 4))?;
        (counter.address() == address).then_some(counter)
    }
}

/// The counters that one event adds to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CounterSet(u64);

impl CounterSet {
    /// Adds `counter`.
    pub fn insert(&mut self, counter: Counter) {
        self.insert_if(true, counter);
    }

    /// Adds `counter` if `happened`.
    pub fn insert_if(&mut self, happened: bool, counter: Counter) {
        self.0 |= u64::from(happened) << counter as u32;
    }

    /// Whether it holds `counter`.
    pub fn contains(self, counter: Counter) -> bool {
        self.0 >> counter as u32 & 1 != 0
    }

    /// The set as a word, with the first counter in bit 0.
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Its counters, by address.
    pub fn iter(self) -> impl Iterator<Item = Counter> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let counter = *Counter::ALL.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(counter)
        })
    }
}

impl From<Counter> for CounterSet {
    fn from(counter: Counter) -> Self {
        Self(1 << counter as u32)
    }
}

impl BitOrAssign for CounterSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
