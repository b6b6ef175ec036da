//! A study's TOML file, as it is written.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use toml::{Spanned, Value};

use crate::console::Error;
use crate::request;

const VERSION: &str = "1";

/// Each with its name.
pub const BUILT_IN: &[(&str, &str)] =
    &[("reordering", include_str!("../../embedded/studies/reordering.toml"))];

/// Flags of `plait sim` and their values. In a list of these, each also has a `name`.
pub type Settings = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
    pub title: Option<String>,
    pub about: Option<String>,
    pub seeds: Option<Spanned<Vec<u64>>>,
    pub measures: Option<Spanned<Vec<Spanned<String>>>>,
    #[serde(default)]
    pub base: Settings,
    pub quick: Option<Quick>,
    #[serde(default)]
    pub scheme: Vec<Spanned<Settings>>,
    #[serde(default)]
    pub case: Vec<Spanned<Settings>>,
    #[serde(default)]
    pub sweep: Vec<Sweep>,
    #[serde(default)]
    pub figure: Vec<Panel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quick {
    pub seeds: Option<Spanned<Vec<u64>>>,
    #[serde(default)]
    pub set: Settings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    pub name: Spanned<String>,
    pub title: Option<String>,
    pub about: Option<String>,
    pub axis: Option<String>,
    /// One flag and its values; or points that set any flags; or plait without each mechanism.
    pub key: Option<Spanned<String>>,
    pub values: Option<Vec<Value>>,
    pub points: Option<Vec<Spanned<Settings>>>,
    #[serde(default)]
    pub mechanisms: bool,
    /// In place of the study's.
    pub scheme: Option<Vec<Spanned<Settings>>>,
    pub case: Option<Vec<Spanned<Settings>>>,
}

/// A plot of the main figure.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Panel {
    pub sweep: Spanned<String>,
    pub case: Option<Spanned<String>>,
    pub measure: Spanned<String>,
}

/// The text of a study, and where it came from.
pub struct Source {
    pub name: String,
    pub text: String,
    path: PathBuf,
}

impl Source {
    pub fn find(path: &Path) -> Result<Self, Error> {
        let text = match BUILT_IN.iter().find(|(name, _)| path.as_os_str() == *name) {
            Some((_, text)) => (*text).to_owned(),
            None if path.exists() => request::read(path)?,
            None => {
                let reason = "it is neither a file nor a built-in study; `plait study --list` lists those";
                return Err(Error::input(format!("{}: {reason}", path.display())));
            }
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, text, path: path.to_owned() })
    }

    pub fn parse(&self) -> Result<File, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<Spanned<Value>>,
        }
        // The version comes first, since a later one explains any key that is unknown.
        if let Some(version) = self.deserialize::<Versioned>()?.version {
            request::check_version(version.get_ref(), VERSION)
                .map_err(|reason| self.refuse(&version, reason))?;
        }
        self.deserialize()
    }

    /// What the paths in it are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The file and line of a byte.
    pub fn place(&self, at: usize) -> String {
        request::place(self.path.display(), &self.text, at)
    }

    pub fn refuse<T>(&self, item: &Spanned<T>, reason: impl Display) -> Error {
        Error::input(format!("{}: {reason}", self.place(item.span().start)))
    }

    pub fn refuse_all(&self, reason: impl Display) -> Error {
        Error::input(format!("{}: {reason}", self.path.display()))
    }

    fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Error> {
        toml::from_str(&self.text).map_err(|error| {
            let place = self.place(error.span().map_or(0, |span| span.start));
            Error::input(format!("{place}: {}", error.message().trim_end()))
        })
    }
}
