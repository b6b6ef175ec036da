//! The rule of every handshake: what is offered stays, unchanged, until it is taken.

use plait_engine::ports::{Beat, Descriptor, Inputs, Outputs, WriteBeat};

use crate::Fault;
use crate::failure::require;

/// What one channel has offered and the host has not taken.
#[derive(Debug)]
struct Held<T> {
    name: &'static str,
    value: Option<T>,
    cycles: u64,
}

impl<T: Copy + PartialEq> Held<T> {
    fn new(name: &'static str) -> Self {
        Self { name, value: None, cycles: 0 }
    }

    #[inline]
    fn check(&mut self, offered: &Option<T>, ready: bool) -> Result<(), Fault> {
        if self.value.is_some() {
            require!(offered.is_some(), Port, "{} fell before its ready", self.name);
            require!(self.value == *offered, Port, "the data under {} changed before its ready", self.name);
        }
        if offered.is_some() && !ready {
            self.value = *offered;
            self.cycles += 1;
        } else {
            self.value = None;
            self.cycles = 0;
        }
        Ok(())
    }

    fn wait(&self) -> (u64, &'static str) {
        (self.cycles, self.name)
    }
}

#[derive(Debug)]
pub(crate) struct Monitor {
    b: Held<()>,
    r: Held<u32>,
    tx: Held<Beat>,
    read: Held<Descriptor>,
    write: Held<Descriptor>,
    write_data: Held<WriteBeat>,
}

impl Monitor {
    pub fn new() -> Self {
        Self {
            b: Held::new("bus_bvalid_o"),
            r: Held::new("bus_rvalid_o"),
            tx: Held::new("tx_tvalid_o"),
            read: Held::new("read_valid_o"),
            write: Held::new("write_valid_o"),
            write_data: Held::new("write_data_valid_o"),
        }
    }

    #[inline]
    pub fn check(&mut self, outputs: &Outputs, inputs: &Inputs) -> Result<(), Fault> {
        self.b.check(&outputs.bus.b_valid.then_some(()), inputs.bus.b_ready)?;
        self.r.check(&outputs.bus.r, inputs.bus.r_ready)?;
        self.tx.check(&outputs.tx, inputs.tx_ready)?;
        self.read.check(&outputs.read, inputs.read_ready)?;
        self.write.check(&outputs.write, inputs.write_ready)?;
        self.write_data.check(&outputs.write_data, inputs.write_data_ready)
    }

    /// How long the data channel that has waited longest has waited, and its name.
    pub fn longest_wait(&self) -> (u64, &'static str) {
        self.tx.wait().max(self.read.wait()).max(self.write.wait()).max(self.write_data.wait())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offer_may_change_or_fall_only_once_taken() {
        let after = |ready, next: Option<u8>| {
            let mut held = Held::new("valid");
            held.check(&Some(1), ready)
                .and_then(|()| held.check(&next, true))
                .map_err(|fault| fault.to_string())
        };
        assert_eq!(after(false, None).unwrap_err(), "valid fell before its ready");
        assert_eq!(after(false, Some(2)).unwrap_err(), "the data under valid changed before its ready");
        assert_eq!(
            [after(false, Some(1)), after(true, Some(2)), after(true, None)],
            [Ok(()), Ok(()), Ok(())]
        );
    }
}
