use std::collections::VecDeque;

use rand::Rng;

use crate::harness::{Fields, Outcome, Unit, check, cycles, fields, layout, phases};

const QPS: u8 = 16;
/// In the order of the fields of `queues_t`.
const HEADS: [&str; 3] = ["pull_qp_o", "repair_qp_o", "fresh_qp_o"];

type Turns = [bool; 3];

#[derive(Clone, Copy, Default)]
struct Event {
    qp: u8,
    connect: bool,
    served: Turns,
    wanted: Turns,
}

fn turns([pull, repair, fresh]: Turns) -> Fields {
    fields().with("pull", 1, pull).with("repair", 1, repair).with("fresh", 1, fresh)
}

fn pipe(wipe: Option<u8>, stages: &VecDeque<Option<Event>>) -> Fields {
    let stages = stages.iter().map(|stage| stage.map(|event| (event.qp.into(), event.connect)));
    layout::pipe(wipe.map(u16::from), stages)
}

#[derive(Default)]
struct Queue {
    /// With the cycle from which each can be granted its turn.
    waiting: VecDeque<(u8, u64)>,
    /// From its wish until its turn reaches s7.
    standing: [bool; QPS as usize],
}

impl Queue {
    fn head(&self, now: u64) -> Option<u8> {
        self.waiting.front().filter(|&&(_, ready)| ready <= now).map(|&(qp, _)| qp)
    }

    fn retire(&mut self, now: u64, qp: u8, [popped, served, wanted]: [bool; 3]) {
        let latency = if self.waiting.is_empty() { 1 } else { 3 };
        self.waiting.drain(..usize::from(popped));
        let stands = self.standing[usize::from(qp)] && !served;
        self.waiting.extend((wanted && !stands).then_some((qp, now + latency)));
        self.standing[usize::from(qp)] = stands || wanted;
    }
}

fn expect_heads(unit: &mut Unit, heads: [Option<u8>; 3]) -> Outcome {
    unit.expect_fields("valid_o", &turns(heads.map(|head| head.is_some())))?;
    HEADS.into_iter().zip(heads).try_for_each(|(port, head)| head.map_or(Ok(()), |qp| unit.expect(port, qp)))
}

#[test]
fn qp_stands_in_each_queue_at_most_once_and_is_served_in_order() {
    check("turns", 64, phases(), |unit, phases| {
        let (mut stages, mut queues) = (VecDeque::from([None::<Event>; 8]), <[Queue; 3]>::default());
        for qp in 0..QPS {
            unit.set_fields("pipe_i", &pipe(Some(qp), &stages));
            unit.tick()?;
        }
        for chances in cycles(&phases) {
            let [grant_pull, grant_repair, grant_fresh, other, wanted @ ..] = unit.toss::<7>(chances);
            let heads = [0, 1, 2].map(|urgency| queues[urgency].head(unit.cycle()));
            expect_heads(unit, heads)?;

            let turn = |qp, served| Event { qp, connect: false, served, wanted };
            let (qp, [connect]) = (unit.noise.random_range(0..QPS), unit.toss([10]));
            let candidates = [
                heads[1].filter(|_| grant_repair).map(|qp| turn(qp, [false, true, false])),
                heads[0].filter(|_| grant_pull).map(|qp| turn(qp, [true, false, false])),
                heads[2].filter(|_| grant_fresh).map(|qp| turn(qp, [false, false, true])),
                other.then(|| {
                    if connect { Event { qp, connect, ..Event::default() } } else { turn(qp, [false; 3]) }
                }),
            ];
            let may_enter =
                |event: &Event| stages.iter().skip(2).flatten().all(|inside| inside.qp != event.qp);
            let entering = candidates.into_iter().flatten().find(may_enter);
            let popped = entering.unwrap_or_default().served;

            unit.set_fields("pipe_i", &pipe(None, &stages));
            let Event { qp, served, wanted, .. } = stages.pop_front().flatten().unwrap_or_default();
            stages.push_back(entering);
            unit.set_fields("s7_served_i", &turns(served));
            unit.set_fields("s7_wanted_i", &turns(wanted));
            unit.set_fields("pop_i", &turns(popped));
            for (urgency, queue) in queues.iter_mut().enumerate() {
                queue.retire(unit.cycle(), qp, [popped, served, wanted].map(|turns| turns[urgency]));
            }
            unit.tick()?;
        }
        Ok(())
    });
}
