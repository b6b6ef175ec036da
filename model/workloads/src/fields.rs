//! The numbers and quantities in a file. An error names the field and shows what stood there.

use plait_fabric::{Rate, Time};

/// A user's text for a message: in quotes, short, and without control characters.
pub(crate) fn quoted(text: &str) -> String {
    let mut characters = text.chars();
    let start = String::from_iter(characters.by_ref().take(40));
    format!("{start:?}{}", if characters.next().is_some() { "..." } else { "" })
}

/// The reason to refuse `word` where `what` belongs.
pub(crate) fn expected(what: &str, word: &str) -> String {
    match word {
        "" => format!("{what} is missing"),
        _ => format!("expected {what}, found {}", quoted(word)),
    }
}

pub(crate) fn is_number(word: &str) -> bool {
    word.parse().is_ok_and(f64::is_finite)
}

/// A finite number that is not negative.
pub(crate) fn real(word: &str, what: &str) -> Result<f64, String> {
    let value = word.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
    value.map(f64::abs).ok_or_else(|| expected(what, word))
}

/// A whole number up to `limit`. Scripts also write `2e6` and `2000000.0`.
pub(crate) fn whole(word: &str, what: &str, limit: u64) -> Result<u64, String> {
    let value = word.parse().or_else(|_| match real(word, what)? {
        value if value.fract() == 0.0 => Ok(value as u64),
        _ => Err(format!("{what} must be a whole number, not {}", quoted(word))),
    })?;
    if value > limit {
        Err(format!("{what} is {}, over the limit of {limit}", quoted(word)))
    } else {
        Ok(value)
    }
}

/// The same, for a count or an index.
pub(crate) fn count(word: &str, what: &str, limit: usize) -> Result<usize, String> {
    whole(word, what, limit as u64).map(|value| value as usize)
}

/// A number times the `factor` of the unit after it, to the nearest whole.
fn quantity(word: &str, what: &str, factor: impl Fn(&str) -> Option<f64>) -> Result<u64, String> {
    let number = word.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    let value = real(number, what).ok().zip(factor(&word[number.len()..]));
    value.map(|(value, factor)| (value * factor).round() as u64).ok_or_else(|| expected(what, word))
}

/// A rate as ns-3 spells it: `100Gbps`, `12.5GB/s`, or a bare number of bits a second.
pub(crate) fn rate(word: &str) -> Result<Rate, String> {
    let factor = |unit: &str| {
        let suffixes = [("bps", 1.0), ("b/s", 1.0), ("Bps", 8.0), ("B/s", 8.0)];
        let split = suffixes.iter().find_map(|&(suffix, bits)| Some((unit.strip_suffix(suffix)?, bits)));
        let (prefix, bits) = split.or(unit.is_empty().then_some(("", 1.0)))?;
        let multiple = match prefix {
            "" => 1_u64,
            "k" | "K" => 1_000,
            "M" => 1_000_000,
            "G" => 1_000_000_000,
            "T" => 1_000_000_000_000,
            "Ki" => 1 << 10,
            "Mi" => 1 << 20,
            "Gi" => 1 << 30,
            _ => return None,
        };
        Some(multiple as f64 * bits)
    };
    quantity(word, "a rate such as 100Gbps", factor).map(Rate)
}

/// A delay as ns-3 spells it: `1000ns`, `0.001ms`. Only zero needs no unit.
pub(crate) fn delay(word: &str) -> Result<Time, String> {
    let picoseconds = |unit: &str| match unit {
        "s" => Some(1e12),
        "ms" => Some(1e9),
        "us" | "µs" | "μs" => Some(1e6),
        "ns" => Some(1e3),
        "ps" => Some(1.0),
        "fs" => Some(1e-3),
        _ => (word.parse() == Ok(0.0)).then_some(0.0),
    };
    quantity(word, "a delay with its unit, such as 1000ns", picoseconds).map(Time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_and_delays_are_read_in_each_spelling_of_ns3() {
        for word in ["25Gbps", "25Gb/s", "25000Mbps", "3.125GB/s", "3125000kBps", "25000000000.0", "2.5e10"] {
            assert_eq!(rate(word), Ok(Rate::from_gbps(25)), "{word}");
        }
        assert_eq!([rate("1Gib/s"), rate("1MiB/s")], [Ok(Rate(1 << 30)), Ok(Rate(8 << 20))]);
        for word in ["3.33us", "3330ns", "0.00333ms", "3.33e-6s", "3330000ps", "3330000000fs"] {
            assert_eq!(delay(word), Ok(Time::from_ns(3330)), "{word}");
        }
        assert_eq!(delay("0"), Ok(Time::ZERO));
    }

    #[test]
    fn quantities_that_could_be_misread_are_refused() {
        assert!(
            ["", "25G", "25gbps", "-1Gbps", "Gbps", "inf", "2,5Gbps"].iter().all(|word| rate(word).is_err())
        );
        assert!(["1000", "1h", "-1us", "us", "nanus"].iter().all(|word| delay(word).is_err()));
        assert!(
            ["1.5", "-1", "nan", "1e30", "1,000", "101"].iter().all(|word| whole(word, "it", 100).is_err())
        );
    }
}
