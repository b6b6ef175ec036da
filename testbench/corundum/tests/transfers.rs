//! Two cards, with the driver on each.

use plait_driver::{Mode, Status, Work};
use plait_wire::host::Register;

use crate::bench::card::{U50, U200};
use crate::bench::pair::Pair;

const MEGABYTE: u32 = 1_000_000;

#[test]
fn megabyte_writes_reach_90_gbps_each_way_beside_1_gbps_of_ordinary_frames() {
    const WRITES: u32 = 8;
    const BYTES: u32 = WRITES * MEGABYTE;
    let mut pair = Pair::new([U50; 2], Mode::Multipath, 1, 0.0, 2 * BYTES as usize);
    // The engines' pacers leave 2 Gb/s to the hosts, so that no queue stands in Corundum's FIFOs.
    for station in &pair.stations {
        station.host.card().write(Register::LineRate.address(), 98 * 128);
    }
    let (regions, start) = (pair.stations.each_ref().map(|station| station.region), pair.cycle());
    for (at, station) in pair.stations.iter_mut().enumerate() {
        for offset in (0..WRITES).map(|number| u64::from(number * MEGABYTE)) {
            let (from, to) =
                ([regions[at].segment(offset, MEGABYTE)], regions[1 - at].at(u64::from(BYTES) + offset));
            station.driver.submit(station.qp, &[Work::write(offset, &from, to)]).unwrap();
        }
    }
    let completions = pair.complete([WRITES as usize; 2]);
    let gbps = f64::from(BYTES) * 8.0 / ((pair.cycle() - start) as f64 * 4.0);
    println!("{gbps:.1} Gb/s each way");
    assert!(gbps >= 90.0, "{gbps} Gb/s");
    assert!(completions.iter().flatten().all(|completion| completion.status == Status::Ok));
    for [from, to] in [[0, 1], [1, 0]].map(|ends| ends.map(|at| &pair.stations[at])) {
        assert!(from.bytes(0, BYTES as usize) == to.bytes(BYTES.into(), BYTES as usize));
    }
    pair.finish();
}

#[test]
fn every_verb_crosses_between_the_boards_in_both_modes_under_stalls_and_reordered_dma() {
    const LEN: u32 = 70_001;
    let cases = [([U50, U200], Mode::Multipath), ([U200, U50], Mode::Multipath), ([U50, U200], Mode::Rc)];
    for (seed, (boards, mode)) in (2..).zip(cases) {
        let mut pair = Pair::new(boards, mode, seed, 0.3, 1 << 19);
        let [a, b] = &mut pair.stations;
        let place = |number: u64| number * 100_003;
        let [written, sent, read] = [0, 1, 2].map(|number| [a.region.segment(place(number), LEN)]);
        let (word, result) = (400_000, a.region.at(400_000));
        let before = b.bytes(word, 8);
        b.driver.post_buffers(b.qp, &[(9, &[b.region.segment(place(1) + 5, LEN)])]).unwrap();
        let work = [
            Work::write(0, &written, b.region.at(7)),
            Work::send(1, &sent),
            Work::read(2, &read, b.region.at(place(2) + 1)),
            Work::fetch_add(3, result, b.region.at(word), 1),
        ];
        a.driver.submit(a.qp, &work).unwrap();

        let completions = pair.complete([4, 1]);
        assert!(completions.iter().flatten().all(|done| done.status == Status::Ok), "{completions:?}");
        let [a, b] = &pair.stations;
        for (number, offset) in [(0, 7), (1, 5), (2, 1)] {
            assert!(a.bytes(place(number), LEN as usize) == b.bytes(place(number) + offset, LEN as usize));
        }
        let after = u64::from_le_bytes(before.as_slice().try_into().unwrap()).wrapping_add(1);
        assert_eq!((a.bytes(word, 8), b.bytes(word, 8)), (before, after.to_le_bytes().to_vec()));
        pair.finish();
    }
}

#[test]
fn failed_dma_of_a_payload_becomes_an_error_completion() {
    for (failing_host, status) in [(0, Status::LocalDma), (1, Status::RemoteDma)] {
        let mut pair = Pair::new([U200; 2], Mode::Multipath, 5, 0.2, 1 << 16);
        let station = &pair.stations[failing_host];
        station.host.card().memory.failing = station.buffer + 0x9000..station.buffer + 0xa000;
        let [a, b] = &mut pair.stations;
        let sources = [0, 0x8000].map(|offset| [a.region.segment(offset, 0x4000)]);
        let work =
            [Work::write(0, &sources[0], b.region.at(0)), Work::write(1, &sources[1], b.region.at(0x8000))];
        a.driver.submit(a.qp, &work).unwrap();
        let [completions, _] = pair.complete([2, 0]);
        assert_eq!(completions.iter().map(|done| done.status).collect::<Vec<_>>(), [Status::Ok, status]);
        pair.finish();
    }
}
