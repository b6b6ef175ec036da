//! CONGA.

use std::collections::VecDeque;

use plait_fabric::sim::Setup;
use plait_fabric::{FlowKey, Packet, Routing, Switch, Tags, Time};
use rand::Rng;

use super::letflow::FLOWLET_GAP;
use super::path::{Leaves, Path, forward_by_ecmp};
use super::table::Table;
use crate::stretch::Stretch;

/// A port's count of bytes loses this part of itself in each period.
const DISCOUNT: f64 = 0.2;
const PERIOD: Time = Time::from_us(50);
/// How long a leaf believes what it has heard about a path.
const AGE: Time = Time::from_us(500);

/// The load on a link, in eighths of its rate.
type Level = u8;
/// A path, and the load on its busiest link.
type Report = (Path, Level);

#[derive(Clone, Copy, Debug, Default)]
struct Header {
    /// The packet's path with the highest load met so far, and what is left of that path.
    outward: Report,
    rest: Path,
    /// About a path in the other direction.
    returned: Option<Report>,
}

/// A flow's first leaf gives it the least loaded path after each silence. Packets gather the load on their
/// path, and the last leaf returns it on traffic in the other direction.
#[derive(Debug)]
pub struct Conga {
    flowlets: Table<FlowKey, Path>,
    headers: Tags<Header>,
    meters: Meters,
    /// What the last leaf has yet to return, oldest first; and what the first leaf has heard.
    owed: Table<Leaves, VecDeque<Report>>,
    heard: Table<(Leaves, Path), Level>,
}

impl Conga {
    /// With timers that suit this network.
    pub fn new(setup: &Setup) -> Self {
        let stretch = Stretch::for_network(setup);
        let ports = vec![(0, 0.0); 2 * setup.topology.links().len()];
        Self {
            flowlets: Table::new(stretch.of(FLOWLET_GAP)),
            headers: Tags::default(),
            meters: Meters { period: stretch.of(PERIOD), ports },
            owed: Table::new(stretch.of(AGE)),
            heard: Table::new(stretch.of(AGE)),
        }
    }

    fn enter(&mut self, switch: &mut Switch<'_>, packet: &Packet, leaves: Leaves) {
        let now = switch.now();
        let returned = self.owed.get(now, &leaves.reversed()).and_then(VecDeque::pop_front);
        // Tries each uplink with one path that starts with it, and breaks ties at random.
        let least_loaded = || {
            let candidates = (0..switch.choices(packet).len()).map(|uplink| {
                let path = Path::random_after(switch, packet, uplink);
                let local = self.meters.add(switch, switch.choices(packet)[uplink], 0);
                let remote = self.heard.get(now, &(leaves, path)).map_or(0, |level| *level);
                (path, (local.max(remote), switch.rng().random::<u32>()))
            });
            candidates.min_by_key(|&(_, rank)| rank).unwrap_or_default().0
        };
        let path = match packet.is_urgent() {
            true => Path::default(),
            false => *self.flowlets.touch(now, packet.flow(), least_loaded),
        };
        self.headers.set(packet, Header { outward: (path, 0), rest: path, returned });
    }

    fn leave(&mut self, now: Time, packet: &Packet, leaves: Leaves) {
        let Header { outward, returned, .. } = *self.headers.of(packet);
        if let Some((path, level)) = returned {
            *self.heard.touch(now, (leaves.reversed(), path), || level) = level;
        }
        if !packet.is_urgent() {
            let owed = self.owed.touch(now, leaves, VecDeque::new);
            match owed.iter_mut().find(|(path, _)| *path == outward.0) {
                Some(report) => *report = outward,
                None => owed.push_back(outward),
            }
        }
    }
}

impl Routing for Conga {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let Some(leaves) = Leaves::of(switch, &packet) else { return forward_by_ecmp(switch, packet) };
        if switch.id() == leaves.first {
            self.enter(switch, &packet, leaves);
        } else if switch.id() == leaves.last {
            self.leave(switch.now(), &packet, leaves);
        }
        if packet.is_urgent() || switch.id() == leaves.last {
            return forward_by_ecmp(switch, packet);
        }
        let Header { outward: (_, level), rest, .. } = self.headers.of(&packet);
        let port = rest.step(switch, &packet);
        *level = self.meters.add(switch, port, packet.size()).max(*level);
        switch.forward(packet, port);
    }
}

/// The rate estimator of every port.
#[derive(Debug)]
struct Meters {
    period: Time,
    /// By port: the period in which it was last read, and its bytes then.
    ports: Vec<(u64, f64)>,
}

impl Meters {
    /// Counts `size` bytes more at a port, and returns its load.
    #[inline]
    fn add(&mut self, switch: &Switch<'_>, port: u32, size: u32) -> Level {
        let (period, bytes) = &mut self.ports[port as usize];
        let present = switch.now().0 / self.period.0;
        if present > *period {
            *bytes *= (1.0 - DISCOUNT).powi((present - *period).try_into().unwrap_or(i32::MAX));
        }
        (*period, *bytes) = (present, *bytes + f64::from(size));
        let when_full = switch.link(port).rate.as_gbps() * 125.0 * self.period.as_us() / DISCOUNT;
        (8.0 * *bytes / when_full) as Level
    }
}
