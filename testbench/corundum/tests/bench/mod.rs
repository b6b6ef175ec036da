//! The models around the block. Each drives its inputs, and looks at the outputs once they have settled.

pub mod axil;
pub mod card;
pub mod dma;
pub mod line;
pub mod memory;
pub mod pair;
pub mod pins;
pub mod stream;

use std::collections::VecDeque;

/// Takes the oldest item, if it is wanted.
fn pop_if<T>(queue: &mut VecDeque<T>, wanted: impl FnOnce(&T) -> bool) -> Option<T> {
    queue.front().is_some_and(wanted).then(|| queue.pop_front())?
}
