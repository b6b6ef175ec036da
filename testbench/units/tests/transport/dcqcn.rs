use plait_transport::{Event, Settings, Tuning};
use plait_wire::host::Action::{Read, Write};
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{chance, just, sleep, verbs, verbs_run};
use super::bench::network::{Path, Weather};
use super::bench::sending::{Action, agrees_on};
use super::bench::{Build, Cause, Connection, open_policy, usual_settings};
use crate::harness::magnitude;

fn connection(build: Build) -> impl Strategy<Value = Connection> {
    let settings = usual_settings(build).prop_map(|usual| Settings { timeout: 1 << 26, ..usual });
    Connection::under(open_policy(Just(true)), settings)
}

fn congestion() -> impl Strategy<Value = Action> {
    let path = (chance(), 0..3u32).prop_map(|(marks, loss)| Path { marks, loss, ..Path::IDLE });
    let run = verbs_run(verbs(&[Write, Write, Read]), path.prop_map(Weather::everywhere));
    prop_oneof![run, Just(Action::Just(Cause::Cnp)), (-1..=1i8).prop_map(Action::Wake)]
}

#[test]
fn cnp_cuts_the_rate_which_then_climbs_back_to_the_line_by_halves_and_by_steps() {
    agrees_on(connection, congestion, &[WaitLimiter, TxResends]);
}

#[test]
fn rate_follows_the_model_whatever_its_constants_and_whenever_they_change() {
    let mix = || {
        let tuning = (prop_oneof![magnitude(16), 1 << 12..1u32 << 16], magnitude(20), magnitude(8))
            .prop_map(|(line_rate, period, step)| Action::Tune(Tuning { line_rate, period, step }));
        let stop = prop_oneof![1 => just(Event::Flush), 3 => Just(Action::Revive)];
        prop_oneof![20 => congestion(), 5 => tuning, 2 => sleep(), 4 => stop]
    };
    agrees_on(connection, mix, &[WaitLimiter]);
}
