use std::collections::VecDeque;

use plait_wire::host::Rights;
use plait_wire::{Aeth, Feedback, Headers, Opcode, Operation, Status, Syndrome, Timestamp};
use proptest::collection::vec;

use super::outgoing::{Outgoing, outgoing};
use crate::harness::extents::{Extent, Mishap};
use crate::harness::walks::Host;
use crate::harness::{Fields, Lag, Outcome, RowSink, Unit, check, cycles, fields, layout, phases};

const NOW: Timestamp = Timestamp::new(0);

struct Bench {
    host: Host,
    /// Reads of payloads to be started: the address, the data and whether they fail.
    reads: VecDeque<(u64, Vec<u8>, bool)>,
    /// Each with the bytes of its pieces.
    packets: VecDeque<(Fields, Vec<Vec<u8>>)>,
    /// The pieces of the packets that have been popped, and whether each is a last one.
    runs: VecDeque<(Vec<u8>, bool)>,
    framer: RowSink,
}

/// What is sent in place of a response whose bytes cannot be read.
fn refusal(response: Outgoing, status: Status) -> Outgoing {
    let Headers { opcode, psn, aeth, .. } = response.headers;
    let opcode = match opcode.is_rc() {
        true => Opcode::rc(Operation::Acknowledge, true, true, false),
        false => Opcode::multipath(Operation::Feedback, false),
    };
    let headers = Headers {
        opcode: opcode.expect("both modes can refuse"),
        link: None,
        aeth: Aeth::new(Syndrome::Refused(status), aeth.msn),
        feedback: Feedback { cumulative: psn, status, ..Feedback::default() },
        ..response.headers
    };
    Outgoing { headers, payload: 0, ..response }
}

impl Bench {
    /// Gives the packet an extent, if it can have a payload.
    fn add(&mut self, unit: &mut Unit, packet: Outgoing) -> (Fields, Fields) {
        let operation = packet.headers.opcode.operation();
        let responds = operation == Operation::ReadResponse;
        let mut extent = Extent::default();
        while operation.has_payload() {
            let right = if responds { Rights::REMOTE_READ } else { Rights::LOCAL_READ };
            extent = Extent { exact: false, right, ..Extent::random(unit) };
            if !responds || extent.list.is_none() {
                break;
            }
        }
        self.host.settle(unit, &mut extent);

        let (mut runs, mut first_mishap) = (Vec::new(), None);
        for piece in self.host.walk(unit, &extent) {
            let data = unit.random_bytes(piece.map_or(0, |piece| piece.len as usize));
            let fails = !data.is_empty() && unit.toss([3]) == [true];
            let read = piece.ok().filter(|piece| piece.len > 0);
            self.reads.extend(read.map(|piece| (piece.address, data.clone(), fails)));
            first_mishap = first_mishap.or(piece.err()).or(fails.then_some(Mishap::Dma));
            runs.push(data);
        }
        let packet = Outgoing { payload: extent.len as usize, ..packet };
        let gathered = match first_mishap {
            None => packet,
            Some(Mishap::Access) if responds => refusal(packet, Status::RemoteAccess),
            Some(_) if responds => refusal(packet, Status::RemoteDma),
            Some(Mishap::Access) => Outgoing { status: Status::LocalAccess, ..packet },
            Some(Mishap::Length) => Outgoing { status: Status::LocalRequest, ..packet },
            Some(Mishap::Dma) => Outgoing { status: Status::LocalDma, ..packet },
        };
        self.packets.push_back((gathered.fields(NOW), runs));
        (packet.fields(NOW), extent.fields())
    }

    /// As the framer does, it takes a packet and then its pieces, which must all be there.
    fn consume(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let packet =
            if active && self.runs.is_empty() { unit.take("valid_o", &mut self.packets)? } else { None };
        unit.set("pop_i", packet.is_some());
        if let Some((packet, runs)) = packet {
            unit.expect_fields("packet_o", &packet)?;
            let count = runs.len();
            self.runs.extend(runs.into_iter().zip(1..).map(|(bytes, number)| (bytes, number == count)));
        }
        let run = active.then(|| self.runs.pop_front()).flatten();
        unit.set("run_pop_i", run.is_some());
        let Some((bytes, last)) = run else { return Ok(()) };
        self.framer.push(&bytes);
        let tail = bytes.chunks(64).last().map(|row| row.len() as u64);
        let run = fields().with("rows", 7, bytes.chunks(64).len() as u64).maybe("tail", 7, tail);
        unit.expect_fields("run_o", &run.with("last", 1, last))
    }
}

#[test]
fn packet_comes_in_order_with_all_its_bytes_or_as_a_fault_or_a_refusal() {
    check("gatherer", 96, (vec(outgoing(), 1..40), phases()), |unit, (packets, phases)| {
        let (reads, runs, framer) = Default::default();
        let mut bench = Bench { host: Host::new(unit), reads, packets: VecDeque::new(), runs, framer };
        let (mut room, mut packets, mut chances) = (Lag::new(2), packets.iter().cycle(), cycles(&phases));
        for _ in 0..20_000 {
            let next = chances.next();
            if next.is_none() && bench.packets.is_empty() && bench.runs.is_empty() && bench.framer.held() == 0
            {
                return unit.expect("idle_o", true);
            }
            let [push, pages, lists, read_room, answer, pop, frame] =
                unit.toss(next.unwrap_or([0, 100, 100, 100, 100, 100, 100]));
            unit.set("read_room_i", read_room);
            unit.expect("idle_o", bench.packets.is_empty())?;
            bench.consume(unit, pop)?;
            bench.host.reads.serve(unit, "read_beat_i", answer);
            bench.host.accept(unit, ["short_valid_o", "short_o", "short_pop_i"], [pages, lists])?;
            unit.expect_only_if("read_o", read_room)?;
            if let Some((address, data, fails)) = unit.take("read_o", &mut bench.reads)? {
                unit.expect_fields("descriptor_o", &layout::descriptor(address, data.len()))?;
                bench.host.reads.open(unit, data, fails)?;
            }
            let packet = (room.pass(unit.is_set("room_o")?) && push).then(|| packets.next()).flatten();
            let (packet, extent) = packet.map(|&packet| bench.add(unit, packet)).unzip();
            unit.offer("push_i", "packet_i", packet);
            unit.offer("push_i", "extent_i", extent);
            bench.framer.tick(unit, frame)?;
        }
        unit.require(false, || format!("{} packets were lost", bench.packets.len()))
    });
}
