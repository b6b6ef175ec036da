//! The oracle. It reads a [`History`] of what software did and saw, and says whether two hosts that copy
//! plain bytes, one at a time, could have shown the same. It uses nothing but the standard library.
//!
//! # Order
//!
//! A request reads its source and writes its destination at unknown moments between its posting and its
//! completion. One access *precedes* another only where a rule says so:
//!
//! 1. What had completed precedes what software posts, loads or stores later. A completion stands for the
//!    unsignalled requests before it. A receive's stands for every WRITE, SEND and remote access of the
//!    peer up to its message.
//! 2. On one QP, the requests before a fence precede the fenced one and, as requests start in order, all
//!    after it.
//! 3. On one QP, a READ or an atomic follows the WRITEs and SENDs before it, and the remote access of the
//!    READs and atomics before it.
//!
//! Nothing else is ordered: not two WRITEs, nor a WRITE after a READ or an atomic, nor the arrival of two
//! READs' results, nor two QPs, nor the bytes of one message.
//!
//! # Bytes
//!
//! A read of a byte, by software or for a request, may return the value of any write to that byte, unless
//! the read precedes that write, or another write certainly came between the two. Each byte chooses alone.
//! A request writes what it read, so the rule applies again at its source. The rule must also hold if
//! what software has loaded counts as a write for the reads that follow, so that a race is decided only once.
//!
//! Where the accesses to a byte are all ordered, one write is left, and the rule is the result of running the
//! requests one after another. A byte that no request covers keeps its value, so all are guard bytes.
//!
//! # Atomics
//!
//! The atomics on one word, from all QPs, must have one serial order that keeps the rules above, in which
//! each runs once, returns what the one before left, and the last leaves the final value. Only a plain write
//! that may have come between two of them loosens that link, to the rule for bytes.
//!
//! # Failures
//!
//! Each queue completes in order: successes, at most one error, which must have a cause, and then flushes.
//! Only a failed DMA write may fail several receives, even of messages that arrived: they complete in runs.
//! A request that did not succeed may have moved any of the bytes that its keys grant, but its local buffers
//! are left alone once it has completed. A refused WRITE or atomic changes nothing, and neither does anything
//! behind a fence after a failure.

mod atomics;
mod effects;
mod failures;
mod history;
mod memory;
mod order;
mod queues;

pub use history::{Buffer, Completion, End, Event, Hazards, History, Mode, Queue, Request, Status, Verb};
pub use memory::Overlaps;

/// Returns a complaint unless the condition holds.
macro_rules! require {
    ($condition:expr, $($complaint:tt)+) => {
        if !$condition {
            return Err(format!($($complaint)+));
        }
    };
}
use require;

/// Accepts a history, and says how much its requests overlapped; or says what is wrong with it.
pub fn judge(history: &History) -> Result<Overlaps, String> {
    let queues = queues::Queues::of(history)?;
    failures::check(history, &queues)?;
    let effects::Effects { memory, atomics } = effects::Effects::of(history, &queues)?;
    atomics::check(history, &memory, &atomics)?;
    for (time, event) in history.timed() {
        if let Event::Load { host, start, bytes } = event {
            memory.check(*host, *start, order::Interval::at(time), bytes)?;
        }
    }
    Ok(memory.overlaps())
}
