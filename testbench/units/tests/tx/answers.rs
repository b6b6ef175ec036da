use plait_wire::Status;
use proptest::prelude::*;

use crate::harness::{Fields, Outcome, Unit, check, fields};

/// Feedback on a short packet that has nothing to tell, unless one field is given another value.
fn feedback(psn: u32, oddity: Option<(&str, u64)>) -> Fields {
    const SHORT: u64 = 2;
    let layout = [
        ("qp", 13, 5),
        ("epoch", 8, 9),
        ("rc", 1, 0),
        ("psn", 24, psn.into()),
        ("slot", 4, 3),
        ("port", 16, 0xc123),
        ("sent and held", 40, psn.into()),
        ("resend", 1, 0),
        ("lost", 1, 0),
        ("distance", 16, 1),
        ("cumulative", 24, u64::from(psn) + 1),
        ("received", 64, 1 << 63),
        ("lag", 16, 0),
        ("status", 8, 0),
        ("marked", 1, 0),
        ("duplicate", 1, 0),
        ("overflow", 1, 0),
        ("size", 5, SHORT),
    ];
    layout.into_iter().fold(fields(), |all, (name, width, usual)| {
        all.with(name, width, oddity.filter(|&(odd, _)| odd == name).map_or(usual, |(_, value)| value))
    })
}

/// Pushes feedback `gap` cycles apart. Just those of the numbers `kept` must come out.
fn expect_kept(unit: &mut Unit, all: &[Fields], gap: usize, kept: &[usize]) -> Outcome {
    let (mut due, mut merged) = (kept.iter().map(|&number| &all[number]).collect(), 0);
    for cycle in 0..all.len() * gap + 36 {
        unit.offer("push_i", "item_i", all.get(cycle / gap).filter(|_| cycle % gap == 0).cloned());
        let head = unit.take("valid_o", &mut due)?;
        unit.set("pop_i", head.is_some());
        head.map_or(Ok(()), |head| unit.expect_fields("head_o", head))?;
        merged += unit.get("merged_o")? as usize;
        unit.tick()?;
    }
    prop_assert_eq!((due.len(), merged), (0, all.len() - kept.len()));
    Ok(())
}

fn run(oddity: Option<(&str, u64)>) -> Vec<Fields> {
    (0..12).map(|psn| feedback(psn, oddity.filter(|_| psn == 4))).collect()
}

#[test]
fn run_keeps_its_first_its_last_and_every_eighth_psn() {
    check("answers", 32, 1..=31usize, |unit, gap| expect_kept(unit, &run(None), gap, &[0, 7, 11]));
}

#[test]
fn feedback_that_comes_slowly_is_not_merged() {
    check("answers", 1, Just(32), |unit, gap| expect_kept(unit, &run(None), gap, &Vec::from_iter(0..12)));
}

#[test]
fn feedback_with_news_or_of_another_path_neither_replaces_nor_is_replaced() {
    let news = ["resend", "lost", "lag", "marked", "duplicate", "overflow", "size"].map(|name| (name, 1));
    let others =
        [("status", Status::NotReady as u64), ("epoch", 1), ("slot", 1), ("port", 1), ("psn", 20 + 1)];
    for oddity in news.into_iter().chain(others) {
        check("answers", 1, Just(9), |unit, gap| {
            expect_kept(unit, &run(Some(oddity)), gap, &[0, 3, 4, 7, 11])
        });
    }
}

#[test]
fn another_qp_starts_the_run_afresh() {
    check("answers", 1, Just(9), |unit, gap| {
        expect_kept(unit, &run(Some(("qp", 1))), gap, &[0, 3, 4, 5, 7, 11])
    });
}
