//! The ports by their names in the RTL, for waveforms and for reports of mismatches.

use std::fmt;

use plait_engine::ports::{BEAT_BYTES, Beat, Inputs, Outputs, Row};

/// What a signal carries, little-endian; `None` while its channel is not valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Level(Option<Row>);

impl Level {
    pub const UNDEFINED: Self = Self(None);

    pub fn bit(&self, index: usize) -> Option<bool> {
        self.0.as_ref().map(|row| row[index / 8] >> (index % 8) & 1 != 0)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(row) = self.0 else { return f.write_str("undefined") };
        let top = row.iter().rposition(|&byte| byte != 0).unwrap_or(0);
        write!(f, "{:#x}", row[top])?;
        row[..top].iter().rev().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A port: its name, its width, and how to read it from `P`.
pub(super) struct Signal<P>(pub &'static str, pub usize, pub fn(&P) -> Level);

fn number(value: Option<impl Into<u64>>) -> Level {
    Level(value.map(|value| {
        let mut row = [0; BEAT_BYTES];
        row[..8].copy_from_slice(&value.into().to_le_bytes());
        row
    }))
}

fn flag(value: bool) -> Level {
    number(Some(value))
}

/// A beat's `tkeep`.
pub(super) fn keep(beat: &Beat) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS.saturating_sub(beat.len.into()))
}

pub(super) const INPUTS: &[Signal<Inputs>] = &[
    Signal("rst_i", 1, |i| flag(i.reset)),
    Signal("bus_awvalid_i", 1, |i| flag(i.bus.aw.is_some())),
    Signal("bus_awaddr_i", 16, |i| number(i.bus.aw)),
    Signal("bus_wvalid_i", 1, |i| flag(i.bus.w.is_some())),
    Signal("bus_wdata_i", 32, |i| number(i.bus.w)),
    Signal("bus_bready_i", 1, |i| flag(i.bus.b_ready)),
    Signal("bus_arvalid_i", 1, |i| flag(i.bus.ar.is_some())),
    Signal("bus_araddr_i", 16, |i| number(i.bus.ar)),
    Signal("bus_rready_i", 1, |i| flag(i.bus.r_ready)),
    Signal("rx_tvalid_i", 1, |i| flag(i.rx.is_some())),
    Signal("rx_tdata_i", 512, |i| Level(i.rx.map(|beat| beat.data))),
    Signal("rx_tkeep_i", 64, |i| number(i.rx.as_ref().map(keep))),
    Signal("rx_tlast_i", 1, |i| number(i.rx.map(|beat| beat.last))),
    Signal("rx_tuser_i", 1, |i| number(i.rx.map(|beat| beat.bad))),
    Signal("tx_tready_i", 1, |i| flag(i.tx_ready)),
    Signal("read_ready_i", 1, |i| flag(i.read_ready)),
    Signal("read_data_valid_i", 1, |i| flag(i.read_data.is_some())),
    Signal("read_data_i", 512, |i| Level(i.read_data.map(|beat| beat.data))),
    Signal("read_data_tag_i", 8, |i| number(i.read_data.map(|beat| beat.tag))),
    Signal("read_data_last_i", 1, |i| number(i.read_data.map(|beat| beat.last))),
    Signal("read_data_error_i", 1, |i| number(i.read_data.map(|beat| beat.error))),
    Signal("write_ready_i", 1, |i| flag(i.write_ready)),
    Signal("write_data_ready_i", 1, |i| flag(i.write_data_ready)),
    Signal("write_status_valid_i", 1, |i| flag(i.write_status.is_some())),
    Signal("write_status_tag_i", 8, |i| number(i.write_status.map(|status| status.tag))),
    Signal("write_status_error_i", 1, |i| number(i.write_status.map(|status| status.error))),
];

/// Each valid comes before its data, so that a difference in validity is reported as that.
pub(super) const OUTPUTS: &[Signal<Outputs>] = &[
    Signal("bus_awready_o", 1, |o| flag(o.bus.aw_ready)),
    Signal("bus_wready_o", 1, |o| flag(o.bus.w_ready)),
    Signal("bus_bvalid_o", 1, |o| flag(o.bus.b_valid)),
    Signal("bus_bresp_o", 2, |o| number(o.bus.b_valid.then_some(0u8))),
    Signal("bus_arready_o", 1, |o| flag(o.bus.ar_ready)),
    Signal("bus_rvalid_o", 1, |o| flag(o.bus.r.is_some())),
    Signal("bus_rdata_o", 32, |o| number(o.bus.r)),
    Signal("bus_rresp_o", 2, |o| number(o.bus.r.and(Some(0u8)))),
    Signal("tx_tvalid_o", 1, |o| flag(o.tx.is_some())),
    Signal("tx_tkeep_o", 64, |o| number(o.tx.as_ref().map(keep))),
    Signal("tx_tlast_o", 1, |o| number(o.tx.map(|beat| beat.last))),
    Signal("tx_tdata_o", 512, |o| Level(o.tx.map(|beat| beat.data))),
    Signal("read_valid_o", 1, |o| flag(o.read.is_some())),
    Signal("read_address_o", 64, |o| number(o.read.map(|read| read.address))),
    Signal("read_len_o", 13, |o| number(o.read.map(|read| read.len))),
    Signal("read_tag_o", 8, |o| number(o.read.map(|read| read.tag))),
    Signal("write_valid_o", 1, |o| flag(o.write.is_some())),
    Signal("write_address_o", 64, |o| number(o.write.map(|write| write.address))),
    Signal("write_len_o", 13, |o| number(o.write.map(|write| write.len))),
    Signal("write_tag_o", 8, |o| number(o.write.map(|write| write.tag))),
    Signal("write_data_valid_o", 1, |o| flag(o.write_data.is_some())),
    Signal("write_data_last_o", 1, |o| number(o.write_data.map(|beat| beat.last))),
    Signal("write_data_o", 512, |o| Level(o.write_data.map(|beat| beat.data))),
];

/// The first signal on which two unequal sets of outputs differ, and its value in each.
#[cfg(feature = "rtl")]
#[cold]
pub(super) fn first_difference(a: &Outputs, b: &Outputs) -> (&'static str, [String; 2]) {
    match OUTPUTS.iter().find(|Signal(_, _, read)| read(a) != read(b)) {
        Some(Signal(name, _, read)) => (name, [a, b].map(|outputs| read(outputs).to_string())),
        None => ("a field with no port", [a, b].map(|outputs| format!("{outputs:?}"))),
    }
}
