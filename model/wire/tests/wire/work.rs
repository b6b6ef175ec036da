//! Work entries and segment lists keep their layout and survive a round trip.

use plait_wire::host::{Action, SEGMENTS, Segment, SendEntry, WorkEntry};
use proptest::prelude::*;
use proptest::{collection, option, sample};

prop_compose! {
    fn entry()(
        action in option::of(sample::select(Action::ALL)),
        (fenced, unsignalled, listed, receive_entry) in any::<(bool, bool, bool, u16)>(),
        [length, remote_key, immediate, local_key] in any::<[u32; 4]>(),
        [remote_address, local_address, operand, compare] in any::<[u64; 4]>(),
    ) -> WorkEntry {
        WorkEntry {
            action, fenced, unsignalled, listed, receive_entry, length, remote_address, remote_key, immediate,
            local_address, local_key, operand, compare,
        }
    }
}

fn segment() -> impl Strategy<Value = Segment> {
    any::<(u64, u32, u32)>().prop_map(|(address, length, key)| Segment { address, length, key })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn work_entry_survives_the_ring_and_leaves_reserved_bytes_zero(entry in entry()) {
        let bytes = entry.to_bytes();
        prop_assert_eq!(WorkEntry::from_bytes(&bytes), entry);
        prop_assert!(bytes[1] < 8 && bytes[36..40] == [0; 4] && bytes[56..] == [0; 8]);
    }

    #[test]
    fn any_bytes_read_as_an_entry_that_survives(bytes in any::<[u8; WorkEntry::SIZE]>()) {
        let entry = WorkEntry::from_bytes(&bytes);
        let known = Some(bytes[0]).filter(|code| (1..=7).contains(code));
        prop_assert_eq!(entry.action.map(|action| action as u8), known);
        prop_assert_eq!(WorkEntry::from_bytes(&entry.to_bytes()), entry);
    }

    #[test]
    fn plain_write_is_also_a_send_entry(entry in entry(), action in sample::select(&Action::ALL[..2])) {
        let plain = WorkEntry { fenced: false, unsignalled: false, listed: false, ..entry };
        let bytes = WorkEntry { action: Some(action), operand: 0, compare: 0, ..plain }.to_bytes();
        prop_assert_eq!(SendEntry::from_bytes(&bytes).to_bytes(), bytes);
    }

    #[test]
    fn list_survives_with_empty_segments_added(mut list in collection::vec(segment(), 0..=SEGMENTS)) {
        let bytes = Segment::list_to_bytes(&list);
        list.resize(SEGMENTS, Segment::default());
        prop_assert_eq!(Segment::list_from_bytes(&bytes).to_vec(), list);
    }
}

#[test]
fn fields_are_little_endian_at_fixed_offsets() {
    let counting: [u8; 64] = std::array::from_fn(|at| at as u8 + 1);
    let entry = WorkEntry {
        action: Some(Action::Write),
        fenced: false,
        unsignalled: true,
        listed: false,
        receive_entry: 0x0403,
        length: 0x0807_0605,
        remote_address: 0x100f_0e0d_0c0b_0a09,
        remote_key: 0x1413_1211,
        immediate: 0x1817_1615,
        local_address: 0x201f_1e1d_1c1b_1a19,
        local_key: 0x2423_2221,
        operand: 0x302f_2e2d_2c2b_2a29,
        compare: 0x3837_3635_3433_3231,
    };
    assert_eq!(WorkEntry::from_bytes(&counting), entry);
    assert_eq!(WorkEntry { fenced: true, ..WorkEntry::default() }.to_bytes()[1], 1);
    assert_eq!(WorkEntry { listed: true, ..WorkEntry::default() }.to_bytes()[1], 4);
    let second = Segment { address: 0x1817_1615_1413_1211, length: 0x1c1b_1a19, key: 0x201f_1e1d };
    assert_eq!(Segment::list_from_bytes(&counting)[1], second);
}
