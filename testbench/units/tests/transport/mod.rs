//! The two pipelines against `plait_transport`. A part is reached through the ports of its pipeline,
//! with a mix of events that stresses it; every output of every event is compared.

pub mod bench;
mod delay;
mod limiters;
mod loss;
mod paths;
mod reach;
mod receiver;
mod requests;
mod rx_bitmap;
mod scoreboard;
mod sender;
mod timers;
mod window;
