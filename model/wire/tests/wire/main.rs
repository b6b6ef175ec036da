//! Frames, entries and registers, byte by byte.

mod edges;
mod entries;
mod headers;
mod host_interface;
mod packets;
mod softroce;
mod strategies;
mod values;
mod work;
