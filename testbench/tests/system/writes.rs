//! WRITEs at the edges: of words, beats, packets, sequence numbers and sizes.

use plait_driver::{Counter, Location, Psn, Status};
use plait_fabric::{Link, Time};
use plait_testbench::{Engine, Message, QpOptions, Scenario, Setup, Traffic};
use plait_wire::{Body, MAX_MESSAGE};

use crate::harness::{SHORT, count, data_frames, packet, run, setup, story, story_with, transfer};

#[test]
fn message_is_split_at_the_mtu_and_nowhere_else() {
    for mtu in [256, 1024, 4096] {
        story_with(&setup(), &QpOptions { mtu, ..QpOptions::default() }, |system, end| {
            let lengths = [mtu - 1, mtu, mtu + 1, 2 * mtu];
            for offsets in [[0, 0], [4095, 1], [1, 4095]] {
                transfer(system, end, &lengths.map(|length| Message { offsets, ..Message::write(length) }))?;
                let frames = data_frames(system);
                let payloads =
                    frames.iter().map(|frame| (frame.bytes.len() - packet(frame).frame_len(0)) as u32);
                assert_eq!(Vec::from_iter(payloads), [mtu, mtu, mtu, 4, mtu, mtu], "with their pads");
            }
            assert_eq!(
                (system.sends(end), system.landed_bytes()),
                (&[Status::Ok; 12][..], 15 * u64::from(mtu))
            );
            Ok(())
        });
    }
}

#[test]
fn every_short_length_lands_without_its_pad() {
    let messages = (0..400).map(|n| Message {
        length: n / 2,
        immediate: n % 2 == 1,
        offsets: [n as u16 % 64, n as u16 % 61],
    });
    let traffic = Traffic { messages: messages.collect(), ..Traffic::of(400, Message::default()) };
    assert_eq!(run(&Scenario::new(setup(), traffic)).done.bytes, 199 * 200);
}

#[test]
fn empty_write_takes_one_psn_and_no_key() {
    story_with(&setup(), &QpOptions { start_psn: Some(7), ..QpOptions::default() }, |system, end| {
        let nowhere = Location { address: u64::MAX, key: 0xdead_beef };
        system.post_receives(end.peer(), 1)?;
        for message in [Message::write(0), Message::with_immediate(0)] {
            system
                .post_spoilt(end, message, |request| (request.local, request.remote) = (nowhere, nowhere))?;
        }
        transfer(system, end, &[Message::write(1)])?;
        assert_eq!(
            (system.sends(end), system.receives(end.peer())),
            (&[Status::Ok; 3][..], &[Status::Ok][..])
        );
        assert_eq!(
            Vec::from_iter(data_frames(system).iter().map(|frame| packet(frame).psn.get())),
            [7, 8, 9]
        );
        Ok(())
    });
}

#[test]
fn psns_ring_indices_and_completion_phases_wrap_under_loss() {
    let mut scenario = Scenario::new(setup(), Traffic::of(40, Message::with_immediate(5000)));
    scenario.setup.paths.iter_mut().for_each(|path| path.faults.loss = 0.1);
    scenario.options = QpOptions { start_psn: Some(Psn::SPACE - 13), depth: 8, ..scenario.options };
    let outcome = run(&scenario);
    assert!(outcome.done.messages == 40 && outcome.wire.retransmits > 0, "{outcome:?}");
}

#[test]
fn immediate_that_overtakes_data_completes_only_after_it() {
    let paths = vec![SHORT, Link { delay: Time::from_us(5), ..SHORT }];
    story_with(&Setup { paths, ..setup() }, &QpOptions::default(), |system, end| {
        transfer(system, end, &[Message::write(16_384), Message::with_immediate(0)].repeat(8))?;
        let packets = Vec::from_iter(system.rig().capture().iter().map(packet));
        let is_immediate = |psn| {
            packets
                .iter()
                .any(|sent| sent.psn == psn && matches!(sent.body, Body::Write(write) if write.length == 0))
        };
        let overtook = packets.iter().filter(|answer| is_immediate(answer.psn)).any(
            |answer| matches!(answer.body, Body::Feedback(feedback) if feedback.cumulative.is_before(answer.psn)),
        );
        assert!(overtook, "no immediate arrived early, so nothing was shown");
        assert_eq!(system.receives(end.peer()), [Status::Ok; 8]);
        Ok(())
    });
}

#[test]
fn immediate_completes_one_receive_however_many_packets_it_has() {
    story(|system, end| {
        system.post_receives(end.peer(), 3)?;
        system.post(end, &[Message::with_immediate(20_000), Message::write(20_000)])?;
        system.run_until_idle()?;
        system.settle()?;
        assert_eq!(system.receives(end.peer()), [Status::Ok]);
        assert_eq!(count(system, 1, Counter::RxPlaced)?, 10);
        Ok(())
    });
}

#[test]
#[ignore = "simulates 45 million cycles"]
fn longest_message_arrives() {
    let message = Message { offsets: [1, 4095], ..Message::with_immediate(MAX_MESSAGE) };
    let mut scenario =
        Scenario::new(Setup { engine: Engine::Model, ..Setup::default() }, Traffic::of(1, message));
    scenario.setup.paths.iter_mut().for_each(|path| path.faults.loss = 0.001);
    let outcome = scenario.run().unwrap();
    assert!(outcome.failure.is_none() && outcome.done.bytes == 1 << 31, "{outcome:?}");
}
