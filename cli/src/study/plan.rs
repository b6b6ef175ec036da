//! A study with its experiments spelt out.

use plait_lab::Experiment;
use plait_lab::study::{Batch, Measure};
use toml::Spanned;

use super::file::{self, File, Source};
use super::layers::{LONGEST_LIST, Layer, stack};
use crate::console::Error;
use crate::request::{Refusal, Request};
use crate::sim;

const SEEDS: [u64; 3] = [1, 2, 3];
const MEASURES: [&str; 4] = ["goodput", "needless", "mean-slowdown", "p99-slowdown"];
const MOST_RUNS: usize = 100_000;

pub struct Study {
    pub title: String,
    pub about: String,
    pub is_quick: bool,
    pub seeds: Vec<u64>,
    pub measures: Vec<Measure>,
    pub base: Layer,
    /// Empty, unless it `is_quick`.
    pub quick: Layer,
    pub sweeps: Vec<Sweep>,
    /// The plots of the main figure: each a sweep, one of its cases, and a measure.
    pub figure: Vec<(usize, usize, Measure)>,
    /// By sweep, then by case, by point and by scheme.
    pub cells: Vec<Cell>,
}

/// Every scheme at every point, in every case.
pub struct Sweep {
    pub name: String,
    pub title: String,
    pub about: String,
    pub axis: String,
    pub cases: Vec<Layer>,
    pub points: Vec<Layer>,
    pub schemes: Vec<Layer>,
    /// Its points lie along an axis, so that lines may join them.
    pub is_ordered: bool,
    first_cell: usize,
}

/// An experiment, but for its seed.
pub struct Cell {
    /// Its sweep, case, point and scheme.
    pub names: [String; 4],
    pub experiment: Experiment,
    request: Request<sim::Flags>,
}

impl Sweep {
    /// An index into the study's cells.
    pub fn cell(&self, case: usize, point: usize, scheme: usize) -> usize {
        self.first_cell + (case * self.points.len() + point) * self.schemes.len() + scheme
    }

    /// For a sweep that is not ordered: the name and the cell of each thing that a case compares.
    pub fn rivals(&self, case: usize) -> Vec<(String, usize)> {
        let rival = |scheme: usize, point: usize| {
            let name = match (&self.schemes[..], &self.points[..]) {
                (schemes, [_]) => schemes[scheme].name.clone(),
                (schemes, points) => format!("{} {}", schemes[scheme].name, points[point].name),
            };
            (name, self.cell(case, point, scheme))
        };
        let pairs = (0..self.schemes.len())
            .flat_map(|scheme| (0..self.points.len()).map(move |point| (scheme, point)));
        pairs.map(|(scheme, point)| rival(scheme, point)).collect()
    }
}

impl Study {
    pub fn new(source: &Source, is_quick: bool) -> Result<Self, Error> {
        let file = source.parse()?;
        let quick = file.quick.as_ref().filter(|_| is_quick);
        if file.sweep.is_empty() {
            return Err(source.refuse_all("it has no [[sweep]]"));
        } else if is_quick && quick.is_none() {
            return Err(source.refuse_all("it has no [quick] table, which --quick needs"));
        }
        let mut study = Self {
            title: file.title.clone().unwrap_or_else(|| source.name.clone()),
            about: file.about.clone().unwrap_or_default(),
            is_quick,
            seeds: seeds(source, quick.and_then(|quick| quick.seeds.as_ref()).or(file.seeds.as_ref()))?,
            measures: measures(source, &file)?,
            base: Layer::new(source, &file.base)?,
            quick: quick.map(|quick| Layer::new(source, &quick.set)).transpose()?.unwrap_or_default(),
            sweeps: Vec::new(),
            figure: Vec::new(),
            cells: Vec::new(),
        };
        file.sweep.iter().try_for_each(|sweep| study.add(source, &file, sweep))?;
        study.figure =
            file.figure.iter().map(|panel| study.panel(source, panel)).collect::<Result<_, _>>()?;
        Ok(study)
    }

    /// Every cell with every seed, in that order, each checked as `plait sim` would.
    pub fn batch(&self) -> Result<Batch, Error> {
        let seeded = self
            .cells
            .iter()
            .flat_map(|cell| self.seeds.iter().map(|&seed| Experiment { seed, ..cell.experiment.clone() }));
        Batch::new(&Vec::from_iter(seeded)).map_err(|(index, plait_lab::Error { name, reason })| {
            let Cell { names, request, .. } = &self.cells[index / self.seeds.len()];
            request.blame(Refusal { name, reason: format!("{reason} (in {})", names.join(" / ")) })
        })
    }

    fn add(&mut self, source: &Source, file: &File, written: &file::Sweep) -> Result<(), Error> {
        let (name, refuse) = (written.name.get_ref(), |reason: String| source.refuse(&written.name, reason));
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if !(1..=40).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(refuse("a sweep's name is used for files: up to 40 of a-z, 0-9 and -".to_owned()));
        } else if self.sweeps.iter().any(|sweep| sweep.name == *name) {
            return Err(refuse(format!("there is already a sweep called {name}")));
        } else if self.sweeps.len() == LONGEST_LIST {
            return Err(refuse(format!("a study has at most {LONGEST_LIST} sweeps")));
        }
        let points = Layer::points(source, written)?;
        let key = written.key.as_ref().map(Spanned::get_ref);
        let sweep = Sweep {
            name: name.clone(),
            title: written.title.as_ref().unwrap_or(name).clone(),
            about: written.about.clone().unwrap_or_default(),
            axis: written.axis.as_ref().or(key).unwrap_or(name).clone(),
            cases: Layer::list(source, written.case.as_ref().unwrap_or(&file.case), "base")?,
            schemes: Layer::list(source, written.scheme.as_ref().unwrap_or(&file.scheme), "base")?,
            is_ordered: points.len() > 1 && !written.mechanisms,
            points,
            first_cell: self.cells.len(),
        };
        if sweep.cell(sweep.cases.len(), 0, 0) * self.seeds.len() > MOST_RUNS {
            return Err(refuse(
                "with this sweep the study has over 100,000 runs, which is the limit".to_owned(),
            ));
        }
        for (case, point) in
            sweep.cases.iter().flat_map(|case| sweep.points.iter().map(move |point| (case, point)))
        {
            for scheme in &sweep.schemes {
                let request = stack(source.folder(), &self.base, [case, point, scheme], &self.quick)?;
                let experiment = sim::experiment(&request).map_err(|refusal| request.blame(refusal))?;
                let names = [name, &case.name, &point.name, &scheme.name].map(String::clone);
                self.cells.push(Cell { names, experiment, request });
            }
        }
        self.sweeps.push(sweep);
        Ok(())
    }

    fn panel(&self, source: &Source, panel: &file::Panel) -> Result<(usize, usize, Measure), Error> {
        let sweep = find(source, &panel.sweep, self.sweeps.iter().map(|sweep| sweep.name.as_str()))?;
        let cases = self.sweeps[sweep].cases.iter().map(|case| case.name.as_str());
        let case = panel.case.as_ref().map_or(Ok(0), |case| find(source, case, cases))?;
        Ok((sweep, case, measure(source, &panel.measure)?))
    }
}

fn seeds(source: &Source, written: Option<&Spanned<Vec<u64>>>) -> Result<Vec<u64>, Error> {
    let Some(written) = written else { return Ok(SEEDS.to_vec()) };
    let mut seeds = written.get_ref().clone();
    seeds.sort_unstable();
    if seeds.is_empty() || seeds.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(source.refuse(written, "seeds: expected one or more, all different"));
    }
    Ok(seeds)
}

fn measures(source: &Source, file: &File) -> Result<Vec<Measure>, Error> {
    match &file.measures {
        None => Ok(MEASURES.into_iter().filter_map(Measure::named).collect()),
        Some(names) if (1..=Measure::ALL.len()).contains(&names.get_ref().len()) => {
            names.get_ref().iter().map(|name| measure(source, name)).collect()
        }
        Some(names) => {
            Err(source.refuse(names, format!("measures: expected from 1 to {}", Measure::ALL.len())))
        }
    }
}

fn measure(source: &Source, name: &Spanned<String>) -> Result<Measure, Error> {
    find(source, name, Measure::ALL.iter().map(|measure| measure.name)).map(|index| Measure::ALL[index])
}

fn find<'a>(
    source: &Source,
    name: &Spanned<String>,
    names: impl Iterator<Item = &'a str>,
) -> Result<usize, Error> {
    let names = Vec::from_iter(names);
    let refusal = || source.refuse(name, format!("'{}' is not one of {}", name.get_ref(), names.join(", ")));
    names.iter().position(|other| other == name.get_ref()).ok_or_else(refusal)
}
