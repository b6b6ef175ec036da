//! Every verb moves the right bytes, whatever its size, its segments and the framing.

use plait_driver::{Action, Counter, Mode, Queue, Segment, Status, Vlan, Work};
use plait_fabric::{Faults, Link, Time};
use plait_testbench::Setup;

use crate::harness::{Bench, Buffer, COPIES, Job, MTU, Plan, VERBS, in_both_modes, on_bench};
use crate::system::{SHORT, setup};

const VLAN: Vlan = Vlan(0x6abc);

fn every_verb_at_every_mtu(bench: &mut Bench, plan: Plan, vlan: Option<Vlan>) {
    bench.drivers.iter_mut().for_each(|driver| driver.set_vlan(vlan).unwrap());
    for mtu in [256, 512, 1024, 2048, 4096] {
        let ends = bench.connect(plan.mtu(mtu));
        for &action in Action::ALL {
            let lens = if action.is_atomic() { &[8][..] } else { &[0, 1, 3, mtu - 1, mtu, mtu + 1, 3 * mtu] };
            // The two ends have different alignments, but the word of an atomic has none to choose.
            let offsets = |len| [len % 61, if action.is_atomic() { 0 } else { len % 67 }];
            let job = |&len| {
                let [near, far] = [0, 1].map(|nic| bench.buffer(nic, len + 70));
                Job::new(ends, action, near, far).narrowed(offsets(len), len)
            };
            let jobs = Vec::from_iter(lens.iter().map(job));
            bench.run(&jobs);
        }
        let frames = bench.frames();
        assert!(frames.iter().all(|frame| Vlan::of(&frame.bytes) == vlan));
        assert_eq!(frames.iter().map(|frame| frame.payload.len()).max(), Some(mtu as usize));
        assert!(frames.iter().all(|frame| frame.headers.opcode.is_rc() == plan.is_rc()));
    }
    assert_eq!(bench.count(0, Counter::TxResends), 0);
}

#[test]
fn every_verb_works_at_every_mtu() {
    in_both_modes(|bench, plan| every_verb_at_every_mtu(bench, plan, None));
}

#[test]
fn every_verb_works_at_every_mtu_on_a_vlan() {
    in_both_modes(|bench, plan| every_verb_at_every_mtu(bench, plan, Some(VLAN)));
}

#[test]
fn nic_takes_only_the_frames_of_its_vlan_whatever_their_priority() {
    let cases = [
        ([Some(VLAN), Some(Vlan(VLAN.id()))], Status::Ok),
        ([Some(VLAN), Some(Vlan(VLAN.0 ^ 0x800))], Status::RetryExceeded),
        ([Some(VLAN), None], Status::RetryExceeded),
        ([None, Some(VLAN)], Status::RetryExceeded),
    ];
    in_both_modes(|bench, plan| {
        for (vlans, status) in cases {
            (0..2).for_each(|nic| bench.drivers[nic].set_vlan(vlans[nic]).unwrap());
            let ends = bench.connect(plan.impatient().set(|settings| settings.retry_limit = 0));
            let (job, foreign) = (bench.job(ends, Action::Write, 100), bench.count(1, Counter::RxForeign));
            assert_eq!(bench.attempt(&job), status, "{vlans:x?}");
            assert_eq!(bench.count(1, Counter::RxForeign) > foreign, status != Status::Ok);
        }
    });
}

/// Segments of these lengths, last first in the buffer, with odd gaps between them.
fn scattered(buffer: &Buffer, lengths: [u32; 4]) -> Vec<Segment> {
    let after = |index: usize| lengths[index + 1..].iter().map(|length| length + 13).sum::<u32>();
    (0..4).map(|index| buffer.segment(5 + after(index), lengths[index])).collect()
}

#[test]
fn four_odd_segments_are_gathered_and_scattered() {
    let lists = [[1, 1, 1, 1], [3, 61, 1, 955], [1023, 1, 1025, 4099], [0, 2049, 0, 7], [5001, 63, 65, 1]];
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        for (action, is_paged) in COPIES.into_iter().flat_map(|action| [(action, false), (action, true)]) {
            let jobs = lists.map(|lengths| {
                let buffer = |nic| {
                    if is_paged { bench.paged_buffer(nic, 4000, 7000) } else { bench.buffer(nic, 7000) }
                };
                let [near, far] = [0, 1].map(buffer);
                let mut job = Job::new(ends, action, near, far).narrowed([0, 3], lengths.iter().sum());
                job.local = scattered(&job.near, lengths);
                if action == Action::Send {
                    let [a, b, c, d] = lengths;
                    job.remote = scattered(&job.far, [d, a, c, b + 100]);
                }
                job
            });
            bench.run(&jobs);
        }
    });
}

#[test]
fn segments_may_lie_in_different_regions() {
    in_both_modes(|bench, plan| {
        let [a, b] = bench.connect(plan);
        let sources = [701, 5, 1500, 33].map(|len| bench.buffer(0, len));
        let sinks = [9, 1999, 1, 230].map(|len| bench.buffer(1, len));
        bench.post_buffer(b, 0, &sinks.each_ref().map(Buffer::whole));
        bench.submit(a, &[Work::send(0, &sources.each_ref().map(Buffer::whole))]);
        assert_eq!(bench.statuses(b, Queue::Receive), [Status::Ok]);
        let mut bytes = sources.iter().flat_map(|source| source.gather(&[source.whole()]));
        for sink in &sinks {
            sink.assert_holds(
                &[sink.whole()],
                &Vec::from_iter(bytes.by_ref().take(sink.whole().length as usize)),
            );
        }
    });
}

#[test]
fn compare_swap_that_does_not_match_changes_nothing_and_fetches_the_word() {
    in_both_modes(|bench, plan| {
        let [end, _] = bench.connect(plan);
        let (result, word) = (bench.buffer(0, 16), bench.buffer(1, 8));
        let swap =
            |at, bit: u32| Work::compare_swap(0, result.at(at), word.at(0), word.word(0) ^ 1 << bit, 0);
        bench.submit(end, &[swap(0, 0), swap(8, 63)]);
        assert_eq!(bench.statuses(end, Queue::Send), [Status::Ok; 2]);
        assert_eq!([result.word(0), result.word(8)], [word.word(0); 2]);
        word.assert_untouched();
    });
}

#[test]
fn both_modes_share_a_faulty_network_in_both_directions() {
    let faults = Faults { loss: 0.02, duplicate: 0.02, jitter: Time::from_ns(200), ..Faults::default() };
    let setup = Setup { paths: vec![Link { faults, ..SHORT }; 4], stall: 0.1, ..setup() };
    on_bench(&setup, Mode::Multipath, |bench, plan| {
        let connections = [plan, Plan::of(Mode::Rc)].map(|plan| bench.connect(plan.impatient()));
        let directions = connections.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]);
        let batches =
            Vec::from_iter(directions.map(|ends| VERBS.map(|action| bench.job(ends, action, 40 * MTU))));
        batches.iter().for_each(|jobs| bench.start(jobs));
        for job in batches.iter().flatten() {
            bench.finish(job);
        }
        assert!(bench.rig.wire_stats().dropped > 0);
    });
}
