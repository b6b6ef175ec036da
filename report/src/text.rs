//! Numbers and names, as they are shown.

/// The mean width of a character at the plots' font size, a little generous.
const CHARACTER_WIDTH: f64 = 6.7;

/// A number with three significant digits, and all of its whole ones: `0.0123`, `4.50`, `12,346`.
pub fn rounded(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.abs().to_string();
    }
    let magnitude = format!("{value:.2e}").rsplit('e').next().and_then(|power| power.parse().ok());
    group(&format!("{value:.*}", (2 - magnitude.unwrap_or(0_i32)).max(0) as usize))
}

/// A round number without the noise of binary fractions: `0.3`, `25,000`.
pub(crate) fn exact(value: f64) -> String {
    let tidy = format!("{value:.9e}").parse().unwrap_or(value) + 0.0;
    if tidy != 0.0 && !(1e-4..1e7).contains(&tidy.abs()) {
        format!("{tidy:e}")
    } else {
        group(&tidy.to_string())
    }
}

/// `1500` as `1.5 kB`.
pub(crate) fn bytes(value: f64) -> String {
    const PREFIXES: [&str; 6] = ["", "k", "M", "G", "T", "P"];
    let power = ((value.max(1.0).log10() + 1e-9) as usize / 3).min(PREFIXES.len() - 1);
    format!("{} {}B", exact(value / 1000_f64.powi(power as i32)), PREFIXES[power])
}

fn group(number: &str) -> String {
    let (start, end) = (usize::from(number.starts_with('-')), number.find('.').unwrap_or(number.len()));
    let mut grouped = number.to_owned();
    (start + 1..end).rev().skip(2).step_by(3).for_each(|at| grouped.insert(at, ','));
    grouped
}

/// Replaces the characters that XML forbids, and those that would reverse the text around them.
pub(crate) fn printable(text: &str) -> String {
    let is_unfit = |c: char| {
        c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(['\n', '\t'], " ").replace(is_unfit, "\u{fffd}")
}

/// About how wide a label is. The reader's font is unknown.
pub(crate) fn width(text: &str) -> f64 {
    text.chars().map(|c| if c > '\u{2e7f}' { 2.0 } else { 1.0 }).sum::<f64>() * CHARACTER_WIDTH
}

/// A label cut short to fit this width.
pub(crate) fn fit(text: &str, room: f64) -> String {
    let whole = printable(text);
    if width(&whole) <= room {
        return whole;
    }
    let mut kept = String::from_iter(whole.chars().take((room / CHARACTER_WIDTH) as usize));
    while width(&kept) + CHARACTER_WIDTH > room && kept.pop().is_some() {}
    kept + "…"
}

/// A coordinate, to a tenth of a pixel.
pub(crate) fn pixel(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_and_all_whole_ones() {
        let shown = [0.0, 0.012345, 4.5, 9.996, 99.96, 123.4, -1234.5, 12_345_678.0].map(rounded);
        assert_eq!(shown, ["0", "0.0123", "4.50", "10.0", "100", "123", "-1,234", "12,345,678"]);
    }

    #[test]
    fn ticks_are_free_of_binary_noise() {
        assert_eq!([0.1 * 3.0, -0.0, 25e3, 1e9, 1e-6].map(exact), ["0.3", "0", "25,000", "1e9", "1e-6"]);
        assert_eq!([1.0, 1000.0, 2e4, 1e6].map(bytes), ["1 B", "1 kB", "20 kB", "1 MB"]);
    }
}
