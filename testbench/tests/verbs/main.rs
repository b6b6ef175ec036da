//! Every verb in both modes, on two whole NICs with stored bytes for memory. They run in lock step, and a
//! failure leaves what one of the `system` tests does.

mod completions;
mod faults;
mod harness;
mod isolation;
mod ordering;
mod protection;
mod rc;
mod referees;
mod starvation;
#[path = "../system/harness.rs"]
#[expect(dead_code, reason = "these tests have no oracle")]
mod system;
mod transfers;
mod traps;
