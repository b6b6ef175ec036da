//! Runs `rtl/checksum.sv` in lock step with a model of it. An argument names a file for the waveform.

use std::error::Error;
use std::path::PathBuf;

use plait_verilator::{Design, Options};

const CYCLES: u64 = 100_000;

struct Beat {
    words: u64,
    is_last: bool,
}

/// Unlike the RTL, it folds the carries only at the end of a packet.
#[derive(Default)]
struct Model {
    sum: u64,
    checksum: Option<u64>,
}

impl Model {
    fn tick(&mut self, beat: Option<&Beat>) {
        self.checksum = None;
        let Some(Beat { words, is_last }) = beat else { return };
        self.sum += (0..4).map(|word| (words >> (16 * word)) & 0xffff).sum::<u64>();
        if *is_last {
            let sum = std::mem::take(&mut self.sum);
            let folded = if sum == 0 { 0 } else { (sum - 1) % 0xffff + 1 };
            self.checksum = Some(0xffff - folded);
        }
    }
}

/// Returns how many checksums were compared, or the first difference.
fn lock_step(mut model: Model, options: &Options) -> Result<u64, Box<dyn Error>> {
    let mut rtl = Design::new("checksum", options)?;
    let [reset, valid, last, words] = ["rst_i", "valid_i", "last_i", "words_i"].map(|name| rtl.port(name));
    let (reset, valid, last, words) = (reset?, valid?, last?, words?);
    let (done, checksum) = (rtl.port("valid_o")?, rtl.port("checksum_o")?);
    rtl.set(reset, 1);
    rtl.tick()?;
    rtl.set(reset, 0);

    let (mut rng, mut compared) = (fastrand::Rng::with_seed(options.seed), 0);
    for _ in 0..CYCLES {
        let (beat, is_valid) = (Beat { words: rng.u64(..), is_last: rng.u8(..8) == 0 }, rng.bool());
        rtl.set(valid, is_valid.into());
        rtl.set(last, beat.is_last.into());
        rtl.set(words, beat.words);
        rtl.settle()?;
        let (found, expected) = ((rtl.get(done) == 1).then(|| rtl.get(checksum)), model.checksum);
        if found != expected {
            return Err(
                format!("cycle {}: the RTL has {found:x?}, the model {expected:x?}", rtl.cycle()).into()
            );
        }
        compared += u64::from(found.is_some());
        rtl.tick()?;
        model.tick(is_valid.then_some(&beat));
    }
    rtl.finish()?;
    Ok(compared)
}

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options { seed: 1, vcd: std::env::args_os().nth(1).map(PathBuf::from) };
    let compared = lock_step(Model::default(), &options)?;
    println!("The RTL and the model agree for {CYCLES} cycles, on {compared} checksums.");
    Ok(())
}

#[test]
fn rtl_agrees_with_the_model_and_not_with_one_that_starts_wrong() {
    assert!(lock_step(Model::default(), &Options::default()).unwrap() > 5000);
    let difference = lock_step(Model { sum: 1, checksum: None }, &Options::default()).unwrap_err();
    assert!(difference.to_string().contains("the RTL has Some("));
}
