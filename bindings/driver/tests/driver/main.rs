//! What the driver refuses, and what it makes of completion entries. The testbench runs it on an engine.

macro_rules! assert_refused {
    ($result:expr, $error:pat) => {
        let result = $result;
        assert!(matches!(result, Err($error)), "{result:?}");
    };
}

mod fixture;
mod mock;
mod objects;
mod verbs;

use plait_driver::{Access, Error, Memory, Psn, Queue, Request, Settings, Status};
use plait_wire::MAX_MESSAGE;
use plait_wire::host::{Command, Register, doorbell};

use crate::fixture::{DEPTH, FIRST_PSN, Fixture, MEMORY, config, open, peer, requests, settings};
use crate::mock::{Mock, QPS};

#[test]
fn other_devices_and_dead_ones_are_refused() {
    let with = |register, value| {
        let mock = Mock::new();
        mock.set(register, value);
        open(&mock)
    };
    assert_refused!(with(Register::Id, u32::MAX), Error::NotAnEngine(u32::MAX));
    assert_refused!(with(Register::Version, 2), Error::Version(2));
    assert_refused!(with(Register::Qps, 0), Error::OutOfRange { .. });
    assert_refused!(with(Register::Busy, 1), Error::Busy(_));
}

#[test]
fn one_entry_completes_every_request_that_it_covers_lap_after_lap() {
    let mut f = Fixture::connected();
    for first in (0..60).step_by(3) {
        f.driver.post_all(f.qp, &requests(first..first + 3)).unwrap();
        let tail = FIRST_PSN.first_entry().wrapping_add(first as u16 + 3);
        assert_eq!(
            (f.mock.writes(), f.poll_all()),
            (vec![(Register::SendDoorbell, doorbell(f.qp.id(), tail))], vec![])
        );
        f.complete(first as u16 + 3, Status::Ok);
        assert_eq!(f.poll_all(), [first, first + 1, first + 2].map(|id| (id, Status::Ok)));
    }
}

#[test]
fn refused_batch_posts_nothing() {
    let mut f = Fixture::connected();
    let overlong = Request { length: MAX_MESSAGE + 1, ..Request::default() };
    assert_refused!(f.driver.post_all(f.qp, &requests(0..5)), Error::QueueFull { wanted: 5, room: DEPTH });
    assert_refused!(f.driver.post_receives(f.qp, &[0; 5]), Error::QueueFull { wanted: 5, room: DEPTH });
    assert_refused!(f.driver.post_all(f.qp, &[Request::default(), overlong]), Error::OutOfRange { .. });
    assert_eq!((f.driver.room(f.qp, Queue::Send).unwrap(), f.mock.writes()), (DEPTH, vec![]));
}

#[test]
fn qp_takes_receives_before_it_is_connected_and_nothing_else() {
    let mut f = Fixture::unconnected();
    assert_refused!(f.driver.post(f.qp, Request::default()), Error::NotConnected);
    assert_refused!(f.driver.flush_qp(f.qp), Error::NotConnected);
    assert_refused!(f.driver.cap_slot(f.qp, 0, None), Error::NotConnected);
    f.driver.post_receives(f.qp, &[1, 2]).unwrap();
    assert_eq!(f.mock.writes(), []);
    f.driver.connect(f.qp, &peer(), &settings()).unwrap();
    assert_eq!(f.mock.writes().last(), Some(&(Register::ReceiveDoorbell, doorbell(f.qp.id(), 502))));
    assert_refused!(f.driver.connect(f.qp, &peer(), &settings()), Error::AlreadyConnected);
}

#[test]
fn setting_that_does_not_fit_is_named_before_anything_is_written() {
    let mut f = Fixture::unconnected();
    let cases = [
        (Settings { bitmap: 65, ..settings() }, "bitmap is 65, but must be from 1 to 64"),
        (Settings { span: 0, ..settings() }, "span is 0, but must be from 1 to 64"),
        (Settings { retry_limit: 8, ..settings() }, "retry_limit is 8, but must be from 0 to 7"),
    ];
    for (settings, message) in cases {
        assert_eq!(f.driver.connect(f.qp, &peer(), &settings).unwrap_err().to_string(), message);
    }
    assert_eq!(f.mock.writes(), []);
}

#[test]
fn error_flushes_the_qp_and_a_reset_completes_the_rest() {
    let mut f = Fixture::connected();
    let epoch = f.driver.endpoint(f.qp).unwrap().epoch;
    f.driver.post_all(f.qp, &requests(0..4)).unwrap();
    f.driver.post_receives(f.qp, &[9]).unwrap();
    f.complete(1, Status::RemoteAccess);
    assert_eq!((f.poll_all(), f.mock.commands()), (vec![(0, Status::RemoteAccess)], vec![Command::Flush]));
    f.complete(2, Status::Flushed);
    f.driver.reset_qp(f.qp, Psn::new(1)).unwrap();
    assert_eq!(f.poll_all(), [1, 2, 3, 9].map(|id| (id, Status::Flushed)));
    assert_ne!(f.driver.endpoint(f.qp).unwrap().epoch, epoch);
}

#[test]
fn completion_of_work_that_was_never_posted_is_an_error() {
    for count in [0, 2] {
        let mut f = Fixture::connected();
        f.driver.post(f.qp, Request::default()).unwrap();
        f.complete(count, Status::Ok);
        assert_refused!(f.driver.poll(f.cq), Error::BadCompletion(_));
    }
}

#[test]
fn completion_queue_is_never_overcommitted_or_freed_in_use() {
    let mut f = Fixture::connected();
    assert_refused!(f.driver.create_qp(config(f.cq)), Error::CqTooSmall { wanted: 8, room: 0 });
    assert_refused!(f.driver.destroy_cq(f.cq), Error::CqInUse);
    f.driver.post(f.qp, Request::default()).unwrap();
    f.driver.destroy_qp(f.qp).unwrap();
    assert_refused!(f.driver.destroy_cq(f.cq), Error::CqInUse);
    assert_eq!(f.poll_all(), [(0, Status::Flushed)]);
    f.driver.destroy_cq(f.cq).unwrap();
}

#[test]
fn handle_is_good_only_for_its_own_object_and_driver() {
    let (mut f, other) = (Fixture::connected(), Fixture::connected());
    assert_refused!(f.driver.post(other.qp, Request::default()), Error::Stale("QP"));
    f.driver.destroy_qp(f.qp).unwrap();
    let cq = f.driver.create_cq(100).unwrap();
    let successors = Vec::from_iter((0..QPS).map(|_| f.driver.create_qp(config(cq)).unwrap().id()));
    assert_eq!(successors.last(), Some(&f.qp.id()));
    assert_refused!(f.driver.destroy_qp(f.qp), Error::Stale("QP"));
    assert_refused!(f.driver.create_qp(config(cq)), Error::Exhausted("QP"));
}

#[test]
fn region_must_not_wrap_and_gets_a_new_key_each_time() {
    let mut driver = open(&Mock::new()).unwrap();
    for memory in [Memory { start: u64::MAX - 99, ..MEMORY }, Memory { bus_address: u64::MAX, ..MEMORY }] {
        assert_refused!(driver.register(memory, Access::default()), Error::RegionWraps { .. });
    }
    let mut keys = std::collections::HashSet::new();
    for _ in 0..10 {
        let region = driver.register(MEMORY, Access::default()).unwrap();
        assert!(keys.insert(region.at(0).key));
        driver.deregister(region).unwrap();
        assert_refused!(driver.deregister(region), Error::Stale("region"));
    }
}

#[test]
fn cap_is_rounded_towards_slower() {
    let mut f = Fixture::connected();
    f.driver.cap_slot(f.qp, 3, Some(5_000_000_000)).unwrap();
    // 4,206 byte times take 1,682.4 ticks at that rate.
    assert_eq!([f.mock.get(Register::CapSlot), f.mock.get(Register::CapGap)], [3, 1683]);
    for (slot, rate) in [(4, None), (0, Some(0)), (0, Some(1_000_000)), (0, Some(u64::MAX))] {
        assert_refused!(f.driver.cap_slot(f.qp, slot, rate), Error::OutOfRange { .. });
    }
}

#[test]
fn neither_failures_nor_closing_leak_memory() {
    let mut f = Fixture::connected();
    f.mock.0.borrow_mut().is_unplugged = true;
    assert_refused!(f.driver.create_cq(8), Error::Bus(_));
    f.mock.0.borrow_mut().is_unplugged = false;
    let cq = f.driver.create_cq(8).unwrap();
    f.driver.register(MEMORY, Access { local_read: true, remote_write: true }).unwrap();
    f.mock.0.borrow_mut().blocks_left = 1;
    assert_refused!(f.driver.create_qp(config(cq)), Error::NoMemory(_));

    f.mock.writes();
    f.driver.close().unwrap();
    assert_eq!(
        (f.mock.commands(), f.mock.get(Register::RegionAccess)),
        (vec![Command::Reset, Command::SetRegion], 0)
    );
    assert!(f.mock.0.borrow().blocks.is_empty());
}
