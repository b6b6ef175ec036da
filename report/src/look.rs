//! Colours, dashes and markers. Series differ in shape as well as in colour, so that they survive
//! colour blindness and grey print.

/// After Okabe and Ito's palette: each colour on a light ground, and on a dark one.
const COLOURS: [[&str; 2]; 8] = [
    ["#0072b2", "#58b0f0"],
    ["#d55e00", "#f58540"],
    ["#009e73", "#2fc79c"],
    ["#c2629a", "#e595c2"],
    ["#3d434b", "#d5dae0"],
    ["#c98a00", "#f0cf52"],
    ["#46a8e0", "#a8dcf8"],
    ["#8a929c", "#8a929c"],
];
const DASHES: [Option<&str>; 4] = [None, Some("6 4"), Some("1.5 3.5"), Some("8 3 1.5 3")];
/// Paths about their centres: a circle, a square, a triangle, a diamond, and the triangle upside down.
const MARKERS: [&str; 5] = [
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m-2.8-2.8h5.6v5.6h-5.6z",
    "m0-3.8 3.6 6.4h-7.2z",
    "m0-4 3.6 4-3.6 4-3.6-4z",
    "m0 3.8 3.6-6.4h-7.2z",
];

pub(crate) const PAPER: [&str; 2] = ["#ffffff", "#14181d"];
pub(crate) const INK: [&str; 2] = ["#1c2128", "#e6eaef"];
pub(crate) const MUTED: [&str; 2] = ["#59626d", "#9aa4b0"];
pub(crate) const GRID: [&str; 2] = ["#e4e7eb", "#2a3038"];

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    family: usize,
    member: usize,
    is_bold: bool,
}

impl Look {
    /// One of a sequence of looks that all differ, up to 32.
    pub fn nth(index: usize) -> Self {
        Self { family: index % COLOURS.len(), member: index / COLOURS.len(), is_bold: false }
    }

    /// A relative: the same colour and marker, with other dashes. Member 0 is the look itself.
    #[must_use]
    pub fn member(self, member: usize) -> Self {
        Self { member: self.member + member, ..self }
    }

    /// With a thicker line.
    #[must_use]
    pub fn bold(self) -> Self {
        Self { is_bold: true, ..self }
    }

    pub(crate) fn class(self) -> String {
        format!("c{}", self.family)
    }

    pub(crate) fn colour(self) -> &'static str {
        COLOURS[self.family][0]
    }

    pub(crate) fn width(self) -> f64 {
        if self.is_bold { 2.8 } else { 1.6 }
    }

    pub(crate) fn dashes(self) -> Option<&'static str> {
        DASHES[self.member % DASHES.len()]
    }

    pub(crate) fn marker(self) -> &'static str {
        MARKERS[self.family % MARKERS.len()]
    }

    pub(crate) fn is_hollow(self) -> bool {
        self.member % 2 == 1
    }
}

/// The style sheet for a dark screen. The light colours are attributes, which every SVG tool reads.
pub(crate) fn dark_style() -> String {
    let colours = COLOURS.iter().enumerate().map(|(family, [_, dark])| format!(".c{family}{{color:{dark}}}"));
    format!(
        "@media screen and (prefers-color-scheme:dark){{.paper{{fill:{}}}.ink{{color:{}}}.muted{{color:{}}}\
         .grid{{color:{}}}{}}}",
        PAPER[1],
        INK[1],
        MUTED[1],
        GRID[1],
        String::from_iter(colours)
    )
}
