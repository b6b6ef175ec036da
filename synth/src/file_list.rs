//! The list of RTL files. The build script shares this module.

/// The list's name within the RTL folder.
pub(crate) const NAME: &str = "plait.f";

/// The paths in a list, without blank lines and comments.
pub(crate) fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .map(str::trim)
        .filter(|line| !(line.is_empty() || line.starts_with("//") || line.starts_with('#')))
}
