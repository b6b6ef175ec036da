//! NICs behind a PCIe link.

use plait_testbench::{Engine, HostLink, Message, Outcome, Scenario, Setup, Traffic, Trial};

use crate::harness::engine;
use crate::operations::check_every_verb;

fn run(link: HostLink, traffic: &Traffic) -> Outcome {
    let setup = Setup { engine: engine(Engine::Model), ..Setup::default() };
    let mut trial = Trial::from(Scenario::new(setup, traffic.clone()));
    trial.link = link;
    let outcome = trial.run().unwrap();
    assert!(outcome.failure.is_none(), "{outcome:?}");
    outcome
}

#[test]
fn every_verb_survives_every_fault_behind_pcie() {
    check_every_verb(1, |trial| trial.link = HostLink::Pcie3x16);
}

#[test]
fn lone_packet_takes_longer_by_its_times_on_the_link() {
    // The payload is read in 71 cycles more, and written in 72. The doorbell takes 1, and the send entry
    // and the completion entry 1 or 2 each.
    let traffic = Traffic::of(1, Message::write(4096));
    let [ideal, pcie] =
        [HostLink::Ideal, HostLink::Pcie3x16].map(|link| run(link, &traffic).elapsed.cycles());
    assert!((146..=148).contains(&(pcie - ideal)), "{ideal} cycles, and {pcie} behind PCIe");
}

#[test]
fn link_has_room_for_long_messages_in_both_directions() {
    let traffic = Traffic { bidirectional: true, ..Traffic::of(1, Message::write(8_000_000)) };
    let [ideal, pcie] = [HostLink::Ideal, HostLink::Pcie3x16].map(|link| run(link, &traffic).goodput_gbps());
    assert!(pcie > 0.97 * ideal, "{ideal} Gb/s, and {pcie} behind PCIe");
}
