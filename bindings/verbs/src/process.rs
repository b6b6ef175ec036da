//! The memory of a program, through its `/proc/self/mem`.
//!
//! The process opens that file itself, so the hub needs no right to trace it.

use std::cell::Cell;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use plait_testbench::Foreign;
use rustix::io::Errno;
use zerocopy::{FromBytes, Immutable, IntoBytes};

#[derive(Debug)]
pub struct Process {
    memory: File,
    /// Bytes that DMAs have written.
    pub arrived: Cell<u64>,
    /// It is exiting, and a buffer on its stack is now something else. Writes go nowhere.
    pub is_leaving: Cell<bool>,
}

impl Process {
    pub fn new(memory: File) -> Self {
        Self { memory, arrived: Cell::new(0), is_leaving: Cell::new(false) }
    }

    pub fn get<T: FromBytes + IntoBytes>(&self, address: u64) -> Result<T, Errno> {
        let mut value = T::new_zeroed();
        self.fill(address, &mut value).map(|()| value)
    }

    pub fn fill<T: FromBytes + IntoBytes + ?Sized>(&self, address: u64, to: &mut T) -> Result<(), Errno> {
        self.memory.read_exact_at(to.as_mut_bytes(), address).map_err(|_| Errno::FAULT)
    }

    pub fn put<T: IntoBytes + Immutable + ?Sized>(&self, address: u64, value: &T) -> Result<(), Errno> {
        self.memory.write_all_at(value.as_bytes(), address).map_err(|_| Errno::FAULT)
    }
}

impl Foreign for Process {
    fn read(&self, address: u64, bytes: &mut [u8]) -> bool {
        self.fill(address, bytes).is_ok()
    }

    fn write(&self, address: u64, bytes: &[u8]) -> bool {
        self.arrived.set(self.arrived.get() + bytes.len() as u64);
        self.is_leaving.get() || self.put(address, bytes).is_ok()
    }

    /// A read of a live process's first page is an error. That of one which has ended, or has become another
    /// program, is empty.
    fn is_gone(&self) -> bool {
        matches!(self.memory.read_at(&mut [0], 0), Ok(0))
    }
}

/// Whether a `/proc/self/maps` has all these addresses readable, and if need be writable.
pub fn is_mapped(maps: impl std::io::Read, mut addresses: Range<u64>, must_write: bool) -> bool {
    let permissions = if must_write { "rw" } else { "r" };
    for line in BufReader::new(maps).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        let mut words = line.split(['-', ' ']).map(|word| u64::from_str_radix(word, 16));
        let is_open = line.split_once(' ').is_some_and(|(_, rest)| rest.starts_with(permissions));
        if let (Some(Ok(start)), Some(Ok(end))) = (words.next(), words.next())
            && is_open
            && (start..end).contains(&addresses.start)
        {
            addresses.start = end;
        }
    }
    addresses.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_is_mapped_only_without_holes_and_with_its_rights() {
        let maps = b"1000-2000 rw-p 0 0:0 0\n2000-3000 r--p 0 0:0 0 /a-\xff b\n4000-5000 rw-p 0 0:0 0\n";
        let mapped =
            |addresses| [false, true].map(|writes| is_mapped(&maps[..], Clone::clone(addresses), writes));
        let ranges = [0x1001..0x2000, 0x1fff..0x2001, 0x2fff..0x4001, 0xfff..0x1001, 9..9];
        let expected = [[true, true], [true, false], [false, false], [false, false], [true, true]];
        assert_eq!(ranges.each_ref().map(mapped), expected);
    }
}
