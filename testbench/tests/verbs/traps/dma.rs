//! Where DMAs start and end.

use plait_driver::{Action, DmaMemory, Domain, Memory, Rights, Segment, Status};
use plait_testbench::Dma;

use crate::harness::{Bench, COPIES, Job, MTU, PAGE, VERBS, in_both_modes};

/// Runs a job, and returns the DMAs of both NICs.
fn dmas_of(bench: &mut Bench, job: &Job) -> [Vec<Dma>; 2] {
    (0..2).for_each(|nic| drop(bench.rig.capture_dmas(nic)));
    bench.run([job]);
    [0, 1].map(|nic| bench.rig.capture_dmas(nic))
}

/// The lengths of its payload's DMAs at each end.
fn lengths_of(bench: &mut Bench, job: &Job) -> [Vec<u32>; 2] {
    let [near, far] = dmas_of(bench, job);
    [job.near.lengths(&near), job.far.lengths(&far)]
}

#[test]
fn range_that_overflows_64_bits_is_an_access_error_with_no_dma() {
    in_both_modes(|bench, plan| {
        for action in [Action::Write, Action::Read, Action::FetchAdd] {
            let ends = bench.connect(plan);
            // The region starts at zero, so the wrapped end lies inside it.
            let mut job = bench.job(ends, action, 100);
            let bus_address = bench.rig.host(1).allocate(4096).unwrap();
            let memory = Memory { start: 0, bus_address, len: 4096 };
            let region = bench.drivers[1].register_in(Domain(0), memory, Rights::all());
            job.remote[0] =
                Segment { address: u64::MAX - 7, key: region.unwrap().at(0).key, ..job.remote[0] };
            bench.rig.capture_dmas(1);
            assert_eq!(bench.attempt(&job), Status::RemoteAccess, "{action:?}");
            assert_eq!(bench.rig.capture_dmas(1), [], "{action:?}");
            job.assert_untouched();
        }
    });
}

#[test]
fn packets_and_dmas_split_a_message_at_the_same_points() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        for action in COPIES {
            for parts in [&[MTU - 1][..], &[MTU], &[MTU, 1], &[MTU, MTU]] {
                let job = bench.job(ends, action, parts.iter().sum());
                assert_eq!(lengths_of(bench, &job), [parts; 2], "{action:?}");
                let payloads = bench.frames().into_iter().map(|frame| frame.payload.len() as u32);
                assert_eq!(Vec::from_iter(payloads.filter(|&len| len > 0)), parts, "{action:?}");
            }
        }
    });
}

#[test]
fn dma_at_a_page_edge_neither_crosses_it_nor_adds_a_request() {
    let cases = [(0, &[PAGE][..]), (PAGE - 64, &[64]), (PAGE - 1, &[1, 1]), (1, &[PAGE - 1, 1])];
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan.mtu(PAGE));
        for action in COPIES {
            for (skew, parts) in cases {
                let [near, far] = [0, 1].map(|nic| bench.paged_buffer(nic, skew, parts.iter().sum()));
                let job = Job::new(ends, action, near, far);
                assert_eq!(lengths_of(bench, &job), [parts; 2], "{action:?} from {skew}");
            }
        }
    });
}

#[test]
fn buffer_that_fills_exactly_on_a_burst_edge_is_not_overrun() {
    in_both_modes(|bench, plan| {
        let ends = bench.connect(plan);
        for action in COPIES {
            let jobs = [64, 128, MTU, PAGE, 2 * PAGE].map(|len| bench.job(ends, action, len));
            bench.run(&jobs);
            bench.settle();
            jobs.iter().for_each(Job::assert_carried_out);
        }
    });
}

#[test]
fn each_page_of_a_region_that_is_scattered_on_the_bus_is_translated() {
    in_both_modes(|bench, plan| {
        for mtu in [MTU, PAGE] {
            let ends = bench.connect(plan.mtu(mtu));
            for action in VERBS {
                let [near, far] =
                    [(0, 1001), (1, 3000)].map(|(nic, skew)| bench.paged_buffer(nic, skew, 30_001));
                let mut job = Job::new(ends, action, near, far);
                if action.is_atomic() {
                    // The word ends a page, and the result lies across two.
                    job = job.narrowed([2 * PAGE - 1004, 3 * PAGE - 3008], 8);
                }
                for dma in dmas_of(bench, &job).concat() {
                    let end = dma.address % u64::from(PAGE) + u64::from(dma.len);
                    assert!(end <= PAGE.into() || !(job.near.meets(&dma) || job.far.meets(&dma)), "{dma:x?}");
                }
            }
        }
    });
}
