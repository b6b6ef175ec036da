//! Ways to run a test so that a failure leaves waveforms and the command that repeats it.

use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use plait_driver::Counter;
use plait_fabric::{Faults, Link, Time};
use plait_testbench::{
    Captured, End, Engine, Failure, Message, Outcome, QpOptions, Recorder, Recording, Rig, Scenario, Setup,
    System,
};
use plait_wire::{Body, Packet, RoceFrame};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner, contextualize_config};

pub type Done = Result<(), Failure>;

/// A path of no length, which keeps round trips and so tests short.
pub const SHORT: Link = Link { delay: Time::ZERO, ..Setup::PATH };
/// A timeout of about two round trips of such a path.
pub const SHORT_TIMEOUT: u32 = 4000;

pub fn dead_path() -> Link {
    Link { faults: Faults { loss: 1.0, ..Faults::default() }, ..SHORT }
}

/// The engine that `PLAIT_ENGINE` names, or else `usual`; the model in a build without the RTL.
pub fn engine(usual: Engine) -> Engine {
    match env::var("PLAIT_ENGINE") {
        Ok(name) => serde_json::from_value(name.into()).expect("PLAIT_ENGINE is cosim, rtl or model"),
        Err(_) if cfg!(feature = "rtl") => usual,
        Err(_) => Engine::Model,
    }
}

/// Four short paths, and junk on every input that is not valid.
pub fn setup() -> Setup {
    Setup { engine: engine(Engine::Cosim), paths: vec![SHORT; 4], junk: true, ..Setup::default() }
}

pub fn impatient() -> QpOptions {
    QpOptions { timeout: Some(SHORT_TIMEOUT), ..QpOptions::default() }
}

fn test_name() -> String {
    thread::current().name().unwrap_or("unnamed").to_owned()
}

/// An empty folder for what this test leaves behind.
pub fn folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("failures").join(test_name().replace("::", "-"));
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A failure comes with its cycle.
fn on_new_rig(setup: &Setup, recorder: &Recorder, test: &impl Fn(&Rig) -> Done) -> Result<(), (u64, String)> {
    let rig = Rig::with_recorder(setup, recorder).map_err(|failure| (0, failure.to_string()))?;
    let result = match panic::catch_unwind(AssertUnwindSafe(|| test(&rig))) {
        Ok(result) => result.map_err(|failure| failure.to_string()),
        Err(_) => Err(format!("cycle {}: the panic above", rig.cycle())),
    };
    let result = result.inspect_err(|failure| rig.note(format!("FAILED: {failure}")));
    let finished = rig.finish().map_err(|failure| failure.to_string());
    result.and(finished).map_err(|failure| (rig.cycle(), failure))
}

/// Runs a test on bare hardware, and says only whether it passed.
pub fn try_on_rig(setup: &Setup, test: impl Fn(&Rig) -> Done) -> Result<(), String> {
    on_new_rig(setup, &Recording::default().into(), &test).map_err(|(_, failure)| failure)
}

/// Runs a test on bare hardware. If it fails, it runs again with its last moments recorded.
pub fn on_rig(setup: &Setup, test: impl Fn(&Rig) -> Done) {
    let Err((cycle, failure)) = on_new_rig(setup, &Recording::default().into(), &test) else { return };
    let folder = folder();
    on_new_rig(setup, &Recorder::before(cycle, &folder).unwrap(), &test).ok();
    let variables = env::vars().filter(|(name, _)| name.starts_with("PROPTEST_") || name == "PLAIT_ENGINE");
    let variables: String = variables.map(|(name, value)| format!("{name}={value} ")).collect();
    let (target, name) = (env!("CARGO_CRATE_NAME"), test_name());
    let command =
        format!("cargo test -p plait-testbench --test {target} -- --include-ignored --exact {name}");
    panic!("{failure}\nwaveforms, frames and events: {}\nto repeat: {variables}{command}", folder.display());
}

/// Runs a test on two NICs with one connection, given as NIC 0's end, and then lets the network fall silent.
pub fn story_with(setup: &Setup, options: &QpOptions, test: impl Fn(&mut System, End) -> Done) {
    on_rig(setup, |rig| {
        let mut system = System::new(rig, setup, 4 * options.depth)?;
        let [end, _] = system.connect(options)?;
        rig.capture();
        test(&mut system, end)?;
        system.settle()
    });
}

pub fn story(test: impl Fn(&mut System, End) -> Done) {
    story_with(&setup(), &QpOptions::default(), test);
}

/// Runs a scenario that must pass.
pub fn run(scenario: &Scenario) -> Outcome {
    let outcome = scenario.run().unwrap();
    assert!(outcome.failure.is_none(), "{}", scenario.investigate(&folder()).unwrap());
    outcome
}

/// The smallest value that fails `test`, if one of `cases` does. They are the same on every run,
/// unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` is set.
pub fn smallest_failure<T: Debug>(
    cases: u32,
    strategy: impl Strategy<Value = T>,
    test: impl Fn(&T) -> Result<(), String>,
) -> Option<T> {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    let config = Config { cases, rng_seed, failure_persistence, max_shrink_iters: 400, ..Config::default() };
    match TestRunner::new(contextualize_config(config))
        .run(&strategy, |value| test(&value).map_err(TestCaseError::fail))
    {
        Ok(()) => None,
        Err(TestError::Fail(_, value)) => Some(value),
        Err(TestError::Abort(reason)) => panic!("{reason}"),
    }
}

pub fn count(system: &mut System, nic: usize, counter: Counter) -> Result<u32, Failure> {
    Ok(system.driver(nic).counter(counter)?)
}

/// Posts messages and the receives that they need, and waits for them. Returns the cycles that it took.
pub fn transfer(system: &mut System, from: End, messages: &[Message]) -> Result<u64, Failure> {
    let start = system.rig().cycle();
    system.post_receives(from.peer(), messages.iter().filter(|message| message.immediate).count())?;
    system.post(from, messages)?;
    system.run_until_idle()?;
    Ok(system.rig().cycle() - start)
}

pub fn packet(frame: &Captured) -> Packet {
    Packet::parse(&RoceFrame::check(&frame.bytes, None).unwrap()).unwrap().0
}

/// The data frames that have left since the last capture.
pub fn data_frames(system: &System) -> Vec<Captured> {
    let mut frames = system.rig().capture();
    frames.retain(|frame| matches!(packet(frame).body, Body::Write(_)));
    frames
}

/// Kills the paths, posts a message of a few packets, and returns the frames that the paths swallowed.
pub fn intercept(system: &mut System, from: End, message: Message) -> Result<Vec<Vec<u8>>, Failure> {
    system.rig().lay_paths(&[dead_path()]);
    system.rig().capture();
    system.post(from, &[message])?;
    system.run_for(1500)?;
    let frames = data_frames(system);
    assert!(!frames.is_empty());
    Ok(frames.into_iter().map(|frame| frame.bytes).collect())
}

/// Gives a changed frame the ICRC that fits it.
pub fn reseal(frame: &mut [u8]) {
    let (covered, stored) = frame.split_at_mut(frame.len() - plait_wire::icrc::LEN);
    stored.copy_from_slice(&plait_wire::icrc::compute(covered).to_le_bytes());
}
