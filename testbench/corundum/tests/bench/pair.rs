//! Two cards on one cable, each with a driver and a connected QP. Their hosts send ordinary frames too.

use std::cell::{RefCell, RefMut};
use std::net::Ipv4Addr;
use std::rc::Rc;

use plait_driver::{
    Bus, BusError, Completion, Cq, DmaMemory, Domain, Driver, Memory, Mode, Mtu, Psn, Qp, QpConfig,
    QpProfile, Region, Rights, Settings,
};
use plait_wire::Address;
use rand::Rng;

use super::axil::Access;
use super::card::Card;
use super::line::CABLE_CYCLES;
use super::stream::Frame;

/// 1 Gb/s is half a byte a cycle.
const CYCLES_PER_ORDINARY_BYTE: u64 = 2;
/// The idle round trip of a full packet, with its waits in the frame FIFOs; and the time inside the hosts.
const ROUND_TRIP: u32 = 2 * CABLE_CYCLES as u32 + 250;
const HOST_DELAY: u32 = 700;

pub fn address(card: usize) -> Address {
    Address { mac: [2, 0x70, 0x6c, 0, 0, card as u8 + 1], ip: Ipv4Addr::new(10, 1, 2, card as u8 + 1) }
}

pub struct World {
    pub cards: [Card; 2],
    /// The ordinary frames that each host has sent, and when it sends the next.
    ordinary: [Vec<Frame>; 2],
    next_ordinary: [u64; 2],
}

impl World {
    /// Returns the answer to a register read, if one has come.
    fn step(&mut self) -> Option<u32> {
        let now = self.cards[0].cycle();
        for at in 0..2 {
            while let Some(bytes) = self.cards[1 - at].line.arrival(now) {
                self.cards[at].receive(bytes, false);
            }
            if now >= self.next_ordinary[at] {
                let card = &mut self.cards[at];
                let len = card.pins.noise.random_range(60..=1514);
                let bytes = [&address(1 - at).mac, &card.pins.random_bytes(len)[6..]].concat();
                self.ordinary[at].push(card.send(bytes));
                self.next_ordinary[at] = now + len as u64 * CYCLES_PER_ORDINARY_BYTE;
            }
        }
        let [first, second] = self.cards.each_mut().map(Card::step);
        first.or(second)
    }
}

#[derive(Clone)]
pub struct Host(Rc<RefCell<World>>, usize);

impl Host {
    pub fn card(&self) -> RefMut<'_, Card> {
        RefMut::map(self.0.borrow_mut(), |world| &mut world.cards[self.1])
    }
}

impl Bus for Host {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        self.card().bar.queue.push_back(Access::Read { address: address.into() });
        Ok((0..100_000).find_map(|_| self.0.borrow_mut().step()).ok_or("a read has no answer")?)
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        self.card().write(address, value);
        Ok(())
    }
}

impl DmaMemory for Host {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        Some(self.card().memory.allocate(len))
    }

    fn free(&mut self, _: u64) {}

    fn load(&self, address: u64, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.card().memory.at(address, bytes.len()));
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.card().memory.at(address, bytes.len()).copy_from_slice(bytes);
    }
}

/// The software of one host. Its region starts out full of noise.
pub struct Station {
    pub host: Host,
    pub driver: Driver<Host>,
    pub region: Region,
    /// The bus address of the region.
    pub buffer: u64,
    pub qp: Qp,
    cq: Cq,
}

impl Station {
    fn open(mut host: Host, mode: Mode, len: usize) -> Self {
        let mut driver = Driver::open(host.clone(), address(host.1), 7).unwrap();
        let buffer = host.allocate(len).unwrap();
        let noise = host.card().pins.random_bytes(len);
        host.store(buffer, &noise);
        let memory = Memory { start: 0x1000, bus_address: buffer, len: len as u64 };
        let region = driver.register_in(Domain(0), memory, Rights::all()).unwrap();
        let (cq, first_psn) = (driver.create_cq(128).unwrap(), Psn::new(0xff_ffc0));
        let config = QpConfig { send_cq: cq, receive_cq: cq, send_depth: 64, receive_depth: 64, first_psn };
        let qp = driver.create_qp_with(config, QpProfile::of(mode));
        Self { host, driver, region, buffer, qp: qp.unwrap(), cq }
    }

    pub fn bytes(&self, offset: u64, len: usize) -> Vec<u8> {
        self.host.card().memory.at(self.buffer + offset, len).to_vec()
    }
}

pub struct Pair {
    world: Rc<RefCell<World>>,
    pub stations: [Station; 2],
}

impl Pair {
    /// Each host registers `len` bytes.
    pub fn new(boards: [&str; 2], mode: Mode, seed: u64, stall: f64, len: usize) -> Self {
        let cards = [0, 1].map(|at| Card::new(boards[at], 2 * seed + at as u64, stall));
        let world =
            Rc::new(RefCell::new(World { cards, ordinary: Default::default(), next_ordinary: [0; 2] }));
        let mut stations = [0, 1].map(|at| Station::open(Host(world.clone(), at), mode, len));

        let bitmap = stations.iter().map(|station| station.driver.sizes().bitmap).min().unwrap();
        let usual = Settings::for_path(Mtu::MAX, 100_000_000_000, ROUND_TRIP, HOST_DELAY);
        let endpoints = stations.each_ref().map(|station| station.driver.endpoint(station.qp).unwrap());
        for (station, peer) in stations.iter_mut().zip(endpoints.iter().rev()) {
            station.driver.connect(station.qp, peer, &Settings { bitmap, span: bitmap, ..usual }).unwrap();
        }
        Self { world, stations }
    }

    pub fn cycle(&self) -> u64 {
        self.world.borrow().cards[0].cycle()
    }

    /// Runs until each host has this many completions.
    pub fn complete(&mut self, counts: [usize; 2]) -> [Vec<Completion>; 2] {
        let (mut completions, start) = ([Vec::new(), Vec::new()], self.cycle());
        while (0..2).any(|at| completions[at].len() < counts[at]) {
            assert!(self.cycle() < start + 500_000, "it hangs after {completions:?}");
            self.world.borrow_mut().step();
            for (station, completions) in self.stations.iter_mut().zip(&mut completions) {
                completions.extend(station.driver.poll(station.cq).unwrap());
            }
        }
        completions
    }

    /// Checks that every ordinary frame has gone through untouched, and that each host has just its receipts.
    pub fn finish(self) {
        let world = &mut *self.world.borrow_mut();
        world.next_ordinary = [u64::MAX; 2];
        (0..3000).for_each(|_| assert_eq!(world.step(), None));
        for (at, ordinary) in world.ordinary.iter().enumerate() {
            let (sent, receipts): (Vec<_>, Vec<_>) = world.cards[at].sent.iter().cloned().unzip();
            assert!(!sent.is_empty() && sent == *ordinary && receipts == world.cards[at].receipts);
            let received = world.cards[1 - at].received.iter().map(|frame| &frame.bytes);
            assert!(received.eq(ordinary.iter().map(|frame| &frame.bytes)), "an ordinary frame is lost");
        }
    }
}
