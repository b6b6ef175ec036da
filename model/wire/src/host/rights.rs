//! Access flags.

use super::Access;

bitflags::bitflags! {
    /// What a region may be used for, or what a QP accepts from its peer.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Rights: u32 {
        /// This NIC may send its bytes.
        const LOCAL_READ = 1;
        /// Peers may write to it.
        const REMOTE_WRITE = 1 << 1;
        /// It may hold receives, and the results of READs and atomics. A QP with this accepts SENDs.
        const LOCAL_WRITE = 1 << 2;
        /// Peers may read it.
        const REMOTE_READ = 1 << 3;
        /// Peers may run atomics on it.
        const REMOTE_ATOMIC = 1 << 4;
    }
}

impl From<Access> for Rights {
    fn from(access: Access) -> Self {
        Self::from_bits_truncate(access.to_word())
    }
}
