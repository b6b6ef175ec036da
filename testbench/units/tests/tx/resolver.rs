use std::collections::VecDeque;
use std::iter::repeat_n;

use plait_wire::host::{Action, Rights, SEGMENTS, Segment, WorkEntry};
use plait_wire::{Headers, Opcode, Operation, QpId, Status};
use rand::Rng;

use super::jobs::{self, Job, Reply};
use super::outgoing::Outgoing;
use crate::harness::extents::Extent;
use crate::harness::{Fields, Lag, Outcome, Unit, check, cycles, fields, layout, memory, phases};

/// The two sources. The lowest bit of a job's QP says which it came from.
const SENDER: usize = 0;
const REPLIER: usize = 1;
/// The packets that one RC READ request asks for.
const READ_PIECE: u32 = 16;
const LATENCY: usize = 4;

#[derive(Default)]
struct Bench {
    /// The requests of refetched jobs, which have yet to arrive.
    requests: VecDeque<Fields>,
    /// For each source: its packets, with their extents.
    due: [VecDeque<(Fields, Fields)>; 2],
}

/// A job for any packet, and the length of a message that ends in or about that packet.
fn any_job(unit: &mut Unit, source: usize) -> (Job, u32) {
    let job = Job::random(unit);
    let (far, full) = (unit.noise.random_range(0..1 << 18), job.mtu.bytes() as i32);
    let offset = job.mtu.bytes() * unit.pick(&[0, 0, 0, 1, far, far | (READ_PIECE - 1)]);
    let short = unit.noise.random_range(0..200);
    let length = offset.saturating_add_signed(unit.pick(&[-1, 0, 1, full, full + 1, 9 * full, short, short]));
    (Job { qp: job.qp & !1 | source as u16, offset, ..job }, length)
}

/// The packet with no fields but those of the job.
fn packet(job: Job, operation: Operation, last: bool, immediate: bool) -> Headers {
    let Job { psn, stamp, link, offset, .. } = job;
    let opcode = match job.rc {
        false => Opcode::multipath(operation, immediate),
        true if operation.has_payload() => Opcode::rc(operation, offset == 0, last, immediate),
        true => Opcode::rc(operation, true, true, false),
    };
    let opcode = opcode.expect("the mode has this operation");
    Headers { opcode, qp: QpId(job.qp.into()), psn, stamp, link, offset, ..Headers::default() }
}

/// The job's packet of a good entry. An RC READ has one only for the last job of each piece.
fn request(job: Job, entry: WorkEntry, action: Action) -> Option<Headers> {
    let WorkEntry { remote_address: address, remote_key: key, length, immediate, operand, compare, .. } =
        entry;
    let (mtu, operation) = (job.mtu.bytes(), layout::operation_of(action));
    let last = job.offset + mtu >= length;
    let bare = packet(job, operation, last, last && action.has_immediate());
    let whole =
        Headers { address, key, length, immediate, entry: entry.receive_entry, operand, compare, ..bare };
    if !job.rc || action != Action::Read {
        return Some(whole);
    }
    let start = job.offset - job.offset % (READ_PIECE * mtu);
    let end = length.min(start + READ_PIECE * mtu);
    let (address, psn) = (address.wrapping_add(start.into()), job.psn - (job.offset - start) / mtu);
    (job.offset + mtu >= end).then_some(Headers { address, length: end - start, psn, ..whole })
}

fn no_bytes() -> Fields {
    fields()
        .with("listed", 1, false)
        .any("message", 152)
        .with("len", 13, 0u8)
        .with("exact", 1, false)
        .any("rest", 21)
}

impl Bench {
    fn expect(&mut self, job: Job, headers: Headers, segment: Segment, list: Option<u64>, right: Rights) {
        let Job { offset, domain, marked, .. } = job;
        let carries = headers.opcode.operation().has_payload();
        let len = if carries { job.mtu.bytes().min(segment.length - offset) } else { 0 };
        let extent =
            Extent { list, segments: [segment; SEGMENTS], offset, len, right, domain, ..Extent::default() };
        let packet = Outgoing { headers, payload: len as usize, waited: 0, marked, status: Status::Ok };
        let extent = if len > 0 { extent.fields() } else { no_bytes() };
        self.due[usize::from(job.qp % 2)].push_back((packet.fields(job.since), extent));
    }

    fn expect_fault(&mut self, job: Job, status: Status) {
        let packet =
            fields().with("qp", 13, job.qp).any("form", 8).and(job.label()).any("mark and body", 281);
        self.due[SENDER]
            .push_back((packet.with("payload", 13, 0u8).with("status", 4, status as u8), no_bytes()));
    }

    fn probe(&mut self, unit: &mut Unit) -> Fields {
        let job = Job { rc: false, ..any_job(unit, SENDER).0 };
        let operation = unit.pick(&[Operation::Probe, Operation::PullProbe]);
        self.expect(job, packet(job, operation, true, false), Segment::default(), None, Rights::empty());
        job.fields().and(jobs::probe(operation))
    }

    fn job(&mut self, unit: &mut Unit) -> Fields {
        let [probe, refetched, bad_entry] = unit.toss([10, 25, 5]);
        if probe {
            return self.probe(unit);
        }
        let (job, length) = any_job(unit, SENDER);
        let entry = memory::work_entry(unit, length);
        let action = entry.action.expect("it is a known one");
        let job = Job { refetched, offset: if action.is_atomic() { 0 } else { job.offset }, ..job };
        let own_list = (refetched && unit.noise.random()).then(|| unit.noise.random());
        if bad_entry {
            self.expect_fault(job, Status::LocalDma);
        } else if job.offset > 0 && job.offset >= length {
            self.expect_fault(job, Status::LocalRequest);
        } else if let Some(headers) = request(job, entry, action) {
            let segment = Segment { address: entry.local_address, length, key: entry.local_key };
            let list = entry.listed.then_some(own_list.unwrap_or(segment.address));
            self.expect(job, headers, segment, list, Rights::LOCAL_READ);
        }
        let request = layout::request(entry, if bad_entry { Status::LocalDma } else { Status::Ok });
        self.requests.extend(refetched.then(|| request.clone()));
        job.fields().and(if refetched { layout::awaited_request(own_list) } else { request })
    }

    fn reply(&mut self, unit: &mut Unit) -> Fields {
        let (job, length) = any_job(unit, REPLIER);
        let reply = Reply::random(unit, job.rc, length);
        let offset = if reply.reads() && job.offset < length { job.offset } else { 0 };
        let job = Job { offset, marked: unit.noise.random(), ..job };
        let bare = packet(job, reply.operation, offset + job.mtu.bytes() >= length, false);
        let segment = Segment { address: reply.address, length, key: reply.key };
        let headers = Headers { original: reply.address, aeth: reply.aeth, ..bare };
        self.expect(job, headers, segment, None, Rights::REMOTE_READ);
        job.fields().and(reply.request())
    }

    /// Checks the packet, if there is one, and says which source it is from.
    fn accept(&mut self, unit: &mut Unit) -> Outcome<Option<usize>> {
        let source = unit.get_first_fields("packet_o", [13])?[0] as usize % 2;
        let Some((packet, extent)) = unit.take("valid_o", &mut self.due[source])? else { return Ok(None) };
        unit.expect_fields("packet_o", &packet)?;
        unit.expect_fields("extent_o", &extent)?;
        Ok(Some(source))
    }
}

#[test]
fn each_job_becomes_its_part_of_the_message_or_a_fault_in_order() {
    check("resolver", 128, phases(), |unit, phases| {
        let (mut bench, mut job_room, mut room) = (Bench::default(), Lag::new(3), Lag::new(2));
        for chances in cycles(&phases).chain(repeat_n([0, 0, 100, 100], 100)) {
            let [push, reply, refetch, has_room] = unit.toss(chances);
            unit.set("room_i", has_room);
            unit.expect_only_if("valid_o", room.pass(has_room))?;
            unit.expect_only_if("idle_o", bench.due.iter().map(VecDeque::len).sum::<usize>() <= 2)?;
            bench.accept(unit)?;
            let request = refetch.then(|| bench.requests.pop_front()).flatten();
            unit.offer("refetched_i", "refetched_request_i", request);
            let job = (job_room.pass(unit.is_set("job_room_o")?) && push).then(|| bench.job(unit));
            unit.offer("job_i", "job_item_i", job);
            let reply = (unit.is_set("reply_room_o")? && reply).then(|| bench.reply(unit));
            unit.offer("reply_i", "reply_item_i", reply);
            unit.tick()?;
        }
        unit.require(bench.due.iter().all(VecDeque::is_empty), || "packets were lost".into())?;
        unit.expect("idle_o", true)
    });
}

#[test]
fn sender_and_replier_take_turns_at_one_job_a_cycle() {
    check("resolver", 4, 1..=8usize, |unit, pairs| {
        let (mut bench, mut served) = (Bench::default(), Vec::new());
        unit.set("room_i", true);
        for cycle in 0..LATENCY + 2 * pairs {
            let (job, reply) = (cycle < pairs).then(|| (bench.probe(unit), bench.reply(unit))).unzip();
            unit.offer("job_i", "job_item_i", job);
            unit.offer("reply_i", "reply_item_i", reply);
            served.extend(bench.accept(unit)?);
            unit.tick()?;
        }
        let fair = served.len() == 2 * pairs && served.windows(2).all(|pair| pair[0] != pair[1]);
        unit.require(fair, || format!("it has served {served:?}"))
    });
}
