mod bench;
mod qp;

use plait_wire::{DATA_OVERHEAD, Vlan};
use proptest::prelude::*;
use rand::Rng;

use self::bench::Bench;
use self::qp::{Qp, work};
use crate::harness::{Lag, Unit, check, cycles, fields, phases};

const QPS: [u16; 4] = [0, 1, 8, 15];
const ROUND_TRIP: u64 = 100;
/// From the choice of an event to its job or its completion.
const STAGES: usize = 8;
/// Bytes that the pacer saves up.
const BURST: u64 = 2048;

fn set_line_rate(unit: &mut Unit, rate: u64) {
    unit.set_fields("tuning_i", &fields().with("line_rate", 16, rate).any("dcqcn", 28));
}

#[test]
fn every_entry_is_sent_at_line_rate_and_completes_once_with_the_status_it_has_earned() {
    let case = (proptest::array::uniform4(work()), 3200..=12_800u64, phases::<8>());
    check("requester", 48, case, |unit, (works, rate, phases)| {
        let (mut bench, mut chances) = (Bench::default(), cycles(&phases).chain(cycles(&phases)));
        let (mut may_send, mut may_complete) = (Lag::new(STAGES), Lag::new(STAGES));
        unit.wipe(16)?;
        set_line_rate(unit, rate);
        unit.set("completion_room_i", true);
        for (number, work) in QPS.into_iter().zip(works) {
            bench.qps.push(Qp::connect(unit, number, work)?);
        }
        while bench.qps.iter().any(|qp| qp.completed < qp.entries.len()) {
            unit.require(unit.cycle() < 60_000, || "entries have not completed".into())?;
            let chances = chances.next().map_or([10, 100, 0, 0, 0, 0, 0, 0], |chances| {
                std::array::from_fn(|at| if at < 2 { chances[at] } else { chances[at] / 2 })
            });
            let [post, answer, lose, no_reads, no_jobs, no_completions, hold_transmit, hold_receive] =
                unit.toss(chances);
            unit.set("now_i", unit.cycle());
            unit.set("read_room_i", !no_reads);
            unit.set("job_room_i", !no_jobs);
            unit.set("completion_room_i", !no_completions);
            unit.set("hold_transmit_i", hold_transmit);
            unit.set("hold_receive_i", hold_receive);
            unit.expect_only_if("read_o", !no_reads)?;
            unit.expect_only_if("job_valid_o", may_send.pass(!no_jobs && !hold_transmit))?;
            unit.expect_only_if("completion_valid_o", may_complete.pass(!no_completions))?;

            if unit.is_set("job_valid_o")? {
                bench.transmit(unit, lose)?;
            }
            if unit.is_set("completion_valid_o")? {
                bench.qps[Bench::named(unit, "completion_o")?].complete(unit)?;
            }
            // The pacer's burst, and the turns that it grants before it has been charged for the first.
            let most = BURST + 4 * (1024 + DATA_OVERHEAD as u64);
            bench.backlog = bench.backlog.saturating_sub(rate);
            unit.require(bench.backlog <= 256 * most, || {
                format!("{} bytes wait for the link", bench.backlog / 256)
            })?;
            bench.serve_fetches(unit, answer)?;
            bench.accept_location(unit)?;
            bench.return_answers_and_faults(unit)?;

            let (at, count) = (unit.noise.random_range(0..QPS.len()), unit.noise.random_range(1..12));
            let order = (post && unit.is_set("order_room_o")?).then(|| bench.qps[at].post(count));
            unit.offer("order_i", "order_item_i", order);
            unit.tick()?;
        }
        Ok(())
    });
}

#[test]
fn replies_and_feedback_use_up_the_time_of_the_link() {
    check("requester", 16, (3200..=12_800u64, any::<bool>(), phases()), |unit, (rate, tagged, phases)| {
        // A charge shows two cycles later.
        let (mut backlog, mut paid) = (0u64, Lag::new(2));
        unit.wipe(16)?;
        set_line_rate(unit, rate);
        unit.set("tagged_i", tagged);
        (0..2).for_each(|_| _ = paid.pass(true));
        for chances in cycles(&phases) {
            let [reply, feedback] = unit.toss(chances).map(|happens| happens && backlog < 256 * 2 * BURST);
            let reply = if reply { unit.noise.random_range(1..4300) } else { 0u64 };
            unit.set("reply_bytes_i", reply);
            unit.set("feedback_sent_i", feedback);
            let feedback = usize::from(feedback) * (DATA_OVERHEAD + usize::from(tagged) * Vlan::LEN);
            backlog = backlog.saturating_sub(rate) + 256 * (reply + feedback as u64);
            unit.expect("paid_o", paid.pass(backlog <= 256 * BURST))?;
            unit.tick()?;
        }
        Ok(())
    });
}
