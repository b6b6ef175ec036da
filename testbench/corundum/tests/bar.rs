//! The engine's registers on the application BAR.

use plait_wire::host::{ENGINE_ID, Register};
use rand::Rng;

use crate::bench::axil::Access;
use crate::bench::card::{Card, U200};

const OKAY: u64 = 0;
const SLAVE_ERROR: u64 = 2;
const IP: u32 = Register::Ip.address() as u32;

#[test]
fn read_never_passes_an_earlier_write_even_while_the_engine_is_busy() {
    for (seed, stall) in [(1, 0.0), (2, 0.5)] {
        let mut card = Card::new(U200, seed, stall);
        assert_eq!((card.read(Register::Id.address()), card.read(Register::Busy.address())), (ENGINE_ID, 1));
        for _ in 0..100 {
            let values: Vec<u32> =
                (0..card.pins.noise.random_range(1..4)).map(|_| card.pins.noise.random()).collect();
            values.iter().for_each(|&value| card.write(IP, value));
            assert_eq!(Some(&card.read(IP)), values.last());
        }
        assert!(card.bar.write_responses.iter().all(|&response| response == OKAY));
    }
}

#[test]
fn rest_of_the_bar_reads_as_zero_and_ignores_writes() {
    let mut card = Card::new(U200, 3, 0.3);
    card.write(IP, 5);
    for bit in 16..24 {
        card.write(IP | 1 << bit, 6);
        assert_eq!((card.read(IP | 1 << bit), card.read(IP)), (0, 5));
    }
}

#[test]
fn write_of_part_of_a_word_is_refused_and_changes_nothing() {
    let mut card = Card::new(U200, 4, 0.0);
    card.write(IP, 5);
    card.bar.queue.extend((0..15).map(|strobes| Access::Write { address: IP, value: 6, strobes }));
    assert_eq!(card.read(IP), 5);
    assert_eq!(card.bar.write_responses[1..], [SLAVE_ERROR; 15]);
}
