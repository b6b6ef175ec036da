//! Ring entries and register words keep their layout and survive a round trip.

use plait_wire::host::{
    Access, Command, CompletionEntry, Counter, Queue, ReceiveEntry, Register, Rights, SendEntry, Verb,
    doorbell, split_doorbell,
};
use plait_wire::{QpId, Status};
use proptest::prelude::*;
use proptest::{option, sample};

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn send_entry_survives_the_ring(
        verb in option::of(sample::select(&[Verb::Write, Verb::WriteImmediate])),
        (receive_entry, length, immediate) in any::<(u16, u32, u32)>(),
        (remote_address, remote_key, local_address, local_key) in any::<(u64, u32, u64, u32)>(),
    ) {
        let entry = SendEntry {
            verb, receive_entry, length, remote_address, remote_key, immediate, local_address, local_key,
        };
        prop_assert_eq!(SendEntry::from_bytes(&entry.to_bytes()), entry);
    }

    #[test]
    fn receive_entry_survives_the_ring((length, immediate) in any::<(u32, u32)>()) {
        let entry = ReceiveEntry { length, immediate };
        prop_assert_eq!(ReceiveEntry::from_bytes(&entry.to_bytes()), entry);
    }

    #[test]
    fn completion_entry_survives_the_ring(
        (qp, end, phase) in any::<(u16, u16, bool)>(),
        queue in sample::select(&[Queue::Send, Queue::Receive]),
        status in sample::select(&Status::ALL),
    ) {
        let entry = CompletionEntry { qp: QpId(qp.into()), queue, end, status, phase };
        prop_assert_eq!(CompletionEntry::from_bytes(&entry.to_bytes()), Some(entry));
    }

    #[test]
    fn register_words_survive(
        (index, tail, local_read, remote_write) in any::<(u16, u16, bool, bool)>(),
        command in sample::select(&Command::ALL),
    ) {
        let (qp, access) = (QpId(index.into()), Access { local_read, remote_write });
        prop_assert_eq!(Command::from_word(command.to_word(index)), Some((command, index)));
        prop_assert_eq!(split_doorbell(doorbell(qp, tail)), (qp, tail));
        prop_assert_eq!(Access::from_word(access.to_word()), access);
    }
}

#[test]
fn entries_are_little_endian_at_fixed_offsets() {
    let counting: [u8; SendEntry::SIZE] = std::array::from_fn(|at| at as u8 + 1);
    let send = SendEntry {
        verb: Some(Verb::Write),
        receive_entry: 0x0403,
        length: 0x0807_0605,
        remote_address: 0x100f_0e0d_0c0b_0a09,
        remote_key: 0x1413_1211,
        immediate: 0x1817_1615,
        local_address: 0x201f_1e1d_1c1b_1a19,
        local_key: 0x2423_2221,
    };
    assert_eq!(SendEntry::from_bytes(&counting), send);
    assert_eq!(ReceiveEntry { length: 0x0403_0201, immediate: 0x0807_0605 }.to_bytes(), counting[..8]);
    let completion = CompletionEntry {
        qp: QpId(0x0201),
        queue: Queue::Receive,
        end: 0x0403,
        status: Status::Flushed,
        phase: true,
    };
    assert_eq!(completion.to_bytes(), [1, 2, 3, 4, 1, 10, 0, 1]);
}

#[test]
fn unknown_codes_are_not_guessed_at() {
    assert_eq!(SendEntry::from_bytes(&[0xff; SendEntry::SIZE]).verb, None);
    assert_eq!(CompletionEntry::from_bytes(&[0, 0, 0, 0, 2, 0, 0, 0]), None);
    assert_eq!(CompletionEntry::from_bytes(&[0, 0, 0, 0, 0, Status::ALL.len() as u8, 0, 0]), None);
    assert_eq!(Command::from_word(0), None);
}

#[test]
fn every_address_names_at_most_one_register_or_counter() {
    let registers: Vec<_> = (0..=u16::MAX).filter_map(Register::at).collect();
    let counters: Vec<_> = (0..=u16::MAX).filter_map(Counter::at).collect();
    assert_eq!((&registers[..], &counters[..]), (Register::ALL, Counter::ALL));
    for register in registers {
        assert!(
            register.address().is_multiple_of(4) && Counter::at(register.address()).is_none(),
            "{register:?}"
        );
    }
}

#[test]
fn notice_of_overrun_has_a_phase_and_completes_nothing() {
    for phase in [false, true] {
        let notice = CompletionEntry::overrun(phase);
        assert_eq!(notice, [0, 0, 0, 0, 2, 0, 0, phase.into()]);
        assert!(CompletionEntry::is_overrun(&notice) && CompletionEntry::from_bytes(&notice).is_none());
    }
    assert!(!CompletionEntry::is_overrun(&[0; CompletionEntry::SIZE]));
}

#[test]
fn access_gives_the_rights_of_the_same_names() {
    let rights = |local_read, remote_write| Rights::from(Access { local_read, remote_write });
    assert_eq!([rights(true, false), rights(false, true)], [Rights::LOCAL_READ, Rights::REMOTE_WRITE]);
}
