//! Profiles and states of QPs, domains and pages, guarded completion queues, and the NIC's settings.

use plait_driver::{
    Access, Dcqcn, Domain, Error, Mode, QpConfig, QpProfile, QpState, Request, Rights, Segment, Settings,
    Status, Vlan, Work,
};
use plait_wire::host::{CompletionEntry, Register, doorbell};
use plait_wire::{Psn, QpId};

use crate::fixture::{DEPTH, Fixture, MEMORY, config, open, peer, requests, settings};
use crate::mock::Mock;

const PAGES: [u64; 3] = [0x9000, 0x2000, 0x5_0000_0000];

fn with_profile(profile: QpProfile) -> Fixture {
    Fixture::with(|driver| driver.create_cq(4 * DEPTH), profile)
}

#[test]
fn qp_goes_through_its_states_in_order() {
    let mut f = Fixture::unconnected();
    let state = |f: &Fixture| f.driver.state(f.qp).unwrap();
    assert_eq!(state(&f), QpState::Init);
    assert_refused!(f.driver.ready_to_send(f.qp), Error::NotConnected);
    f.driver.ready_to_receive(f.qp, &peer(), &settings()).unwrap();
    assert_eq!(state(&f), QpState::ReadyToReceive);
    assert_refused!(f.driver.post(f.qp, Request::default()), Error::NotConnected);
    f.driver.ready_to_send(f.qp).unwrap();
    assert_eq!(state(&f), QpState::ReadyToSend);
    f.driver.post(f.qp, Request::default()).unwrap();
    f.complete(1, Status::RetryExceeded);
    assert_eq!((f.poll_all(), state(&f)), (vec![(0, Status::RetryExceeded)], QpState::Error));
    assert_refused!(f.driver.ready_to_send(f.qp), Error::AlreadyConnected);
    f.driver.reset_qp(f.qp, Psn::new(0)).unwrap();
    assert_eq!(state(&f), QpState::Init);
}

#[test]
fn profile_of_one_qp_does_not_linger_for_the_next() {
    use Register::*;
    let mut profile = QpProfile::of(Mode::Rc);
    (profile.domain, profile.accepts) = (Domain(7), Rights::REMOTE_READ);
    (profile.read_limit, profile.rnr_code) = (2, 31);
    let mut f = with_profile(profile).connect();
    let arguments = |f: &Fixture| [QpMode, QpDomain, QpAccess, QpReadLimit, QpRnrCode].map(|r| f.mock.get(r));
    assert_eq!(arguments(&f), [1, 7, 8, 2, 31]);
    f.qp = f.driver.create_qp(config(f.cq)).unwrap();
    assert_eq!(arguments(&f.connect()), [0, 0, 31, 16, 1]);
}

#[test]
fn rewound_qp_keeps_its_number_and_takes_another_psn_and_profile_until_it_is_connected() {
    let mut f = with_profile(QpProfile::of(Mode::Rc)).connect();
    let (before, mut profile) = (f.driver.endpoint(f.qp).unwrap(), QpProfile::of(Mode::Rc));
    profile.read_limit = 3;
    assert_refused!(f.driver.amend_qp(f.qp, Psn::new(77), profile), Error::AlreadyConnected);
    f.driver.rewind_qp(f.qp).unwrap();
    f.driver.post_receives(f.qp, &[5]).unwrap();
    f.driver.amend_qp(f.qp, Psn::new(77), profile).unwrap();
    let mut f = f.connect();
    assert_eq!(f.driver.endpoint(f.qp).unwrap().qp, before.qp);
    assert_eq!([Register::QpSendPsn, Register::QpReadLimit].map(|it| f.mock.get(it)), [77, 3]);
    f.driver.rewind_qp(f.qp).unwrap();
    assert_eq!(f.poll_all(), [(5, Status::Flushed)]);
}

#[test]
fn rc_qp_has_a_new_number_after_a_reset() {
    let mut f = with_profile(QpProfile::of(Mode::Rc));
    let before = f.driver.endpoint(f.qp).unwrap();
    assert_eq!(before.qp.from_rc_wire(), Some((f.qp.id(), before.epoch)));
    f.driver.reset_qp(f.qp, Psn::new(0)).unwrap();
    assert_ne!(f.driver.endpoint(f.qp).unwrap().qp, before.qp);
}

#[test]
fn rc_needs_a_span_of_sixteen_and_a_profile_must_fit() {
    let mut f = with_profile(QpProfile::of(Mode::Rc));
    let error = f.driver.connect(f.qp, &peer(), &Settings { span: 15, ..settings() }).unwrap_err();
    assert_eq!(error.to_string(), "span is 15, but must be from 16 to 64");
    f.driver.connect(f.qp, &peer(), &Settings { span: 16, timeout: (1 << 30) - 1, ..settings() }).unwrap();
    for (read_limit, rnr_code) in [(0, 1), (16, 32)] {
        let mut profile = QpProfile::default();
        (profile.read_limit, profile.rnr_code) = (read_limit, rnr_code);
        assert_refused!(f.driver.create_qp_with(config(f.cq), profile), Error::OutOfRange { .. });
    }
}

#[test]
fn page_table_is_found_from_the_virtual_address_and_freed_with_its_region() {
    use Register::*;
    let mock = Mock::new();
    let mut driver = open(&mock).unwrap();
    let start = 0xffff_0000_0000_0f00;
    let region = driver.register_pages(Domain(3), start, 0x2100, &PAGES, Rights::LOCAL_WRITE).unwrap();
    let shift = mock.get_wide(RegionShiftLo, RegionShiftHi);
    let page_of =
        |offset: u64| u64::from_le_bytes(mock.bytes(shift.wrapping_add((start + offset) / 4096 * 8)));
    assert_eq!([0, 0x100, 0x20ff].map(page_of), PAGES);
    assert_eq!([RegionPaged, RegionDomain, RegionAccess].map(|r| mock.get(r)), [1, 3, 4]);
    assert_eq!(region.segment(5, 6), Segment { address: start + 5, length: 6, key: mock.get(RegionKey) });

    driver.register(MEMORY, Access { local_read: true, remote_write: true }).unwrap();
    assert_eq!([RegionPaged, RegionDomain, RegionAccess].map(|r| mock.get(r)), [0, 0, 3]);
    assert_refused!(driver.register_pages(Domain(0), 0, 1, &PAGES, Rights::all()), Error::Exhausted(_));
    driver.deregister(region).unwrap();
    assert!(mock.0.borrow().blocks.is_empty());
}

#[test]
fn pages_must_be_aligned_and_cover_the_region() {
    let mut driver = open(&Mock::new()).unwrap();
    let mut register = |start, len, pages| driver.register_pages(Domain(0), start, len, pages, Rights::all());
    assert_refused!(register(0xf00, 0x2101, &PAGES), Error::OutOfRange { value: 0x2101, .. });
    assert_refused!(register(0, 1, &[0x1008]), Error::OutOfRange { value: 8, .. });
    assert_refused!(register(u64::MAX, 1, &PAGES), Error::RegionWraps { .. });
    register(5, 0, &[]).unwrap();
}

#[test]
fn guarded_cq_serves_deeper_queues_and_returns_each_place_that_it_reads() {
    let mut f = Fixture::with(|driver| driver.create_guarded_cq(2), QpProfile::default()).connect();
    assert_eq!([Register::CqGuarded, Register::CqLogSize].map(|register| f.mock.get(register)), [1, 2]);
    for count in 1..10 {
        f.driver.post(f.qp, Request::default()).unwrap();
        f.mock.writes();
        f.complete(count, Status::Ok);
        assert_eq!(f.poll_all(), [(0, Status::Ok)]);
        assert_eq!(f.mock.writes(), [(Register::CqDoorbell, doorbell(QpId(0), count))]);
    }
    assert_refused!(f.driver.create_guarded_cq(32_768), Error::OutOfRange { .. });
    f.driver.create_cq(1).unwrap();
    assert_eq!(f.mock.get(Register::CqGuarded), 0);
}

#[test]
fn overrun_shows_after_the_completions_that_were_kept_and_the_queue_can_still_be_freed() {
    let mut f = Fixture::with(|driver| driver.create_guarded_cq(1), QpProfile::default()).connect();
    f.driver.post_all(f.qp, &requests(0..2)).unwrap();
    f.complete(1, Status::Ok);
    f.write_entry(CompletionEntry::overrun);
    assert_eq!(f.driver.poll(f.cq).unwrap().unwrap().id, 0);
    assert_refused!(f.driver.poll(f.cq), Error::Exhausted(_));
    f.driver.destroy_qp(f.qp).unwrap();
    assert_eq!(f.driver.poll(f.cq).unwrap().map(|done| (done.id, done.status)), Some((1, Status::Flushed)));
    assert_refused!(f.driver.poll(f.cq), Error::Exhausted(_));
    f.driver.destroy_cq(f.cq).unwrap();
}

#[test]
fn cq_of_a_queue_with_no_depth_is_still_in_use() {
    let mut f = with_profile(QpProfile::default());
    let receive_cq = f.driver.create_cq(1).unwrap();
    f.driver.create_qp(QpConfig { receive_cq, receive_depth: 0, ..config(f.cq) }).unwrap();
    assert_refused!(f.driver.destroy_cq(receive_cq), Error::CqInUse);
}

#[test]
fn vlan_and_dcqcn_reach_their_registers_and_a_new_driver_is_on_no_vlan() {
    use Register::{CnpGap, DcqcnPeriod, DcqcnStep};
    let mock = Mock::new();
    let mut driver = open(&mock).unwrap();
    driver.set_vlan(Some(Vlan(0x6005))).unwrap();
    driver.set_dcqcn(Dcqcn::default()).unwrap();
    assert_refused!(driver.set_dcqcn(Dcqcn { cnp_gap: 1, period: 0, step: 1 }), Error::OutOfRange { .. });
    assert_eq!([CnpGap, DcqcnPeriod, DcqcnStep].map(|register| mock.get(register)), [12_500, 13_750, 5]);
    assert_eq!(mock.get(Register::Vlan), 0x1_6005);
    open(&mock).unwrap();
    assert_eq!(mock.get(Register::Vlan), 0);
}

#[test]
fn engine_with_only_writes_is_refused_all_else() {
    let mock = Mock::new();
    mock.set(Register::Segments, 0);
    let mut driver = open(&mock).unwrap();
    let cq = driver.create_cq(4 * DEPTH).unwrap();
    let qp = driver.create_qp(config(cq)).unwrap();
    driver.connect(qp, &peer(), &settings()).unwrap();
    driver.post(qp, Request { immediate: Some(1), ..Request::default() }).unwrap();
    driver.post_receives(qp, &[1]).unwrap();
    let errors = [
        driver.submit(qp, &[Work::send(0, &[])]).err(),
        driver.post_buffers(qp, &[(0, &[Segment::default()])]).err(),
        driver.create_qp_with(config(cq), QpProfile::of(Mode::Rc)).err(),
        driver.register_in(Domain(1), MEMORY, Rights::all()).err(),
        driver.register_pages(Domain(0), 0, 1, &PAGES, Rights::all()).err(),
        driver.create_guarded_cq(1).err(),
        driver.set_vlan(Some(Vlan(1))).err(),
        driver.set_dcqcn(Dcqcn::default()).err(),
    ];
    for error in errors {
        assert_refused!(error.map_or(Ok(()), Err), Error::OutOfRange { value: 0, .. });
    }
}
