//! Faults that other RDMA implementations have shipped. Each test provokes one.

mod dma;
mod empty;
mod framing;
mod readiness;
mod recovery;
mod sequence;
