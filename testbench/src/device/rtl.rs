//! The Verilated RTL as a device.

use std::ops::Range;
use std::path::PathBuf;

use plait_engine::ports::{BEAT_BYTES, Beat, BusOutputs, Descriptor, Inputs, Outputs, Row, WriteBeat};
use plait_verilator::{Design, Direction, ENGINE, Error, Options, Port};
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{Device, signals};
use crate::failure::require;
use crate::{BuiltSize, Failure, Fault};

macro_rules! ports {
    ($($name:ident)*) => {
        struct Ports {
            $($name: Port,)*
        }

        impl Ports {
            fn find(design: &Design) -> Result<Self, Error> {
                Ok(Self { $($name: design.port(stringify!($name))?,)* })
            }
        }
    };
}

ports! {
    rst_i
    bus_awvalid_i bus_awready_o bus_awaddr_i bus_wvalid_i bus_wready_o bus_wdata_i
    bus_bvalid_o bus_bready_i bus_bresp_o
    bus_arvalid_i bus_arready_o bus_araddr_i bus_rvalid_o bus_rready_i bus_rdata_o bus_rresp_o
    rx_tvalid_i rx_tdata_i rx_tkeep_i rx_tlast_i rx_tuser_i
    tx_tvalid_o tx_tready_i tx_tdata_o tx_tkeep_o tx_tlast_o
    read_valid_o read_ready_i read_address_o read_len_o read_tag_o
    read_data_valid_i read_data_i read_data_tag_i read_data_last_i read_data_error_i
    write_valid_o write_ready_i write_address_o write_len_o write_tag_o
    write_data_valid_o write_data_ready_i write_data_o write_data_last_o
    write_status_valid_i write_status_tag_i write_status_error_i
}

pub(super) struct Rtl {
    /// `None` once finished.
    design: Option<Design>,
    ports: Ports,
    outputs: Outputs,
    junk: Option<Junk>,
}

/// Random values for every input, to be driven before the real ones.
struct Junk {
    rng: Pcg64Mcg,
    inputs: Vec<(Port, usize)>,
}

impl Junk {
    fn new(design: &Design, seed: u64) -> Self {
        let inputs = design.ports().iter().filter(|info| info.direction == Direction::Input);
        let inputs = inputs.map(|info| (info.port, info.width.div_ceil(8))).collect();
        Self { rng: Pcg64Mcg::seed_from_u64(seed), inputs }
    }

    fn drive(&mut self, design: &mut Design) {
        let mut row = [0; BEAT_BYTES];
        for &(port, len) in &self.inputs {
            self.rng.fill_bytes(&mut row[..len]);
            design.set_bytes(port, &row[..len]);
        }
    }
}

impl Rtl {
    pub fn new(size: BuiltSize, seed: u64, junk: bool, vcd: Option<PathBuf>) -> Result<Self, Failure> {
        let refusal = |error| match error {
            Error::CreateVcd { path, cause } => Failure::file(&path, cause),
            other => Failure::invalid("engine", other),
        };
        let name = if size == BuiltSize::Default { ENGINE.to_owned() } else { format!("{ENGINE}_{size}") };
        let design = Design::new(&name, &Options { seed, vcd }).map_err(refusal)?;
        Ok(Self {
            ports: Ports::find(&design).map_err(refusal)?,
            junk: junk.then(|| Junk::new(&design, seed)),
            design: Some(design),
            outputs: Outputs::default(),
        })
    }
}

impl Device for Rtl {
    fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    fn tick(&mut self, inputs: &Inputs) -> Result<(), Fault> {
        let design = self.design.as_mut().ok_or_else(|| stopped("the simulation has finished"))?;
        if let Some(junk) = &mut self.junk {
            junk.drive(design);
        }
        self.ports.drive_control(design, inputs);
        self.ports.drive_data(design, inputs);
        if self.junk.is_some() && design.cycle() > 0 {
            design.settle().map_err(stopped)?;
            self.ports.check_unmoved(design, &self.outputs)?;
        }
        design.tick().map_err(stopped)?;
        self.outputs = self.ports.sample(design);
        self.ports.check_encodings(design, &self.outputs)
    }

    fn draw_only(&mut self, cycles: Range<u64>) {
        if let Some(design) = &mut self.design {
            design.draw_only(cycles);
        }
    }

    fn finish(&mut self) -> Result<(), Fault> {
        self.design.take().map_or(Ok(()), Design::finish).map_err(stopped)
    }
}

impl Ports {
    fn drive_control(&self, design: &mut Design, inputs: &Inputs) {
        for (port, level) in [
            (self.rst_i, inputs.reset),
            (self.bus_awvalid_i, inputs.bus.aw.is_some()),
            (self.bus_wvalid_i, inputs.bus.w.is_some()),
            (self.bus_bready_i, inputs.bus.b_ready),
            (self.bus_arvalid_i, inputs.bus.ar.is_some()),
            (self.bus_rready_i, inputs.bus.r_ready),
            (self.rx_tvalid_i, inputs.rx.is_some()),
            (self.tx_tready_i, inputs.tx_ready),
            (self.read_ready_i, inputs.read_ready),
            (self.read_data_valid_i, inputs.read_data.is_some()),
            (self.write_ready_i, inputs.write_ready),
            (self.write_data_ready_i, inputs.write_data_ready),
            (self.write_status_valid_i, inputs.write_status.is_some()),
        ] {
            design.set(port, level.into());
        }
    }

    /// Drives the channels that are valid, and leaves the others as they are.
    fn drive_data(&self, design: &mut Design, inputs: &Inputs) {
        inputs.bus.aw.inspect(|&address| design.set(self.bus_awaddr_i, address.into()));
        inputs.bus.w.inspect(|&value| design.set(self.bus_wdata_i, value.into()));
        inputs.bus.ar.inspect(|&address| design.set(self.bus_araddr_i, address.into()));
        if let Some(beat) = &inputs.rx {
            design.set_bytes(self.rx_tdata_i, &beat.data);
            design.set(self.rx_tkeep_i, signals::keep(beat));
            design.set(self.rx_tlast_i, beat.last.into());
            design.set(self.rx_tuser_i, beat.bad.into());
        }
        if let Some(beat) = &inputs.read_data {
            design.set_bytes(self.read_data_i, &beat.data);
            design.set(self.read_data_tag_i, beat.tag.into());
            design.set(self.read_data_last_i, beat.last.into());
            design.set(self.read_data_error_i, beat.error.into());
        }
        if let Some(status) = inputs.write_status {
            design.set(self.write_status_tag_i, status.tag.into());
            design.set(self.write_status_error_i, status.error.into());
        }
    }

    fn sample(&self, design: &Design) -> Outputs {
        let high = |port| design.get(port) != 0;
        let descriptor = |address, len, tag| Descriptor {
            address: design.get(address),
            len: design.get(len) as u16,
            tag: design.get(tag) as u8,
        };
        Outputs {
            bus: BusOutputs {
                aw_ready: high(self.bus_awready_o),
                w_ready: high(self.bus_wready_o),
                b_valid: high(self.bus_bvalid_o),
                ar_ready: high(self.bus_arready_o),
                r: high(self.bus_rvalid_o).then(|| design.get(self.bus_rdata_o) as u32),
            },
            tx: high(self.tx_tvalid_o).then(|| Beat {
                data: row(design, self.tx_tdata_o),
                len: design.get(self.tx_tkeep_o).trailing_ones() as u8,
                last: high(self.tx_tlast_o),
                bad: false,
            }),
            read: high(self.read_valid_o)
                .then(|| descriptor(self.read_address_o, self.read_len_o, self.read_tag_o)),
            write: high(self.write_valid_o)
                .then(|| descriptor(self.write_address_o, self.write_len_o, self.write_tag_o)),
            write_data: high(self.write_data_valid_o).then(|| WriteBeat {
                data: row(design, self.write_data_o),
                last: high(self.write_data_last_o),
            }),
        }
    }

    /// Checks the bits that [`Outputs`] has no place for.
    fn check_encodings(&self, design: &Design, outputs: &Outputs) -> Result<(), Fault> {
        let keep = design.get(self.tx_tkeep_o);
        let is_whole = outputs.tx.as_ref().is_none_or(|beat| signals::keep(beat) == keep);
        require!(is_whole, Port, "tx_tkeep_o is {keep:#x}, which has a hole");
        require!(!outputs.bus.b_valid || design.get(self.bus_bresp_o) == 0, Port, "bus_bresp_o is not OKAY");
        require!(
            outputs.bus.r.is_none() || design.get(self.bus_rresp_o) == 0,
            Port,
            "bus_rresp_o is not OKAY"
        );
        Ok(())
    }

    /// Checks that new inputs have left the outputs as they were.
    fn check_unmoved(&self, design: &Design, before: &Outputs) -> Result<(), Fault> {
        let after = self.sample(design);
        if after == *before {
            return Ok(());
        }
        let (signal, [before, after]) = signals::first_difference(before, &after);
        Err(Fault::Port(format!("{signal} followed an input from {before} to {after} with no clock edge")))
    }
}

fn row(design: &Design, port: Port) -> Row {
    let mut row = [0; BEAT_BYTES];
    design.get_bytes(port, &mut row);
    row
}

fn stopped(cause: impl ToString) -> Fault {
    Fault::Simulator(cause.to_string())
}
