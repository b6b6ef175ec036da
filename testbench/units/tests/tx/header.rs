use plait_wire::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;

use super::outgoing::{Nic, Outgoing, nic, outgoing};
use crate::harness::{Outcome, Unit, check};

/// Builds one header, and checks it `pause` cycles after it is due.
fn build(unit: &mut Unit, nic: &Nic, outgoing: Outgoing, now: u32, pause: u32) -> Outcome {
    unit.set("valid_i", true);
    unit.set_fields("packet_i", &outgoing.fields(Timestamp::new(now)));
    unit.tick()?;
    unit.set("valid_i", false);
    unit.set("packet_i", 0u8);
    for cycle in 0..=pause {
        unit.set("now_i", now + cycle);
        unit.tick()?;
    }
    let (frame, length) =
        (nic.frame(outgoing, &vec![0; outgoing.payload]), outgoing.headers.opcode.header_len());
    let header: Vec<_> = unit.get_bytes("header_o")?.into_iter().rev().take(length).collect();
    prop_assert_eq!(header, &frame[..length]);
    Ok(())
}

#[test]
fn headers_are_those_of_the_wire_format_with_the_wait_added_to_the_time_held() {
    let packets = vec((outgoing(), 0..Timestamp::PERIOD, 0..2u32), 0..40);
    check("header", 128, (nic(), packets), |unit, (nic, packets)| {
        nic.install(unit, 0)?;
        packets.into_iter().try_for_each(|(outgoing, now, pause)| build(unit, &nic, outgoing, now, pause))
    });
}

#[test]
fn ip_checksum_is_right_when_folding_its_carries_makes_another() {
    check("header", 32, (nic(), outgoing(), 0..6u16), |unit, (mut nic, outgoing, sum)| {
        nic.steer_ip_sum(outgoing, sum);
        nic.install(unit, 0)?;
        build(unit, &nic, outgoing, 0, 0)
    });
}
