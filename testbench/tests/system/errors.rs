//! Requests that must fail: with the right status, in their turn, and without touching memory.

use plait_driver::Status::{
    self, Flushed, LocalAccess, LocalDma, LocalRequest, Ok as Good, RemoteAccess, RemoteDma,
};
use plait_driver::{Counter, Location, Request};
use plait_testbench::{Message, QpOptions, Transfer};
use plait_wire::MAX_MESSAGE;
use plait_wire::host::{Action, SendEntry, Verb, WorkEntry};

use crate::harness::{count, story, transfer};

const PAGE: u64 = 4096;
const LENGTH: u32 = 10_000;

type Spoil = fn(&mut Location);

/// Ways to spoil the place of a message that starts a page into its region and ends with it.
const SPOILS: [(&str, Spoil); 8] = [
    ("a key of another generation", |place| place.key ^= 1 << 31),
    ("the key of a region that was never registered", |place| place.key ^= 0x20),
    ("one byte past the end", |place| place.address += 1),
    ("one byte before the start", |place| place.address -= PAGE + 1),
    ("4 GiB too high", |place| place.address += 1 << 32),
    ("4 GiB too low", |place| place.address -= 1 << 32),
    ("an end past 2^64", |place| place.address = u64::MAX - 100),
    ("an end at 2^64", |place| place.address = u64::from(LENGTH).wrapping_neg()),
];

fn check_spoils(side: fn(&mut Request) -> &mut Location, status: Status) {
    story(|system, end| {
        for (what, spoil) in SPOILS {
            (0..2).try_for_each(|nic| system.replace_memory(nic, PAGE + u64::from(LENGTH)))?;
            let (sent, landed) = (system.sends(end).len(), system.landed_bytes());
            system.post(end, &[Message::write(100)])?;
            system.post_spoilt(end, Message::write(LENGTH), |request| spoil(side(request)))?;
            transfer(system, end, &[Message::write(0)])?;
            assert_eq!(system.sends(end)[sent..], [Good, status, Flushed], "{what}");
            system.reconnect(end, &QpOptions::default())?;
            assert_eq!(system.landed_bytes() - landed, 100, "{what}");
        }
        Ok(())
    });
}

#[test]
fn wrong_remote_key_or_bounds_write_nothing() {
    check_spoils(|request| &mut request.remote, RemoteAccess);
}

#[test]
fn wrong_local_key_or_bounds_send_nothing() {
    check_spoils(|request| &mut request.local, LocalAccess);
}

#[test]
fn message_may_fill_its_regions_exactly() {
    story(|system, end| {
        (0..2).try_for_each(|nic| system.replace_memory(nic, LENGTH.into()))?;
        transfer(system, end, &[Message::write(LENGTH)])?;
        assert_eq!(system.sends(end), [Good]);
        Ok(())
    });
}

#[test]
fn failure_of_one_qp_leaves_another_alone() {
    story(|system, end| {
        let [other, _] = system.connect(&QpOptions::default())?;
        system.post_spoilt(end, Message::write(100_000), |request| request.remote.key ^= 1 << 31)?;
        transfer(system, other, &[Message::write(200_000)])?;
        assert_eq!([system.sends(end), system.sends(other)], [[RemoteAccess], [Good]]);
        assert!(count(system, 1, Counter::RxRefused)? > 0);
        Ok(())
    });
}

#[test]
fn unknown_opcode_or_overlong_message_fails_in_its_turn() {
    let overlong = |length| {
        SendEntry { verb: Some(Verb::Write), length, ..SendEntry::default() }.to_bytes()[..8].to_vec()
    };
    for start_of_entry in [vec![0], vec![8], vec![0x81], overlong(MAX_MESSAGE + 1), overlong(u32::MAX)] {
        story(|system, end| {
            system.post(end, &[Message::write(LENGTH)])?;
            system.rig().garble_next_entry(0, &start_of_entry);
            system.post_spoilt(end, Message::write(100), |_| {})?;
            transfer(system, end, &[Message::write(100)])?;
            assert_eq!(system.sends(end), [Good, LocalRequest, Flushed], "{start_of_entry:x?}");
            Ok(())
        });
    }
}

#[test]
fn entry_cannot_have_a_list_read_from_outside_its_ring() {
    story(|system, end| {
        let (action, local_address) = (Some(Action::Write), PAGE);
        let entry = WorkEntry { action, listed: true, length: 100, local_address, ..WorkEntry::default() };
        system.rig().garble_next_entry(0, &entry.to_bytes());
        system.post_spoilt(end, Message::write(100), |_| {})?;
        system.run_until_idle()?;
        assert_eq!(system.sends(end), [LocalRequest], "its own list is empty");
        Ok(())
    });
}

#[test]
fn unreadable_entry_behind_others_fails_and_is_not_sent_in_part() {
    story(|system, end| {
        system.post(end, &[Message::write(LENGTH)])?;
        system.run_for(400)?;
        system.rig().fail_dma(0, Transfer::RingRead, 0);
        system.post_spoilt(end, Message::write(LENGTH), |_| {})?;
        system.run_until_idle()?;
        assert_eq!(system.sends(end), [Good, LocalDma]);
        Ok(())
    });
}

#[test]
fn failed_dma_fails_its_request_and_a_reset_mends_the_qp() {
    let cases = [
        (0, Transfer::RingRead, LocalDma),
        (0, Transfer::PayloadRead, LocalDma),
        (1, Transfer::PayloadWrite, RemoteDma),
    ];
    for (nic, kind, status) in cases {
        story(|system, end| {
            system.rig().fail_dma(nic, kind, 0);
            transfer(system, end, &[Message::write(4096)])?;
            assert_eq!((system.sends(end), system.landed_bytes()), (&[status][..], 0), "{kind:?}");
            assert_eq!(count(system, nic, [Counter::TxFaults, Counter::DmaWriteErrors][nic])?, 1, "{kind:?}");
            system.reconnect(end, &QpOptions::default())?;
            transfer(system, end, &[Message::write(LENGTH)])?;
            assert_eq!(system.sends(end), [status, Good], "{kind:?}");
            Ok(())
        });
    }
}

#[test]
fn failed_read_of_a_later_packet_is_tried_again() {
    story(|system, end| {
        system.rig().fail_dma(0, Transfer::PayloadRead, 5);
        transfer(system, end, &[Message::write(40_000)])?;
        assert_eq!(system.sends(end), [Good]);
        assert_eq!(count(system, 0, Counter::TxFaults)?, 1);
        Ok(())
    });
}

#[test]
fn failed_write_inside_a_message_completes_neither_end_well() {
    for spared in [1, 4, 9] {
        story(|system, end| {
            system.rig().fail_dma(1, Transfer::PayloadWrite, spared);
            transfer(system, end, &[Message::with_immediate(40_000), Message::with_immediate(100)])?;
            system.settle()?;
            assert_eq!(system.sends(end), [RemoteDma, Flushed]);
            assert!(!system.receives(end.peer()).contains(&Good));
            Ok(())
        });
    }
}

#[test]
fn receive_whose_entry_could_not_be_written_does_not_complete_well() {
    story(|system, end| {
        system.rig().fail_dma(1, Transfer::RingWrite, 0);
        transfer(system, end, &[Message::with_immediate(100)])?;
        assert_eq!(count(system, 1, Counter::DmaWriteErrors)?, 1);
        system.reconnect(end, &QpOptions::default())?;
        assert!(matches!(system.receives(end.peer()), [status] if *status != Good));
        Ok(())
    });
}

#[test]
fn completion_that_could_not_be_written_is_counted() {
    story(|system, end| {
        system.rig().fail_dma(0, Transfer::RingWrite, 0);
        system.post(end, &[Message::write(100)])?;
        system.run_for(4000)?;
        assert_eq!(count(system, 0, Counter::DmaWriteErrors)?, 1);
        system.destroy(end)?;
        assert_eq!(system.sends(end), [Flushed]);
        Ok(())
    });
}
