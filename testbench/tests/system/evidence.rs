//! The checks catch a bug that is planted in the model, and leave what is needed to find it.

use plait_testbench::{Engine, Failure, Fault, Message, Scenario, Setup, Traffic};

use crate::harness::setup;

/// With the bug, a DMA write of more than this shows one byte less.
const LONGEST_SOUND_WRITE: u16 = 100;

fn buggy(engine: Engine) -> Setup {
    Setup { engine, planted_bug: Some(LONGEST_SOUND_WRITE), ..setup() }
}

#[test]
fn model_alone_is_held_to_the_rules_of_its_ports() {
    let failure = |length| {
        Scenario::new(buggy(Engine::Model), Traffic::of(1, Message::write(length))).run().unwrap().failure
    };
    assert!(failure(100).is_none());
    assert!(matches!(failure(129), Some(Failure::Check { nic: 1, fault: Fault::Port(_), .. })));
}

#[cfg(feature = "rtl")]
mod lock_step {
    use std::fs;
    use std::path::Path;

    use plait_wire::TICK_NS;
    use proptest::prelude::*;
    use vcd::{Command, Parser, ScopeItem, Value};

    use super::*;
    use crate::harness::smallest_failure;
    use crate::properties::{clean_paths, passes, scenario, traffic};

    /// What a port of the top module carries in a cycle.
    fn level(waveform: &Path, port: &str, cycle: u64) -> u64 {
        fn find(items: &[ScopeItem], port: &str) -> Option<vcd::IdCode> {
            items.iter().find_map(|item| match item {
                ScopeItem::Var(var) => (var.reference == port).then_some(var.code),
                ScopeItem::Scope(scope) => find(&scope.items, port),
                _ => None,
            })
        }
        // Verilator 5.006 uses a kind of scope that viewers know and this parser does not.
        let text = fs::read_to_string(waveform).unwrap().replace("$scope struct", "$scope module");
        let mut parser = Parser::new(text.as_bytes());
        let (wanted, mut level) = (find(&parser.parse_header().unwrap().items, port).unwrap(), 0);
        for command in parser {
            match command.unwrap() {
                Command::Timestamp(ns) if ns > cycle * u64::from(TICK_NS) => break,
                Command::ChangeVector(code, bits) if code == wanted => {
                    level = bits.iter().fold(0, |level, bit| level << 1 | u64::from(bit == Value::V1));
                }
                _ => {}
            }
        }
        level
    }

    #[test]
    fn mismatch_is_shrunk_named_recorded_and_repeated() {
        let scenarios = scenario(clean_paths(), Just(0.0), traffic(4, 8, 20_000))
            .prop_map(|scenario| Scenario { setup: buggy(Engine::Cosim), ..scenario });
        let smallest = smallest_failure(20, scenarios, passes).expect("the bug goes unnoticed");
        let Traffic { qps, bidirectional, count, ref messages } = smallest.traffic;
        assert_eq!((qps, bidirectional, count, messages.len()), (1, false, 1, 1), "{smallest:?}");

        let folder = tempfile::tempdir().unwrap();
        let evidence = smallest.investigate(folder.path()).unwrap();
        let Some(Failure::Check { cycle, nic: 1, ref fault }) = evidence.outcome.failure else {
            panic!("{evidence}")
        };
        let length = u64::from(messages[0].length.min(smallest.options.mtu));
        let (rtl, model) = (format!("{length:#x}"), format!("{:#x}", length - 1));
        assert_eq!(*fault, Fault::Mismatch { signal: "write_len_o", rtl, model });
        let drawn = ["nic1-rtl.vcd", "nic1-model.vcd"]
            .map(|name| level(&folder.path().join(name), "write_len_o", cycle));
        assert_eq!(drawn, [length, length - 1]);

        let report = evidence.to_string();
        assert!(
            report.starts_with(&format!("cycle {cycle}, NIC 1: write_len_o is {length:#x} in the RTL")),
            "{report}"
        );
        assert!(report.ends_with(&format!("cargo run -- replay '{}'", evidence.case.display())), "{report}");
        assert_eq!(Scenario::load(&evidence.case).unwrap(), smallest);
        assert_eq!(Scenario::replay(&evidence.case).unwrap().to_string(), report);
    }
}
