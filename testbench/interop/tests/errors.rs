//! Requests that the responder refuses.

use plait_driver::{Action, Queue, Rights, Status};
use rand_pcg::Pcg64Mcg;

use crate::harness::{Pair, Receive, Terms};
use crate::plan::Plan;

const MTU: u32 = 1024;
const LEN: usize = 2500;

/// Sends a good WRITE, a request that `spoil` has changed, and another WRITE. The first must land, the second
/// fail with `status` and the third be flushed, and both QPs must fail. Only the buffer of a receive that
/// failed may hold anything else.
fn refuse(
    pair: &mut Pair,
    (case, action, status): (&str, Action, Status),
    rng: &mut Pcg64Mcg,
    spoil: impl FnOnce(&mut Pair, &mut Plan),
) {
    pair.connect(&Terms::clean(MTU), &format!("{action:?} {case}"));
    let len = if matches!(action, Action::FetchAdd | Action::CompareSwap) { 8 } else { LEN };
    let mut plan =
        Plan::new(pair, &[(0, Action::Write, LEN), (0, action, len), (0, Action::Write, LEN)], rng);
    spoil(pair, &mut plan);
    plan.receives[1].push(Receive { id: 9, buffer: 0..0 });
    plan.post_receives(pair);
    plan.post_requests(pair);
    pair.await_completions([3, plan.receives[1].len()]);

    assert_eq!(pair.statuses(0, Queue::Send), [Status::Ok, status, Status::Flushed]);
    let receives = pair.statuses(1, Queue::Receive);
    assert!(!receives.contains(&Status::Ok) && receives.ends_with(&[Status::Flushed]), "{receives:?}");
    assert_eq!(pair.sides.each_mut().map(|side| side.has_failed()), [true, true]);
    let (mut expected, first) = (plan.before, plan.requests[0][0].local.clone());
    expected[1][first.clone()].copy_from_slice(&plan.after[1][first]);
    for Receive { buffer, .. } in &plan.receives[1] {
        expected[1][buffer.clone()].copy_from_slice(&pair.sides[1].load(buffer.end)[buffer.clone()]);
    }
    pair.compare_memory(&expected);
}

pub fn access_errors(pair: &mut Pair, rng: &mut Pcg64Mcg) {
    let rights = [Rights::REMOTE_WRITE, Rights::REMOTE_READ, Rights::REMOTE_ATOMIC];
    let needs = [
        (Action::Write, rights[0]),
        (Action::WriteImmediate, rights[0]),
        (Action::Read, rights[1]),
        (Action::FetchAdd, rights[2]),
        (Action::CompareSwap, rights[2]),
    ];
    for (action, needed) in needs {
        let case = |name| (name, action, Status::RemoteAccess);
        refuse(pair, case("with a wrong key"), rng, |_, plan| plan.requests[0][1].remote.key ^= 1 << 30);
        refuse(pair, case("without its right"), rng, |pair, plan| {
            let others = rights.into_iter().filter(|&right| right != needed);
            narrow(pair, plan, others.fold(Rights::LOCAL_WRITE, |all, right| all | right), 0);
        });
        refuse(pair, case("one byte past its region"), rng, |pair, plan| {
            narrow(pair, plan, Rights::all(), 1)
        });
    }
}

/// Gives the second request a region of its own, with these rights and `short` bytes too few.
fn narrow(pair: &mut Pair, plan: &mut Plan, rights: Rights, short: usize) {
    let request = &mut plan.requests[0][1];
    let start = (request.remote.address - pair.sides[1].at(0).address) as usize;
    request.remote = pair.sides[1].register(start..start + request.local.len() - short, rights);
}

/// Only the engine can ask: Soft-RoCE will not send one.
pub fn misaligned_atomic(pair: &mut Pair, rng: &mut Pcg64Mcg) {
    refuse(pair, ("that is not aligned", Action::FetchAdd, Status::RemoteLength), rng, |_, plan| {
        plan.requests[0][1].remote.address += 4;
    });
}

pub fn oversized_send(pair: &mut Pair, rng: &mut Pcg64Mcg) {
    // Soft-RoCE calls this an operational error, and not an invalid request.
    let status = if pair.sides[1].is_engine() { Status::RemoteLength } else { Status::RemoteDma };
    refuse(pair, ("into a receive that is too small", Action::Send, status), rng, |_, plan| {
        let buffer = &mut plan.receives[1][0].buffer;
        buffer.end = buffer.start + 100;
    });
}
