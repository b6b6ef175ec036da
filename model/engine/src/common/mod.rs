//! Queues and buffers.
//!
//! Each notes the cycle of every change, and answers as of the start of the current cycle. So the order
//! in which the units on either side of one take their turns does not matter.

mod conveyor;
mod fifo;
mod level;
mod pacer;
mod precedence;
mod reorder;
mod row_buffer;
mod stages;

pub(crate) use conveyor::Conveyor;
pub(crate) use fifo::Fifo;
pub(crate) use pacer::Pacer;
pub(crate) use precedence::Precedence;
pub(crate) use reorder::Reorder;
pub(crate) use row_buffer::RowBuffer;
pub(crate) use stages::{STAGES, Stages};
