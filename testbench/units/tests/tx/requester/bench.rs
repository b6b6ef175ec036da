//! Everything round the requester: the host, the transmit path, the network and the receiver.

use std::collections::VecDeque;

use plait_transport::Answer;
use plait_wire::host::Action;
use plait_wire::{DATA_OVERHEAD, Operation, Psn, Stamp, Status, Timestamp};
use proptest::prelude::TestCaseError;

use super::qp::Qp;
use super::{QPS, ROUND_TRIP};
use crate::harness::layout::{self, Kind};
use crate::harness::{Fields, Outcome, Reads, Unit, fields};
use crate::tx::jobs::{self, Job};

/// An answer on its way back.
#[derive(Clone, Copy)]
struct Returning {
    cycle: u64,
    qp: usize,
    answer: Answer,
    /// `Packet` for the peer's feedback, `Ack` for its ACK, and `Landed` for a response.
    kind: Kind,
    /// A response, whose request has yet to be found.
    unlocated: bool,
}

#[derive(Default)]
pub struct Bench {
    pub qps: Vec<Qp>,
    host: Reads,
    refetches: VecDeque<Fields>,
    faults: VecDeque<Fields>,
    answers: VecDeque<Returning>,
    queries: VecDeque<Returning>,
    /// Byte times that the link has yet to carry, in 256ths.
    pub backlog: u64,
}

impl Bench {
    /// Finds the QP that the first field of an output names.
    pub fn named(unit: &mut Unit, port: &str) -> Outcome<usize> {
        let [number] = unit.get_first_fields(port, [13])?;
        let found = QPS.iter().position(|&qp| u64::from(qp) == number);
        found.ok_or_else(|| TestCaseError::fail(format!("{port} names QP {number}")))
    }

    /// Checks a job, and takes its packet to the peer unless it is `lost`.
    pub fn transmit(&mut self, unit: &mut Unit, lost: bool) -> Outcome {
        let at = Self::named(unit, "job_o")?;
        let [
            _,
            _,
            psn,
            slot,
            port,
            sent,
            held,
            resend,
            linked,
            distance,
            _,
            _,
            refetched,
            _,
            _,
            _,
            _,
            operation,
        ] =
            unit.get_first_fields("job_o", [13, 1, 24, 4, 16, 24, 16, 1, 1, 16, 24, 1, 1, 3, 16, 24, 4, 4])?;
        let (qp, psn, resend) = (&mut self.qps[at], Psn::new(psn as u32), resend == 1);
        let (since, refetched) = (Timestamp::new(sent as u32), refetched == 1);
        let stamp = Stamp { slot: slot as u8, port: port as u16, sent: since, held: held as u16, resend };
        let link = (linked == 1).then(|| psn - distance as i16 as u32);
        let (rc, mtu, domain) = (qp.work.rc, qp.work.settings.mtu, qp.work.domain);
        let job = Job {
            qp: qp.number,
            rc,
            psn,
            stamp,
            link,
            since,
            marked: false,
            refetched,
            mtu,
            domain,
            offset: 0,
        };

        let is_sent = |&probe: &Operation| !refetched && layout::operation_code(probe) == operation;
        let pulls;
        let mut payload = None;
        if let Some(probe) = [Operation::Probe, Operation::PullProbe].into_iter().find(is_sent) {
            let job = Job { rc: false, ..job }.fields().ignoring("offset");
            unit.expect_fields("job_o", &job.and(jobs::probe(probe)))?;
            pulls = probe == Operation::PullProbe;
            let latest = qp.packets[qp.sent.saturating_sub(1)].0;
            unit.require(pulls == (qp.sent > 0 && qp.pulls(latest)), || {
                format!("{probe:?} is the wrong probe")
            })?;
            self.backlog += 256 * DATA_OVERHEAD as u64;
        } else {
            let packet = qp.packet(psn);
            let in_turn =
                if resend { packet < qp.sent } else { packet == qp.sent && packet < qp.packets.len() };
            unit.require(in_turn, || format!("packet {packet} is sent after {} others", qp.sent))?;
            qp.sent += usize::from(!resend);
            let (index, offset) = qp.packets[packet];
            let (entry, request) = (qp.entries[index], layout::request(qp.entries[index], Status::Ok));
            unit.expect_fields(
                "job_o",
                &Job { offset, ..job }.fields().and(request.clone().only_if(!refetched)),
            )?;
            self.refetches.extend(refetched.then_some(request));
            pulls = qp.pulls(index);
            let bytes = *payload.insert((entry.length - offset).min(mtu.bytes()));
            self.backlog += 256 * (jobs::overhead(rc) + if pulls { 0 } else { bytes.into() });
            if qp.work.faulty == Some(index) {
                let fault = fields().with("qp", 13, qp.number).with("psn", 24, psn.get());
                self.faults.push_back(fault.with("status", 4, Status::LocalAccess as u8));
                return Ok(());
            }
        }
        if !lost {
            let kind = if pulls {
                Kind::Landed
            } else if rc {
                Kind::Ack
            } else {
                Kind::Packet
            };
            let (answer, unlocated) = (qp.answer(psn, stamp, link, payload), pulls && payload.is_some());
            self.answers.push_back(Returning {
                cycle: unit.cycle() + ROUND_TRIP,
                qp: at,
                answer,
                kind,
                unlocated,
            });
        }
        Ok(())
    }

    /// A response that is still outstanding must be expected, unless its QP may have failed.
    pub fn accept_location(&mut self, unit: &mut Unit) -> Outcome {
        let Some(response) = unit.take("located_o", &mut self.queries)? else { return Ok(()) };
        let qp = &self.qps[response.qp];
        let packet = qp.packet(response.answer.psn);
        let (entry, offset) = qp.packets[packet];
        let atomic = qp.entries[entry].action.is_some_and(Action::is_atomic);
        let sighting = fields().with("expected", 1, true).with("atomic", 1, atomic).any("rest", 11);
        let located = sighting.with("offset", 24, offset / 256).with("list", 64, qp.list_address(entry));
        let outstanding = packet >= qp.acknowledged && qp.work.faulty.is_none_or(|faulty| entry < faulty);
        self.answers.push_front(Returning { unlocated: false, ..response });
        unit.expect_fields("located_item_o", &located.only_if(outstanding))
    }

    pub fn return_answers_and_faults(&mut self, unit: &mut Unit) -> Outcome {
        let has_room = unit.is_set("answer_room_o")? && unit.is_set("notice_room_o")?;
        let is_back = self.answers.front().is_some_and(|next| next.cycle <= unit.cycle());
        let (mut query, mut feedback, mut notice) = (None, None, None);
        if let Some(next) = (is_back && has_room).then(|| self.answers.pop_front()).flatten() {
            let (qp, answer) = (&mut self.qps[next.qp], next.answer);
            let named = fields().with("qp", 13, qp.number);
            if next.unlocated {
                self.queries.push_back(next);
                let mode = named.with("epoch", 8, qp.work.epoch).with("rc", 1, qp.work.rc);
                query = Some(mode.with("psn", 24, answer.psn.get()));
            } else if next.kind == Kind::Packet {
                feedback = Some(named.and(layout::answer(qp.work.epoch, answer)));
            } else {
                let label = layout::label(answer.psn, answer.stamp, answer.lost);
                let head = fields().with("kind", 4, next.kind as u8).and(named);
                notice = Some(head.and(label).and(layout::feedback(answer.feedback)));
            }
            if !next.unlocated {
                qp.acknowledged = qp.acknowledged.max(qp.packet(answer.feedback.cumulative));
            }
        }
        unit.offer("query_i", "query_item_i", query);
        unit.offer("answer_i", "answer_item_i", feedback);
        unit.offer("notice_i", "notice_item_i", notice);
        let fault = unit.is_set("fault_room_o")?.then(|| self.faults.pop_front()).flatten();
        unit.offer("fault_i", "fault_item_i", fault);
        Ok(())
    }

    pub fn serve_fetches(&mut self, unit: &mut Unit, active: bool) -> Outcome {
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
