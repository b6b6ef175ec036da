//! The ways across a Dragonfly.

use plait_fabric::{Packet, Switch, Tags, Topology};
use rand::Rng;

/// From a router to a router of another group.
#[derive(Clone, Copy, Debug)]
pub struct Trip {
    pub first: u32,
    pub last: u32,
    /// Their groups.
    pub from: u32,
    pub to: u32,
}

pub enum Stage {
    /// Data for another group is at its first router, which must choose its route.
    Entering(Trip),
    /// It is at its last.
    Leaving,
    Other,
}

#[derive(Debug)]
pub struct Map {
    groups: u32,
    /// In a group.
    routers: u32,
    /// By router and group, the next port on the minimal route there.
    outward: Vec<u32>,
    /// By router and place in its group, the local port to there.
    local: Vec<u32>,
    /// By port, the router that it leads to.
    ends: Vec<u32>,
    /// The group that each packet is heading for.
    headings: Tags<u32>,
}

impl Map {
    pub fn new(topology: &Topology) -> Option<Self> {
        let (groups, hosts) = (topology.groups(), topology.hosts());
        let all = topology.nodes() - hosts;
        let routers = all.checked_div(groups)?;
        let (mut outward, mut local) = (vec![0; all * groups], vec![0; all * routers]);
        let (mut ends, mut gateways) = (Vec::new(), Vec::new());
        for (port, [from, to]) in (0..).zip(topology.links().iter().flat_map(|&([a, b], _)| [[a, b], [b, a]]))
        {
            ends.push(to.saturating_sub(hosts) as u32);
            match (from.checked_sub(hosts), to.checked_sub(hosts)) {
                (Some(from), Some(to)) if from / routers == to / routers => {
                    local[from * routers + to % routers] = port
                }
                (Some(from), Some(to)) => gateways.push((from, to / routers, port)),
                _ => {}
            }
        }
        for (gateway, group, port) in gateways {
            for router in (gateway - gateway % routers..).take(routers) {
                let step = if router == gateway { port } else { local[router * routers + gateway % routers] };
                outward[router * groups + group] = step;
            }
        }
        Some(Self {
            groups: groups as u32,
            routers: routers as u32,
            outward,
            local,
            ends,
            headings: Tags::default(),
        })
    }

    pub fn ports(&self) -> usize {
        self.ends.len()
    }

    pub fn stage(&self, switch: &Switch<'_>, packet: &Packet) -> Stage {
        match self.trip(switch, packet).filter(|trip| trip.from != trip.to && !packet.is_urgent()) {
            Some(trip) if trip.first == switch.id() => Stage::Entering(trip),
            Some(trip) if trip.last == switch.id() => Stage::Leaving,
            _ => Stage::Other,
        }
    }

    /// Any third group; or the last, if there are only two.
    pub fn detour(&self, Trip { from, to, .. }: Trip, rng: &mut impl Rng) -> u32 {
        if self.groups == 2 {
            return to;
        }
        let drawn = rng.random_range(0..self.groups - 2);
        [from.min(to), from.max(to)].into_iter().fold(drawn, |group, taken| group + u32::from(group >= taken))
    }

    /// The ports between the routers of a trip that goes to this group first.
    pub fn links(&self, trip: Trip, mut heading: u32) -> impl Iterator<Item = u32> {
        let mut router = trip.first;
        std::iter::from_fn(move || {
            let port = self.step(router, trip, &mut heading)?;
            router = self.ends[port as usize];
            Some(port)
        })
    }

    pub fn send_through(&mut self, packet: &Packet, group: u32) {
        self.headings.set(packet, group);
    }

    pub fn forward(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let port = self.trip(switch, &packet).and_then(|trip| {
            if trip.from == trip.to || packet.is_urgent() {
                return self.step(switch.id(), trip, &mut { trip.to });
            }
            let mut heading = *self.headings.of(&packet);
            let port = self.step(switch.id(), trip, &mut heading);
            *self.headings.of(&packet) = heading;
            port
        });
        switch.forward(packet, port.unwrap_or_else(|| switch.ecmp(&packet)));
    }

    fn trip(&self, switch: &Switch<'_>, packet: &Packet) -> Option<Trip> {
        let (first, last) =
            (switch.switch_of(packet.flow().source)?, switch.switch_of(packet.flow().destination)?);
        Some(Trip { first, last, from: first / self.routers, to: last / self.routers })
    }

    /// `None` at the last router.
    fn step(&self, router: u32, trip: Trip, heading: &mut u32) -> Option<u32> {
        let group = router / self.routers;
        if group == *heading {
            *heading = trip.to;
        }
        match group == *heading {
            true if router == trip.last => None,
            true => Some(self.local[(router * self.routers + trip.last % self.routers) as usize]),
            false => Some(self.outward[(router * self.groups + *heading) as usize]),
        }
    }
}
