//! Scenario files. Each key goes through the parser of its flag, so the two cannot drift apart.

use std::collections::{BTreeMap, HashMap};
use std::error::Error as _;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::{ArgMatches, Args, Command};
use toml::{Spanned, Value};

use crate::console::Error;

const VERSION: &str = "1";
const LONGEST_FILE: u64 = 1 << 20;

/// The flags of a command that takes a scenario file, which it calls `scenario`.
pub trait Keys: Args + Default {
    /// The command's name.
    const COMMAND: &str;
    /// The keys that may be an empty list.
    const OPTIONAL_LISTS: &[&str];

    /// Adjusts the paths that were read from a scenario file in this folder.
    fn relocate(&mut self, _folder: &Path) {}
}

/// A flag whose value cannot be used, and why.
pub struct Refusal {
    pub name: &'static str,
    pub reason: String,
}

/// The flags of a command, and where they came from.
#[derive(Default)]
pub struct Request<F> {
    pub flags: F,
    /// The file and line of each flag that a scenario file set.
    places: HashMap<String, String>,
    /// The flags on the command line.
    typed: Vec<String>,
}

impl<F: Keys> Request<F> {
    /// The command line, laid over its scenario file if it names one.
    pub fn new(arguments: &ArgMatches) -> Result<Self, Error> {
        let mut request = Self::default();
        if let Some(path) = arguments.get_one::<PathBuf>("scenario") {
            request = Self::parse(&path.display().to_string(), &read(path)?)?;
            request.flags.relocate(path.parent().unwrap_or(path));
        }
        request.flags.update_from_arg_matches(arguments).map_err(Error::input)?;
        request.typed = arguments.ids().map(|id| id.as_str().replace('_', "-")).collect();
        request.places.retain(|name, _| !request.typed.contains(name));
        Ok(request)
    }

    /// Whether the command line set this flag.
    pub fn was_typed(&self, name: &str) -> bool {
        self.typed.iter().any(|typed| typed == name)
    }

    /// Whether its value comes from the scenario file.
    pub fn was_read(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    /// Names the flag, or the file and line, that a refusal is about.
    pub fn blame(&self, Refusal { name, reason }: Refusal) -> Error {
        Error::Input(match self.places.get(name) {
            Some(place) => format!("{place}: {name}: {reason}"),
            None => format!("--{name}: {reason}"),
        })
    }

    /// Reads the text of a scenario file.
    pub fn parse(file: &str, text: &str) -> Result<Self, Error> {
        let place = |at: usize| place(file, text, at);
        let table: BTreeMap<Spanned<String>, Value> = toml::from_str(text).map_err(|error| {
            let at = error.span().map_or(0, |span| span.start);
            Error::input(format!("{}: {}", place(at), error.to_string().trim_end()))
        })?;
        if table.is_empty() {
            return Err(Error::input(format!("{file}: it sets nothing")));
        }
        // The version comes first, since a later one explains any key that is unknown.
        let mut entries: Vec<_> = table.into_iter().collect();
        entries.sort_by_key(|(key, _)| (key.get_ref() != "version", key.span().start));
        let mut request = Self::default();
        for (key, value) in entries {
            let (name, place) = (key.get_ref().replace('_', "-"), place(key.span().start));
            let refuse = |reason| Error::input(format!("{place}: {}: {reason}", key.get_ref()));
            if name == "version" {
                check_version(&value, VERSION).map_err(refuse)?;
                continue;
            }
            request.set(&name, &value).map_err(refuse)?;
            if let Some(earlier) = request.places.insert(name, place.clone()) {
                return Err(refuse(format!("it is already set at {earlier}")));
            }
        }
        Ok(request)
    }

    /// Sets a flag from a file's key, over any earlier value.
    pub fn lay(&mut self, name: &str, value: &Value, place: &str) -> Result<(), Error> {
        self.set(name, value).map_err(|reason| Error::input(format!("{place}: {name}: {reason}")))?;
        self.places.insert(name.to_owned(), place.to_owned());
        Ok(())
    }

    fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let parser = F::augment_args(Command::new(F::COMMAND)).no_binary_name(true).disable_help_flag(true);
        let text = spell(value)?;
        if F::OPTIONAL_LISTS.contains(&name) && text.is_empty() {
            return Ok(());
        }
        let matches = parser
            .try_get_matches_from([format!("--{name}={text}")])
            .map_err(|error| explain(F::COMMAND, &error, &text))?;
        self.flags.update_from_arg_matches(&matches).map_err(|error| explain(F::COMMAND, &error, &text))
    }
}

pub fn read(path: &Path) -> Result<String, Error> {
    let refuse = |reason: &dyn Display| Error::input(format!("{}: {reason}", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LONGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|cause| refuse(&cause))?;
    if bytes.len() as u64 > LONGEST_FILE {
        return Err(refuse(&"it is over 1 MiB, too long for a scenario"));
    }
    let text = String::from_utf8(bytes).map_err(|_| refuse(&"it is not UTF-8 text, which TOML must be"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The file and line of a byte of its text.
pub fn place(file: impl Display, text: &str, at: usize) -> String {
    format!("{file}:{}", 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count())
}

pub fn check_version(value: &Value, known: &str) -> Result<(), String> {
    if spell(value)? == known {
        Ok(())
    } else {
        Err(format!("this program reads version {known}, not {value}"))
    }
}

/// A value as it would be typed after its flag.
pub fn spell(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Boolean(truth) => Ok(truth.to_string()),
        Value::Array(values) => Ok(values.iter().map(spell).collect::<Result<Vec<_>, _>>()?.join(",")),
        Value::Datetime(_) | Value::Table(_) => Err(format!("no key takes a {}", value.type_str())),
    }
}

fn explain(command: &str, error: &clap::Error, text: &str) -> String {
    let context = |kind| error.get(kind).map(ToString::to_string).filter(|text| !text.is_empty());
    match (error.kind(), context(ContextKind::SuggestedArg)) {
        (ErrorKind::UnknownArgument, Some(flag)) => {
            format!("unknown key; did you mean {}?", flag.trim_start_matches('-'))
        }
        (ErrorKind::UnknownArgument, None) => format!("unknown key; `plait {command} --help` lists them"),
        _ => {
            let choices =
                context(ContextKind::ValidValue).map(|choices| format!("expected one of {choices}"));
            let reason = error.source().map(ToString::to_string).or(choices);
            format!("invalid value '{text}': {}", reason.unwrap_or_else(|| error.kind().to_string()))
        }
    }
}
