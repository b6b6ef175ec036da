//! The file of completion times.

use plait_fabric::Time;
use plait_fabric::sim::{Fate, Flow, FlowResult};
use plait_workloads::write_fct;

fn flow(source: u32, destination: u32, fate: Fate, [start, duration]: [u64; 2]) -> (Flow, FlowResult) {
    let mut result = FlowResult::default();
    (result.fate, result.port, result.alone) = (fate, 10_000 + source as u16, Time(4_489_999));
    (result.start, result.duration) = (Time::from_ns(start), Time::from_ns(duration));
    (Flow::new(source, destination, 5_000_000_000, result.start), result)
}

#[test]
fn finished_flows_are_written_in_the_order_they_finished() {
    let pairs = [
        flow(1, 5, Fate::Finished, [300, 5000]),
        flow(2, 5, Fate::Finished, [100, 9000]),
        flow(3, 5, Fate::Stuck, [200, 0]),
        flow(4, 5, Fate::Waiting, [0, 0]),
        flow(5, 6, Fate::Finished, [4000, 4500]),
    ];
    let (flows, results): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let mut out = Vec::new();
    write_fct(&mut out, &flows, &results).unwrap();
    let expected = "\
        1 5 10001 102 5000000000 300 5000 4489\n\
        5 6 10005 100 5000000000 4000 4500 4489\n\
        2 5 10002 100 5000000000 100 9000 4489\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
    assert!(write_fct(&mut [0; 50][..], &flows, &results).is_err(), "a full disk is reported");
}
