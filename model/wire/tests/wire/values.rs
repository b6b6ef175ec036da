//! The small types, against values worked out by hand.

use plait_wire::host::{Action, Counter, CounterSet, Register, WorkEntry};
use plait_wire::*;

#[test]
fn clock_wraps_and_a_mark_is_reached_for_half_a_period() {
    let (last, half) = (Timestamp::new(0x1ff_ffff), Timestamp::PERIOD / 2);
    assert_eq!([last.get(), (last + 3).get(), (last + 3).since(last)], [0xff_ffff, 2, 3]);
    let reached = [0, 1, half - 1, half, 2 * half - 1].map(|ticks| (last + ticks).reached(last));
    assert_eq!(reached, [true, true, true, false, false]);
}

#[test]
fn psn_is_before_another_for_half_the_space_and_names_the_first_entry() {
    let psn = Psn::new(0x12_3456);
    assert_eq!([0x7f_ffff, 0x80_0000].map(|steps| (psn + steps).is_before(psn)), [false, true]);
    assert_eq!((psn.first_entry(), psn.to_string()), (0x3456, "0x123456".to_owned()));
}

#[test]
fn mtu_is_a_power_of_two_from_256_to_4096() {
    assert_eq!([0, 2, 4, 7].map(|code| Mtu::from_code(code).bytes()), [256, 1024, 4096, 4096]);
    let codes = [128, 256, 1000, 2048, 8192].map(|bytes| Mtu::new(bytes).map(Mtu::code));
    assert_eq!(codes, [None, Some(0), None, Some(3), None]);
    assert_eq!((Mtu::default().bytes(), MAX_MESSAGE, MAX_FRAME), (4096, 0x8000_0000, 4224));
}

#[test]
fn payload_is_long_from_half_the_mtu() {
    use SizeClass::*;
    let classes = [0, 511, 512, 1023, 1024].map(|bytes| SizeClass::of(bytes, Mtu::from_code(2)));
    assert_eq!(classes, [Short, Short, Long, Long, Full]);
}

#[test]
fn time_held_adds_up_and_saturates() {
    let mut stamp = Stamp::default();
    let held = [5, 7, 65_523, 1].map(|ticks| {
        stamp.hold(ticks);
        stamp.held
    });
    assert_eq!(held, [5, 12, u16::MAX, u16::MAX]);
}

#[test]
fn syndromes_have_the_codes_of_the_standard() {
    use Status::{RemoteAccess, RemoteDma, RemoteLength};
    use Syndrome::*;
    for (meaning, syndrome) in [
        (Ack, 0x1f),
        (NotReady(0), 0x20),
        (NotReady(31), 0x3f),
        (OutOfSequence, 0x60),
        (Refused(RemoteLength), 0x61),
        (Refused(RemoteAccess), 0x62),
        (Refused(RemoteDma), 0x63),
    ] {
        assert_eq!(Aeth::new(meaning, 9), Aeth { syndrome, msn: 9 });
        assert_eq!(
            [0, 0x80].map(|reserved| Aeth { syndrome: syndrome | reserved, msn: 0 }.meaning()),
            [meaning; 2]
        );
    }
    assert_eq!([0, 0x64].map(|syndrome| Aeth { syndrome, msn: 0 }.meaning()), [Ack, Refused(RemoteLength)]);
    assert_eq!(Aeth::new(NotReady(0xe1), 0).syndrome, 0x21);
}

#[test]
fn rnr_codes_ask_for_the_waits_of_the_standard() {
    let microseconds = [0, 1, 2, 3, 4, 5, 12, 13, 31, 33].map(|code| rnr_ticks(code) * TICK_NS / 1000);
    assert_eq!(microseconds, [655_360, 10, 20, 30, 40, 60, 640, 960, 491_520, 10]);
}

#[test]
fn rc_qp_number_holds_the_epoch() {
    assert_eq!(QpId(0x123).on_rc_wire(0xab), QpId(0xab_8123));
    assert_eq!(
        [0xab_8123, 0xab_0123].map(|number| QpId(number).from_rc_wire()),
        [Some((QpId(0x123), 0xab)), None]
    );
    assert_eq!((QpId(7).index(), QpId(7).to_string()), (7, "QP 7".to_owned()));
}

#[test]
fn headers_have_the_lengths_of_the_standard() {
    let after_bth = |code| Opcode::new(code).unwrap().header_len() - 54;
    let rc = [0x00, 0x03, 0x06, 0x07, 0x0b, 0x0c, 0x0d, 0x0e, 0x0f, 0x11, 0x12, 0x13, 0x81];
    assert_eq!(rc.map(after_bth), [0, 4, 16, 0, 20, 16, 4, 0, 4, 4, 12, 28, 16]);
    assert_eq!([0xe0, 0xe1, 0xe5].map(after_bth), [28, 36, 44]);
    assert_eq!([RC_OVERHEAD, DATA_OVERHEAD], [86, 110]);
}

#[test]
fn opcodes_statuses_and_errors_have_names() {
    let names = [0x01, 0x06, 0x09, 0x0c, 0x10, 0x1f, 0xe3].map(|code| Opcode::new(code).unwrap().to_string());
    let expected = "SendMiddle WriteFirst WriteLastImmediate Read ReadResponseOnly Unsupported SendImmediate";
    assert_eq!((names.join(" ").as_str(), Opcode::new(0x20)), (expected, None));
    assert_eq!(Status::RetryExceeded.to_string(), "retry limit exceeded");
    assert_eq!(Vec::from_iter(Status::ALL.into_iter().filter(|status| status.is_remote())), Status::ALL[..5]);
}

#[test]
fn actions_know_what_they_need() {
    let codes = |test: fn(Action) -> bool| {
        Vec::from_iter((0..9).filter(|&code| Action::from_code(code).is_some_and(test)))
    };
    assert_eq!(codes(Action::has_immediate), [2, 4]);
    assert_eq!(codes(Action::needs_receive), [2, 3, 4]);
    assert_eq!(codes(Action::is_atomic), [6, 7]);
    assert_eq!(host::ATOMIC_LOG_BYTES, host::ATOMIC_RESULTS * WorkEntry::SIZE);
}

#[test]
fn counter_set_holds_each_counter_once_in_order() {
    use Counter::*;
    let mut set = CounterSet::from(RxTruncated);
    set.insert(StallPlacement);
    set.insert(StallPlacement);
    set.insert_if(false, RxStale);
    set |= RxTruncated.into();
    set |= RxMacErrors.into();
    let members = [RxMacErrors, RxTruncated, StallPlacement];
    assert_eq!(Vec::from_iter(set.iter().take(4)), members);
    assert_eq!(Vec::from_iter(Counter::ALL.iter().copied().filter(|&it| set.contains(it))), members);
    assert_eq!(set.bits(), 0b110 | 1 << 56);
}

#[test]
fn register_holds_as_much_as_its_width() {
    assert_eq!([Register::QpMode, Register::QpSeed, Register::Ip].map(Register::max), [1, 0x3fff, u32::MAX]);
}

#[test]
fn vlan_register_has_an_enable_above_the_tag() {
    assert_eq!([None, Some(Vlan(0xe123))].map(Vlan::to_word), [0, 0x1_e123]);
    assert_eq!([0xe123, 0x1_e123].map(Vlan::from_word), [None, Some(Vlan(0xe123))]);
    assert_eq!(Vlan(0xe123).id(), 0x123);
}
