//! Chooses mutants, and builds them all into one copy of the RTL, each behind a switch of its own.

use std::fmt;
use std::path::Path;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::sites::{self, Kind, SWITCH, Site};
use crate::repository::{output_of, tool};
use crate::rtl::{FILE_LIST, Rtl, Source};

/// The variable that has a `1` or a `0` for each mutant.
pub const VARIABLE: &str = "PLAIT_MUTANTS";

pub struct Mutant {
    pub file: String,
    pub line: usize,
    pub site: Site,
}

impl Mutant {
    /// Of its module, as its tests have it.
    pub fn unit(&self) -> &str {
        self.file.rsplit("plait_").next().unwrap_or_default().trim_end_matches(".sv")
    }

    fn overlaps(&self, other: &Self) -> bool {
        let (mine, its) = (&self.site.bytes, &other.site.bytes);
        self.file == other.file && mine.start < its.end && its.start < mine.end
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rtl/{}:{}: {}", self.file, self.line, self.site.words)
    }
}

/// The value of [`VARIABLE`] that turns these on.
pub fn switches(count: usize, on: &[usize]) -> String {
    (0..count).map(|number| if on.contains(&number) { '1' } else { '0' }).collect()
}

/// Chooses `count` mutants that compile. Returns them, and the RTL that has them.
pub fn plant(rtl: &Rtl, count: usize, seed: u64, folder: &Path) -> Result<(Vec<Mutant>, Rtl)> {
    let mut refused = Vec::new();
    loop {
        let mutants = choose(rtl, count, seed, &refused);
        ensure!(mutants.len() == count, "the RTL has room for only {} mutants", mutants.len());
        let mutated = with_switches(rtl, &mutants);
        mutated.write(folder)?;
        let mut lint = tool("VERILATOR", "verilator");
        lint.args([
            "--lint-only",
            "-Wno-fatal",
            "-Wno-lint",
            "-Wno-style",
            "--top-module",
            "mqnic_app_block",
        ]);
        let Err(error) = output_of(lint.args(["-F", FILE_LIST]).current_dir(folder)) else {
            return Ok((mutants, mutated));
        };
        // A switch cannot be in a function that a constant needs.
        let (complaint, known) = (error.to_string(), refused.len());
        let blamed =
            mutants.into_iter().filter(|it| complaint.contains(&format!("{}:{}:", it.file, it.line)));
        refused.extend(blamed.map(|mutant| (mutant.file, mutant.line)));
        ensure!(refused.len() > known, error);
    }
}

/// One in each file, then any; and the kinds take turns, as far as a file has them.
fn choose(rtl: &Rtl, count: usize, seed: u64, refused: &[(String, usize)]) -> Vec<Mutant> {
    let mut pool = Vec::from_iter(rtl.0.iter().flat_map(|Source { name, text }| {
        let line = |site: &Site| 1 + text[..site.bytes.start].matches('\n').count();
        sites::find(text).into_iter().map(move |site| Mutant { file: name.clone(), line: line(&site), site })
    }));
    pool.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
    pool.retain(|mutant| !refused.iter().any(|(file, line)| (file, *line) == (&mutant.file, mutant.line)));

    let mut chosen: Vec<Mutant> = Vec::new();
    let files = rtl.0.iter().map(|source| Some(&source.name)).chain(std::iter::repeat_n(None, count));
    for (file, kind) in files.zip(Kind::ALL.into_iter().cycle()) {
        let fits = |mutant: &Mutant| file.is_none_or(|file| *file == mutant.file);
        let best = pool.iter().position(|mutant| fits(mutant) && mutant.site.kind == kind);
        if let Some(at) = best.or_else(|| pool.iter().position(fits)).filter(|_| chosen.len() < count) {
            let mutant = pool.remove(at);
            pool.retain(|other| !other.overlaps(&mutant));
            chosen.push(mutant);
        }
    }
    chosen.sort_by(|a, b| (&a.file, a.site.bytes.start).cmp(&(&b.file, b.site.bytes.start)));
    chosen
}

/// The mutants are in the order of their places. Every line keeps its number.
fn with_switches(rtl: &Rtl, mutants: &[Mutant]) -> Rtl {
    let mut rtl = rtl.clone();
    for (number, Mutant { file, site, .. }) in mutants.iter().enumerate().rev() {
        let replacement = site.replacement.replace(SWITCH, &format!("plait_mutants_pkg::on[{number}]"));
        let sources = rtl.0.iter_mut().filter(|source| source.name == *file);
        sources.for_each(|source| source.text.replace_range(site.bytes.clone(), &replacement));
    }
    let text =
        include_str!("plait_mutants_pkg.sv").replace("COUNT = 1", &format!("COUNT = {}", mutants.len()));
    rtl.0.insert(0, Source { name: "plait_mutants_pkg.sv".to_owned(), text });
    rtl
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choice_follows_the_seed_and_reaches_every_file_that_has_a_site() {
        let rtl = Rtl::read().unwrap();
        let names = |seed| Vec::from_iter(choose(&rtl, 120, seed, &[]).iter().map(Mutant::to_string));
        let chosen = names(1);
        assert!(chosen.len() == 120 && chosen == names(1) && chosen != names(2));
        for Source { name, .. } in rtl.0.iter().filter(|source| !sites::find(&source.text).is_empty()) {
            assert!(chosen.iter().any(|mutant| mutant.starts_with(&format!("rtl/{name}:"))), "{name}");
        }
    }
}
