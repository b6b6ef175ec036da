//! The result files of a study.

use std::fs;
use std::path::Path;

use plait_lab::Transport;
use plait_lab::study::{Measure, Record};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/result-version-1.json");

/// The file must never be changed: users have files like it.
#[test]
fn result_of_version_1_opens() {
    let Record { summary, .. } = Record::open(Path::new(FIXTURE)).unwrap();
    assert_eq!((summary.settings.transport, summary.settings.seed), (Transport::Irn, 7));
    assert_eq!((summary.flows, summary.unfinished_flows.len()), (10, 1));
    assert_eq!(
        Measure::named("needless").unwrap().of(&summary).map(|share| (100.0 * share).round()),
        Some(494.0)
    );
}

#[test]
fn result_of_a_later_version_is_refused_by_its_number() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.json");
    fs::write(&path, r#"{"version": 2, "novelty": []}"#).unwrap();
    assert_eq!(Record::open(&path).unwrap_err().to_string(), "this program reads version 1, not 2");
}
