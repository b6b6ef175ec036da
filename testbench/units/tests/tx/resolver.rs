use std::collections::VecDeque;

use plait_wire::host::{SendEntry, Verb};
use plait_wire::{Immediate, Mtu, Status, Write, opcode};
use rand::Rng;

use crate::harness::memory::{self, LOCAL_KEY};
use crate::harness::{Fields, Lag, Outcome, Reads, RowSink, Unit, check, cycles, fields, layout, phases};

#[derive(Default)]
struct Bench {
    /// The requests of refetched jobs, which have yet to arrive.
    requests: VecDeque<Fields>,
    /// Reads to be started: the address, the data and whether they fail.
    reads: VecDeque<(u64, Vec<u8>, bool)>,
    /// Each with its payload, and whether that was unreadable.
    packets: VecDeque<(Fields, Vec<u8>, bool)>,
    host: Reads,
    framer: RowSink,
}

/// The packet at `offset` in the message of a good entry, and the length of its payload.
fn resolve(entry: SendEntry, offset: u32, mtu: Mtu, permitted: bool) -> Result<(Write, u32), Status> {
    let SendEntry { remote_address: address, remote_key: key, length, .. } = entry;
    if offset > 0 && offset >= length {
        return Err(Status::LocalRequest);
    }
    let payload = (length - offset).min(mtu.bytes());
    if payload > 0 && !permitted {
        return Err(Status::LocalAccess);
    }
    let immediate = (entry.verb == Some(Verb::WriteImmediate) && offset + payload == length)
        .then_some(Immediate { value: entry.immediate, entry: entry.receive_entry });
    Ok((Write { address, key, length, offset, immediate }, payload))
}

impl Bench {
    fn job(&mut self, unit: &mut Unit) -> Fields {
        let [probe, refetched, bad_entry, far, fails] = unit.toss([10, 25, 5, 20, 5]);
        let (refetched, mtu) = (refetched && !probe, Mtu::from_code(unit.noise.random_range(0..5)));
        let offset = mtu.bytes() * unit.noise.random_range(0..if far { 1 << 18 } else { 2 });
        let full = mtu.bytes() as i32;
        let rests =
            [-1, 0, 1, full, full + 1, unit.noise.random_range(0..200), unit.noise.random_range(0..200)];
        let length = offset.saturating_add_signed(rests[unit.noise.random_range(0..rests.len())]);
        let (local_key, local_address, permitted) = memory::target(unit, LOCAL_KEY, length);
        let entry = SendEntry { local_key, local_address, ..memory::send_entry(unit, length) };
        let request = layout::request(entry, if bad_entry { Status::LocalDma } else { Status::Ok });

        let resolved = if bad_entry { Err(Status::LocalDma) } else { resolve(entry, offset, mtu, permitted) };
        let (opcode, body, payload, status) = match resolved {
            _ if probe => {
                let zeros =
                    [64, 64, 24].into_iter().fold(fields(), |zeros, width| zeros.with("zeros", width, 0u8));
                (Some(opcode::PROBE), zeros.any("rest", 64), 0, Status::Ok)
            }
            Ok((write, payload)) => {
                let opcode = write.immediate.map_or(opcode::WRITE, |_| opcode::WRITE_IMMEDIATE);
                (Some(opcode), layout::write(write), payload, Status::Ok)
            }
            Err(status) => (None, fields().any("body", 216), 0, status),
        };
        let (qp, sent) = (unit.cargo("qp", 13), unit.cargo("sent", 24));
        let label = unit.cargo("label", 44).and(sent.clone()).and(unit.cargo("label", 34));
        let packet = qp.clone().maybe("opcode", 8, opcode).and(label.clone()).and(sent).and(body);
        let packet = packet.with("payload", 13, payload).with("status", 4, status as u8);
        let data = unit.random_bytes(payload as usize);
        self.reads
            .extend((payload > 0).then(|| (memory::bus_address(local_address, offset), data.clone(), fails)));
        self.packets.push_back((packet, data, fails && payload > 0));
        self.requests.extend(refetched.then(|| request.clone()));
        qp.and(label)
            .with("probe", 1, probe)
            .with("refetched", 1, refetched)
            .with("mtu", 3, mtu.code())
            .with("offset", 24, offset / 256)
            .and(request.only_if(!refetched && !probe))
    }

    fn pop_packet(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        let popped = if active { unit.take("valid_o", &mut self.packets)? } else { None };
        unit.set("pop_i", popped.is_some());
        let Some((packet, payload, unreadable)) = popped else { return Ok(()) };
        self.framer.push(&payload);
        unit.expect("unreadable_o", unreadable)?;
        unit.expect_fields("packet_o", &packet)
    }
}

#[test]
fn each_job_becomes_its_part_of_the_message_or_a_fault_in_order() {
    check("resolver", 32, phases(), |unit, phases| {
        let (mut bench, mut room, mut chances) = (Bench::default(), Lag::new(3), cycles(&phases));
        memory::load_regions(unit)?;
        for _ in 0..20_000 {
            let next = chances.next();
            if next.is_none() && bench.packets.is_empty() && bench.framer.held() == 0 {
                break;
            }
            let [push, refetch, read_room, answer, pop, frame] =
                unit.toss(next.unwrap_or([0, 100, 100, 100, 100, 100]));
            unit.set("read_room_i", read_room);
            unit.expect_only_if("idle_o", bench.host.is_empty())?;
            bench.pop_packet(unit, pop)?;
            bench.host.serve(unit, "read_beat_i", answer);
            unit.expect_only_if("read_o", read_room)?;
            if let Some((address, data, fails)) = unit.take("read_o", &mut bench.reads)? {
                unit.expect_fields("descriptor_o", &layout::descriptor(address, data.len()))?;
                bench.host.open(unit, data, fails)?;
            }
            unit.offer(
                "refetched_i",
                "refetched_request_i",
                refetch.then(|| bench.requests.pop_front()).flatten(),
            );
            let job = (room.pass(unit.is_set("job_room_o")?) && push).then(|| bench.job(unit));
            unit.offer("job_i", "job_item_i", job);
            bench.framer.tick(unit, frame)?;
        }
        unit.require(bench.packets.is_empty(), || format!("{} packets were lost", bench.packets.len()))?;
        unit.expect("idle_o", true)
    });
}
