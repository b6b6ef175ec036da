//! A copy of the RTL, to be changed and written elsewhere.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::repository;

pub const FILE_LIST: &str = "plait.f";

#[derive(Clone)]
pub struct Source {
    /// From `rtl/`.
    pub name: String,
    pub text: String,
}

/// In the order of the file list.
#[derive(Clone)]
pub struct Rtl(pub Vec<Source>);

impl Rtl {
    pub fn read() -> Result<Self> {
        let read = |name: &str| repository::read(&repository::path("rtl").join(name));
        let list = read(FILE_LIST)?;
        let names = list.lines().map(str::trim).filter(|line| line.ends_with(".sv"));
        names
            .map(|name| Ok(Source { name: name.to_owned(), text: read(name)? }))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// Replaces text that a file has exactly once.
    pub fn replace(&mut self, file: &str, from: &str, to: &str) -> Result<()> {
        let source = self.0.iter_mut().find(|source| source.name == file);
        let text = &mut source.with_context(|| format!("{file} is not in rtl/{FILE_LIST}"))?.text;
        let count = text.matches(from).count();
        ensure!(count == 1, "rtl/{file} has `{from}` {count} times, and not once");
        *text = text.replace(from, to);
        Ok(())
    }

    /// Makes a folder that can stand in for `rtl`. Files that are right already are left alone, for Cargo's sake.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let list: String = self.0.iter().map(|source| format!("{}\n", source.name)).collect();
        let configs = repository::read(&repository::path("rtl/configs.txt"))?;
        let sources = self.0.iter().map(|Source { name, text }| (name.as_str(), text));
        for (name, text) in sources.chain([(FILE_LIST, &list), ("configs.txt", &configs)]) {
            let path = folder.join(name);
            if !fs::read_to_string(&path).is_ok_and(|found| found == *text) {
                let written =
                    fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
                written.with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(())
    }
}
