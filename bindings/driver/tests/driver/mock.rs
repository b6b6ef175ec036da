//! Registers and memory with no engine behind them. Tests write the completions themselves.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use plait_driver::{Bus, BusError, DmaMemory};
use plait_wire::host::{Command, ENGINE_ID, INTERFACE_VERSION, Register};

pub const QPS: u32 = 2;

#[derive(Debug, Default)]
pub struct State {
    pub registers: HashMap<Register, u32>,
    pub writes: Vec<(Register, u32)>,
    pub blocks: BTreeMap<u64, Vec<u8>>,
    /// How many more blocks can be allocated.
    pub blocks_left: usize,
    pub is_unplugged: bool,
}

/// A clone is the same machine.
#[derive(Clone, Debug)]
pub struct Mock(pub Rc<RefCell<State>>);

impl Mock {
    pub fn new() -> Self {
        use Register::*;
        let sizes = [(Qps, QPS), (Bitmap, 64), (Slots, 4), (Regions, 2), (Cqs, 2), (Segments, 4)];
        let registers = [(Id, ENGINE_ID), (Version, INTERFACE_VERSION)].into_iter().chain(sizes).collect();
        Self(Rc::new(RefCell::new(State { registers, blocks_left: 1000, ..State::default() })))
    }

    pub fn set(&self, register: Register, value: u32) {
        self.0.borrow_mut().registers.insert(register, value);
    }

    pub fn get(&self, register: Register) -> u32 {
        self.0.borrow().registers.get(&register).copied().unwrap_or(0)
    }

    pub fn get_wide(&self, low: Register, high: Register) -> u64 {
        u64::from(self.get(high)) << 32 | u64::from(self.get(low))
    }

    /// The writes since the last call.
    pub fn writes(&self) -> Vec<(Register, u32)> {
        std::mem::take(&mut self.0.borrow_mut().writes)
    }

    /// The commands among them.
    pub fn commands(&self) -> Vec<Command> {
        let words = self.writes().into_iter().filter(|&(register, _)| register == Register::Command);
        words.map(|(_, word)| Command::from_word(word).unwrap().0).collect()
    }

    pub fn bytes<const N: usize>(&self, address: u64) -> [u8; N] {
        let mut bytes = [0; N];
        self.load(address, &mut bytes);
        bytes
    }

    fn with_bytes(&self, address: u64, len: usize, access: impl FnOnce(&mut [u8])) {
        let blocks = &mut self.0.borrow_mut().blocks;
        let (start, block) = blocks.range_mut(..=address).next_back().unwrap();
        access(&mut block[(address - start) as usize..][..len]);
    }

    fn reach(&self, address: u16) -> Result<Register, BusError> {
        if self.0.borrow().is_unplugged {
            Err("unplugged".into())
        } else {
            Ok(Register::at(address).unwrap())
        }
    }
}

impl Bus for Mock {
    fn read(&mut self, address: u16) -> Result<u32, BusError> {
        Ok(self.get(self.reach(address)?))
    }

    fn write(&mut self, address: u16, value: u32) -> Result<(), BusError> {
        let register = self.reach(address)?;
        assert!(value <= register.max(), "{value:#x} does not fit {register:?}");
        self.set(register, value);
        self.0.borrow_mut().writes.push((register, value));
        Ok(())
    }
}

impl DmaMemory for Mock {
    fn allocate(&mut self, len: usize) -> Option<u64> {
        let mut state = self.0.borrow_mut();
        state.blocks_left = state.blocks_left.checked_sub(1)?;
        let address = (state.blocks_left as u64 + 1) << 32;
        state.blocks.insert(address, vec![0; len]);
        Some(address)
    }

    fn free(&mut self, address: u64) {
        self.0.borrow_mut().blocks.remove(&address).expect("the block is allocated");
    }

    fn load(&self, address: u64, bytes: &mut [u8]) {
        self.with_bytes(address, bytes.len(), |stored| bytes.copy_from_slice(stored));
    }

    fn store(&mut self, address: u64, bytes: &[u8]) {
        self.with_bytes(address, bytes.len(), |stored| stored.copy_from_slice(bytes));
    }
}
