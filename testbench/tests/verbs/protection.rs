//! Keys, bounds, rights and domains, and receives that do not suit their messages.

use plait_driver::Status::{Flushed, LocalAccess, Ok as Good, RemoteAccess, RemoteDma, RemoteLength};
use plait_driver::{Action, Domain, Queue, Rights, Segment, Status};

use crate::harness::{Bench, End, Job, MTU, VERBS, in_both_modes};

const LEN: u32 = 2 * MTU + 1;

/// The rights that a verb needs of the requester's region and of the responder's.
fn needs(action: Action) -> [Rights; 2] {
    match action {
        Action::Write => [Rights::LOCAL_READ, Rights::REMOTE_WRITE],
        Action::Send => [Rights::LOCAL_READ, Rights::LOCAL_WRITE],
        Action::Read => [Rights::LOCAL_WRITE, Rights::REMOTE_READ],
        _ => [Rights::LOCAL_WRITE, Rights::REMOTE_ATOMIC],
    }
}

fn job_in(bench: &mut Bench, ends: [End; 2], action: Action, domains: [u16; 2], rights: [Rights; 2]) -> Job {
    let len = if action.is_atomic() { 8 } else { LEN };
    let [near, far] = [0, 1].map(|nic| bench.buffer_in(nic, len, Domain(domains[nic]), rights[nic]));
    Job::new(ends, action, near, far)
}

/// Checks how a job fails whose memory at NIC `culprit` may not be used.
#[track_caller]
fn assert_refused(bench: &mut Bench, job: &Job, culprit: usize) {
    let is_receive = job.action == Action::Send && culprit == 1;
    let status = if is_receive { RemoteDma } else { [LocalAccess, RemoteAccess][culprit] };
    assert_eq!(bench.attempt(job), status, "{:?} at NIC {culprit}", job.action);
    if is_receive {
        assert_eq!(bench.statuses(job.ends[1], Queue::Receive), [LocalAccess]);
    }
    [&job.near, &job.far][culprit].assert_untouched();
}

#[test]
fn each_verb_needs_one_right_at_each_end_and_no_other_will_do() {
    in_both_modes(|bench, plan| {
        for action in VERBS {
            let ends = bench.connect(plan);
            let job = job_in(bench, ends, action, [0, 0], needs(action));
            bench.run([&job]);
            for culprit in 0..2 {
                let (ends, mut rights) = (bench.connect(plan), needs(action));
                rights[culprit] = !rights[culprit];
                let job = job_in(bench, ends, action, [0, 0], rights);
                assert_refused(bench, &job, culprit);
            }
        }
    });
}

#[test]
fn qp_can_use_only_the_regions_of_its_domain() {
    const OWN: u16 = 0x8001;
    in_both_modes(|bench, plan| {
        let plan = plan.with(|profile| profile.domain = Domain(OWN));
        for action in VERBS {
            let ends = bench.connect(plan);
            let job = job_in(bench, ends, action, [OWN; 2], [Rights::all(); 2]);
            bench.run([&job]);
            for (culprit, domains) in [[1, OWN], [OWN, 0x8000]].into_iter().enumerate() {
                let ends = bench.connect(plan);
                let job = job_in(bench, ends, action, domains, [Rights::all(); 2]);
                assert_refused(bench, &job, culprit);
            }
        }
    });
}

#[test]
fn wrong_key_or_bounds_are_refused_at_either_end() {
    let spoils: [fn(&mut Segment); 3] =
        [|segment| segment.key ^= 1 << 31, |segment| segment.address -= 8, |segment| segment.address += 8];
    in_both_modes(|bench, plan| {
        for (action, spoil) in VERBS.into_iter().flat_map(|action| spoils.map(|spoil| (action, spoil))) {
            for culprit in 0..2 {
                let ends = bench.connect(plan);
                let mut job = bench.job(ends, action, 100);
                spoil(&mut [&mut job.local, &mut job.remote][culprit][0]);
                assert_refused(bench, &job, culprit);
            }
        }
    });
}

#[test]
fn remote_range_is_checked_whole_before_any_of_it_is_touched() {
    in_both_modes(|bench, plan| {
        for action in [Action::Write, Action::Read] {
            let ends = bench.connect(plan);
            let mut job = bench.job(ends, action, LEN);
            job.remote[0].address += 1;
            assert_eq!(bench.attempt(&job), RemoteAccess);
            bench.settle();
            job.assert_untouched();
        }
    });
}

#[test]
fn bad_last_segment_fails_its_message_and_its_memory_is_spared() {
    in_both_modes(|bench, plan| {
        for (action, culprit) in [(Action::Write, 0), (Action::Read, 0), (Action::Send, 1)] {
            let ends = bench.connect(plan);
            let (mut job, closed) =
                (bench.job(ends, action, LEN), bench.buffer_in(culprit, 9, Domain(1), Rights::all()));
            let list = &mut *[&mut job.local, &mut job.remote][culprit];
            list[0].length -= 9;
            list.push(closed.whole());
            assert_eq!(bench.attempt(&job), [LocalAccess, RemoteDma][culprit], "{action:?}");
            closed.assert_untouched();
        }
    });
}

#[test]
fn qp_accepts_only_the_verbs_that_its_profile_allows() {
    in_both_modes(|bench, plan| {
        for action in VERBS {
            let right = needs(action)[1];
            let ends = bench.connect(plan.with(|profile| profile.accepts = right));
            let job = bench.job(ends, action, LEN);
            bench.run([&job]);

            let ends = bench.connect(plan.with(|profile| profile.accepts = !right));
            let job = bench.job(ends, action, LEN);
            let status = if action == Action::Send { RemoteLength } else { RemoteAccess };
            assert_eq!(bench.attempt(&job), status, "{action:?}");
            job.assert_untouched();
        }
    });
}

#[test]
fn misaligned_atomic_is_an_invalid_request() {
    in_both_modes(|bench, plan| {
        for (action, offset) in [(Action::FetchAdd, 1), (Action::FetchAdd, 2), (Action::CompareSwap, 4)] {
            let (ends, [near, far]) = (bench.connect(plan), [0, 1].map(|nic| bench.buffer(nic, 16)));
            let job = Job::new(ends, action, near, far).narrowed([0, offset], 8);
            assert_eq!(bench.attempt(&job), RemoteLength);
            job.assert_untouched();
        }
    });
}

/// Runs a SEND between two good ones, and checks the statuses of its request and of its receive.
#[track_caller]
fn assert_fails_in_its_turn(bench: &mut Bench, job: &Job, [sent, received]: [Status; 2]) {
    let [before, after] = [(); 2].map(|()| bench.job(job.ends, Action::Send, LEN));
    bench.start([&before, job, &after]);
    assert_eq!(bench.statuses(job.ends[0], Queue::Send), [Good, sent, Flushed]);
    assert_eq!(bench.statuses(job.ends[1], Queue::Receive), [Good, received, Flushed]);
    before.assert_carried_out();
}

#[test]
fn send_that_does_not_fit_its_receive_fails_both_in_their_turn() {
    in_both_modes(|bench, plan| {
        for (len, room) in [(1, 0), (100, 99), (MTU + 1, MTU), (3 * MTU, MTU + 1)] {
            let ends = bench.connect(plan);
            let mut job = bench.job(ends, Action::Send, len);
            job.remote[0].length = room;
            assert_fails_in_its_turn(bench, &job, [RemoteLength; 2]);
            job.far.assert_untouched_outside(job.remote[0]);
        }
    });
}

#[test]
fn receive_with_a_bad_key_fails_both_in_their_turn() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        let mut job = bench.job(ends, Action::Send, LEN);
        job.remote[0].key ^= 1 << 31;
        assert_fails_in_its_turn(bench, &job, [RemoteDma, LocalAccess]);
        job.assert_untouched();
    });
}

#[test]
fn region_deregistered_under_traffic_is_not_touched_again() {
    in_both_modes(|bench, plan| {
        let cases =
            [(Action::Read, 0, LocalAccess), (Action::Read, 1, RemoteAccess), (Action::Send, 1, RemoteDma)];
        for (action, nic, status) in cases {
            let (ends, [near, far]) =
                (bench.connect(plan), [0, 1].map(|nic| bench.paged_buffer(nic, 0, 400 * MTU)));
            let job = Job::new(ends, action, near, far);
            bench.frames();
            bench.start([&job]);
            bench.await_frames(100, |frame| !frame.payload.is_empty());
            let buffer = [&job.near, &job.far][nic];
            bench.drivers[nic].deregister(buffer.region).unwrap();
            bench.rig.capture_dmas(nic);
            assert_eq!(bench.statuses(ends[0], Queue::Send), [status], "{action:?} at NIC {nic}");
            bench.settle();
            assert!(!bench.rig.capture_dmas(nic).iter().any(|dma| buffer.meets(dma)));
        }
    });
}
