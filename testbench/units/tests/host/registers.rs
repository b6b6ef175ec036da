use std::collections::HashMap;

use plait_wire::Mtu;
use plait_wire::host::Register::{self, *};
use plait_wire::host::{ENGINE_ID, INTERFACE_VERSION, Mode, Rights, SEGMENTS};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::harness::{Fields, check, fields, magnitude};

const BITMAP: u32 = 128;
/// All others are zero.
const AFTER_RESET: [(Register, u32); 17] = [
    (Id, ENGINE_ID),
    (Version, INTERFACE_VERSION),
    (Qps, 16),
    (Bitmap, BITMAP),
    (Slots, 4),
    (Regions, 1024),
    (Cqs, 1024),
    (DataDscp, 26),
    (FeedbackDscp, 48),
    (LineRate, 12_800),
    (ClockStep, 256),
    (CnpGap, 12_500),
    (DcqcnPeriod, 13_750),
    (DcqcnStep, 5),
    (Segments, SEGMENTS as u32),
    (QpAccess, Rights::REMOTE_WRITE.bits()),
    (QpReadLimit, 16),
];

/// The fields of `nic_t`.
const NIC: &[Register] =
    &[MacHi, MacLo, Ip, DataDscp, FeedbackDscp, Vlan, CnpGap, LineRate, DcqcnPeriod, DcqcnStep];
/// The fields of `arguments_t`.
#[rustfmt::skip]
const ARGUMENTS: &[Register] = &[
    RegionKey, RegionAccess, RegionDomain, RegionPaged, RegionStartHi, RegionStartLo, RegionEndHi,
    RegionEndLo, RegionShiftHi, RegionShiftLo,
    CqBaseHi, CqBaseLo, CqLogSize, CqGuarded,
    QpPeerMacHi, QpPeerMacLo, QpPeerIp, QpPeerQp, QpPeerEpoch, QpSeed,
    QpEpoch, QpSendPsn, QpReceivePsn, QpSqBaseHi, QpSqBaseLo, QpSqLogSize, QpRqBaseHi, QpRqBaseLo,
    QpRqLogSize, QpSendCq, QpReceiveCq, QpMtu, QpBitmap, QpSpan, QpBaseRtt, QpPacketTime, QpWindow,
    QpTimeout, QpRetryLimit, QpRnrDelay, QpRnrLimit, QpSeed, CapSlot, CapGap, QpDomain, QpMode, QpAccess,
    QpReadLimit, QpRnrCode, QpOwnLists,
];

struct Values {
    stored: HashMap<Register, u32>,
    /// In 256ths of a tick.
    clock: u32,
}

impl Values {
    fn get(&self, register: Register) -> u32 {
        if register == Clock { self.clock / 256 } else { self.stored.get(&register).copied().unwrap_or(0) }
    }

    fn write(&mut self, register: Register, word: u32) {
        let value = word & register.max();
        match register {
            Clock => self.clock = 256 * value,
            QpMtu => self.stored.extend([(register, Mtu::from_code(value).code())]),
            QpBitmap | QpSpan => self.stored.extend([(register, value.min(BITMAP))]),
            _ => self.stored.extend([(register, value)]),
        }
    }

    fn fields(&self, registers: &[Register]) -> Fields {
        registers.iter().fold(fields(), |all, &register| {
            all.with(register.description(), register.width() as usize, self.get(register))
        })
    }
}

/// That of a register, or one bit away from it.
fn address() -> impl Strategy<Value = u16> {
    let flip = prop_oneof![4 => Just(0), 1 => (0..16).prop_map(|bit| 1u16 << bit)];
    (select(Register::ALL), flip).prop_map(|(register, flip)| register.address() ^ flip)
}

#[test]
fn registers_keep_and_show_what_the_register_map_says() {
    let word = prop_oneof![any::<u32>(), magnitude(12)];
    let step = (proptest::bool::weighted(0.8), address(), word, address(), any::<bool>());
    check("registers", 32, vec(step, 0..400), |unit, steps| {
        let mut values = Values { stored: AFTER_RESET.into(), clock: 0 };
        for (write, write_at, word, read_at, busy) in steps {
            unit.set("write_i", write);
            unit.set("write_address_i", write_at);
            unit.set("data_i", word);
            unit.set("read_address_i", read_at);
            unit.set("busy_i", busy);
            values.write(Busy, busy.into());

            let readable = Register::at(read_at).filter(|register| register.mode() != Mode::W);
            unit.expect("data_o", readable.map_or(0, |register| values.get(register)))?;
            unit.expect("now_o", values.get(Clock))?;
            unit.expect_fields("nic_o", &values.fields(NIC))?;
            unit.expect_fields("arguments_o", &values.fields(ARGUMENTS))?;
            unit.tick()?;

            values.clock = values.clock.wrapping_add(values.get(ClockStep));
            if let Some(register) = Register::at(write_at).filter(|found| write && found.mode() != Mode::R) {
                values.write(register, word);
            }
        }
        Ok(())
    });
}
