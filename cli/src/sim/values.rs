//! The values that only the flags of `plait sim` take.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use plait_lab::{Bitmap, Choice, LinkFailure, SlowSpines};

use crate::units::{count, probability, rate, time};

pub fn choice<T: Choice + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::names()).try_map(|name| T::named(&name).ok_or("it is not a choice"))
}

pub fn bitmap(text: &str) -> Result<Bitmap, String> {
    match text {
        "bdp" => Ok(Bitmap::Bdp),
        _ => count(text).map(Bitmap::Packets).map_err(|reason| format!("{reason}; or bdp")),
    }
}

pub fn load(text: &str) -> Result<f64, String> {
    probability(text).map_err(|_| "expected a share of each host's link, such as 0.5 or 50%".to_owned())
}

pub fn slow_spines(text: &str) -> Result<SlowSpines, String> {
    let (spines, speed) = text.split_once('@').ok_or("expected N@RATE, such as 2@25G")?;
    Ok(SlowSpines { count: count(spines)?, rate: rate(speed)? })
}

pub fn link_failure(text: &str) -> Result<LinkFailure, String> {
    let parts = text.split_once('@').and_then(|(nodes, at)| Some((nodes.split_once('-')?, at)));
    let ((a, b), at) = parts.ok_or("expected A-B@TIME, such as 128-144@50us")?;
    Ok(LinkFailure { nodes: [count(a)?, count(b)?], at: time(at)? })
}
