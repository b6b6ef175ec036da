use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_transport::Delivery;
use plait_wire::host::{Counter, CounterSet};
use plait_wire::{Headers, Operation, Stamp, Ticks, Timestamp};
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use rand::Rng;

use super::bench::arrivals::{extent, shape};
use super::bench::layout::{Extent, extra, operands};
use super::bench::regions::{self, DOMAIN};
use crate::harness::layout::{self, Kind};
use crate::harness::{Fields, Lag, Outcome, Unit, check, cycles, fields, phases};
use crate::transport::bench::layout::{arrival, carried, label, ruling, sighting};
use crate::transport::bench::listener::{Listener, Verdict};

use crate::transport::bench::{Build, Connection, Half, open_policy, usual_settings};

const QPS: [u16; 4] = [0, 1, 8, 15];
/// From the head of a queue to the placement.
const STAGES: usize = 8;
const CNP_GAP: Ticks = 1 << 19;

struct Placement {
    fields: Fields,
    extent: Extent,
    /// Of an arrival.
    operation: Option<Operation>,
    qp: u16,
    counters: CounterSet,
}

struct Bench {
    qps: [Listener; 16],
    /// What the sender has yet to say of the responses that have arrived.
    located: VecDeque<Fields>,
    due: VecDeque<Placement>,
    /// Atomics are refused.
    busy: bool,
}

/// `sequel_t`. `packet` has its operation, its label and its time.
fn sequel(qp: u16, verdict: &Verdict, packet: Fields) -> Fields {
    fields()
        .with("qp", 13, qp)
        .with("connect", 1, verdict.connects)
        .with("cancel", 1, verdict.cancels)
        .with("closing", 1, true)
        .with("mishap", 2, 0u8)
        .and(verdict.mode())
        .and(packet)
        .and(verdict.context())
        .and(ruling(&verdict.ruling, verdict.heard.is_some()))
        .and(verdict.completed())
}

impl Bench {
    fn order(&mut self, qp: u16, mut kind: Kind, connection: Connection) -> Fields {
        let listener = &mut self.qps[usize::from(qp)];
        if !listener.is_connected() {
            (kind, listener.connection) = (Kind::Connect, connection);
        }
        self.obey(qp, kind)
    }

    fn obey(&mut self, qp: u16, kind: Kind) -> Fields {
        let listener = &mut self.qps[usize::from(qp)];
        listener.tail = listener.tail.wrapping_add(if kind == Kind::Posted { 8 } else { 0 });
        let verdict = listener.order(kind);
        if verdict.connects || verdict.cancels || verdict.ruling.completed.is_some() {
            let packet = layout::operation(Operation::Probe).any("label and since", 126);
            let fields = fields().any("start", 7).with("rows", 7, 0u8).any("immediate", 1);
            let fields =
                fields.and(verdict.epilogue()).any("operands", 128).and(sequel(qp, &verdict, packet));
            let (extent, counters) = Default::default();
            self.due.push_back(Placement { fields, extent, operation: None, qp, counters });
        }
        layout::order(kind, qp, (kind == Kind::Posted).then_some(listener.tail))
    }

    fn arrival(&mut self, unit: &mut Unit) -> Fields {
        let qp = unit.pick(&QPS);
        let listener = &mut self.qps[usize::from(qp)];
        let shape = shape(unit, listener);
        let plain = shape.headers(listener, shape.base(listener) + shape.ahead as u32);
        let (port, sent, held, immediate, [operand, compare, original]) = unit.noise.random();
        let (slot, since) = (unit.noise.random_range(0..16), Timestamp::new(unit.noise.random()));
        let stamp = Stamp { slot, port, sent: Timestamp::new(sent), held, ..plain.stamp };
        let headers = &Headers { stamp, immediate, operand, compare, original, ..plain };
        let (Headers { opcode, psn, offset, address, .. }, payload) = (*headers, shape.payload());
        let delivery = Delivery {
            headers,
            payload,
            marked: shape.marked,
            trimmed: false,
            rights: !shape.forbidden,
            sighting: shape.sighting(listener, headers),
            busy: self.busy,
            since,
            cnp_gap: CNP_GAP,
        };
        let (verdict, operation) = (listener.packet(&delivery), opcode.operation());
        if operation.is_response() {
            let found = sighting(delivery.sighting, psn).with("offset", 24, offset / 256);
            self.located.push_back(found.with("list", 64, address));
        }

        let (rows, since) = (unit.cargo("start and rows", 14), fields().with("since", 24, since.get()));
        let word = if operation == Operation::AtomicResponse { Some(original) } else { None };
        let fields_of_placement = (rows.clone().with("immediate", 1, opcode.has_immediate()))
            .and(verdict.epilogue())
            .and(extra(opcode, immediate, operand))
            .maybe("compare", 64, word.or(operation.is_atomic().then_some(compare)))
            .and(sequel(qp, &verdict, layout::operation(operation).and(label(headers)).and(since.clone())));
        let (extent, counters) = (extent(&verdict, payload), verdict.counters());
        self.due.push_back(Placement {
            fields: fields_of_placement,
            extent,
            operation: Some(operation),
            qp,
            counters,
        });
        let arrival = arrival(headers, carried(headers), [shape.marked, false], payload);
        fields().with("qp", 13, qp).and(arrival).and(operands(headers)).and(since).and(rows)
    }

    /// Lets the queued orders and new arrivals through, until all are done.
    fn run(&mut self, unit: &mut Unit, chances: impl Iterator<Item = [u32; 5]>) -> Outcome {
        let [mut had_room, mut was_held, mut atomic_was_held, mut taken, mut taken_atomic] =
            [STAGES; 5].map(Lag::new);
        let mut named = VecDeque::from([None; STAGES]);
        for (cycle, chances) in chances.map(Some).chain(repeat_n(None, 1000)).enumerate() {
            let [arrive, room, hold, hold_atomic, locate] = unit.toss(chances.unwrap_or([0, 100, 0, 0, 100]));
            // At first there is no room, so that arrivals wait beside the orders.
            let room = room && cycle >= 4;
            unit.set("placement_room_i", room);
            unit.set("hold_i", hold);
            unit.set("hold_atomic_i", hold_atomic);
            let next = self.due.front().and_then(|next| next.operation);
            let (arrives, is_atomic) = (next.is_some(), next.is_some_and(Operation::is_atomic));
            let held = (was_held.pass(hold) && arrives) | (atomic_was_held.pass(hold_atomic) && is_atomic);
            unit.expect_only_if("placement_valid_o", had_room.pass(room) && !held)?;
            let placement = unit.take("placement_valid_o", &mut self.due)?;
            let told =
                [taken.pass(unit.is_set("taken_o")?), taken_atomic.pass(unit.is_set("taken_atomic_o")?)];
            let truth = [arrives, is_atomic].map(|is_such| is_such && placement.is_some());
            unit.require(told == truth, || format!("the gate was told {told:?}, not {truth:?}"))?;
            named.push_back(if unit.is_set("next_o")? { Some(unit.get("next_qp_o")?) } else { None });
            let name = named.pop_front().flatten();
            if let Some(Placement { fields, extent, qp, .. }) = &placement {
                unit.require(!arrives || name == Some((*qp).into()), || format!("{qp} was named {name:?}"))?;
                unit.expect_fields("placement_o", fields)?;
                unit.expect_fields("extent_o", &extent.fields())?;
            }
            let mut counters = placement.map(|placement| placement.counters).unwrap_or_default();
            counters.insert_if(!room, Counter::StallPlacement);
            unit.expect_fields("counts_o", &layout::counts(counters))?;

            let located = locate.then(|| self.located.pop_front()).flatten();
            unit.offer("located_i", "located_item_i", located);
            let arrival = (arrive && unit.is_set("arrival_room_o")?).then(|| self.arrival(unit));
            unit.offer("arrival_i", "arrival_item_i", arrival);
            unit.tick()?;
        }
        unit.set("placement_room_i", false);
        unit.require(self.due.is_empty(), || format!("{} placements were lost", self.due.len()))?;
        unit.expect("failures_idle_o", true)?;
        unit.expect("orders_idle_o", true)
    }
}

#[test]
fn orders_go_first_and_each_arrival_is_placed_and_answered_as_the_model_says() {
    let settings = usual_settings(Build { bitmap: 64, slots: 4 });
    let connection = Connection::under(open_policy(weighted(0.4)), settings)
        .prop_map(|connection| Connection { domain: DOMAIN, ..connection });
    let kind = prop_oneof![4 => Just(Kind::Posted), 1 => select(&[Kind::Connect, Kind::Flush, Kind::Reset])];
    let kinds = proptest::array::uniform4(option::weighted(0.9, kind));
    let round = (connection, kinds, option::weighted(0.2, select(&QPS)), weighted(0.2), phases());
    check("responder", 32, vec(round, 1..8), |unit, rounds| {
        let (qps, (located, due)) = ([rounds[0].0; 16].map(Listener::new), Default::default());
        let mut bench = Bench { qps, located, due, busy: false };
        unit.set("cnp_gap_i", CNP_GAP);
        unit.wipe(16)?;
        regions::load(unit);
        for (connection, kinds, failed, busy, phases) in rounds {
            // A failure that comes with the first of an unbroken run of orders waits for the last.
            let kinds = kinds.map(|kind| kind.or(failed.map(|_| Kind::Cap)));
            unit.offer("fail_i", "fail_qp_i", failed.map(|qp| fields().with("qp", 13, qp)));
            unit.set("refuse_atomic_i", busy);
            bench.busy = busy;
            unit.set_fields("settings_i", &connection.fields(Half::Receiver, None));
            for (qp, kind) in QPS.into_iter().zip(kinds) {
                unit.offer("order_i", "order_item_i", kind.map(|kind| bench.order(qp, kind, connection)));
                unit.tick()?;
                unit.set("fail_i", false);
            }
            unit.set("order_i", false);
            unit.expect("orders_idle_o", kinds == [None; 4])?;
            unit.expect("failures_idle_o", failed.is_none())?;
            failed.into_iter().for_each(|qp| _ = bench.obey(qp, Kind::Flush));
            bench.run(unit, cycles(&phases))?;
        }
        Ok(())
    });
}
