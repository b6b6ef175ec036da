//! Short messages on the RTL: their rate, their latency, and how QPs share the link.
//!
//! `cargo test -p plait-testbench --test system -- --nocapture short::` prints the figures.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use plait_driver::Counter;
use plait_fabric::{Link, Time};
use plait_testbench::{
    Engine, Failure, Message, Outcome, QpOptions, Recording, Scenario, Setup, System, Traffic, Trial,
};
use vcd::{Command, Value};

use crate::harness::{data_frames, engine, on_rig, packet, run};

fn setup() -> Setup {
    Setup { engine: engine(Engine::Cosim), ..Setup::default() }
}

/// `plait run --size SIZE --count COUNT --qps QPS`
fn run_writes(setup: Setup, size: u32, count: usize, qps: usize) -> Outcome {
    let traffic = Traffic { qps, ..Traffic::of(count as _, Message::write(size)) };
    let outcome = run(&Scenario::new(setup, traffic));
    let millions = outcome.messages_per_second() / 1e6;
    println!("{size} B on {qps} QPs: {millions:.1} million a second, {:.1} Gb/s", outcome.goodput_gbps());
    outcome
}

#[test]
fn many_qps_send_40_million_a_second() {
    assert!(run_writes(setup(), 64, 2000, 64).messages_per_second() >= 40e6);
}

#[test]
fn one_qp_sends_20_million_a_second_and_merges_most_of_their_feedback() {
    let paths = vec![Link { delay: Time::CYCLE * 25, ..Setup::PATH }; 4];
    let outcome = run_writes(Setup { paths, ..setup() }, 64, 20_000, 1);
    assert!(outcome.messages_per_second() >= 20e6);
    assert!(outcome.counter(Counter::MergedFeedback) > Some(15_000));
    assert!(outcome.counter(Counter::StallSameQp) > outcome.counter(Counter::StallPacer));
}

#[test]
fn messages_of_512_bytes_reach_78_gbps_and_wait_for_the_link() {
    let outcome = run_writes(setup(), 512, 500, 64);
    assert!(outcome.goodput_gbps() >= 78.0);
    assert!(outcome.counter(Counter::StallPacer) > outcome.counter(Counter::StallSameQp));
}

/// The cycles in which a port of one bit rises.
fn rises(waveform: &Path, port: &str) -> Vec<u64> {
    let mut parser = vcd::Parser::new(BufReader::new(File::open(waveform).unwrap()));
    let code = parser.parse_header().unwrap().find_var(&["plait_engine", port]).unwrap().code;
    let (mut cycle, mut rises) = (0, Vec::new());
    for command in parser {
        match command.unwrap() {
            Command::Timestamp(ns) => cycle = ns / 4,
            Command::ChangeScalar(changed, Value::V1) if changed == code => rises.push(cycle),
            _ => {}
        }
    }
    rises
}

#[test]
fn write_of_64_bytes_crosses_the_engine_in_40_cycles_each_way() {
    // In lock step the model's ports are the RTL's.
    let folder = tempfile::tempdir().unwrap();
    let recording = Recording { waveforms: Some(folder.path().to_owned()), ..Recording::default() };
    let trial = Trial::from(Scenario::new(setup(), Traffic::of(1, Message::write(64))));
    assert!(trial.run_traced(&recording, None, &mut |_| {}).unwrap().failure.is_none());
    let [sender, receiver] = [0, 1].map(|nic| folder.path().join(format!("nic{nic}-model.vcd")));

    // The first read is that of the send entry.
    let sending = rises(&sender, "tx_tvalid_o")[0] - rises(&sender, "read_data_valid_i")[1];
    let written = rises(&receiver, "write_valid_o")[0].max(rises(&receiver, "write_data_valid_o")[0]);
    let receiving = written - rises(&receiver, "rx_tvalid_i")[0];
    println!(
        "{sending} cycles from the payload's read to its frame, {receiving} from the frame to its write"
    );
    assert!(sending <= 40 && receiving <= 40);
}

#[test]
fn equal_qps_share_the_link_within_5_percent() {
    /// The cycles after which each QP's backlog of messages is made up again.
    const ROUND: u64 = 4000;
    // As many QPs as there are rings of send entries; more; and fewer, with long messages.
    let cases =
        [(32, 64, 256, 80_000), (64, 512, 128, 60_000), (40, 4096, 32, 150_000), (5, 1 << 20, 2, 60_000)];
    for (qps, size, backlog, cycles) in cases {
        let (setup, options) = (setup(), QpOptions { depth: 256, ..QpOptions::default() });
        on_rig(&setup, |rig| {
            let mut system = System::new(rig, &setup, qps * options.depth)?;
            let ends: Vec<_> = (0..qps).map(|_| system.connect(&options)).collect::<Result<_, _>>()?;
            let mut posted = vec![0; qps];
            for round in 0..=cycles / ROUND {
                for (&[end, _], posted) in ends.iter().zip(&mut posted) {
                    let more = system.sends(end).len() + backlog - *posted;
                    assert!(round == 0 || more < backlog, "a QP has run dry");
                    system.post(end, &vec![Message::write(size); more])?;
                    *posted += more;
                }
                if round == 0 {
                    rig.capture();
                }
                system.run_for(ROUND)?;
            }

            let mut packets = BTreeMap::<_, f64>::new();
            data_frames(&system)
                .iter()
                .for_each(|frame| *packets.entry(packet(frame).qp.0).or_default() += 1.0);
            let mean = packets.values().sum::<f64>() / qps as f64;
            let worst = packets.values().map(|sent| (sent / mean - 1.0).abs()).fold(0.0, f64::max);
            println!("{qps} QPs of {size} B: the worst is {:.1}% from the mean", 100.0 * worst);
            assert!(packets.len() == qps && worst <= 0.05, "{packets:?}");
            Ok(())
        });
    }
}

#[test]
fn long_message_of_another_qp_delays_a_short_one_by_at_most_5_us() {
    let (setup, options) = (setup(), QpOptions::default());
    on_rig(&setup, |rig| {
        let mut system = System::new(rig, &setup, 4 * options.depth)?;
        let ([long, _], [short, _]) = (system.connect(&options)?, system.connect(&options)?);
        let time_short = |system: &mut System| -> Result<u64, Failure> {
            let (start, done) = (rig.cycle(), system.sends(short).len());
            system.post(short, &[Message::write(64)])?;
            while system.sends(short).len() == done {
                system.run_for(1)?;
            }
            Ok(rig.cycle() - start)
        };
        // The first also finds the engine still busy with the connection.
        let alone = time_short(&mut system).and_then(|_| time_short(&mut system))?;
        system.post(long, &[Message::write(8_000_000)])?;
        let worst =
            (0..20).try_fold(0, |worst, _| time_short(&mut system).map(|cycles| cycles.max(worst)))?;
        assert!(system.sends(long).is_empty(), "the long message has ended");

        let delay = (Time::CYCLE * (worst - alone)).as_us();
        println!("a short message is delayed by at most {delay:.2} us");
        assert!(delay <= 5.0);
        Ok(())
    });
}
