use std::collections::{HashSet, VecDeque};
use std::iter::repeat_n;

use plait_wire::host::{Action, WorkEntry};
use plait_wire::{Mtu, Status};
use rand::Rng;

use crate::harness::{Fields, Outcome, Unit, check, cycles, fields, layout, memory, phases};

const RINGS: usize = 32;
const RING_ENTRIES: u16 = 32;
const BATCH: usize = 8;

/// A connected QP. Its entries are counted from the first.
struct Qp {
    first: u16,
    base: u64,
    log_size: u8,
    own_lists: bool,
    mtu: Mtu,
    posted: Vec<WorkEntry>,
    requested: usize,
    /// The sizes of fetches that are on their shelves, and not yet announced.
    shelved: VecDeque<usize>,
    announced: usize,
    /// An entry, and a packet of it.
    cursor: (usize, u32),
}

/// A stand-in for the sender's event.
#[derive(Default)]
struct Event {
    qp: u16,
    connect: bool,
    may_fetch: bool,
    /// It leaves the QP with no entry to send.
    finishes: bool,
    /// It leaves the QP at an entry that has not been asked for.
    starves: bool,
    /// The address of the entry that its resend needs.
    refetch: Option<u64>,
    /// It looks for the request of a response.
    locates: bool,
    /// By the names of their ports, which start with their stage.
    inputs: Vec<(&'static str, Fields)>,
    outputs: Vec<(&'static str, Fields)>,
}

fn value(width: usize, value: impl Into<u64>) -> Fields {
    fields().with("value", width, value)
}

fn terms(entry: WorkEntry) -> Fields {
    let kind = match entry.action {
        Some(Action::Read) => 1u8,
        Some(action) if action.is_atomic() => 2,
        _ => 0,
    };
    fields().with("kind", 2, kind).with("fenced", 1, entry.fenced).with("unsignalled", 1, entry.unsignalled)
}

impl Qp {
    fn new(unit: &mut Unit) -> Self {
        Self {
            first: 0u16.wrapping_sub(unit.noise.random_range(0..100)),
            base: unit.noise.random(),
            log_size: unit.noise.random_range(3..16),
            own_lists: unit.noise.random(),
            mtu: Mtu::from_code(unit.noise.random_range(0..5)),
            posted: Vec::new(),
            requested: 0,
            shelved: VecDeque::new(),
            announced: 0,
            cursor: (0, 0),
        }
    }

    fn index(&self, entry: usize) -> u16 {
        self.first.wrapping_add(entry as u16)
    }

    fn address(&self, entry: usize) -> u64 {
        memory::entry_address(self.base, self.log_size, self.index(entry))
    }

    fn position(&self, (entry, packet): (usize, u32)) -> Fields {
        fields().with("entry", 16, self.index(entry)).with("packet", 24, packet)
    }

    /// `s7_request_o`, for a packet of this entry.
    fn request(&self, entry: usize, is_refetched: bool) -> Fields {
        let own_list =
            self.own_lists.then(|| memory::list_address(self.base, self.log_size, self.index(entry)));
        if is_refetched {
            return layout::awaited_request(own_list);
        }
        let posted = self.posted[entry];
        let local_address = own_list.filter(|_| posted.listed).unwrap_or(posted.local_address);
        layout::request(WorkEntry { local_address, ..posted }, Status::Ok)
    }

    fn post(&mut self, unit: &mut Unit) {
        let most = if unit.toss([10]) == [true] { 90 } else { 4 };
        for _ in 0..unit.noise.random_range(1..most) {
            let length = self.mtu.bytes() * unit.noise.random_range(0..3) + unit.noise.random_range(0..2);
            self.posted.push(memory::work_entry(unit, length));
        }
    }

    fn step(&mut self, unit: &mut Unit, [turn, resend, stop, may_fetch]: [bool; 4]) -> Event {
        let ((entry, packet), mtu) = (self.cursor, self.mtu);
        let (at_hand, fetched) = (entry < self.announced, self.shelved.pop_front().unwrap_or(0));
        self.announced += fetched;
        let progress = self.position(self.cursor).with("tail", 16, self.index(self.posted.len()));
        let mut event = Event { may_fetch, ..Event::default() };
        event.outputs.push(("s4_at_hand_o", value(1, at_hand)));
        event.outputs.extend(at_hand.then(|| ("s4_terms_o", terms(self.posted[entry]))));

        let (resend, mut sent) = (turn && resend && self.cursor != (0, 0), None);
        if resend {
            let back = if packet > 0 && unit.noise.random() { 0 } else { unit.noise.random_range(1..9) };
            sent = Some((entry.saturating_sub(back), unit.noise.random_range(0..3)));
        } else if turn && at_hand {
            let rest = self.posted[entry].length - packet * mtu.bytes();
            let offer =
                fields().with("payload", 13, rest.min(mtu.bytes())).with("last", 1, rest <= mtu.bytes());
            event.outputs.extend([("s5_offer_o", offer.clone()), ("s7_offer_o", offer)]);
            sent = Some(self.cursor);
            self.cursor = if rest <= mtu.bytes() { (entry + 1, 0) } else { (entry, packet + 1) };
        }
        if let Some((of, packet)) = sent {
            event.refetch = (of != entry).then(|| self.address(of));
            event.outputs.extend([
                ("s7_refetched_o", value(1, of != entry)),
                ("s7_request_o", self.request(of, of != entry)),
                ("s7_offset_o", value(24, packet * mtu.bytes() / 256)),
                ("s7_mtu_o", value(3, mtu.code())),
            ]);
        }
        event.locates = !turn && unit.toss([20]) == [true];
        if event.locates {
            let (of, packet) =
                (entry.saturating_sub(unit.noise.random_range(0..9)), unit.noise.random_range(0..3));
            let list = memory::list_address(self.base, self.log_size, self.index(of));
            event.outputs.extend([
                ("s7_fetch_o", value(64, list).any("rest", 29)),
                ("s7_offset_o", value(24, packet * mtu.bytes() / 256)),
            ]);
            sent = Some((of, packet));
        }
        let outcome = fields()
            .with("connected", 1, true)
            .with("running", 1, !stop)
            .with("resend", 1, resend)
            .with("locate", 1, event.locates)
            .and(self.position(sent.unwrap_or_default()).only_if(sent.is_some()))
            .with("entry", 16, self.index(self.cursor.0));
        event.inputs = vec![
            ("s2_progress_i", progress.with("mtu", 3, mtu.code())),
            ("s2_fetched_i", value(4, fetched as u64)),
            ("s2_may_fetch_i", value(1, may_fetch)),
            ("s6_outcome_i", outcome),
        ];
        event.finishes = stop || self.cursor.0 == self.posted.len();
        event.starves = !event.finishes && self.cursor.0 == self.requested;
        event
    }
}

#[derive(Default)]
struct Bench {
    qps: Vec<Option<Qp>>,
    borrowers: HashSet<u16>,
    /// Entries on their way: the QP, the shelf, the entry, and with the last of a fetch its size.
    fetching: VecDeque<(u16, Fields, WorkEntry, Option<usize>)>,
}

impl Bench {
    fn event(&mut self, unit: &mut Unit, qp: u16, [post, turn, resend, may_fetch]: [bool; 4]) -> Event {
        let place = &mut self.qps[usize::from(qp)];
        let Some(state) = place else {
            *place = Some(Qp::new(unit));
            let outcome = fields().with("flags", 4, 0u8).any("rest", 56);
            return Event { qp, connect: true, inputs: vec![("s6_outcome_i", outcome)], ..Event::default() };
        };
        if post && state.posted.len() < state.cursor.0 + 4 {
            state.post(unit);
        }
        let stop = post && state.requested == state.announced && unit.toss([5]) == [true];
        let event = state.step(unit, [turn && may_fetch && !stop, resend, stop, may_fetch]);
        place.take_if(|_| stop);
        Event { qp, ..event }
    }

    fn retire(&mut self, unit: &mut Unit, event: &Event) -> Outcome {
        let fetches = unit.is_set("s7_fetch_valid_o")?;
        if event.finishes {
            self.borrowers.remove(&event.qp);
        }
        if event.starves && (!fetches || event.refetch.is_some()) {
            unit.expect("s7_retry_o", true)?;
        }
        if let Some(address) = event.refetch {
            let fetch =
                fields().with("address", 64, address).with("count", 4, 1u8).with("for_resend", 1, true);
            unit.expect("s7_fetch_valid_o", true)?;
            return unit.expect_fields("s7_fetch_o", &fetch.any("shelf", 24));
        }
        let may_fetch = event.may_fetch && !event.locates;
        let Some(qp) = self.qps[usize::from(event.qp)].as_mut().filter(|_| fetches && may_fetch) else {
            return unit.expect("s7_fetch_valid_o", false);
        };
        let [count, _, in_ring, ring, index, _] = unit.get_fields("s7_fetch_o", [4, 1, 1, 5, 5, 13])?;
        let to_boundary = BATCH - usize::from(qp.index(qp.requested)) % BATCH;
        let batch = if in_ring == 1 { to_boundary } else { 1 }.min(qp.posted.len() - qp.requested);
        let fetch = fields().with("address", 64, qp.address(qp.requested)).with("count", 4, batch as u64);
        unit.expect_fields(
            "s7_fetch_o",
            &fetch.with("for_resend", 1, false).any("place", 11).with("qp", 13, event.qp),
        )?;
        unit.require(count > 0, || "a fetch is empty".into())?;
        let yields = in_ring == 0 && self.borrowers.remove(&event.qp);
        let ends_lap = qp.index(qp.requested).is_multiple_of(RING_ENTRIES);
        unit.require(!yields || ends_lap, || "a ring was given back within a lap".into())?;
        let is_refused = in_ring == 0 && !yields;
        unit.require(!is_refused || self.borrowers.len() == RINGS, || "a free ring was not lent".into())?;
        self.borrowers.extend((in_ring == 1).then_some(event.qp));
        for done in 0..count {
            let shelf = layout::shelf(in_ring == 1, ring, index + done, event.qp.into());
            self.fetching.push_back((
                event.qp,
                shelf,
                qp.posted[qp.requested],
                (done + 1 == count).then_some(batch),
            ));
            qp.requested += 1;
        }
        Ok(())
    }

    fn shelve(&mut self, unit: &mut Unit, active: bool) {
        let arrived = active.then(|| self.fetching.pop_front()).flatten();
        unit.offer("shelve_i", "shelf_i", arrived.as_ref().map(|(_, shelf, ..)| shelf.clone()));
        if let Some((qp, _, entry, size)) = arrived {
            unit.set_fields("request_i", &layout::request(entry, Status::Ok));
            self.qps[usize::from(qp)].iter_mut().for_each(|qp| qp.shelved.extend(size));
        }
    }

    /// Drives and checks the ports that belong to the event in this stage.
    fn visit(&self, unit: &mut Unit, stage: usize, event: &Event) -> Outcome {
        let here = |(port, _): &&(&str, Fields)| usize::from(port.as_bytes()[1] - b'0') == stage;
        event.inputs.iter().filter(here).for_each(|(port, input)| unit.set_fields(port, input));
        if let Some(qp) = self.qps[usize::from(event.qp)].as_ref().filter(|_| event.connect && stage == 6) {
            unit.set("first_i", qp.first);
            unit.set("own_lists_i", qp.own_lists);
            unit.set_fields("ring_i", &fields().with("base", 64, qp.base).with("log_size", 4, qp.log_size));
        }
        event.outputs.iter().filter(here).try_for_each(|(port, output)| unit.expect_fields(port, output))
    }
}

fn every_entry_is_offered(qps: u16) {
    check(&format!("prefetch_{qps}"), 12, phases(), |unit, phases| {
        let mut bench = Bench { qps: (0..qps).map(|_| None).collect(), ..Bench::default() };
        // From s7 to s0.
        let mut stages: VecDeque<Option<Event>> = (0..8).map(|_| None).collect();
        let mut chances = repeat_n(cycles(&phases), 4).flatten();
        let has_work = |qp: &Qp| qp.cursor.0 < qp.posted.len();
        for _ in 0..50_000 {
            let next = chances.next();
            if next.is_none() && !bench.qps.iter().flatten().any(has_work) {
                return Ok(());
            }
            let [post, turn, resend, may_fetch, arrive] = unit.toss(next.unwrap_or([0, 100, 0, 100, 100]));
            stages.pop_front();
            match &stages[0] {
                Some(event) => bench.retire(unit, event)?,
                None => unit.expect("s7_fetch_valid_o", false)?,
            }
            let qp = unit.noise.random_range(0..qps);
            let may_enter = stages.iter().skip(1).flatten().all(|event| event.qp != qp);
            stages.push_back(may_enter.then(|| bench.event(unit, qp, [post, turn, resend, may_fetch])));
            bench.shelve(unit, arrive);

            let inside = stages.iter().map(|stage| stage.as_ref().map(|event| (event.qp, event.connect)));
            unit.set_fields("pipe_i", &layout::pipe(None, inside));
            for (stage, event) in stages.iter().rev().enumerate() {
                event.iter().try_for_each(|event| bench.visit(unit, stage, event))?;
            }
            unit.tick()?;
        }
        unit.require(false, || "entries are left unsent".into())
    });
}

#[test]
fn entry_is_fetched_once_in_its_batch_and_offered_packet_by_packet() {
    every_entry_is_offered(16);
}

#[test]
fn qp_makes_do_with_its_own_place_only_while_every_ring_is_lent() {
    every_entry_is_offered(2 * RINGS as u16);
}
