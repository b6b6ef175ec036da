//! The clock of a [`Lan`].

use std::collections::BTreeMap;
use std::path::PathBuf;

use plait_fabric::{Link, Time};
use rand_pcg::Pcg64Mcg;

use super::Lan;
use crate::nic::Nic;
use crate::record::Pcap;
use crate::wire::Wire;
use crate::{Captured, Failure, Setup};

pub(super) struct World {
    pub nics: [Option<Box<Nic>>; Lan::NICS],
    pub cycle: u64,
    pub paths: Vec<Link>,
    pub rng: Pcg64Mcg,
    pub captures: BTreeMap<PathBuf, Result<Pcap, Failure>>,
    wire: Wire,
}

impl World {
    pub fn new(setup: &Setup) -> Self {
        Self {
            nics: [const { None }; Lan::NICS],
            cycle: 0,
            paths: setup.paths.clone(),
            rng: setup.connection_rng(),
            captures: BTreeMap::new(),
            wire: Wire::new(Lan::NICS, &setup.paths, setup.seed, None),
        }
    }

    pub fn lay_paths(&mut self, setup: &Setup) {
        self.paths.clone_from(&setup.paths);
        self.wire.seed = setup.seed;
        self.wire.relay(Time::CYCLE * self.cycle, &setup.paths);
    }

    #[inline]
    pub fn step(&mut self) -> Result<(), Failure> {
        if self.wire.has_work(Time::CYCLE * self.cycle) {
            self.carry_frames()?;
        }
        let Self { nics, wire, cycle, .. } = self;
        for (index, nic) in nics.iter_mut().enumerate() {
            let Some(nic) = nic else { continue };
            let failure = |cycle| move |fault| Failure::Check { cycle, nic: index, fault };
            nic.exchange(*cycle).map_err(failure(*cycle))?;
            if let Some((at, bytes)) = nic.around.transmitter.sent.take().filter(|_| !nic.memory.has_crashed)
            {
                wire.send(Captured { at, nic: index, bytes }).map_err(failure(*cycle))?;
            }
            nic.tick().map_err(failure(*cycle + 1))?;
        }
        *cycle += 1;
        Ok(())
    }

    #[inline]
    pub fn take_news(&mut self) -> bool {
        let news = self.nics.iter_mut().flatten().map(|nic| std::mem::take(&mut nic.memory.has_news));
        news.fold(false, |any, one| any | one)
    }

    pub fn is_quiet(&self) -> bool {
        self.wire.is_empty() && self.nics.iter().flatten().all(|nic| nic.receiver.is_empty())
    }

    fn carry_frames(&mut self) -> Result<(), Failure> {
        let Self { nics, wire, cycle, captures, .. } = self;
        wire.kept = (!captures.is_empty()).then(Vec::new);
        wire.advance(Time::CYCLE * *cycle, |nic, frame| {
            if let Some(nic) = &mut nics[nic] {
                nic.receiver.push(frame, false);
            }
        })?;
        for frame in wire.kept.iter().flatten() {
            for capture in captures.values_mut() {
                if let Ok(Err(failure)) = capture.as_mut().map(|pcap| pcap.write(frame)) {
                    *capture = Err(failure);
                }
            }
        }
        Ok(())
    }
}
