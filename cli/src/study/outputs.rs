//! The files that a study leaves for people: a page, tables and plots.

use std::fs;
use std::path::{Path, PathBuf};

use plait_lab::study::Store;
use plait_report::{Page, Table};

use super::findings::Findings;
use super::layers::Layer;
use super::plan::Sweep;
use super::tables::KEY;
use crate::console::Error;
use crate::units::counted;

pub const PAGE: &str = "index.html";

/// Writes every file, and returns their paths.
pub fn write(findings: &Findings, folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = vec![
        (PAGE.to_owned(), page(findings).html()),
        ("tables.md".to_owned(), markdown(findings)),
        ("summary.csv".to_owned(), findings.summary_table().csv()),
        ("runs.csv".to_owned(), findings.runs_table().csv()),
    ];
    files.extend(findings.main_figure().map(|figure| ("main.svg".to_owned(), figure.svg())));
    for sweep in &findings.study.sweeps {
        files.extend(findings.study.measures.iter().filter_map(|measure| {
            Some((
                format!("plots/{}.{}.svg", sweep.name, measure.name),
                findings.figure(sweep, measure)?.svg(),
            ))
        }));
    }
    let write = |(name, text): (String, String)| {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| Store::write_whole(&path, text.as_bytes()));
        written.map_err(|cause| Error::failed(format!("cannot write {}: {cause}", path.display())))?;
        Ok(path)
    };
    files.into_iter().map(write).collect()
}

fn provenance(findings: &Findings) -> String {
    let seeds = Vec::from_iter(findings.study.seeds.iter().map(u64::to_string)).join(", ");
    let (runs, version) = (counted(findings.distinct_runs() as u64, "run"), env!("CARGO_PKG_VERSION"));
    format!("{runs} of plait sim {version}, build {}. Seeds: {seeds}.", findings.build)
}

fn page(findings: &Findings) -> Page {
    let study = findings.study;
    let mut page = Page::new(&study.title, &study.about);
    page = findings.warnings().iter().fold(page, |page, warning| page.warning(warning));
    if let Some(figure) = findings.main_figure().filter(|_| !study.figure.is_empty()) {
        page = page.figure(&figure);
    }
    page = study.sweeps.iter().fold(page.paragraph(KEY), |page, sweep| section(page, findings, sweep));
    if let Some(table) = findings.unfinished_table() {
        page = page.heading("Unfinished flows").paragraph("Summed over the seeds.").table(&table);
    }
    let method = "Each run is plait sim with the flags of the base, its case, its point and its \
                  scheme; later ones win.";
    let shared = [("Base", study.base.flags()), ("Quick", study.quick.flags())];
    let measures = study.measures.iter().map(|measure| (measure.title, measure.meaning.to_owned()));
    page.heading("Method")
        .paragraph(&format!("{} {method}", provenance(findings)))
        .terms(shared.into_iter().filter(|(_, flags)| !flags.is_empty()).chain(layers(findings)))
        .terms(measures)
}

/// Each distinct scheme and case, with its flags.
fn layers<'a>(findings: &Findings<'a>) -> Vec<(&'a str, String)> {
    let sweeps = &findings.study.sweeps;
    let all =
        sweeps.iter().flat_map(|sweep| &sweep.schemes).chain(sweeps.iter().flat_map(|sweep| &sweep.cases));
    let mut distinct = Vec::new();
    for entry in all.map(|layer| (layer.name.as_str(), layer.flags())) {
        if !entry.1.is_empty() && !distinct.contains(&entry) {
            distinct.push(entry);
        }
    }
    distinct
}

fn section(page: Page, findings: &Findings, sweep: &Sweep) -> Page {
    let mut page = page.heading(&sweep.title).paragraph(&sweep.about);
    for measure in &findings.study.measures {
        page = findings.figure(sweep, measure).iter().fold(page, Page::figure);
        let cases = sweep.cases.iter().enumerate().filter(|&(case, _)| !findings.has(sweep, case, measure));
        let absent = Vec::from_iter(cases.map(|(_, case)| case.name.as_str())).join(", ");
        if !absent.is_empty() {
            page = page.paragraph(&format!("{}: no such flow was measured in {absent}.", measure.title));
        }
    }
    let mut points = Table::new(2, ["Point", "Flags"]);
    sweep.points.iter().for_each(|point: &Layer| points.push([point.name.clone(), point.flags()]));
    let points = (sweep.points.len() > 1).then(|| ("The points".to_owned(), points));
    page.folded_tables("Tables", &Vec::from_iter(points.into_iter().chain(findings.tables(sweep))))
}

fn markdown(findings: &Findings) -> String {
    let text = Table::markdown_text;
    let mut blocks = vec![format!("# {}\n", text(&findings.study.title))];
    blocks.extend(findings.warnings().iter().map(|warning| format!("**{}**\n", text(warning))));
    blocks.push(format!("{} {KEY}\n", provenance(findings)));
    for sweep in &findings.study.sweeps {
        blocks.push(format!("## {}\n", text(&sweep.title)));
        let tables = findings.tables(sweep);
        blocks.extend(
            tables.iter().map(|(title, table)| format!("### {}\n\n{}", text(title), table.markdown())),
        );
    }
    blocks.extend(
        findings.unfinished_table().map(|table| format!("## Unfinished flows\n\n{}", table.markdown())),
    );
    blocks.join("\n")
}
