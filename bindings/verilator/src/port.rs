//! Ports, and direct access to the memory in which Verilator keeps their values.

use std::slice;

use crate::bridge::RawPort;

/// A handle to a port, valid for every instance of the design that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port(pub(crate) usize);

/// Which side drives a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The caller does.
    Input,
    /// The design does.
    Output,
}

/// The description of a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PortInfo {
    /// Its handle.
    pub port: Port,
    /// Its name in the RTL, such as `rst_i`.
    pub name: String,
    /// Which side drives it.
    pub direction: Direction,
    /// Its width in bits. A packed struct is one vector, with its last field at bit 0.
    pub width: usize,
}

impl PortInfo {
    pub(crate) fn new(index: usize, raw: RawPort) -> Self {
        let direction = if raw.is_input { Direction::Input } else { Direction::Output };
        Self { port: Port(index), name: raw.name, direction, width: raw.width as usize }
    }
}

/// Where the value of a port is kept. Verilator needs the bits above the width to be zero.
pub(crate) struct Storage {
    start: *mut u8,
    size: usize,
    width: usize,
    /// The port's bits among the lowest 64.
    mask: u64,
}

impl Storage {
    /// # Safety
    ///
    /// The simulation that described `raw` must outlive every use of the result, and must not be
    /// evaluated during one.
    pub(crate) unsafe fn new(raw: &RawPort) -> Self {
        let mask = u64::MAX >> u64::BITS.saturating_sub(raw.width);
        Self { start: raw.storage, size: raw.size, width: raw.width as usize, mask }
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        // SAFETY: these bytes are the port's, initialised, and by the contract of `new` alive and idle.
        unsafe { slice::from_raw_parts(self.start, self.size) }
    }

    #[inline]
    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as in `bytes`; and each port has one `Storage`, which is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start, self.size) }
    }

    #[inline]
    pub(crate) fn get(&self) -> u64 {
        self.mask
            & match *self.bytes() {
                [a] => a.into(),
                [a, b] => u16::from_le_bytes([a, b]).into(),
                [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
                ref wide => wide.first_chunk().map_or(0, |low| u64::from_le_bytes(*low)),
            }
    }

    #[inline]
    pub(crate) fn set(&mut self, value: u64) {
        let value = (value & self.mask).to_le_bytes();
        let bytes = self.bytes_mut();
        // Lengths known at compile time make each copy a single store.
        match bytes.len() {
            1 => bytes.copy_from_slice(&value[..1]),
            2 => bytes.copy_from_slice(&value[..2]),
            4 => bytes.copy_from_slice(&value[..4]),
            8 => bytes.copy_from_slice(&value),
            _ => copy_bits(bytes, &value, u64::BITS as usize),
        }
    }

    #[inline]
    pub(crate) fn get_bytes(&self, value: &mut [u8]) {
        copy_bits(value, self.bytes(), self.width);
    }

    #[inline]
    pub(crate) fn set_bytes(&mut self, value: &[u8]) {
        let width = self.width;
        copy_bits(self.bytes_mut(), value, width);
    }
}

/// Copies as many of the lowest `width` bits as both sides hold, and clears the rest of `to`.
#[inline]
fn copy_bits(to: &mut [u8], from: &[u8], width: usize) {
    let length = width.div_ceil(8).min(from.len()).min(to.len());
    let (copied, rest) = to.split_at_mut(length);
    copied.copy_from_slice(&from[..length]);
    if let Some(partial) = copied.get_mut(width / 8) {
        *partial &= (1 << (width % 8)) - 1;
    }
    if !rest.is_empty() {
        rest.fill(0);
    }
}
