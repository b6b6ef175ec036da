//! Cases worked by hand. The link carries 63.015 bytes a cycle, and the host's memory takes 250 cycles.

use super::*;

const DOORBELL: Access = Access::Write { address: 0, value: 0 };

fn dma(len: u16) -> Descriptor {
    Descriptor { address: 0x1_0000_0000, len, tag: 0 }
}

/// The cycle in which each read finishes, if all start in cycle 0 and `meddle` is called in every cycle.
fn read_times(lens: &[u16], meddle: impl Fn(&mut Pcie, u64)) -> Vec<u64> {
    let (mut link, mut times) = (Pcie::default(), Vec::new());
    meddle(&mut link, 0);
    lens.iter().for_each(|&len| link.read(dma(len)));
    for cycle in 1..20_000 {
        link.advance(cycle);
        meddle(&mut link, cycle);
        times.extend(std::iter::repeat_n(cycle, link.take_finished_reads()));
    }
    times
}

fn alone(_: &mut Pcie, _: u64) {}

#[test]
fn lone_read_takes_its_request_the_hosts_latency_and_its_completions() {
    // 24 + 84 bytes are 1.7 cycles. 24 + 16 * 276 bytes are 70.5.
    assert_eq!(read_times(&[64], alone), [252]);
    assert_eq!(read_times(&[4096], alone), [321]);
}

#[test]
fn long_reads_fill_the_link() {
    // Each has 16 completions of 276 bytes, and 8 requests that cost 4 bytes of DLLPs: 70.59 cycles.
    let times = read_times(&[4096; 200], alone);
    assert!((7058..=7059).contains(&(times[150] - times[50])), "{times:?}");
}

#[test]
fn writes_take_their_packets_time_and_queue_behind_each_other() {
    // 16 packets of 280 bytes are 71.09 cycles, which makes 115.2 Gb/s. 88 bytes are 1.4 cycles.
    let mut link = Pcie::default();
    assert_eq!([4096, 64, 4096].map(|len| link.write(dma(len))), [72, 73, 144]);
    // Of those 9,048 bytes, 856 must go before there is room: 13.6 cycles.
    link.advance(13);
    assert!(!link.takes_writes());
    link.advance(14);
    assert!(link.takes_writes());
}

#[test]
fn request_257_waits_for_the_first_to_give_its_tag_back() {
    // The 256th request has crossed after 256 * 24 bytes, and its completion 24 later: 97.9 cycles.
    let times = read_times(&[4; 257], alone);
    assert_eq!((times[0], times[255], times[256]), (251, 348, 502));

    let mut link = Pcie::default();
    (0..32).for_each(|_| link.read(dma(4096)));
    assert!(link.takes_reads());
    link.read(dma(1));
    assert!(!link.takes_reads());
}

#[test]
fn read_request_waits_behind_a_write() {
    // 4,480 + 24 + 84 bytes are 72.8 cycles.
    let write = |link: &mut Pcie, cycle| {
        if cycle == 0 {
            link.write(dma(4096));
        }
    };
    assert_eq!(read_times(&[64], write), [323]);
}

#[test]
fn doorbells_delay_completions() {
    // 100 doorbells of 28 bytes, and the completion's 84, are 45.8 cycles.
    let ring =
        |link: &mut Pcie, cycle| (0..100).filter(|_| cycle == 250).for_each(|_| link.start_access(DOORBELL));
    assert_eq!(read_times(&[64], ring), [296]);
}

#[test]
fn doorbell_waits_behind_completions() {
    // It follows all of the read's data, which ends after 320.5 cycles, and takes 0.4.
    let mut link = Pcie::default();
    link.read(dma(4096));
    link.advance(260);
    link.start_access(DOORBELL);
    let arrival = (261..400).find(|&cycle| {
        link.advance(cycle);
        link.take_access().is_some()
    });
    assert_eq!(arrival, Some(321));
}
