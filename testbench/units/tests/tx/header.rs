use plait_wire::Timestamp;
use proptest::collection::vec;
use proptest::prelude::*;

use super::outgoing::{nic, outgoing};
use crate::harness::check;

#[test]
fn headers_are_those_of_the_wire_format_with_the_wait_added_to_the_time_held() {
    let packets = vec((outgoing(), 0..Timestamp::PERIOD, 1..3), 0..40);
    check("header", 64, (nic(), packets), |unit, (nic, packets)| {
        nic.install(unit, 0)?;
        for (outgoing, now, pause) in packets {
            unit.set("valid_i", true);
            unit.set_fields("packet_i", &outgoing.fields(Timestamp::new(now)));
            unit.tick()?;
            unit.set("valid_i", false);
            unit.set("packet_i", 0u8);
            for cycle in 0..pause {
                unit.set("now_i", u64::from(now) + cycle as u64);
                unit.tick()?;
            }
            let (frame, length) =
                (nic.frame(outgoing, &vec![0; outgoing.payload]), outgoing.packet.header_len());
            let header: Vec<_> = unit.get_bytes("header_o")?.into_iter().rev().take(length).collect();
            prop_assert_eq!(header, &frame[..length]);
        }
        Ok(())
    });
}
