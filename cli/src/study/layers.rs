//! Named sets of `plait sim`'s flags, and laying them over each other.

use std::collections::BTreeMap;
use std::path::Path;

use toml::{Spanned, Value};

use super::file::{Settings, Source, Sweep};
use crate::console::Error;
use crate::request::{Keys, Request, spell};
use crate::sim::{Flags, KINDS};

/// The flags of `plait sim` that a study does not take.
const RESERVED: [&str; 6] = ["seed", "fct", "stalls", "stall-interval", "report", "json"];
/// The longest list of schemes, cases, points or sweeps.
pub const LONGEST_LIST: usize = 32;

#[derive(Clone)]
struct Entry {
    key: String,
    value: Value,
    /// Its file and line.
    place: String,
}

/// A scheme, a case, a point, or the settings that all share.
#[derive(Clone, Default)]
pub struct Layer {
    pub name: String,
    entries: Vec<Entry>,
}

impl Layer {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), entries: Vec::new() }
    }

    pub fn new(source: &Source, settings: &Settings) -> Result<Self, Error> {
        settings.iter().try_fold(Self::default(), |layer, (key, value)| layer.with(source, key, value))
    }

    /// Layers with names that differ. An empty list is one layer, which is called `otherwise`.
    pub fn list(source: &Source, list: &[Spanned<Settings>], otherwise: &str) -> Result<Vec<Self>, Error> {
        let mut layers = Vec::new();
        for item in list {
            let mut settings = item.get_ref().clone();
            let name =
                settings.remove("name").and_then(|name| spell(&name).ok()).filter(|name| !name.is_empty());
            let name = name.ok_or_else(|| source.refuse(item, "it needs a name"))?;
            Self { name, ..Self::new(source, &settings)? }.join(&mut layers, source, item)?;
        }
        layers.extend(list.is_empty().then(|| Self::named(otherwise)));
        Ok(layers)
    }

    /// The points of a sweep. One that varies nothing has one.
    pub fn points(source: &Source, sweep: &Sweep) -> Result<Vec<Self>, Error> {
        let mut layers = Vec::new();
        match (&sweep.key, &sweep.values, &sweep.points, sweep.mechanisms) {
            (None, None, points, false) => {
                return Self::list(source, points.as_deref().unwrap_or_default(), "base");
            }
            (Some(key), Some(values), None, false) if !values.is_empty() => {
                for value in values {
                    let name = spell(value).map_err(|reason| source.refuse(key, reason))?;
                    let name = if name.is_empty() { "none" } else { &name };
                    Self::named(name).with(source, key, value)?.join(&mut layers, source, key)?;
                }
            }
            (None, None, None, true) => {
                let key = Spanned::new(sweep.name.span(), "without".to_owned());
                layers.push(Self::named("with all"));
                for name in plait_lab::mechanisms() {
                    layers.push(Self::named(&format!("without {name}")).with(source, &key, &name.into())?);
                }
            }
            _ => {
                let reason = "a sweep has a key and its values, or points, or mechanisms = true";
                return Err(source.refuse(&sweep.name, reason));
            }
        }
        Ok(layers)
    }

    /// Its flags, as they would be typed.
    pub fn flags(&self) -> String {
        let flag = |Entry { key, value, .. }: &Entry| match value {
            Value::Boolean(true) => format!("--{key}"),
            Value::Boolean(false) => format!("--{key}=false"),
            value => format!("--{key} {}", spell(value).unwrap_or_default()),
        };
        Vec::from_iter(self.entries.iter().map(flag)).join(" ")
    }

    fn with(mut self, source: &Source, name: &Spanned<String>, value: &Value) -> Result<Self, Error> {
        let (key, place) = (name.get_ref().replace('_', "-"), source.place(name.span().start));
        if RESERVED.contains(&key.as_str()) {
            return Err(source.refuse(name, format!("{key}: a study has its own seeds and outputs")));
        } else if self.sets(&key) {
            return Err(source.refuse(name, format!("{key}: it is set twice")));
        }
        // A value is checked here too, in case later layers always replace it.
        Request::<Flags>::default().lay(&key, value, &place)?;
        self.entries.push(Entry { key, value: value.clone(), place });
        Ok(self)
    }

    fn join<T>(self, list: &mut Vec<Self>, source: &Source, item: &Spanned<T>) -> Result<(), Error> {
        if list.iter().any(|other| other.name == self.name) {
            return Err(source.refuse(item, format!("'{}' is in this list twice", self.name)));
        } else if list.len() == LONGEST_LIST {
            return Err(source.refuse(item, format!("a list has at most {LONGEST_LIST} entries")));
        }
        list.push(self);
        Ok(())
    }

    fn sets(&self, key: &str) -> bool {
        self.entries.iter().any(|entry| entry.key == key)
    }
}

/// The flags of one cell. Later layers win. What `base` and `quick` say of a kind of traffic that the cell
/// does not have is passed over, so that one study can mix kinds.
pub fn stack(folder: &Path, base: &Layer, own: [&Layer; 3], quick: &Layer) -> Result<Request<Flags>, Error> {
    let chosen =
        own.iter().rev().chain([&base]).find_map(|layer| KINDS.iter().find(|kind| layer.sets(kind[0])));
    let applies = |entry: &&Entry| {
        let kind = KINDS.iter().find(|kind| kind.contains(&entry.key.as_str()));
        kind.zip(chosen).is_none_or(|(kind, chosen)| kind == chosen)
    };
    let own = own.iter().flat_map(|layer| &layer.entries);
    let entries = base.entries.iter().filter(applies).chain(own).chain(quick.entries.iter().filter(applies));
    // Only the last of each key is laid, since an empty list sets nothing and so would replace nothing.
    let last = BTreeMap::from_iter(entries.map(|entry| (&entry.key, entry)));
    let mut request = Request::<Flags>::default();
    for entry in last.values() {
        request.lay(&entry.key, &entry.value, &entry.place)?;
    }
    request.flags.relocate(folder);
    Ok(request)
}
