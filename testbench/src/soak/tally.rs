//! What episodes have done.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::Serialize;

macro_rules! tally {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What episodes have done, as counted while they ran.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub struct Tally {
            $($(#[$doc])* pub $name: u64,)*
            /// The most PSNs that one QP has used, in one connection.
            pub most_psns: u64,
            /// The engines' counters, by name.
            pub counters: BTreeMap<String, u64>,
        }

        impl AddAssign for Tally {
            fn add_assign(&mut self, other: Self) {
                $(self.$name += other.$name;)*
                self.most_psns = self.most_psns.max(other.most_psns);
                for (name, count) in other.counters {
                    *self.counters.entry(name).or_default() += count;
                }
            }
        }
    };
}

tally! {
    /// Episodes.
    episodes,
    /// Clock cycles, in each of which both NICs ran.
    cycles,
    /// Requests that succeeded.
    messages,
    /// Payload that landed.
    bytes,
    /// Times that a QP's PSN passed zero.
    psn_wraps,
    /// The same for the index of a send ring.
    send_index_wraps,
    /// The same for a receive ring.
    receive_index_wraps,
    /// The same for a guarded completion queue; there may have been more.
    cq_index_wraps,
    /// The same for a NIC's clock.
    clock_wraps,
    /// QPs destroyed, flushed or reset while their connection had work outstanding.
    stopped_under_traffic,
    /// Resets of a NIC while a frame was halfway in or out.
    resets_in_mid_frame,
    /// Malformed or hostile frames, each with a valid ICRC.
    hostile_frames,
    /// Send entries and segment lists with garbage in them.
    garbage_entries,
    /// Register writes of garbage.
    garbage_writes,
}
