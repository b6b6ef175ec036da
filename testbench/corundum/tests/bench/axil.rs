//! The host's side of the application BAR.

use std::collections::VecDeque;

use rand::Rng;

use super::pins::Pins;
use super::pop_if;

const PORT: &str = "s_axil_app_ctrl_";
pub const WHOLE: u8 = 0xf;

#[derive(Clone, Copy)]
pub enum Access {
    Write { address: u32, value: u32, strobes: u8 },
    Read { address: u32 },
}

/// As PCIe does, it starts a read once the writes before it have been taken, without waiting for their responses.
#[derive(Default)]
pub struct Master {
    pub queue: VecDeque<Access>,
    pub read_data: VecDeque<u32>,
    pub write_responses: Vec<u64>,
    /// For the channels `aw`, `w` and `ar`: what is still to be sent, and whether it is being offered.
    sending: [Option<(u32, bool)>; 3],
}

const CHANNELS: [[&str; 3]; 3] =
    [["awvalid", "awready", "awaddr"], ["wvalid", "wready", "wdata"], ["arvalid", "arready", "araddr"]];

impl Master {
    pub fn drive(&mut self, pins: &mut Pins) {
        match pop_if(&mut self.queue, |_| self.sending == [None; 3]) {
            Some(Access::Write { address, value, strobes }) => {
                self.sending = [Some((address, false)), Some((value, false)), None];
                pins.set([PORT, "wstrb"], strobes);
            }
            Some(Access::Read { address }) => self.sending[2] = Some((address, false)),
            None => {}
        }
        for (sending, [valid, _, payload]) in self.sending.iter_mut().zip(CHANNELS) {
            *sending = sending.map(|(value, is_offered)| (value, is_offered || pins.allows()));
            let (offer, junk) = (sending.filter(|&(_, is_offered)| is_offered), pins.noise.random());
            pins.set([PORT, valid], offer.is_some());
            pins.set([PORT, payload], offer.map_or(junk, |(value, _)| value));
        }
        for ready in ["bready", "rready"] {
            let allowed = pins.allows();
            pins.set([PORT, ready], allowed);
        }
    }

    pub fn observe(&mut self, pins: &Pins) {
        let passes = |valid, ready| pins.is_set([PORT, valid]) && pins.is_set([PORT, ready]);
        for (sending, [valid, ready, _]) in self.sending.iter_mut().zip(CHANNELS) {
            sending.take_if(|_| passes(valid, ready));
        }
        self.write_responses.extend(passes("bvalid", "bready").then(|| pins.get([PORT, "bresp"])));
        if passes("rvalid", "rready") {
            assert_eq!(pins.get([PORT, "rresp"]), 0, "a read was refused");
            self.read_data.push_back(pins.get([PORT, "rdata"]) as u32);
        }
    }
}
