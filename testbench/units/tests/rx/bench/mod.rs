//! What the tests of the receive path feed their units, and what they expect of them.

pub mod arrivals;
pub mod frames;
mod holes;
pub mod layout;
pub mod passages;
pub mod placements;
pub mod regions;
