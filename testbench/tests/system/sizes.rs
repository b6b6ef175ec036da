//! The small and the large configuration.

use plait_driver::Mode;
use plait_testbench::{BuiltSize, Engine, Message, Op, Recording, Scenario, Setup, Traffic, Trial};
use plait_wire::{Packet, RoceFrame};

use crate::harness::{engine, setup};
use crate::operations::check_every_verb;

/// Moves a trial to the highest QPs of an engine of this size.
fn resize(trial: &mut Trial, size: BuiltSize) {
    let (built, options) = (size.config(), &mut trial.scenario.options);
    options.bitmap = options.bitmap.min(built.bitmap);
    options.span = options.span.min(built.bitmap);
    trial.size = size;
    trial.first_qp = built.qps - trial.scenario.traffic.qps;
}

#[test]
fn every_verb_survives_every_fault_on_the_small_engine() {
    check_every_verb(2, |trial| resize(trial, BuiltSize::Small));
}

/// `make plain` runs this on plain Verilog, which is too slow for the others.
#[test]
fn short_transfers_of_each_kind_cross_the_small_engine() {
    let lossy = [Op::Write, Op::Send, Op::Read].map(|op| (op, Mode::Multipath, 0.1));
    let clean = [(Op::FetchAdd, Mode::Multipath, 0.0), (Op::Send, Mode::Rc, 0.0), (Op::Read, Mode::Rc, 0.0)];
    for (op, mode, loss) in lossy.into_iter().chain(clean) {
        let size = if op == Op::FetchAdd { 8 } else { 10_001 };
        let mut scenario = Scenario::new(setup(), Traffic { qps: 2, ..Traffic::of(2, Message::write(size)) });
        scenario.options.mtu = 512;
        scenario.setup.paths.iter_mut().for_each(|path| path.faults.loss = loss);
        let mut trial = Trial::new(scenario, op, mode);
        resize(&mut trial, BuiltSize::Small);
        let outcome = trial.run().unwrap();
        println!("{op:?} in {mode:?}: {} cycles", outcome.done.cycles);
        assert!(outcome.failure.is_none() && (outcome.wire.retransmits > 0) == (loss > 0.0), "{outcome:?}");
    }
}

#[test]
fn every_verb_survives_every_fault_on_the_large_engine() {
    check_every_verb(2, |trial| resize(trial, BuiltSize::Large));
}

#[test]
fn first_qp_is_the_one_on_the_wire() {
    let mut trial = Trial::from(Scenario::new(setup(), Traffic::of(1, Message::write(64))));
    resize(&mut trial, BuiltSize::Large);
    let file = tempfile::NamedTempFile::new().unwrap();
    let recording = Recording { pcap: Some(file.path().to_owned()), ..Recording::default() };
    assert!(trial.run_traced(&recording, None, &mut |_| {}).unwrap().failure.is_none());
    let mut frames = pcap_file::pcap::PcapReader::new(file.reopen().unwrap()).unwrap();
    let frame = frames.next_packet().unwrap().unwrap();
    let (packet, _) = Packet::parse(&RoceFrame::check(&frame.data, None).unwrap()).unwrap();
    assert_eq!(packet.qp.0, 8191);
}

#[test]
fn every_qp_of_the_small_engine_works_at_once_with_a_full_bitmap() {
    let traffic = Traffic { qps: 64, bidirectional: true, ..Traffic::of(1, Message::write(70 * 256)) };
    let mut trial = Trial::from(Scenario::new(setup(), traffic));
    trial.scenario.options.mtu = 256;
    trial.scenario.setup.paths[0].faults.loss = 0.05;
    resize(&mut trial, BuiltSize::Small);
    let outcome = trial.run().unwrap();
    assert!(outcome.failure.is_none() && outcome.wire.retransmits > 0, "{outcome:?}");
}

/// `plait run --config large --qps 8192 --size 16KiB`
fn all_of_the_large_engine_fills_the_link(engine: Engine) {
    let traffic = Traffic { qps: 8192, ..Traffic::of(1, Message::write(16 << 10)) };
    let mut trial = Trial::from(Scenario::new(Setup { engine, ..Setup::default() }, traffic));
    trial.size = BuiltSize::Large;
    let outcome = trial.run().unwrap();
    assert!(outcome.failure.is_none() && outcome.goodput_gbps() >= 94.0, "{outcome:?}");
}

#[test]
fn all_qps_of_the_large_model_reach_94_gbps() {
    all_of_the_large_engine_fills_the_link(Engine::Model);
}

#[test]
#[ignore = "takes minutes"]
fn all_qps_of_the_large_engine_reach_94_gbps_in_lock_step() {
    all_of_the_large_engine_fills_the_link(engine(Engine::Cosim));
}
