//! A new transport and a new routing, each one trait, compared with plait on a degraded leaf-spine.
//!
//! `cargo run -p plait-baselines --example extend`

use std::error::Error;

use plait_fabric::packet::{Options, Plait};
use plait_fabric::sim::{Context, Fate, Incoming, Outgoing, Run, Setup, Simulation, Transport};
use plait_fabric::{Packet, Rate, Routing, Switch, Time};
use plait_workloads::{Pattern, topology};

/// A fixed window on one path. Packets are placed in any order; a timeout goes back to the first hole.
struct FixedWindow {
    /// At the sender: the first packet that is not acknowledged, and the next to send.
    acknowledged: u64,
    next: u64,
    /// At the receiver: which packets have come, and the first that has not.
    arrived: Vec<bool>,
    expected: u64,
}

struct Settings {
    window: u64,
    timeout: Time,
}

impl Transport for FixedWindow {
    type Shared = Settings;
    /// An answer names the first missing packet. Data needs nothing beyond its number.
    type Header = u64;

    fn open(context: &mut Context<'_, Self>) -> Self {
        context.wake_at(Some(context.now() + context.shared.timeout));
        Self { acknowledged: 0, next: 0, arrived: vec![false; context.flow().packets as usize], expected: 0 }
    }

    fn turn(&mut self, context: &mut Context<'_, Self>) -> Option<Outgoing<u64>> {
        if self.next >= context.flow().packets.min(self.acknowledged + context.shared.window) {
            return None;
        }
        self.next += 1;
        context.want_turn();
        Some(context.data(self.next - 1, context.flow().port, 0))
    }

    fn receive(&mut self, context: &mut Context<'_, Self>, packet: &Incoming<u64>) {
        let Some(number) = packet.number.filter(|_| !packet.trimmed) else { return };
        if !std::mem::replace(&mut self.arrived[number as usize], true) {
            context.place();
        }
        while self.arrived.get(self.expected as usize) == Some(&true) {
            self.expected += 1;
        }
        context.answer(packet.port, self.expected);
    }

    fn feedback(&mut self, context: &mut Context<'_, Self>, &expected: &u64) {
        if expected == context.flow().packets {
            context.finish();
        } else if expected > self.acknowledged {
            (self.acknowledged, self.next) = (expected, self.next.max(expected));
            context.wake_at(Some(context.now() + context.shared.timeout));
            context.want_turn();
        }
    }

    fn timer(&mut self, context: &mut Context<'_, Self>) {
        self.next = self.acknowledged;
        context.count_timeout();
        context.wake_at(Some(context.now() + context.shared.timeout));
        context.want_turn();
    }
}

/// Each switch sends each packet to the port that would have it on the wire soonest.
struct SoonestPort;

impl Routing for SoonestPort {
    fn route(&mut self, switch: &mut Switch<'_>, packet: Packet) {
        let wait =
            |&port: &u32| switch.link(port).rate.time_for((switch.queued(port) + packet.size()) as usize);
        // Ties go to the port that ECMP would take, which comes first.
        let ports = [switch.ecmp(&packet)].into_iter().chain(switch.choices(&packet).iter().copied());
        let port = ports.min_by_key(wait).expect("there is at least one port");
        switch.forward(packet, port);
    }
}

/// When the last flow ends; `None` unless all finish, with every packet placed exactly once.
fn last_end(mut run: impl Run) -> Option<Time> {
    run.run_until(Time::NEVER);
    let is_right = run.flows().iter().all(|flow| flow.fate == Fate::Finished);
    run.flows().iter().map(|flow| flow.start + flow.duration).max().filter(|_| is_right)
}

fn compare() -> Result<[Option<Time>; 3], Box<dyn Error>> {
    let mut setup = Setup::new(topology("leaf-spine:4x8x8")?.value);
    setup.topology.degrade_spines(2, Rate::from_gbps(25))?;
    let workload = Pattern::Permutation.workload(&setup.topology, 2_000_000, setup.seed)?;
    let fixed = || {
        Simulation::<FixedWindow>::new(
            &setup,
            &workload,
            Settings { window: 40, timeout: Time::from_us(100) },
        )
    };
    Ok([
        last_end(fixed()?),
        last_end(fixed()?.with_routing(Box::new(SoonestPort))),
        last_end(Simulation::<Plait>::new(&setup, &workload, Options::default())?),
    ])
}

fn main() -> Result<(), Box<dyn Error>> {
    let names = ["fixed window, ECMP", "fixed window, soonest port", "plait, ECMP"];
    for (name, end) in names.into_iter().zip(compare()?) {
        println!("{name:28}{:6.0} us", end.ok_or("a flow did not finish")?.as_us());
    }
    Ok(())
}

#[test]
fn the_new_routing_and_plait_both_beat_one_path() {
    let [one_path, routed, plait] = compare().unwrap().map(Option::unwrap);
    assert!(routed * 2 < one_path && plait * 2 < one_path);
}
