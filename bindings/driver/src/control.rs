//! Registers and commands, by name.

use plait_wire::host::{Command, Register};

use crate::{Bus, Error};

/// Reads of `BUSY` before giving up: a second or so over PCIe.
const MOST_POLLS: u32 = 1_000_000;

/// Typed access to the control port.
pub(crate) trait Control: Bus {
    fn get(&mut self, register: Register) -> Result<u32, Error> {
        self.read(register.address()).map_err(Error::Bus)
    }

    fn set(&mut self, register: Register, value: u32) -> Result<(), Error> {
        self.write(register.address(), value).map_err(Error::Bus)
    }

    /// Writes a value that is spread over two registers.
    fn set_wide(&mut self, [low, high]: [Register; 2], value: u64) -> Result<(), Error> {
        self.set(low, value as u32)?;
        self.set(high, (value >> u32::BITS) as u32)
    }

    fn set_mac(&mut self, registers: [Register; 2], [a, b, c, d, e, f]: [u8; 6]) -> Result<(), Error> {
        self.set_wide(registers, u64::from_be_bytes([0, 0, a, b, c, d, e, f]))
    }

    /// Runs a command whose arguments have been written. A reset or a deregistration returns only when
    /// every earlier DMA has ended.
    fn command(&mut self, command: Command, index: u16) -> Result<(), Error> {
        self.set(Register::Command, command.to_word(index))?;
        self.wait_until_idle()
    }

    fn wait_until_idle(&mut self) -> Result<(), Error> {
        for _ in 0..MOST_POLLS {
            if self.get(Register::Busy)? == 0 {
                return Ok(());
            }
        }
        Err(Error::Busy(MOST_POLLS))
    }
}

impl<B: Bus> Control for B {}
