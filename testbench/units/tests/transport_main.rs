//! The units of `rtl/transport`, against `plait-transport`. The rest are in `main.rs`.

#[allow(dead_code, unused_imports, reason = "the other units' tests use the rest")]
mod harness;
#[allow(dead_code, unused_imports, reason = "the receive path's tests use the rest of its bench")]
mod transport;
