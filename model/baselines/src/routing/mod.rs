//! Load balancers that run in the switches. Without one, the switches use ECMP.
//!
//! All but those for a [`dragonfly`] choose among the shortest routes, for data and probes. Feedback and trimmed packets keep to ECMP.
//! A leaf is any switch with a host, and a flow is a pair of NICs and a UDP source port.

pub mod dragonfly;

mod conga;
mod conweave;
mod drill;
mod letflow;
mod path;
mod spray;
mod table;

pub use self::conga::Conga;
pub use self::conweave::ConWeave;
pub use self::drill::Drill;
pub use self::letflow::LetFlow;
pub use self::spray::Spray;
