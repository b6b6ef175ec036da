//! What an axis measures.

/// How values are spaced.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spacing {
    Linear,
    Log,
    Categories(Vec<String>),
}

/// An axis. Its range follows from the data, and from that of every equal axis in the same figure.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(crate) label: String,
    pub(crate) spacing: Spacing,
    pub(crate) reach: Option<f64>,
    pub(crate) floor: Option<f64>,
    pub(crate) is_bytes: bool,
}

impl Axis {
    /// An even axis, which always includes zero.
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), spacing: Spacing::Linear, reach: None, floor: None, is_bytes: false }
    }

    /// A logarithmic axis. Values of zero or less have no place on it.
    pub fn log(label: impl Into<String>) -> Self {
        Self { spacing: Spacing::Log, ..Self::linear(label) }
    }

    /// Named places, evenly spaced, for the values 0, 1, 2 and so on: from the left, or from the top.
    pub fn categories(label: impl Into<String>, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            spacing: Spacing::Categories(names.into_iter().map(Into::into).collect()),
            ..Self::linear(label)
        }
    }

    /// Includes this value too.
    #[must_use]
    pub fn reaching(self, value: f64) -> Self {
        Self { reach: Some(value), ..self }
    }

    /// Draws all smaller values, zero too, at this round number, and labels its tick so.
    #[must_use]
    pub fn floored(self, floor: f64) -> Self {
        Self { floor: Some(floor), ..self }
    }

    /// Labels the ticks as sizes.
    #[must_use]
    pub fn in_bytes(self) -> Self {
        Self { is_bytes: true, ..self }
    }

    pub(crate) fn is_categorical(&self) -> bool {
        matches!(self.spacing, Spacing::Categories(_))
    }

    pub(crate) fn can_show(&self, value: f64) -> bool {
        value.is_finite() && (value > 0.0 || self.floor.is_some() || self.spacing != Spacing::Log)
    }
}
