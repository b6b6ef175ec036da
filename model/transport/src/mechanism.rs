//! The mechanisms that a study can switch off. The RTL has no such switches: it always runs them all.

/// Something that the sender does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mechanism {
    /// Believing back-link reports. Without it, only the sweep and the timeout find losses.
    BackLinks,
    /// Asking after silent paths. Without it, a lost tail waits for the timeout.
    Probes,
    /// Sending first on the paths whose feedback was good.
    Credits,
    /// Slowing a path that is worse than the others.
    Limiters,
    /// Giving up a hopeless or silent port for a new one.
    Replacement,
    /// Falling back from the span to the bitmap when packets are late or overflow it.
    Reach,
    /// Answering congestion with the window. Without it, the window keeps its first size.
    Window,
}

impl Mechanism {
    /// Each with its name on the command line.
    pub const ALL: &[(Self, &str)] = &[
        (Self::BackLinks, "back-links"),
        (Self::Probes, "probes"),
        (Self::Credits, "credits"),
        (Self::Limiters, "limiters"),
        (Self::Replacement, "replacement"),
        (Self::Reach, "reach"),
        (Self::Window, "window"),
    ];
}

/// The mechanisms that are off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Off(u8);

impl Off {
    pub fn add(&mut self, mechanism: Mechanism) {
        self.0 |= 1 << mechanism as u8;
    }

    pub fn allows(self, mechanism: Mechanism) -> bool {
        self.0 >> mechanism as u8 & 1 == 0
    }
}
