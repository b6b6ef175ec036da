//! CNPs, and what DCQCN does about them.

use plait_driver::{Action, Counter, Dcqcn};
use plait_wire::Ecn;

use crate::harness::{Bench, End, PAGE, Peer, Seen, at, in_rc, op};

/// Cycles over which a rate is measured.
const INTERVAL: u64 = 4000;

#[test]
fn marked_data_draws_a_cnp_at_most_once_in_a_gap() {
    const GAP: u64 = 3000;
    in_rc(|bench, plan| {
        bench.drivers[1].set_dcqcn(Dcqcn { cnp_gap: GAP as u32, ..Dcqcn::default() }).unwrap();
        let (mut peer, buffer) = (bench.peer(plan), bench.buffer(1, 100));
        let mut indices = 0..;
        let mut cnps = |peer: &Peer, count| {
            for index in indices.by_ref().take(count) {
                peer.send(peer.request_for(op::WRITE_ONLY, index, buffer.whole()), &[7; 100]);
                bench.run_for(100);
            }
            Vec::from_iter(bench.settle().into_iter().filter(|frame| frame.code() == op::CNP))
        };
        assert!(cnps(&peer, 10).is_empty());
        peer.ecn = Ecn::Congested;
        let marked = cnps(&peer, 100);
        assert_eq!(marked.len(), 4);
        assert!(
            marked.windows(2).all(|pair| (GAP - 10..GAP + 200).contains(&(pair[1].cycle - pair[0].cycle)))
        );
        for Seen { headers, bytes, .. } in &marked {
            assert_eq!((headers.qp, headers.psn.get(), bytes[at::BTH_CONGESTION]), (Peer::QP, 0, 0x40));
            assert_eq!((bytes.len(), &bytes[54..70]), (74, &[0; 16][..]));
        }
        assert_eq!(bench.count(1, Counter::TxCnps), 4);
    });
}

/// The share of line rate, in percent, at which a QP sends payload over the next interval.
fn rate(bench: &mut Bench, receiver: End) -> u64 {
    let number = bench.drivers[receiver.nic].endpoint(receiver.qp).unwrap().qp;
    bench.frames();
    bench.run_for(INTERVAL);
    let frames =
        bench.frames().into_iter().filter(|frame| frame.nic != receiver.nic && frame.headers.qp == number);
    let bytes = frames.map(|frame| frame.payload.len() as u64).sum::<u64>();
    100 * bytes / (50 * INTERVAL)
}

/// Has the network mark the next data packet, and waits until the CNP has had its effect.
fn mark_one(bench: &mut Bench) {
    let mut is_first = true;
    bench.intercept(move |frame| {
        if !frame.payload.is_empty() && std::mem::take(&mut is_first) {
            plait_wire::mark_congestion(&mut frame.bytes);
        }
        true
    });
    bench.await_frames(1, |frame| frame.code() == op::CNP);
    bench.run_for(2000);
}

fn cnps_cut_the_rate_and_it_recovers(action: Action) {
    const PERIOD: u32 = 8000;
    in_rc(|bench, plan| {
        let dcqcn = Dcqcn { cnp_gap: 1000, period: PERIOD, step: 255 };
        bench.drivers.iter_mut().for_each(|driver| driver.set_dcqcn(dcqcn).unwrap());
        bench.intercept(|_| true);
        let ends = bench.connect(plan.mtu(PAGE));
        let (job, receiver) = (bench.job(ends, action, 6 << 20), ends[usize::from(action != Action::Read)]);
        bench.start([&job]);
        bench.run_for(2000);
        let full = rate(bench, receiver);
        assert!(full >= 90, "{full}%");

        for expected in [45..=52, 22..=27] {
            mark_one(bench);
            let cut = rate(bench, receiver);
            assert!(expected.contains(&cut), "{cut}%");
        }
        // Fast recovery leads back to the rate before the last cut, and additive steps go on from there.
        let rates = [(); 8].map(|()| {
            bench.run_for(2 * u64::from(PERIOD) - INTERVAL);
            rate(bench, receiver)
        });
        assert!(rates.windows(2).all(|pair| pair[1] + 2 >= pair[0]), "{rates:?}");
        assert!((35..=50).contains(&rates[0]) && rates[7] > 60, "{rates:?}");
        assert_eq!(bench.count(1 - receiver.nic, Counter::RxCnps), 2);
        bench.finish(&job);
    });
}

#[test]
fn cnps_cut_the_rate_of_requests_and_it_recovers() {
    cnps_cut_the_rate_and_it_recovers(Action::Write);
}

#[test]
fn cnps_cut_the_rate_of_read_responses_and_it_recovers() {
    cnps_cut_the_rate_and_it_recovers(Action::Read);
}

#[test]
fn rate_returns_to_the_full_line_and_other_qps_never_left_it() {
    in_rc(|bench, plan| {
        bench.drivers[0].set_dcqcn(Dcqcn { period: 5000, ..Dcqcn::default() }).unwrap();
        bench.intercept(|_| true);
        let [cut, other] = [(); 2].map(|()| bench.connect(plan.mtu(PAGE)));
        let time = |bench: &mut Bench, ends| {
            let job = bench.job(ends, Action::Write, 64 * PAGE);
            bench.run([&job])
        };
        let full = time(bench, cut);
        let job = bench.job(cut, Action::Write, 16 * PAGE);
        bench.start([&job]);
        mark_one(bench);
        bench.finish(&job);
        assert!(time(bench, cut) > full + full / 4);
        assert!(time(bench, other).abs_diff(full) <= full / 50);
        let job = bench.job(cut, Action::Write, 512 * PAGE);
        bench.run([&job]);
        assert!(time(bench, cut).abs_diff(full) <= full / 50);
    });
}
