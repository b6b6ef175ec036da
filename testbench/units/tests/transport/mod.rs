//! The two pipelines against `plait_transport`. A part is reached through the ports of its pipeline,
//! with a mix of events that stresses it; every output of every event is compared.

mod admission;
pub mod bench;
mod dcqcn;
mod delay;
mod limiters;
mod loss;
mod multipath_receiver;
mod ordering;
mod paths;
mod rc_receiver;
mod reach;
mod receiver;
mod requests;
mod rx_bitmap;
mod scoreboard;
mod sender;
mod signals;
mod timers;
mod window;
