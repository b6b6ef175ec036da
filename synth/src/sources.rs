//! The RTL to synthesise: the embedded files, or those of a given folder.

use std::fs;
use std::path::{Component, Path};

use crate::{Error, file_list};

const EMBEDDED: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// Copies the RTL and its file list into `to`, since Yosys from PyPI may see no other folder.
pub(crate) fn stage(from: Option<&Path>, to: &Path) -> Result<(), Error> {
    let files = match from {
        Some(folder) => read_folder(folder)?,
        None => EMBEDDED.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect(),
    };
    let list = files.iter().map(|(name, _)| format!("\"{name}\"\n")).collect();
    for (name, text) in files.into_iter().chain([(file_list::NAME.to_owned(), list)]) {
        let path = to.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(to)).and_then(|()| fs::write(&path, text));
        written.map_err(Error::io(&path))?;
    }
    Ok(())
}

fn read_folder(folder: &Path) -> Result<Vec<(String, String)>, Error> {
    let read = |name: &str| {
        let path = folder.join(name);
        fs::read_to_string(&path).map_err(Error::io(&path))
    };
    let stays_inside = |name| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    let list = read(file_list::NAME)?;
    file_list::entries(&list)
        .map(|name| match stays_inside(name) {
            true => Ok((name.to_owned(), read(name)?)),
            false => {
                Err(Error::Setting(format!("{}: `{name}` is not a plain relative path", file_list::NAME)))
            }
        })
        .collect()
}
