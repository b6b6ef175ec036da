//! One QP of the requester: what software gives it to do, and a peer that answers.

use plait_transport::{Answer, Arrival, Receiver, Settings};
use plait_wire::host::{Action, WorkEntry};
use plait_wire::{Feedback, Mtu, Psn, Stamp, Status, Write};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;

use super::ROUND_TRIP;
use crate::harness::layout::{self, Kind};
use crate::harness::{Fields, Outcome, Unit, fields, magnitude, memory};

const LOG_SIZE: u8 = 6;

#[derive(Clone, Debug)]
pub struct Work {
    pub settings: Settings,
    pub rc: bool,
    pub first: Psn,
    pub epoch: u8,
    cq: u16,
    pub domain: u16,
    lengths: Vec<u32>,
    /// The chance in percent that an entry has any action and any terms. The others are plain WRITEs.
    variety: u32,
    /// This entry's packets fault on their way out.
    pub faulty: Option<usize>,
}

pub fn work() -> impl Strategy<Value = Work> {
    let settings = (0..3u32, 0..1u16 << 14).prop_map(|(mtu, seed)| Settings {
        bitmap: 64,
        span: 64,
        timeout: 2000,
        seed,
        ..Settings::for_path(Mtu::from_code(mtu), 100_000_000_000, ROUND_TRIP as u32, 50)
    });
    // Mostly a little before the point where PSNs and ring indices wrap.
    let first = prop_oneof![3 => magnitude(10), 1 => any::<u32>()].prop_map(|back| Psn::new(0) - back);
    let entries = (vec(magnitude(11), 1..1 << LOG_SIZE), prop_oneof![Just(0), Just(100)]);
    (settings, first, any::<(bool, u8, u16, u16)>(), entries, option::weighted(0.25, 0..20usize)).prop_map(
        |(settings, first, (rc, epoch, cq, domain), (lengths, variety), faulty)| Work {
            settings,
            rc,
            first,
            epoch,
            cq,
            domain,
            lengths,
            variety,
            faulty,
        },
    )
}

impl Work {
    /// `settings_t`. What only the receiver needs is noise.
    fn fields(&self, base: u64) -> Fields {
        let settings = self.settings;
        fields()
            .with("epoch", 8, self.epoch)
            .with("send_psn", 24, self.first.get())
            .any("receive_psn", 24)
            .with("base", 64, base)
            .with("log_size", 4, LOG_SIZE)
            .any("receive_ring", 68)
            .with("send_cq", 16, self.cq)
            .any("receive_cq", 16)
            .with("mtu", 3, settings.mtu.code())
            .with("bitmap", 10, settings.bitmap)
            .with("span", 10, settings.span)
            .with("base_rtt", 18, settings.base_rtt)
            .with("packet_time", 12, settings.packet_time)
            .with("window", 10, settings.window)
            .with("timeout", 30, settings.timeout)
            .with("retry_limit", 3, settings.retry_limit)
            .with("rnr_delay", 20, settings.rnr_delay)
            .with("rnr_limit", 3, settings.rnr_limit)
            .with("seed", 14, settings.seed)
            .any("cap", 20)
            .with("domain", 16, self.domain)
            .with("rc", 1, self.rc)
            .any("accepts", 5)
            .with("read_limit", 8, 16u8)
            .any("rnr_code", 5)
            .with("own_lists", 1, false)
    }
}

/// Entries and packets are counted from the first.
pub struct Qp {
    pub number: u16,
    pub work: Work,
    pub entries: Vec<WorkEntry>,
    /// The entry and the offset of each packet.
    pub packets: Vec<(usize, u32)>,
    multipath_peer: Receiver,
    /// By an RC peer.
    awaited: Psn,
    posted: usize,
    pub sent: usize,
    /// By the feedback that the unit has been given.
    pub acknowledged: usize,
    pub completed: usize,
}

impl Qp {
    pub fn connect(unit: &mut Unit, number: u16, work: Work) -> Outcome<Self> {
        unit.set_fields("settings_i", &work.fields(u64::from(number) << 32));
        let mut events = 0;
        for cycle in 0..16 {
            let order = (cycle == 0).then(|| layout::order(Kind::Connect, number, None));
            unit.offer("order_i", "order_item_i", order);
            if unit.is_set("rate_valid_o")? {
                events += u32::from(unit.get_first_fields("job_o", [13])? == [number.into()]);
                unit.expect_fields("rate_o", &fields().with("limited", 1, false).any("rate", 16))?;
            }
            unit.tick()?;
        }
        unit.require(events == 1, || format!("QP {number} has given its rate {events} times"))?;

        let (mut entries, mut packets) = (Vec::new(), Vec::new());
        for (at, &length) in work.lengths.iter().enumerate() {
            let mut entry = memory::work_entry(unit, length);
            if unit.toss([work.variety]) == [false] {
                entry = WorkEntry {
                    action: Some(Action::Write),
                    length,
                    fenced: false,
                    unsignalled: false,
                    ..entry
                };
            }
            entry.unsignalled &= at + 1 < work.lengths.len();
            let offsets = (0..entry.length.max(1)).step_by(work.settings.mtu.bytes() as usize);
            packets.extend(offsets.map(|offset| (at, offset)));
            entries.push(entry);
        }
        let (multipath_peer, awaited) = (Receiver::new(&work.settings, work.first), work.first);
        let [posted, sent, acknowledged, completed] = [0; 4];
        Ok(Self {
            number,
            work,
            entries,
            packets,
            multipath_peer,
            awaited,
            posted,
            sent,
            acknowledged,
            completed,
        })
    }

    fn index(&self, entry: usize) -> u16 {
        self.work.first.first_entry().wrapping_add(entry as u16)
    }

    pub fn packet(&self, psn: Psn) -> usize {
        psn.ahead_of(self.work.first) as usize
    }

    pub fn pulls(&self, entry: usize) -> bool {
        self.entries[entry].action.is_some_and(|action| action == Action::Read || action.is_atomic())
    }

    pub fn list_address(&self, entry: usize) -> u64 {
        memory::list_address(u64::from(self.number) << 32, LOG_SIZE, self.index(entry))
    }

    pub fn post(&mut self, count: usize) -> Fields {
        self.posted = self.entries.len().min(self.posted + count);
        layout::order(Kind::Posted, self.number, Some(self.index(self.posted)))
    }

    /// The posted entries at this address.
    pub fn read(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let lies_at =
            |entry| memory::entry_address(u64::from(self.number) << 32, LOG_SIZE, self.index(entry));
        let at = |address| (0..self.posted).find(|&entry| lies_at(entry) == address);
        let entries =
            (address..address + length).step_by(WorkEntry::SIZE).map(at).collect::<Option<Vec<_>>>()?;
        Some(entries.into_iter().flat_map(|entry| self.entries[entry].to_bytes()).collect())
    }

    /// The feedback that a packet draws, whoever makes it. A probe has no `payload`.
    pub fn answer(&mut self, psn: Psn, stamp: Stamp, link: Option<Psn>, payload: Option<u32>) -> Answer {
        if self.work.rc {
            let overflow = self.awaited.is_before(psn);
            self.awaited = self.awaited + u32::from(psn == self.awaited);
            let feedback = Feedback { cumulative: self.awaited, overflow, ..Feedback::default() };
            return Answer { psn, stamp, lost: None, feedback };
        }
        let write = payload.map(|length| Write { length, ..Write::default() });
        let (resend, payload) = (stamp.resend, payload.unwrap_or(0));
        let arrival = Arrival { psn, link, resend, marked: false, write, payload, permitted: true };
        let verdict = self.multipath_peer.receive(&arrival);
        Answer { psn, stamp, lost: verdict.lost, feedback: verdict.feedback }
    }

    pub fn complete(&mut self, unit: &mut Unit) -> Outcome {
        let [cq, end, status] = unit.get_fields("completion_o", [16, 16, 4])?;
        let end = usize::from((end as u16).wrapping_sub(self.index(0)));
        let earned = |entry| match self.work.faulty {
            Some(faulty) if entry == faulty => Some(Status::LocalAccess),
            Some(faulty) if entry > faulty => Some(Status::Flushed),
            _ => self.packets[self.acknowledged..].iter().all(|&(of, _)| of != entry).then_some(Status::Ok),
        };
        let right = cq == self.work.cq.into()
            && (self.completed + 1..=self.posted).contains(&end)
            && (self.completed..end).all(|entry| earned(entry).is_some_and(|earned| earned as u64 == status));
        unit.require(right, || format!("entries {}..{end} complete with {status} on {cq}", self.completed))?;
        self.completed = end;
        Ok(())
    }
}
