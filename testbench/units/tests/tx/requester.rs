use std::collections::VecDeque;

use plait_transport::{Answer, Arrival, Receiver, Settings};
use plait_wire::host::{SendEntry, Verb};
use plait_wire::{DATA_OVERHEAD, Mtu, Psn, Stamp, Status, Timestamp, Write};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use rand::Rng;

use crate::harness::layout::{self, Kind};
use crate::harness::{Fields, Lag, Outcome, Reads, Unit, check, cycles, fields, magnitude, memory, phases};
use crate::transport::bench::{Connection, Half};

const QPS: [u16; 4] = [0, 1, 8, 15];
const LOG_SIZE: u8 = 6;
const ROUND_TRIP: u64 = 100;
/// From the choice of an event to its job or its completion.
const STAGES: usize = 8;

/// What software gives a QP to do.
#[derive(Clone, Debug)]
struct Work {
    connection: Connection,
    lengths: Vec<u32>,
    /// This entry's packets fault on their way out.
    faulty: Option<usize>,
}

fn work() -> impl Strategy<Value = Work> {
    let settings = (0..3u32, 0..1u16 << 14).prop_map(|(mtu, seed)| Settings {
        bitmap: 64,
        span: 64,
        timeout: 2000,
        seed,
        ..Settings::for_path(Mtu::from_code(mtu), 100_000_000_000, ROUND_TRIP as u32, 50)
    });
    (Connection::any(settings), vec(magnitude(11), 1..1 << LOG_SIZE), option::weighted(0.25, 0..20usize))
        .prop_map(|(connection, lengths, faulty)| Work { connection, lengths, faulty })
}

/// Entries and packets are counted from the first.
struct Qp {
    number: u16,
    connection: Connection,
    entries: Vec<SendEntry>,
    faulty: Option<usize>,
    /// The entry and the offset of each packet.
    packets: Vec<(usize, u32)>,
    peer: Receiver,
    posted: usize,
    sent: usize,
    /// By the feedback that the unit has been given.
    acknowledged: usize,
    completed: usize,
}

impl Qp {
    fn connect(unit: &mut Unit, number: u16, work: Work) -> Outcome<Self> {
        let connection =
            Connection { ring_base: u64::from(number) << 32, ring_log_size: LOG_SIZE, ..work.connection };
        unit.set_fields("settings_i", &connection.fields(Half::Sender).any("cap", 20));
        let mut connections = 0;
        for cycle in 0..16 {
            unit.offer(
                "order_i",
                "order_item_i",
                (cycle == 0).then(|| layout::order(Kind::Connect, number, None)),
            );
            let named = unit.get_first_fields("job_o", [13])? == [number.into()];
            connections += u32::from(unit.is_set("connected_o")? && named);
            unit.tick()?;
        }
        unit.require(connections == 1, || format!("QP {number} has connected {connections} times"))?;

        let (mut entries, mut packets) = (Vec::new(), Vec::new());
        for (entry, length) in work.lengths.into_iter().enumerate() {
            let offsets = (0..length.max(1)).step_by(connection.settings.mtu.bytes() as usize);
            packets.extend(offsets.map(|offset| (entry, offset)));
            entries.push(SendEntry { verb: Some(Verb::Write), ..memory::send_entry(unit, length) });
        }
        let (peer, faulty) = (Receiver::new(&connection.settings, connection.first), work.faulty);
        Ok(Self {
            number,
            connection,
            entries,
            faulty,
            packets,
            peer,
            posted: 0,
            sent: 0,
            acknowledged: 0,
            completed: 0,
        })
    }

    fn index(&self, entry: usize) -> u16 {
        self.connection.first.first_entry().wrapping_add(entry as u16)
    }

    fn post(&mut self, count: usize) -> Fields {
        self.posted = self.entries.len().min(self.posted + count);
        layout::order(Kind::Posted, self.number, Some(self.index(self.posted)))
    }

    /// The posted entries at this address.
    fn read(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let lies_at = |entry| memory::entry_address(self.connection.ring_base, LOG_SIZE, self.index(entry));
        let at = |address| (0..self.posted).find(|&entry| lies_at(entry) == address);
        let entries =
            (address..address + length).step_by(SendEntry::SIZE).map(at).collect::<Option<Vec<_>>>()?;
        Some(entries.into_iter().flat_map(|entry| self.entries[entry].to_bytes()).collect())
    }

    fn complete(&mut self, unit: &mut Unit) -> Outcome {
        let [cq, end, status] = unit.get_fields("completion_o", [16, 16, 4])?;
        let end = usize::from((end as u16).wrapping_sub(self.index(0)));
        let earned = |entry| match self.faulty {
            Some(faulty) if entry == faulty => Some(Status::LocalAccess),
            Some(faulty) if entry > faulty => Some(Status::Flushed),
            _ => self.packets[self.acknowledged..].iter().all(|&(of, _)| of != entry).then_some(Status::Ok),
        };
        let right = cq == self.connection.cq.into()
            && (self.completed + 1..=self.posted).contains(&end)
            && (self.completed..end).all(|entry| earned(entry).is_some_and(|earned| earned as u64 == status));
        unit.require(right, || format!("entries {}..{end} complete with {status} on {cq}", self.completed))?;
        self.completed = end;
        Ok(())
    }
}

#[derive(Default)]
struct Bench {
    qps: Vec<Qp>,
    host: Reads,
    refetches: VecDeque<Fields>,
    faults: VecDeque<Fields>,
    /// With the cycle of their return, and their QP.
    answers: VecDeque<(u64, usize, Answer)>,
    /// Byte times that the link has yet to carry, in 256ths.
    backlog: u64,
}

impl Bench {
    /// Finds the QP that the first field of an output names.
    fn named(unit: &mut Unit, port: &str) -> Outcome<usize> {
        let [number] = unit.get_first_fields(port, [13])?;
        let found = QPS.iter().position(|&qp| u64::from(qp) == number);
        found.ok_or_else(|| TestCaseError::fail(format!("{port} names QP {number}")))
    }

    /// Checks a job, and takes its packet to the peer unless it is `lost`.
    fn transmit(&mut self, unit: &mut Unit, lost: bool) -> Outcome {
        let at = Self::named(unit, "job_o")?;
        let [_, psn, slot, port, sent, held, resend, linked, distance, probe, refetched] =
            unit.get_first_fields("job_o", [13, 24, 4, 16, 24, 16, 1, 1, 16, 1, 1])?;
        let (qp, psn, resend) = (&mut self.qps[at], Psn::new(psn as u32), resend == 1);
        let stamp = Stamp {
            slot: slot as u8,
            port: port as u16,
            sent: Timestamp::new(sent as u32),
            held: held as u16,
            resend,
        };
        let link = (linked == 1).then(|| psn - distance as i16 as u32);
        let mut arrival =
            Arrival { psn, link, resend, marked: false, write: None, payload: 0, permitted: true };
        let mut faults = false;
        if probe == 0 {
            let (packet, mtu) = (psn.ahead_of(qp.connection.first) as usize, qp.connection.settings.mtu);
            let in_turn =
                if resend { packet < qp.sent } else { packet == qp.sent && packet < qp.packets.len() };
            unit.require(in_turn, || format!("packet {packet} is sent after {} others", qp.sent))?;
            qp.sent += usize::from(!resend);
            let (entry, offset) = qp.packets[packet];
            let (request, length) =
                (layout::request(qp.entries[entry], Status::Ok), qp.entries[entry].length);
            let job = fields().any("head", 117).with("mtu", 3, mtu.code()).with("offset", 24, offset / 256);
            unit.expect_fields("job_o", &job.and(request.clone().only_if(refetched == 0)))?;
            self.refetches.extend((refetched == 1).then_some(request));
            arrival.write = Some(Write { length, offset, ..Write::default() });
            arrival.payload = (length - offset).min(mtu.bytes());
            faults = qp.faulty == Some(entry);
        }
        self.backlog += 256 * (DATA_OVERHEAD as u64 + u64::from(arrival.payload));
        if faults {
            let fault = fields().with("qp", 13, qp.number).with("psn", 24, psn.get());
            self.faults.push_back(fault.with("status", 4, Status::LocalAccess as u8));
        } else if !lost {
            let verdict = qp.peer.receive(&arrival);
            let answer = Answer { psn, stamp, lost: verdict.lost, feedback: verdict.feedback };
            self.answers.push_back((unit.cycle() + ROUND_TRIP, at, answer));
        }
        Ok(())
    }

    fn return_answers_and_faults(&mut self, unit: &mut Unit) -> Outcome {
        let is_back = self.answers.front().is_some_and(|&(back, ..)| back <= unit.cycle());
        let answer = (is_back && unit.is_set("answer_room_o")?).then(|| self.answers.pop_front()).flatten();
        let answer = answer.map(|(_, at, answer)| {
            let qp = &mut self.qps[at];
            qp.acknowledged = answer.feedback.cumulative.ahead_of(qp.connection.first) as usize;
            fields().with("qp", 13, qp.number).and(layout::answer(qp.connection.epoch, answer))
        });
        unit.offer("answer_i", "answer_item_i", answer);
        let fault = unit.is_set("fault_room_o")?.then(|| self.faults.pop_front()).flatten();
        unit.offer("fault_i", "fault_item_i", fault);
        Ok(())
    }

    fn serve_fetches(&mut self, unit: &mut Unit, active: bool) -> Outcome {
        unit.expect_only_if("idle_o", self.host.is_empty())?;
        self.host.serve(unit, "read_beat_i", active);
        if unit.is_set("read_o")? {
            let [address, length, _] = unit.get_fields("descriptor_o", [64, 13, 8])?;
            let data = self.qps.iter().find_map(|qp| qp.read(address, length));
            unit.require(data.is_some(), || {
                format!("no posted entries fill {length} bytes at {address:#x}")
            })?;
            self.host.open(unit, data.unwrap_or_default(), false)?;
        }
        let refetched = unit.take("refetched_o", &mut self.refetches)?;
        refetched.iter().try_for_each(|request| unit.expect_fields("refetched_request_o", request))
    }
}

#[test]
fn every_entry_is_sent_at_line_rate_and_completes_once_with_the_status_it_has_earned() {
    let case = (proptest::array::uniform4(work()), 3200..=12_800u64, phases::<8>());
    check("requester", 24, case, |unit, (works, rate, phases)| {
        let (mut bench, mut chances) = (Bench::default(), cycles(&phases).chain(cycles(&phases)));
        let (mut may_send, mut may_complete) = (Lag::new(STAGES), Lag::new(STAGES));
        unit.wipe(16)?;
        unit.set("line_rate_i", rate);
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
            let most = 2048 + 4 * (1024 + DATA_OVERHEAD as u64);
            bench.backlog = bench.backlog.saturating_sub(rate);
            unit.require(bench.backlog <= 256 * most, || {
                format!("{} bytes wait for the link", bench.backlog / 256)
            })?;
            bench.serve_fetches(unit, answer)?;
            bench.return_answers_and_faults(unit)?;

            let (at, count) = (unit.noise.random_range(0..QPS.len()), unit.noise.random_range(1..12));
            let order = (post && unit.is_set("order_room_o")?).then(|| bench.qps[at].post(count));
            unit.offer("order_i", "order_item_i", order);
            unit.tick()?;
        }
        Ok(())
    });
}
