//! Runs the tests against the mutants.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use super::ledger::{Entry, Ledger};
use super::plant::{Mutant, VARIABLE, switches};
use crate::suite::Test;

pub struct Hunt<'a> {
    mutants: &'a [Mutant],
    ledger: Mutex<Ledger>,
    /// By title, whether a test passes with no mutant. One that needs a waveform does not, in this build.
    baselines: Mutex<HashMap<String, bool>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Hunt<'a> {
    pub fn new(mutants: &'a [Mutant], ledger: Ledger) -> Self {
        Self { mutants, ledger: Mutex::new(ledger), baselines: Mutex::default() }
    }

    /// Tries each mutant on the tests of its own unit, and then those that are left on every test.
    pub fn run(self, numbers: &[usize], tests: &[Test<'_>]) -> Result<Ledger> {
        numbers.iter().par_bridge().try_for_each(|&number| {
            let is_own =
                |test: &&Test<'_>| test.name.split("::").any(|part| part == self.mutants[number].unit());
            let mut own = tests.iter().filter(|test| test.suite.is_of_units()).filter(is_own);
            own.try_for_each(|test| self.try_on(test, &[number]))
        })?;
        tests.iter().par_bridge().try_for_each(|test| self.try_on(test, numbers))?;
        Ok(self.ledger.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Turns on all these mutants at once, and halves them while the test fails. So a test that catches none
    /// runs once, and a mutant counts as caught only if the test fails with it alone.
    fn try_on(&self, test: &Test<'_>, numbers: &[usize]) -> Result<()> {
        let title = test.title();
        let mutants =
            Vec::from_iter(numbers.iter().copied().filter(|&it| lock(&self.ledger).is_open(&title, it)));
        if mutants.is_empty() {
            return Ok(());
        }
        if self.passes(test, &mutants)? || !self.is_sound(test)? {
            return lock(&self.ledger).add(Entry::Spared { test: title, mutants });
        }
        if let [mutant] = mutants[..] {
            println!("{}\n    is caught by {title}", self.mutants[mutant]);
            return lock(&self.ledger).add(Entry::Caught { test: title, mutant });
        }
        mutants.chunks(mutants.len().div_ceil(2)).try_for_each(|half| self.try_on(test, half))
    }

    fn is_sound(&self, test: &Test<'_>) -> Result<bool> {
        let title = test.title();
        if let Some(&passes) = lock(&self.baselines).get(&title) {
            return Ok(passes);
        }
        let passes = self.passes(test, &[])?;
        if !passes {
            println!("{title} fails with no mutant, and is left out");
        }
        lock(&self.baselines).insert(title, passes);
        Ok(passes)
    }

    fn passes(&self, test: &Test<'_>, on: &[usize]) -> Result<bool> {
        test.passes(VARIABLE, switches(self.mutants.len(), on))
    }
}
