//! What a `plait exec` asks of the network, and how the wishes of several are joined.

use std::ops::Range;
use std::path::PathBuf;

use plait_testbench::{LanSetup, Recorder, Recording};
use serde::{Deserialize, Serialize};

/// A part of a [`LanSetup`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Setting {
    /// What stands for each NIC. This and the next two may differ between programs.
    Engine,
    /// The link to the host.
    Dma,
    /// Back-pressure.
    Stall,
    /// The built size, the bitmap and the span.
    Config,
    /// The transport.
    Mode,
    /// The seed.
    Seed,
    /// The paths, with their faults.
    Paths,
}

impl Setting {
    const SHARED: [Self; 4] = [Self::Config, Self::Mode, Self::Seed, Self::Paths];

    pub(crate) fn copy(self, from: &LanSetup, to: &mut LanSetup) {
        match self {
            Self::Engine => to.setup.engine = from.setup.engine,
            Self::Dma => to.link = from.link,
            Self::Stall => to.setup.stall = from.setup.stall,
            Self::Config => (to.size, to.options) = (from.size, from.options),
            Self::Mode => to.mode = from.mode,
            Self::Seed => to.setup.seed = from.setup.seed,
            Self::Paths => to.setup.paths.clone_from(&from.setup.paths),
        }
    }

    fn differs(self, one: &LanSetup, other: &LanSetup) -> bool {
        let mut changed = other.clone();
        self.copy(one, &mut changed);
        changed != *other
    }

    fn flags(self) -> &'static str {
        match self {
            Self::Engine => "--engine",
            Self::Dma => "--dma",
            Self::Stall => "--stall",
            Self::Config => "--config, --bitmap and --span",
            Self::Mode => "--mode",
            Self::Seed => "--seed",
            Self::Paths => "the path and fault flags",
        }
    }
}

/// How to run one program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub(crate) setup: LanSetup,
    given: Vec<Setting>,
    pub(crate) pcap: Option<PathBuf>,
    waveforms: Option<PathBuf>,
    drawn: Range<u64>,
}

/// What a running network cannot change.
#[derive(Clone, Copy)]
pub(crate) struct Fixed<'a> {
    pub setup: &'a LanSetup,
    pub has_nics: bool,
    pub has_connections: bool,
}

impl Plan {
    /// Of `setup`, only the settings that are `given` are insisted on. The others follow those of the programs
    /// that share the network. The recorder's paths must be absolute.
    pub fn new(setup: LanSetup, given: Vec<Setting>, Recorder { files, drawn, .. }: Recorder) -> Self {
        Self { setup, given, pcap: files.pcap, waveforms: files.waveforms, drawn }
    }

    pub(crate) fn recorder(&self) -> Recorder {
        let mut recorder = Recorder::from(Recording { waveforms: self.waveforms.clone(), pcap: None });
        recorder.drawn = self.drawn.clone();
        recorder
    }

    /// Fills in what was not given from the plans of those `present`, or says what cannot be had.
    pub(crate) fn reconcile(&mut self, present: &[&Self], fixed: Fixed<'_>) -> Result<(), String> {
        for other in present {
            for &setting in &other.given {
                if !self.given.contains(&setting) {
                    setting.copy(&other.setup, &mut self.setup);
                } else if Setting::SHARED.contains(&setting) && setting.differs(&other.setup, &self.setup) {
                    return Err(refusal(setting, "another `plait exec` on this network has other values"));
                }
            }
        }
        for setting in Setting::SHARED {
            let resizes = setting == Setting::Config && fixed.setup.size != self.setup.size;
            let is_fixed = fixed.has_connections || fixed.has_nics && resizes;
            if is_fixed && !self.given.contains(&setting) {
                setting.copy(fixed.setup, &mut self.setup);
            } else if is_fixed && setting.differs(fixed.setup, &self.setup) {
                return Err(refusal(setting, "programs on this network already run with other values"));
            }
        }
        Ok(())
    }

    /// Takes on what the network as a whole has.
    pub(crate) fn follow(&mut self, network: &LanSetup) {
        Setting::SHARED.into_iter().for_each(|setting| setting.copy(network, &mut self.setup));
    }
}

fn refusal(setting: Setting, cause: &str) -> String {
    format!("{}: {cause}; give both the same, or use --network NAME for a network apart", setting.flags())
}

#[cfg(test)]
mod tests {
    use plait_testbench::{BuiltSize, Engine, Mode};

    use super::*;

    fn plan(setting: Setting, change: fn(&mut LanSetup)) -> Plan {
        let mut setup = LanSetup::default();
        change(&mut setup);
        Plan::new(setup, vec![setting], Recording::default().into())
    }

    #[test]
    fn settings_add_up_until_they_clash_or_come_too_late() {
        let server = plan(Setting::Seed, |it| it.setup.seed = 5);
        let waiting = Fixed { setup: &server.setup, has_nics: true, has_connections: false };
        let running = Fixed { has_connections: true, ..waiting };

        let mut client = plan(Setting::Mode, |it| it.mode = Mode::Rc);
        assert!(client.clone().reconcile(&[&server], running).unwrap_err().starts_with("--mode: programs"));
        client.reconcile(&[&server], waiting).unwrap();
        assert_eq!((client.setup.setup.seed, client.setup.mode), (5, Mode::Rc));

        let clash = plan(Setting::Seed, |it| it.setup.seed = 6).reconcile(&[&server], waiting);
        assert!(clash.unwrap_err().starts_with("--seed: another"));
        assert!(
            plan(Setting::Config, |it| it.size = BuiltSize::Small).reconcile(&[&server], waiting).is_err()
        );
        assert!(plan(Setting::Config, |it| it.options.span = 16).reconcile(&[&server], waiting).is_ok());

        let other = plan(Setting::Engine, |it| it.setup.engine = Engine::Rtl);
        let mut own = plan(Setting::Engine, |it| it.setup.engine = Engine::Model);
        own.reconcile(&[&other], running).unwrap();
        assert_eq!((own.setup.setup.engine, own.setup.setup.seed), (Engine::Model, 5));
    }
}
