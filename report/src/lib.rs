//! Plots, tables and pages that stand alone: no script, no network and no fonts to install.
//!
//! A [`Series`] is points with a [`Look`]; a [`Plot`] draws some against two [`Axis`]es; a [`Figure`] is
//! plots side by side with one legend, as one SVG. A [`Page`] holds figures, [`HeatMap`]s, [`Table`]s and prose. Every
//! string is text, never markup, so names from users' files are safe anywhere.
//!
//! ```
//! use plait_report::{Axis, Figure, Look, Page, Plot, Point, Series};
//!
//! let points = [Point::new(1.0, 40.0).spread(38.0, 43.0), Point::new(2.0, 71.0).spread(70.0, 75.0)];
//! let plot = Plot::new(Axis::linear("Paths"), Axis::linear("Goodput (Gb/s)"))
//!     .with(Series::marked_line("plait", Look::nth(0), points));
//! let figure = Figure::new("Goodput against paths", 1, [plot]);
//! assert!(figure.svg().starts_with("<svg"));
//! assert!(Page::new("A study", "Two points").figure(&figure).html().contains("Goodput"));
//! ```

mod axis;
mod figure;
mod heat;
mod look;
mod page;
mod panel;
mod plot;
mod scale;
mod table;
mod text;

pub use axis::Axis;
pub use figure::Figure;
pub use heat::HeatMap;
pub use look::Look;
pub use page::Page;
pub use plot::{Plot, Point, Series};
pub use table::Table;
pub use text::rounded;
