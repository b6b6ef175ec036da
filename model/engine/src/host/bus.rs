//! The AXI-Lite port, turned into single-cycle register accesses.

use crate::ports::{BusInputs, BusOutputs};

#[derive(Debug, Default)]
pub(crate) struct Bus {
    write_address: Option<u16>,
    write_data: Option<u32>,
    responding: bool,
    read_address: Option<u16>,
    read_data: Option<u32>,
}

impl Bus {
    pub fn outputs(&self) -> BusOutputs {
        BusOutputs {
            aw_ready: self.write_address.is_none(),
            w_ready: self.write_data.is_none(),
            b_valid: self.responding,
            ar_ready: self.read_address.is_none() && self.read_data.is_none(),
            r: self.read_data,
        }
    }

    /// Returns the write that takes place in this cycle, if one is waiting and `may_write`.
    pub fn tick(
        &mut self,
        inputs: &BusInputs,
        may_write: impl FnOnce() -> bool,
        read: impl FnOnce(u16) -> u32,
    ) -> Option<(u16, u32)> {
        let write = self.write_address.zip(self.write_data).filter(|_| !self.responding && may_write());
        if write.is_some() {
            (self.write_address, self.write_data, self.responding) = (None, None, true);
        } else {
            self.write_address = self.write_address.or(inputs.aw);
            self.write_data = self.write_data.or(inputs.w);
            self.responding &= !inputs.b_ready;
        }

        if self.read_data.is_some() {
            self.read_data.take_if(|_| inputs.r_ready);
        } else if let Some(address) = self.read_address.take() {
            self.read_data = Some(read(address));
        } else {
            self.read_address = inputs.ar;
        }
        write
    }
}
