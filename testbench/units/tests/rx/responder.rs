use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_transport::{Arrival, Completed, Receiver};
use plait_wire::host::{Counter, CounterSet, ReceiveEntry};
use plait_wire::{Immediate, Psn, Stamp, Timestamp, Write};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use rand::Rng;

use crate::harness::layout::{self, Kind};
use crate::harness::memory::{self, REMOTE_KEY};
use crate::harness::{Fields, Lag, Outcome, Unit, check, cycles, fields, phases};
use crate::transport::bench::{Build, Connection, Half, usual_settings};

const QPS: [u16; 4] = [0, 1, 8, 15];
/// From the head of a queue to the placement.
const STAGES: usize = 8;

struct Qp {
    connection: Connection,
    receiver: Receiver,
    flushed: bool,
    cumulative: Psn,
    tail: u16,
}

struct Placement {
    fields: Fields,
    of_arrival: bool,
    counter: Option<Counter>,
}

#[derive(Default)]
struct Bench {
    qps: [Option<Qp>; 16],
    due: VecDeque<Placement>,
}

/// A placement that writes nothing and answers nothing.
fn silent(qp: u16, rows: u8, connect: bool, completed: Option<Completed>, cq: u16) -> Fields {
    let writes = fields().any("address", 64).with("len", 13, 0u8).any("immediate", 1).with("rows", 7, rows);
    let writes = writes.with("has_entry", 1, false).any("entry", 128);
    let sequel = fields().with("qp", 13, qp).with("connect", 1, connect).with("reply", 1, false);
    writes.and(sequel).any("answer", 246).and(layout::completed(completed, cq))
}

impl Bench {
    fn order(&mut self, qp: u16, kind: Kind, connection: Connection) -> Fields {
        let place = &mut self.qps[usize::from(qp)];
        let (kind, connects) = if place.is_none() { (Kind::Connect, true) } else { (kind, false) };
        let Connection { settings, first, .. } = connection;
        let state = place.get_or_insert_with(|| {
            let receiver = Receiver::new(&settings, first);
            Qp { connection, receiver, flushed: false, cumulative: first, tail: first.first_entry() }
        });
        if kind == Kind::Posted {
            state.tail = state.tail.wrapping_add(8);
            state.receiver.post(state.tail);
        }
        state.flushed |= kind == Kind::Flush;
        let completed = state.flushed.then(|| state.receiver.flush()).flatten();
        if connects || completed.is_some() {
            let fields = silent(qp, 0, connects, completed, state.connection.cq);
            self.due.push_back(Placement { fields, of_arrival: false, counter: None });
        }
        let order = layout::order(kind, qp, (kind == Kind::Posted).then_some(state.tail));
        place.take_if(|_| kind == Kind::Reset);
        order
    }

    fn arrival(&mut self, unit: &mut Unit) -> Fields {
        let qp = QPS[unit.noise.random_range(0..QPS.len())];
        let [probe, stale, has_immediate, linked, marked, resend] = unit.toss([10, 5, 30, 70, 20, 20]);
        let state = self.qps[usize::from(qp)].as_mut();
        let (near, tail, epoch) = state.as_ref().map_or_else(Default::default, |state| {
            (state.cumulative, state.tail, state.connection.epoch ^ u8::from(stale))
        });
        let psn = near + unit.noise.random_range(0..4) - 1;
        let link = linked.then(|| psn - unit.noise.random_range(0..4));
        let (port, sent, held, value) = unit.noise.random();
        let stamp =
            Stamp { slot: unit.noise.random_range(0..16), port, sent: Timestamp::new(sent), held, resend };
        let payload = if probe { 0 } else { unit.noise.random_range(0..300u32).saturating_sub(30) };
        let offset = 256 * unit.noise.random_range(0..3);
        let length = offset + payload + if has_immediate { 0 } else { unit.noise.random_range(0..1000) };
        let (key, address, permitted) = memory::target(unit, REMOTE_KEY, length);
        let entry = tail.wrapping_sub(unit.noise.random_range(0..4));
        let immediate = has_immediate.then_some(Immediate { value, entry });
        let write = (!probe).then_some(Write { address, key, length, offset, immediate });
        let (since, rows) = (unit.cargo("since", 24), unit.noise.random_range(0..66u8));

        let mut due = Placement {
            fields: silent(qp, rows, false, None, 0),
            of_arrival: true,
            counter: Some(Counter::RxStale),
        };
        if let Some(state) = state.filter(|state| !state.flushed && !stale) {
            let verdict =
                state.receiver.receive(&Arrival { psn, link, resend, marked, write, payload, permitted });
            let Connection { ring_base, ring_log_size, cq, .. } = state.connection;
            let (len, has_entry) = (if verdict.place { payload } else { 0 }, verdict.place && has_immediate);
            let entry = fields()
                .with("entry_address", 64, memory::entry_address(ring_base, ring_log_size, entry))
                .with("entry", 64, u64::from_le_bytes(ReceiveEntry { length, immediate: value }.to_bytes()));
            state.cumulative = verdict.feedback.cumulative;
            due.counter = verdict.counter;
            due.fields = fields()
                .maybe("address", 64, (len > 0).then(|| memory::bus_address(address, offset)))
                .with("len", 13, len)
                .with("immediate", 1, has_immediate && !probe)
                .with("rows", 7, rows)
                .with("has_entry", 1, has_entry)
                .and(entry.only_if(has_entry))
                .with("qp", 13, qp)
                .with("connect", 1, false)
                .with("reply", 1, true)
                .and(layout::label(psn, stamp, verdict.lost))
                .and(since.clone())
                .and(layout::feedback(verdict.feedback))
                .and(layout::completed(verdict.completed, cq));
        }
        self.due.push_back(due);
        let arrival = layout::arrival(epoch, layout::label(psn, stamp, link), marked, write, payload);
        fields().with("qp", 13, qp).and(arrival).and(since).with("rows", 7, rows)
    }

    /// Lets the queued orders and new arrivals through, until all are done.
    fn run(&mut self, unit: &mut Unit, chances: impl Iterator<Item = [u32; 3]>) -> Outcome {
        let (mut had_room, mut was_held) = (Lag::new(STAGES), Lag::new(STAGES));
        for (cycle, chances) in chances.map(Some).chain(repeat_n(None, 1000)).enumerate() {
            let [arrive, room, hold] = unit.toss(chances.unwrap_or([0, 100, 0]));
            // At first there is no room, so that arrivals wait beside the orders.
            let room = room && cycle >= 4;
            unit.set("placement_room_i", room);
            unit.set("hold_i", hold);
            let held = was_held.pass(hold) && self.due.front().is_some_and(|next| next.of_arrival);
            unit.expect_only_if("placement_valid_o", had_room.pass(room) && !held)?;
            let placement = unit.take("placement_valid_o", &mut self.due)?;
            placement
                .iter()
                .try_for_each(|placement| unit.expect_fields("placement_o", &placement.fields))?;
            let counter = placement.and_then(|placement| placement.counter);
            unit.expect_fields(
                "counts_o",
                &layout::counts(counter.map(CounterSet::from).unwrap_or_default()),
            )?;

            let arrival = (arrive && unit.is_set("arrival_room_o")?).then(|| self.arrival(unit));
            unit.offer("arrival_i", "arrival_item_i", arrival);
            unit.tick()?;
        }
        unit.set("placement_room_i", false);
        unit.require(self.due.is_empty(), || format!("{} placements were lost", self.due.len()))?;
        unit.expect("orders_idle_o", true)
    }
}

#[test]
fn orders_go_first_and_each_arrival_is_placed_and_answered_as_the_model_says() {
    let connection = Connection::any(usual_settings(Build { bitmap: 64, slots: 4 }));
    let kind = prop_oneof![4 => Just(Kind::Posted), 1 => select(&[Kind::Connect, Kind::Flush, Kind::Reset])];
    let round = (connection, proptest::array::uniform4(option::weighted(0.9, kind)), phases());
    check("responder", 16, vec(round, 1..8), |unit, rounds| {
        let mut bench = Bench::default();
        unit.wipe(16)?;
        memory::load_regions(unit)?;
        for (connection, kinds, phases) in rounds {
            unit.set_fields("settings_i", &connection.fields(Half::Receiver).any("cap", 20));
            for (qp, kind) in QPS.into_iter().zip(kinds) {
                unit.offer("order_i", "order_item_i", kind.map(|kind| bench.order(qp, kind, connection)));
                unit.tick()?;
            }
            unit.set("order_i", false);
            unit.expect("orders_idle_o", kinds == [None; 4])?;
            bench.run(unit, cycles(&phases))?;
        }
        Ok(())
    });
}
