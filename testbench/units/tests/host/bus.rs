use rand::Rng;

use crate::harness::{Outcome, Unit, check, cycles, phases};

/// The master's end of an address or data channel.
struct Channel {
    valid: &'static str,
    ready: &'static str,
    value: &'static str,
    offered: Option<u32>,
    /// Taken by the unit, and not yet answered.
    taken: Option<u32>,
}

impl Channel {
    fn new(valid: &'static str, ready: &'static str, value: &'static str) -> Self {
        Self { valid, ready, value, offered: None, taken: None }
    }

    /// Checks that the unit is ready unless it holds a value, and offers one if `wanted`.
    fn offer(&mut self, unit: &mut Unit, wanted: bool) -> Outcome {
        unit.expect(self.ready, self.taken.is_none())?;
        let noise = unit.noise.random();
        self.offered = self.offered.or(wanted.then_some(noise));
        unit.set(self.valid, self.offered.is_some());
        unit.set(self.value, self.offered.unwrap_or(noise));
        self.taken = self.taken.or_else(|| self.offered.take());
        Ok(())
    }
}

#[test]
fn write_happens_once_when_both_halves_are_in_and_is_answered_until_heard() {
    check("bus", 32, phases(), |unit, phases| {
        let mut addresses = Channel::new("awvalid_i", "awready_o", "awaddr_i");
        let mut data = Channel::new("wvalid_i", "wready_o", "wdata_i");
        let mut answering = false;
        for chances in cycles(&phases) {
            let [offer_address, offer_data, may_write, hear] = unit.toss(chances);
            let write = addresses.taken.zip(data.taken).filter(|_| may_write && !answering);
            addresses.offer(unit, offer_address)?;
            data.offer(unit, offer_data)?;
            unit.set("may_write_i", may_write);
            unit.set("bready_i", hear);
            unit.expect("bvalid_o", answering)?;
            unit.expect("write_o", write.is_some())?;
            if let Some((address, word)) = write {
                unit.expect("write_address_o", address as u16)?;
                unit.expect("write_data_o", word)?;
                (addresses.taken, data.taken) = (None, None);
            }
            answering = write.is_some() || (answering && !hear);
            unit.tick()?;
        }
        Ok(())
    });
}

#[test]
fn read_samples_its_register_once_and_holds_the_word_until_heard() {
    check("bus", 32, phases(), |unit, phases| {
        let mut addresses = Channel::new("arvalid_i", "arready_o", "araddr_i");
        let mut answer = None::<u32>;
        for chances in cycles(&phases) {
            let ([offer, hear], register, reading) =
                (unit.toss(chances), unit.noise.random(), addresses.taken);
            addresses.offer(unit, offer)?;
            unit.set("read_data_i", register);
            unit.set("rready_i", hear);
            unit.expect("rvalid_o", answer.is_some())?;
            if let Some(word) = answer {
                unit.expect("rdata_o", word)?;
                if hear {
                    (answer, addresses.taken) = (None, None);
                }
            } else if let Some(address) = reading {
                unit.expect("read_address_o", address as u16)?;
                answer = Some(register);
            }
            unit.tick()?;
        }
        Ok(())
    });
}
