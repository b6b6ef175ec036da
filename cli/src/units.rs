//! Quantities as people type and read them. An error says what would have been accepted.

use std::ops::Range;
use std::time::Duration;

use plait_fabric::{Rate, Time};

type Units = [(&'static str, u64)];

const PREFIXES: &Units =
    &[("", 1), ("k", 1_000), ("M", 1_000_000), ("G", 1_000_000_000), ("T", 1_000_000_000_000)];
const BINARY_PREFIXES: &Units = &[("Ki", 1 << 10), ("Mi", 1 << 20), ("Gi", 1 << 30), ("Ti", 1 << 40)];
const PICOSECONDS: &Units =
    &[("ps", 1), ("ns", 1_000), ("us", 1_000_000), ("ms", 1_000_000_000), ("s", 1_000_000_000_000)];
const MILLISECONDS: &Units = &[("s", 1000), ("min", 60_000), ("m", 60_000), ("h", 3_600_000)];

/// Splits `1.5 GiB` into its number and its unit.
fn split(text: &str) -> (String, &str) {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !"._".contains(c)).unwrap_or(text.len()));
    (number.replace('_', ""), unit.trim_start())
}

fn factor(units: &Units, unit: &str) -> Option<u64> {
    units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).map(|&(_, factor)| factor)
}

/// A decimal number times a factor, exactly.
fn scale<T: TryFrom<u128>>(number: &str, factor: Option<u64>, expected: &str) -> Result<T, String> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{fraction}").parse::<u128>().ok();
    let divisor = 10u128.checked_pow(fraction.len() as u32);
    let ((digits, divisor), factor) =
        digits.zip(divisor).zip(factor).ok_or_else(|| format!("expected {expected}"))?;
    match digits.checked_mul(factor.into()) {
        Some(product) if product % divisor != 0 => Err(format!("it is not whole; expected {expected}")),
        product => product.and_then(|product| T::try_from(product / divisor).ok()).ok_or_else(too_large),
    }
}

fn too_large() -> String {
    "it is far too large; --help gives the limits".to_owned()
}

/// `4096`, `4KiB`, `32MB`.
pub fn size<T: TryFrom<u128>>(text: &str) -> Result<T, String> {
    let (number, unit) = split(text);
    let prefix = unit.strip_suffix(['B', 'b']).unwrap_or(unit);
    let factor = factor(PREFIXES, prefix).or(factor(BINARY_PREFIXES, prefix));
    scale(&number, factor, "a size in bytes, such as 1500, 4KiB or 32MB")
}

/// `1000`, `10k`, `0xffffff`.
pub fn count<T: TryFrom<u128>>(text: &str) -> Result<T, String> {
    if let Some(Ok(value)) = text.trim().strip_prefix("0x").map(|digits| u128::from_str_radix(digits, 16)) {
        return T::try_from(value).map_err(|_| too_large());
    }
    let (number, unit) = split(text);
    scale(&number, factor(PREFIXES, unit), "a whole number, such as 1000, 10k or 0xffff")
}

/// `25G`, `25Gbps`, `25 Gb/s`.
pub fn rate(text: &str) -> Result<Rate, String> {
    let (number, unit) = split(text);
    let prefix = ["bps", "b/s", "bit/s"].iter().find_map(|suffix| unit.strip_suffix(suffix)).unwrap_or(unit);
    let factor = factor(PREFIXES, prefix).filter(|_| !unit.is_empty());
    scale(&number, factor, "a rate in bits a second with its unit, such as 25G or 500Mbps").map(Rate)
}

/// `2us`, `1.5ms`; only zero needs no unit.
pub fn time(text: &str) -> Result<Time, String> {
    let (number, unit) = split(text);
    let factor = factor(PICOSECONDS, &unit.replace(['µ', 'μ'], "u")).or((text.trim() == "0").then_some(1));
    scale(&number, factor, "a time with its unit, such as 500ns, 2us or 1.5ms").map(Time)
}

/// `10us..12us`, as the cycles that it touches. Either end may be left out.
pub fn window(text: &str) -> Result<Range<u64>, String> {
    let (from, to) = text.split_once("..").ok_or("expected FROM..TO, such as 10us..12us")?;
    let end = |text: &str, otherwise| {
        if text.trim().is_empty() { Ok(otherwise) } else { time(text).map(|it| it.0) }
    };
    match (end(from, 0)?, end(to, u64::MAX)?) {
        (from, to) if from < to => Ok(from / Time::CYCLE.0..to.div_ceil(Time::CYCLE.0)),
        _ => Err("it must end after it starts".to_owned()),
    }
}

/// Time on the wall: `90s`, `10min`, `1.5h`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let (number, unit) = split(text);
    scale(&number, factor(MILLISECONDS, unit), "a time with its unit, such as 90s, 10min or 8h")
        .map(Duration::from_millis)
}

/// `0.01`, `1e-3`, `1%`.
pub fn probability(text: &str) -> Result<f64, String> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |percent| (percent, 100.0));
    let value = number.trim().parse::<f64>().ok().map(|value| value / whole);
    let expected = || "expected a probability from 0 to 1, such as 0.01 or 1%".to_owned();
    value.filter(|value| (0.0..=1.0).contains(value)).ok_or_else(expected)
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// `1 flow`, `2,000 flows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A size in the largest unit that shows it exactly with at most two decimals.
pub fn bytes(bytes: u64) -> String {
    let exact = |units: &'static Units, parts: u64| {
        units
            .iter()
            .rev()
            .find(move |(_, unit)| bytes >= *unit && (bytes % unit * parts).is_multiple_of(*unit))
    };
    match exact(PREFIXES, 100).into_iter().chain(exact(BINARY_PREFIXES, 1)).max_by_key(|(_, unit)| unit) {
        Some(&(prefix, unit)) if unit > 1 => format!("{} {prefix}B", bytes as f64 / unit as f64),
        _ => format!("{} B", grouped(bytes)),
    }
}

/// Microseconds in the unit that suits them, with at most three decimals.
pub fn span(us: f64) -> String {
    let units = [("s", 1e6), ("ms", 1e3)];
    let (name, unit) = units.into_iter().find(|&(_, unit)| us >= unit).unwrap_or(("us", 1.0));
    format!("{} {name}", (us / unit * 1e3).round() / 1e3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_exactly_in_their_usual_spellings() {
        let sizes = [
            ("0", 0),
            ("4KiB", 4096),
            ("32MB", 32_000_000),
            ("1.5 kb", 1500),
            ("2GiB", 1 << 31),
            ("1_024B", 1024),
        ];
        for (text, value) in sizes {
            assert_eq!(size::<u32>(text), Ok(value), "{text}");
        }
        for text in ["25G", "25Gbps", "25 Gb/s", "25000M", "0.025Tbit/s"] {
            assert_eq!(rate(text), Ok(Rate::from_gbps(25)), "{text}");
        }
        for text in ["2us", "2 µs", "2000ns", "0.002ms"] {
            assert_eq!(time(text), Ok(Time::from_us(2)), "{text}");
        }
        assert_eq!([count::<u32>("0xff"), count("10k")], [Ok(255), Ok(10_000)]);
        assert_eq!([window("1us..2002ns"), window("..4ns")], [Ok(250..501), Ok(0..1)]);
        assert_eq!(
            [duration("1.5min"), duration("90s")],
            [Ok(Duration::from_secs(90)), Ok(Duration::from_secs(90))]
        );
        assert_eq!([probability("1%"), probability("1e-2")], [Ok(0.01), Ok(0.01)]);
    }

    #[test]
    fn ambiguous_fractional_and_huge_quantities_are_refused() {
        for text in ["", "MB", "-1", "1.5", "1,000", "1.2.3", "5GB", "1e3", "12 parsecs", &"9".repeat(60)] {
            assert!(size::<u32>(text).is_err(), "{text}");
        }
        assert!(rate("25").is_err() && rate("25GB/s").is_err() && time("2").is_err());
        assert!(["nan", "inf", "-0.1", "1.01", "101%"].iter().all(|text| probability(text).is_err()));
    }

    #[test]
    fn sizes_are_shown_without_rounding() {
        let shown = [0, 1500, 4096, 4097, 32_000_000, 1 << 31].map(bytes);
        assert_eq!(shown, ["0 B", "1.5 kB", "4 KiB", "4,097 B", "32 MB", "2 GiB"]);
    }
}
