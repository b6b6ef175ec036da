//! The registers that hold values: the NIC's settings, its clock, and the arguments of commands.

use std::net::Ipv4Addr;

use plait_transport::{Policy, Settings, Tuning};
use plait_wire::host::{
    ATOMIC_RESULTS, ENGINE_ID, INTERFACE_VERSION, Mode, Queue, Register, Rights, SEGMENTS,
};
use plait_wire::{Address, Mtu, Psn, QpId, Timestamp, Vlan};

use super::{CQS, REGIONS, Region};
use crate::Config;
use crate::items::Ring;

/// The clock counts in these parts of a tick.
const TICK: u32 = 256;
const WORDS: usize = 128;

/// The other end of a connection.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peer {
    pub address: Address,
    pub qp: QpId,
    pub epoch: u8,
    /// RC's source port, less its high bits.
    pub port: u16,
}

#[derive(Debug)]
pub(crate) struct Registers {
    words: [u32; WORDS],
    clock: u32,
}

impl Registers {
    pub fn new(config: Config) -> Self {
        let mut words = [0; WORDS];
        for (register, value) in [
            (Register::Id, ENGINE_ID),
            (Register::Version, INTERFACE_VERSION),
            (Register::Qps, config.qps as u32),
            (Register::Bitmap, config.bitmap),
            (Register::Slots, config.slots as u32),
            (Register::Regions, REGIONS as u32),
            (Register::Cqs, CQS as u32),
            (Register::DataDscp, 26),
            (Register::FeedbackDscp, 48),
            (Register::LineRate, 12_800),
            (Register::ClockStep, TICK),
            (Register::CnpGap, 12_500),
            (Register::DcqcnPeriod, 13_750),
            (Register::DcqcnStep, 5),
            (Register::Segments, SEGMENTS as u32),
            (Register::QpAccess, Rights::REMOTE_WRITE.bits()),
            (Register::QpReadLimit, ATOMIC_RESULTS as u32),
        ] {
            words[word_of(register)] = value;
        }
        Self { words, clock: 0 }
    }

    pub fn read(&self, address: u16, busy: bool) -> u32 {
        match Register::at(address) {
            Some(Register::Busy) => busy.into(),
            Some(Register::Clock) => self.clock().get(),
            Some(register) if register.mode() != Mode::W => self.get(register),
            _ => 0,
        }
    }

    /// Ends a cycle, which may have had a write.
    pub fn tick(&mut self, write: Option<(Register, u32)>) {
        self.clock = self.clock.wrapping_add(self.get(Register::ClockStep));
        match write {
            Some((Register::Clock, value)) => self.clock = value.wrapping_mul(TICK),
            Some((register, value)) if register.mode() != Mode::R => {
                self.words[word_of(register)] = value & register.max();
            }
            _ => {}
        }
    }

    pub fn get(&self, register: Register) -> u32 {
        self.words[word_of(register)]
    }

    pub fn wide(&self, low: Register, high: Register) -> u64 {
        u64::from(self.get(high)) << u32::BITS | u64::from(self.get(low))
    }

    pub fn clock(&self) -> Timestamp {
        Timestamp::new(self.clock / TICK)
    }

    pub fn local(&self) -> Address {
        self.address(Register::MacLo, Register::MacHi, Register::Ip)
    }

    pub fn vlan(&self) -> Option<Vlan> {
        Vlan::from_word(self.get(Register::Vlan))
    }

    pub fn tuning(&self) -> Tuning {
        let [line_rate, period, step] = [Register::LineRate, Register::DcqcnPeriod, Register::DcqcnStep]
            .map(|register| self.get(register));
        Tuning { line_rate, period, step }
    }

    pub fn policy(&self) -> Policy {
        Policy {
            rc: self.get(Register::QpMode) != 0,
            accepts: Rights::from_bits_truncate(self.get(Register::QpAccess)),
            read_limit: self.get(Register::QpReadLimit) as u8,
            rnr_code: self.get(Register::QpRnrCode) as u8,
        }
    }

    pub fn peer(&self) -> Peer {
        Peer {
            address: self.address(Register::QpPeerMacLo, Register::QpPeerMacHi, Register::QpPeerIp),
            qp: QpId(self.get(Register::QpPeerQp)),
            epoch: self.get(Register::QpPeerEpoch) as u8,
            port: self.get(Register::QpSeed) as u16,
        }
    }

    pub fn region(&self) -> Region {
        Region {
            key: self.get(Register::RegionKey),
            rights: Rights::from_bits_truncate(self.get(Register::RegionAccess)),
            domain: self.get(Register::RegionDomain) as u16,
            paged: self.get(Register::RegionPaged) != 0,
            start: self.wide(Register::RegionStartLo, Register::RegionStartHi),
            end: self.wide(Register::RegionEndLo, Register::RegionEndHi),
            shift: self.wide(Register::RegionShiftLo, Register::RegionShiftHi),
        }
    }

    pub fn settings(&self) -> Settings {
        let packets = |register| self.get(register).min(self.get(Register::Bitmap));
        Settings {
            mtu: Mtu::from_code(self.get(Register::QpMtu)),
            bitmap: packets(Register::QpBitmap),
            span: packets(Register::QpSpan),
            base_rtt: self.get(Register::QpBaseRtt),
            packet_time: self.get(Register::QpPacketTime),
            window: self.get(Register::QpWindow),
            timeout: self.get(Register::QpTimeout),
            retry_limit: self.get(Register::QpRetryLimit) as u8,
            rnr_delay: self.get(Register::QpRnrDelay),
            rnr_limit: self.get(Register::QpRnrLimit) as u8,
            seed: self.get(Register::QpSeed) as u16,
        }
    }

    /// The first PSN, the ring and the completion queue of one half of a QP.
    pub fn queue(&self, queue: Queue) -> (Psn, Ring, u16) {
        use Register::*;
        let [psn, low, high, log_size, cq] = match queue {
            Queue::Send => [QpSendPsn, QpSqBaseLo, QpSqBaseHi, QpSqLogSize, QpSendCq],
            Queue::Receive => [QpReceivePsn, QpRqBaseLo, QpRqBaseHi, QpRqLogSize, QpReceiveCq],
        };
        let ring = Ring { base: self.wide(low, high), log_size: self.get(log_size) };
        (Psn::new(self.get(psn)), ring, self.get(cq) as u16)
    }

    fn address(&self, mac_low: Register, mac_high: Register, ip: Register) -> Address {
        let [_, _, mac @ ..] = self.wide(mac_low, mac_high).to_be_bytes();
        Address { mac, ip: Ipv4Addr::from_bits(self.get(ip)) }
    }
}

fn word_of(register: Register) -> usize {
    usize::from(register.address() / 4)
}
