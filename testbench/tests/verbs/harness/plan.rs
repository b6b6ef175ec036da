//! How to make a connection.

use plait_driver::{Mode, Mtu, Psn, QpProfile, Settings};

/// Those of NIC 0 and NIC 1. PSNs and ring indices wrap within a few packets.
pub const FIRST_PSNS: [Psn; 2] = [Psn::new(0xff_fffd), Psn::new(0xff_fffa)];
/// The usual MTU, which keeps messages of a few packets short.
pub const MTU: u32 = 1024;
/// The timeout of an [impatient](Plan::impatient) QP. Others outwait any test.
pub const TIMEOUT: u32 = 5000;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Of both ends.
    pub profile: QpProfile,
    pub settings: Settings,
    pub first_psns: [Psn; 2],
}

impl Plan {
    pub fn of(mode: Mode) -> Self {
        Self { profile: QpProfile::of(mode), settings: settings(MTU), first_psns: FIRST_PSNS }
    }

    pub fn is_rc(&self) -> bool {
        self.profile.mode == Mode::Rc
    }

    /// Replaces every setting with those that suit this MTU.
    pub fn mtu(self, bytes: u32) -> Self {
        Self { settings: settings(bytes), ..self }
    }

    pub fn impatient(self) -> Self {
        self.set(|settings| settings.timeout = TIMEOUT)
    }

    pub fn set(mut self, change: impl Fn(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    pub fn with(mut self, change: impl Fn(&mut QpProfile)) -> Self {
        change(&mut self.profile);
        self
    }
}

/// Either mode waits 10 µs for a receiver that is not ready.
fn settings(mtu: u32) -> Settings {
    let usual = Settings::for_path(Mtu::new(mtu).unwrap(), 100_000_000_000, 1500, 550);
    Settings { timeout: 1 << 20, rnr_delay: 2500, ..usual }
}
