//! A test case as plain data. Any part of one can be dropped or made smaller, and it is still a case.

use plait_driver::{Mtu, Settings};
use plait_fabric::{Faults, Link, Queues, Rate, Time, Topology};
use plait_testbench::{Setup, Transfer};

use crate::harness::SHORT_TIMEOUT;
use crate::judge::{Hazards, Mode, Verb};
use crate::layout::PAGE;

#[derive(Clone, Debug)]
pub struct Case {
    pub setup: Setup,
    /// The tag control information of both NICs.
    pub vlan: Option<u16>,
    /// QPs give up after two waits for a receive.
    pub impatient: bool,
    pub guarded_cqs: bool,
    pub connections: Vec<Connection>,
    pub steps: Vec<Step>,
}

impl Case {
    pub fn settings(&self, connection: &Connection, end: usize) -> Settings {
        let (mtu, paths) = (Mtu::new(connection.mtu).unwrap(), Topology::parallel_paths(&self.setup.paths));
        let round_trip = paths.round_trip(0, 1, connection.mtu as usize, 100).unwrap() + Time::from_ns(400);
        let usual = Settings::for_path(mtu, Rate::LINE.0, round_trip.ticks(), Time::from_ns(2200).ticks());
        // A timeout shorter than the queues would fill them with resends until a QP gave up.
        let queueing = self.longest_queue().ticks();
        // A timeout replaces every port, so it must leave time to find those that work.
        let must_find_paths = connection.mode == Mode::Multipath && self.hazards().dead_path;
        Settings {
            bitmap: connection.bitmap,
            span: connection.span,
            timeout: queueing.max(SHORT_TIMEOUT * if must_find_paths { 6 } else { 2 }),
            rnr_delay: 600,
            rnr_limit: if self.impatient { 2 } else { usual.rnr_limit },
            seed: ((self.setup.seed >> (end % 48)) % (1 << 14)) as u16,
            ..usual
        }
    }

    /// About how long the queues would be if every message were sent at once, half of them each way.
    fn longest_queue(&self) -> Time {
        let bytes = self.steps.iter().map(|step| {
            let Step::Post(end, drafts) = step else { return 0 };
            let mtu = self.connections[end / 2 % self.connections.len()].mtu as usize;
            drafts.iter().map(|draft| draft.copies * draft.size.bytes(mtu)).sum()
        });
        let per_path = bytes.sum::<usize>() / 2 / self.setup.paths.len();
        let time = |path: &Link| path.rate.time_for(per_path.min(Queues::default().capacity));
        self.setup.paths.iter().map(time).max().unwrap()
    }

    pub fn hazards(&self) -> Hazards {
        let faults = || self.setup.paths.iter().map(|path| path.faults);
        let disturbs = |step: &Step| matches!(step, Step::Outage(_) | Step::PauseWrites { .. });
        let failed_dma = |step: &Step| if let Step::FailDma { host, .. } = step { Some(*host) } else { None };
        Hazards {
            lossy: faults().any(|faults| faults != Faults::default()) || self.steps.iter().any(disturbs),
            dead_path: faults().any(|faults| faults.fails_at.is_some()),
            impatient: self.impatient,
            failed_dmas: self.steps.iter().filter_map(failed_dma).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Connection {
    pub mode: Mode,
    pub mtu: u32,
    pub bitmap: u32,
    pub span: u32,
    /// Of all four queues.
    pub depth: usize,
    pub read_limit: u8,
    pub domain: u16,
    pub first_psns: [u32; 2],
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Requests for an end, counted round the ends that there are. They are posted as its queue has room.
    Post(usize, Vec<Draft>),
    Wait(u64),
    /// Waits for every request so far.
    Drain,
    /// Every path is dead for this many cycles.
    Outage(u64),
    PauseWrites {
        host: usize,
        cycles: u64,
    },
    FailDma {
        host: usize,
        transfer: Transfer,
        spared: usize,
    },
}

/// A request, and the receive for it, whose buffers have no places yet.
#[derive(Clone, Debug)]
pub struct Draft {
    pub verb: Verb,
    pub size: Size,
    /// With none, the message is empty.
    pub local: Vec<Piece>,
    pub remote: Aim,
    pub immediate: bool,
    pub fenced: bool,
    pub unsignalled: bool,
    /// A compare-swap expects what the word holds when it is posted.
    pub informed: bool,
    pub receive: Vec<Piece>,
    /// Bytes by which the receive is longer than the message.
    pub slack: usize,
    /// If not zero, it is posted only when its queue has been empty for this many cycles.
    pub lateness: u64,
    pub spoil: Option<Spoil>,
    /// How many such requests follow one another. Only the first is fenced or late.
    pub copies: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Bytes(usize),
    /// So many MTUs, and a few bytes more or less.
    Packets(usize, isize),
    Pages(usize, isize),
}

impl Size {
    pub fn bytes(self, mtu: usize) -> usize {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Packets(count, more) => (count * mtu).saturating_add_signed(more),
            Self::Pages(count, more) => (count * PAGE).saturating_add_signed(more),
        }
    }
}

/// A segment of a list.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// How much it takes of what the ones before have left. The last takes the rest.
    pub share: Share,
    pub aim: Aim,
}

#[derive(Clone, Copy, Debug)]
pub enum Share {
    Percent(usize),
    AtMost(Size),
}

/// Where a buffer lies.
#[derive(Clone, Copy, Debug)]
pub enum Aim {
    /// In memory that is still unused, a few bytes on or else a few before a page ends.
    Fresh { paged: bool, at_page_end: bool, distance: usize },
    /// Near the start of a buffer on the same host, so many back among those of this end's requests.
    Own { back: usize, shift: isize },
    /// The same, among those of every end.
    Anyone { back: usize, shift: isize },
    /// On one of the words that only atomics write. Other destinations take fresh memory.
    Word(usize),
}

/// A mistake of software's.
#[derive(Clone, Copy, Debug)]
pub enum Spoil {
    LocalKey {
        segment: usize,
    },
    /// The region ends a byte before the segment does.
    LocalBounds {
        segment: usize,
    },
    RemoteKey,
    RemoteBounds,
    Misaligned,
    ReceiveKey {
        segment: usize,
    },
    ReceiveShort {
        by: usize,
    },
}
