//! What kind of QP to make.

use plait_wire::host::Rights;

use crate::Domain;

/// What a QP speaks on the wire. Both ends must speak the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// plait's transport: sprayed over many paths, placed out of order and selectively resent.
    #[default]
    Multipath,
    /// Standard RoCEv2 reliable connection: one path, and go-back-N.
    Rc,
}

/// A QP's protocol and protection. Start from [`QpProfile::of`] and change the fields that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct QpProfile {
    /// What it speaks.
    pub mode: Mode,
    /// It and its peer can use only the regions of this domain.
    pub domain: Domain,
    /// What it takes from its peer; [`Rights::LOCAL_WRITE`] stands for SENDs. Everything by default.
    pub accepts: Rights,
    /// The most READs or atomics that it has outstanding, though never over 16 atomics; 16 by default.
    pub read_limit: u8,
    /// In RC mode, the timer code of its RNR NAKs, from 0 to 31; 1 (10 µs) by default.
    pub rnr_code: u8,
}

impl QpProfile {
    /// The defaults, in this mode.
    pub fn of(mode: Mode) -> Self {
        Self { mode, domain: Domain::default(), accepts: Rights::all(), read_limit: 16, rnr_code: 1 }
    }
}

impl Default for QpProfile {
    fn default() -> Self {
        Self::of(Mode::default())
    }
}
