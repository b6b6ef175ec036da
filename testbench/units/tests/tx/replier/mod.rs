mod bench;

use plait_wire::Mtu;
use plait_wire::host::{Counter, CounterSet};
use proptest::prelude::*;
use rand::Rng;

use self::bench::Bench;
use crate::harness::{Lag, check, cycles, layout, phases};

const QPS: [u16; 4] = [0, 1, 8, 15];
const POOL: usize = 512;
/// With more items than this in the pool, multipath responses are marked.
const CROWD: usize = 64;
/// The packets of an RC READ that leave in one turn.
const TURN: usize = 16;
/// From the choice of an item to its job.
const STAGES: usize = 3;
/// Bytes that a rate limiter saves up.
const BURST: u64 = 4096;

#[test]
fn replies_of_a_qp_leave_in_order_unless_it_is_reset_or_its_requester_has_gone_back() {
    check("replier", 64, (any::<[bool; 4]>(), phases()), |unit, (rc, phases)| {
        let (mut bench, mut may_send, mut may_read) =
            (Bench::new(unit, rc)?, Lag::new(STAGES), Lag::new(STAGES));
        for chances in cycles(&phases).chain(cycles(&phases)) {
            let ([push, paid, room, free], [cancel]) = (unit.toss(chances), unit.toss([3]));
            unit.set("paid_i", paid);
            unit.set("job_room_i", room);
            unit.set("hold_i", !free);
            unit.expect_only_if("job_valid_o", may_send.pass(room && free))?;
            let (sent, paid) = (bench.accept(unit)?, may_read.pass(paid));
            unit.require(paid || !sent.is_some_and(|(_, reply, _)| reply.reads()), || {
                "bytes are unpaid".into()
            })?;
            let counted = sent.map(|_| CounterSet::from(Counter::TxReplies));
            unit.expect_fields("counts_o", &layout::counts(counted.unwrap_or_default()))?;

            let qp = unit.pick(&QPS);
            let push = push && unit.is_set("room_o")? && bench.qps[usize::from(qp)].due.len() < 40;
            let owed = push.then(|| if cancel { bench.cancel(qp) } else { bench.any(unit, qp) });
            Bench::tick(unit, owed)?;
        }
        ["paid_i", "job_room_i"].into_iter().for_each(|port| unit.set(port, true));
        unit.set("hold_i", false);
        bench.drain(unit, [].into_iter())?;
        (0..100).try_for_each(|_| bench.accept(unit).and_then(|_| Bench::tick(unit, None)))?;
        unit.expect("idle_o", true)
    });
}

#[test]
fn long_reads_take_turns_of_sixteen_packets() {
    check("replier", 4, 3..20u32, |unit, turns| {
        let (mut bench, mtu) = (Bench::new(unit, [true; 4])?, Mtu::from_code(unit.noise.random_range(0..5)));
        let reads = QPS.map(|qp| bench.read(unit, qp, mtu, turns * TURN as u32 * mtu.bytes()));
        let order: Vec<_> = bench.drain(unit, reads.into_iter())?.iter().map(|(job, ..)| job.qp).collect();
        let fair = QPS.iter().flat_map(|&qp| [qp; TURN]).cycle().take(order.len());
        prop_assert_eq!(Vec::from_iter(fair), order);
        Ok(())
    });
}

#[test]
fn responses_keep_to_the_rate_of_their_qp_and_hold_up_no_other() {
    check("replier", 8, (0..5u32, 1000..6000u16), |unit, (mtu, rate)| {
        let (mut bench, mtu) = (Bench::new(unit, [true; 4])?, Mtu::from_code(mtu));
        Bench::set_rate(unit, QPS[0], Some(rate))?;
        let reads = [(QPS[0], 100_000), (QPS[1], 8 * mtu.bytes())]
            .map(|(qp, length)| bench.read(unit, qp, mtu, length));
        let (start, mut bytes_before) = (unit.cycle(), 0u64);
        let cycles_for = |bytes: u64| 256 * bytes / u64::from(rate);
        for (job, bytes, cycle) in bench.drain(unit, reads.into_iter())? {
            if job.qp == QPS[0] {
                prop_assert!(cycle - start >= cycles_for(bytes_before.saturating_sub(BURST)), "too fast");
                prop_assert!(cycle - start <= cycles_for(bytes_before) + 16, "too slow");
                bytes_before += bytes;
            } else {
                prop_assert!(cycle - start < 100, "the other QP is held up");
            }
        }
        Ok(())
    });
}

#[test]
fn each_qp_gets_half_the_free_places_and_a_crowded_pool_marks_multipath_responses() {
    check("replier", 4, (any::<bool>(), 1..40usize), |unit, (rc, excess)| {
        let (mut bench, mut overruns) = (Bench::new(unit, [rc; 4])?, 0);
        // The last 64 go one to a QP.
        let shares = QPS.into_iter().zip([POOL / 2, POOL / 4, POOL / 8, 1]);
        unit.set("hold_i", true);
        for qp in shares.clone().flat_map(|(qp, share)| vec![qp; share + excess]) {
            let mut owed = Some(bench.read(unit, qp, Mtu::MAX, 1));
            while owed.is_some() || !unit.is_set("idle_o")? {
                unit.require(unit.cycle() < 20_000, || "a full pool blocks the way in".into())?;
                unit.expect("job_valid_o", false)?;
                overruns +=
                    usize::from(unit.get("counts_o")? == CounterSet::from(Counter::ReplyOverruns).bits());
                Bench::tick(unit, owed.take())?;
            }
        }
        prop_assert_eq!(overruns, QPS.len() * excess);
        shares.for_each(|(qp, share)| bench.qps[usize::from(qp)].due.truncate(share));
        unit.set("hold_i", false);
        for (waiting, (job, ..)) in (1..).zip(bench.drain(unit, [].into_iter())?.iter().rev()) {
            prop_assert_eq!(job.marked, !rc && waiting > CROWD, "with {} in the pool", waiting);
        }
        (0..20).try_for_each(|_| bench.accept(unit).and_then(|_| Bench::tick(unit, None)))
    });
}
