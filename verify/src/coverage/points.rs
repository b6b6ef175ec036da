//! The counts that test processes leave, added up.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::repository;

/// Each under its file's name in `rtl/`.
#[derive(Default)]
pub struct Points {
    /// By file, line and column, and a word that tells the blocks there apart: the lines in it, and its count.
    blocks: BTreeMap<(String, String), (Vec<usize>, u64)>,
    /// By file and by a name such as `s3_q.span[4]:0->1`.
    pub toggles: BTreeMap<(String, String), u64>,
    /// By label.
    pub corners: BTreeMap<String, u64>,
}

impl Points {
    /// Adds the files in `folder`, as far as they are about the RTL in `rtl`.
    pub fn add_folder(&mut self, folder: &Path, rtl: &Path) -> Result<()> {
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            for (number, line) in (1..).zip(repository::read(&path)?.lines()) {
                self.add(line, rtl)
                    .with_context(|| format!("{}:{number}: it is no count", path.display()))?;
            }
        }
        Ok(())
    }

    /// A line is covered if every block that it is in has run.
    pub fn lines(&self) -> BTreeMap<(&str, usize), bool> {
        let mut lines = BTreeMap::new();
        for ((file, _), (numbers, count)) in &self.blocks {
            numbers
                .iter()
                .for_each(|&line| *lines.entry((file.as_str(), line)).or_insert(true) &= *count > 0);
        }
        lines
    }

    fn add(&mut self, line: &str, rtl: &Path) -> Option<()> {
        let [count, kind, file, line, column, comment, lines] =
            Vec::from_iter(line.split('\t')).try_into().ok()?;
        let count: u64 = count.parse().ok()?;
        let Ok(file) = Path::new(file).strip_prefix(rtl).map(|file| file.display().to_string()) else {
            return Some(());
        };
        match kind {
            "v_toggle" => *self.toggles.entry((file, comment.to_owned())).or_default() += count,
            "v_user" => *self.corners.entry(comment.to_owned()).or_default() += count,
            _ => {
                let block = self.blocks.entry((file, format!("{line}:{column} {comment}")));
                block.or_insert((numbers(lines)?, 0)).1 += count;
            }
        }
        Some(())
    }
}

/// Reads a list such as `3-5,9`.
fn numbers(list: &str) -> Option<Vec<usize>> {
    let mut numbers = Vec::new();
    for range in list.split_terminator(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        numbers.extend(first.parse::<usize>().ok()?..=last.parse().ok()?);
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_add_up_and_a_line_needs_all_its_blocks() {
        let mut points = Points::default();
        let counts = [
            "0 v_line /r/a 1 1 block 1-2,4",
            "3 v_line /r/a 1 1 block 1-2,4",
            "0 v_branch /r/a 2 5 if 2",
            "0 v_line /b 1 1 block 1",
        ];
        counts.iter().for_each(|line| points.add(&line.replace(' ', "\t"), Path::new("/r")).unwrap());
        assert_eq!(Vec::from_iter(points.lines()), [(("a", 1), true), (("a", 2), false), (("a", 4), true)]);
    }
}
