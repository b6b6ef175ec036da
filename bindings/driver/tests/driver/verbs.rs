//! What each verb leaves in the rings, and how it completes.

use plait_driver::{Action, DmaMemory, Error, Location, Psn, Queue, Segment, Status, Work};
use plait_wire::MAX_MESSAGE;
use plait_wire::host::{ReceiveEntry, Register, WorkEntry};

use crate::fixture::{DEPTH, FIRST_PSN, Fixture, peer, settings};

const REMOTE: Location = Location { address: 0x7000, key: 77 };
const RESULT: Location = Location { address: 0x100, key: 5 };
const LIST: [Segment; 4] = [segment(1), segment(2), segment(3), segment(4)];
const NONE: Segment = Segment { address: 0, length: 0, key: 0 };

const fn segment(n: u32) -> Segment {
    Segment { address: 0x1000 * n as u64, length: n, key: 10 + n }
}

/// The addresses of the entry and of the list of the `n`th request or receive of a connection.
fn place(f: &Fixture, queue: Queue, n: u32) -> (u64, u64) {
    use Register::*;
    let (base, log_size, first) = match queue {
        Queue::Send => (f.mock.get_wide(QpSqBaseLo, QpSqBaseHi), QpSqLogSize, FIRST_PSN),
        Queue::Receive => (f.mock.get_wide(QpRqBaseLo, QpRqBaseHi), QpRqLogSize, peer().first_psn),
    };
    let entries = 1 << f.mock.get(log_size);
    let slot = u64::from(first.get() + n) % entries;
    (base + 64 * slot, base + 64 * (entries + slot))
}

fn entry(f: &Fixture, n: u32) -> WorkEntry {
    WorkEntry::from_bytes(&f.mock.bytes(place(f, Queue::Send, n).0))
}

fn list(f: &Fixture, queue: Queue, n: u32) -> [Segment; 4] {
    Segment::list_from_bytes(&f.mock.bytes(place(f, queue, n).1))
}

/// Completes the `n`th receive with a message of 9 bytes, as the engine would.
fn arrive(f: &mut Fixture, n: u16, action: Action) {
    let address = place(f, Queue::Receive, n.into()).0;
    f.mock.store(address, &ReceiveEntry { length: 9, immediate: 0xfeed }.to_bytes());
    if action != Action::WriteImmediate {
        f.mock.store(address + 8, &(action as u32).to_le_bytes());
    }
    f.complete_up_to(Queue::Receive, peer().first_psn.first_entry() + n + 1, Status::Ok);
}

#[test]
fn push_keeps_one_segment_in_its_entry_and_more_in_its_list() {
    let mut f = Fixture::connected();
    f.driver.submit(f.qp, &[Work::send(0, &LIST[1..2]), Work::write(1, &LIST, REMOTE).fenced()]).unwrap();
    let (one, four) = (entry(&f, 0), entry(&f, 1));
    assert_eq!((one.listed, one.local_address, one.local_key, one.length), (false, 0x2000, 12, 2));
    assert_eq!((four.listed, four.local_address, four.length), (true, place(&f, Queue::Send, 1).1, 10));
    assert_eq!((four.remote_address, four.remote_key, list(&f, Queue::Send, 1)), (0x7000, 77, LIST));
    assert_eq!((one.fenced, four.fenced), (false, true));
}

#[test]
fn reads_and_atomics_always_have_a_list() {
    let mut f = Fixture::connected();
    let work = [
        Work::read(0, &LIST[..1], REMOTE),
        Work::fetch_add(1, RESULT, REMOTE, 3),
        Work::compare_swap(2, RESULT, REMOTE, 4, 5),
    ];
    f.driver.submit(f.qp, &work).unwrap();
    let result = Segment { address: 0x100, length: 8, key: 5 };
    assert_eq!(
        [0, 1, 2].map(|n| list(&f, Queue::Send, n)),
        [LIST[0], result, result].map(|only| [only, NONE, NONE, NONE])
    );
    assert_eq!(
        [0, 1, 2].map(|n| entry(&f, n)).map(|e| (e.action.unwrap(), e.length, e.operand, e.compare)),
        [(Action::Read, 1, 0, 0), (Action::FetchAdd, 8, 3, 0), (Action::CompareSwap, 8, 5, 4)]
    );
}

#[test]
fn only_sends_and_immediates_use_up_the_peers_receives() {
    let mut f = Fixture::connected();
    let (send, write) = (Work::send(0, &[]), Work::write(0, &[], REMOTE));
    f.driver.submit(f.qp, &[send, write, write.immediate(1), send.immediate(2)]).unwrap();
    assert_eq!(
        [0, 2, 3].map(|n| entry(&f, n)).map(|e| (e.action.unwrap(), e.receive_entry, e.immediate)),
        [(Action::Send, 0xfffe, 0), (Action::WriteImmediate, 0xffff, 1), (Action::SendImmediate, 0, 2)]
    );
}

#[test]
fn work_that_no_entry_can_hold_is_named_and_nothing_is_posted() {
    let mut f = Fixture::connected();
    let (five, overlong) = ([LIST[0]; 5], [Segment { length: MAX_MESSAGE, ..NONE }; 2]);
    let cases = [
        (Work::send(0, &five), "the number of segments is 5, but must be from 0 to 4"),
        (Work::read(0, &overlong, REMOTE), "the length of a message is 4294967296"),
        (Work::read(0, &LIST, REMOTE).immediate(1), "immediates on a READ or an atomic is 1"),
    ];
    for (work, message) in cases {
        let error = f.driver.submit(f.qp, &[Work::send(0, &[]), work]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    for buffer in [&five[..], &overlong] {
        assert_refused!(f.driver.post_buffers(f.qp, &[(0, &LIST), (1, buffer)]), Error::OutOfRange { .. });
    }
    assert_eq!([Queue::Send, Queue::Receive].map(|queue| f.driver.room(f.qp, queue).unwrap()), [DEPTH; 2]);
    assert_eq!(f.mock.writes(), []);
}

#[test]
fn unsignalled_request_is_reported_only_if_it_does_not_succeed() {
    let mut f = Fixture::connected();
    let quiet = |id| Work::send(id, &[]).unsignalled();
    f.driver.submit(f.qp, &[quiet(0), Work::send(1, &[]), quiet(2), quiet(3)]).unwrap();
    assert_eq!([0, 1].map(|n| entry(&f, n).unsignalled), [true, false]);
    f.complete(2, Status::Ok);
    assert_eq!((f.poll_all(), f.driver.room(f.qp, Queue::Send).unwrap()), (vec![(1, Status::Ok)], 2));
    f.complete(3, Status::RemoteLength);
    f.complete(4, Status::Flushed);
    assert_eq!(f.poll_all(), [(2, Status::RemoteLength), (3, Status::Flushed)]);
}

#[test]
fn buffers_posted_before_a_connection_go_where_the_peer_will_look() {
    let mut f = Fixture::unconnected();
    f.driver.post_buffers(f.qp, &[(0, &LIST[2..])]).unwrap();
    f.driver.reset_qp(f.qp, FIRST_PSN).unwrap();
    assert_eq!(f.poll_all(), [(0, Status::Flushed)]);

    f.driver.post_buffers(f.qp, &[(1, &LIST), (2, &LIST[3..])]).unwrap();
    let peer = plait_driver::Endpoint { first_psn: Psn::new(503), ..peer() };
    f.driver.connect(f.qp, &peer, &settings()).unwrap();
    assert_eq!(
        [2, 3, 4].map(|n| list(&f, Queue::Receive, n)),
        [[NONE; 4], LIST, [LIST[3], NONE, NONE, NONE]]
    );
}

#[test]
fn receive_says_what_arrived_whatever_its_place_held_a_lap_ago() {
    let mut f = Fixture::connected();
    let arrivals = [Action::SendImmediate, Action::WriteImmediate, Action::Send];
    for (n, action) in (0..12).zip(arrivals.into_iter().cycle()) {
        let buffer = if action == Action::WriteImmediate { [NONE; 4] } else { LIST };
        match action {
            Action::WriteImmediate => f.driver.post_receives(f.qp, &[n.into()]).unwrap(),
            _ => f.driver.post_buffers(f.qp, &[(n.into(), &buffer)]).unwrap(),
        }
        assert_eq!(list(&f, Queue::Receive, n.into()), buffer);
        arrive(&mut f, n, action);
        let (done, what) = f.driver.poll_action(f.cq).unwrap().unwrap();
        let immediate = (action != Action::Send).then_some(0xfeed);
        assert_eq!((done.id, done.length, done.immediate, what), (n.into(), 9, immediate, Some(action)));
    }
}

#[test]
fn failed_request_keeps_its_action_and_a_failed_receive_has_none() {
    let mut f = Fixture::connected();
    f.driver.submit(f.qp, &[Work::read(0, &LIST, REMOTE)]).unwrap();
    f.driver.post_buffers(f.qp, &[(1, &LIST)]).unwrap();
    f.driver.destroy_qp(f.qp).unwrap();
    assert_eq!([(); 2].map(|()| f.driver.poll_action(f.cq).unwrap().unwrap().1), [Some(Action::Read), None]);
}
