use plait_transport::Event;
use plait_wire::Status;
use plait_wire::host::Action::Write;
use plait_wire::host::Counter::*;
use proptest::prelude::*;

use super::bench::mix::{just, lossy, post, refusal, verbs, verbs_run};
use super::bench::sending::{Action, agrees_on};
use super::bench::work::Verbs;
use super::bench::{Connection, open_policy, usual_settings};

#[test]
fn successes_go_unreported_until_a_signalled_request_is_outstanding_or_the_qp_stops() {
    let mix = || {
        let verbs = (verbs(&[Write]), prop_oneof![Just(100), 50..100u32])
            .prop_map(|(usual, unsignalled)| Verbs { unsignalled, ..usual });
        prop_oneof![
            8 => verbs_run(verbs, lossy()),
            1 => post(),
            2 => refusal(&[Status::RemoteAccess]),
            1 => Just(Action::Fault(0, Status::LocalAccess)),
            1 => just(Event::Flush),
            4 => Just(Action::Revive),
        ]
    };
    let connection = |build| Connection::under(open_policy(any::<bool>()), usual_settings(build));
    agrees_on(connection, mix, &[TxData, QpFailures]);
}
