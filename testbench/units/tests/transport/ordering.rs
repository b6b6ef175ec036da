use plait_transport::Settings;
use plait_wire::host::Action::{self as Verb, *};
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{forgery, lossy, query, verbs, verbs_run};
use super::bench::sending::{Action, agrees_on};
use super::bench::{Build, Connection, any_policy, usual_settings};

fn connection(build: Build) -> impl Strategy<Value = Connection> {
    let settings = usual_settings(build).prop_map(|usual| Settings { window: 1023, packet_time: 1, ..usual });
    Connection::under(any_policy(any::<bool>()), settings)
}

#[test]
fn request_waits_for_all_earlier_ones_if_it_is_fenced_or_of_another_kind() {
    agrees_on(connection, || verbs_run(verbs(Verb::ALL), lossy()), &[WaitOrder, TxData, TxResends]);
}

#[test]
fn no_more_reads_or_atomics_are_outstanding_than_the_limit() {
    let mix = || verbs_run(prop_oneof![verbs(&[Read]), verbs(&[CompareSwap, FetchAdd])], lossy());
    agrees_on(connection, mix, &[WaitOrder, TxResends]);
}

#[test]
fn response_is_expected_only_if_it_was_asked_for_and_the_peer_cannot_acknowledge_it() {
    let mix = || {
        let run = verbs_run(verbs(&[Write, Read, FetchAdd]), lossy());
        prop_oneof![2 => run, 2 => query(), 2 => forgery().prop_map(Action::Forge)]
    };
    agrees_on(connection, mix, &[StaleFeedback, WaitOrder]);
}
