//! From a QP's turn to its frame.

mod alarms;
mod answers;
mod framer;
mod gatherer;
mod header;
mod outlet;
mod patience;
mod replier;
mod requester;
mod resolver;
mod scheduler;
mod sending;
mod turns;
mod xmit_wait;

pub(crate) use answers::Named;
pub(crate) use framer::Framer;
pub(crate) use gatherer::Gatherer;
pub(crate) use replier::Replier;
pub(crate) use requester::Requester;
pub(crate) use resolver::Resolver;
pub(crate) use scheduler::Scheduler;
pub(crate) use xmit_wait::XmitWait;

use plait_wire::{DATA_OVERHEAD, RC_OVERHEAD, Vlan};

/// The byte times that a usual packet takes on the link beyond its payload.
fn overhead(rc: bool, registers: &crate::host::Registers) -> usize {
    (if rc { RC_OVERHEAD } else { DATA_OVERHEAD }) + Vlan::len_of(registers.vlan())
}
