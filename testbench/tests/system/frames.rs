//! Frames that a network may hand to a NIC: broken, foreign, rewritten, repeated or stale.

use plait_driver::{Counter, Status};
use plait_testbench::{Message, QpOptions, Rig};
use plait_wire::{Body, Feedback, MAX_FRAME, Packet, QpId, RoceFrame, Write};

use crate::harness::{SHORT, count, intercept, reseal, setup, story, story_with, transfer};

/// Where fields start in a frame.
mod at {
    pub const ETHERTYPE: usize = 12;
    pub const IP_VERSION: usize = 14;
    pub const TOS: usize = 15;
    pub const FRAGMENT: usize = 20;
    pub const TTL: usize = 22;
    pub const PROTOCOL: usize = 23;
    pub const DESTINATION_IP: usize = 30;
    pub const DESTINATION_PORT: usize = 36;
    pub const UDP_LENGTH: usize = 38;
    pub const UDP_CHECKSUM: usize = 40;
    pub const OPCODE: usize = 42;
    pub const BTH_FLAGS: usize = 43;
    pub const PARTITION: usize = 44;
    pub const BTH_CONGESTION: usize = 46;
}

/// A frame with its packet changed.
fn rebuilt(frame: &[u8], change: impl Fn(&mut Packet, &mut Vec<u8>)) -> Vec<u8> {
    let checked = RoceFrame::check(frame, None).unwrap();
    let (mut packet, payload) = Packet::parse(&checked).unwrap();
    let mut payload = payload.to_vec();
    change(&mut packet, &mut payload);
    packet.to_frame(&checked.envelope(), &payload)
}

fn with_write(frame: &[u8], change: impl Fn(&mut Write)) -> Vec<u8> {
    rebuilt(frame, |packet, _| {
        let Body::Write(write) = &mut packet.body else { panic!("{packet:?} is not data") };
        change(write);
    })
}

/// Spoilt copies of a frame of 1,000 bytes of data that has yet to arrive, and the counter for each.
fn spoilt(good: &[u8]) -> Vec<(Counter, Vec<u8>)> {
    use Counter::*;
    let flip = |at: usize, bits: u8| {
        let mut frame = good.to_vec();
        frame[at] ^= bits;
        frame
    };
    let sealed = |at, bits| {
        let mut frame = flip(at, bits);
        reseal(&mut frame);
        frame
    };
    let resized = |len| Vec::from_iter(good.iter().copied().chain(std::iter::repeat(0)).take(len));
    let mut frames =
        Vec::from([1, 14, 57, 58, 64, 65, 128, good.len() - 1].map(|len| (RxTruncated, resized(len))));
    frames.extend([MAX_FRAME + 1, 9000, 70_000].map(|len| (RxOversized, resized(len))));
    let foreign = [
        0,
        5,
        at::ETHERTYPE + 1,
        at::IP_VERSION,
        at::FRAGMENT + 1,
        at::PROTOCOL,
        at::DESTINATION_IP + 3,
        at::DESTINATION_PORT,
    ];
    frames.extend(foreign.map(|at| (RxForeign, sealed(at, 6))));
    frames.extend([at::UDP_LENGTH + 1, at::BTH_FLAGS, at::PARTITION].map(|at| (RxMalformed, sealed(at, 4))));
    frames.extend([60, 500, good.len() - 5, good.len() - 1].map(|at| (RxBadIcrc, flip(at, 0x80))));
    frames.extend([
        (RxForeign, sealed(at::OPCODE, 0x0a)),
        (RxMalformed, rebuilt(good, |packet, _| packet.body = Body::Probe)),
        (RxNoSuchQp, rebuilt(good, |packet, _| packet.qp.0 += 1024)),
        (RxNoSuchQp, rebuilt(good, |packet, _| packet.qp.0 += 1 << 23)),
        (RxStale, rebuilt(good, |packet, _| packet.qp = QpId(1023))),
        (RxStale, rebuilt(good, |packet, _| packet.epoch ^= 0x80)),
    ]);
    frames
}

#[test]
fn each_bad_frame_is_dropped_and_counted_once() {
    story(|system, end| {
        let good = intercept(system, end, Message::write(1000))?.remove(0);
        let mut frames = spoilt(&good);
        frames.push((Counter::RxMacErrors, good));
        for (number, (counter, frame)) in frames.into_iter().enumerate() {
            let (before, beats) = (system.driver(1).counters()?, frame.len() as u64 / 64);
            system.rig().inject(1, frame, counter == Counter::RxMacErrors);
            system.run_for(beats + 200)?;
            let after = system.driver(1).counters()?;
            let rises = Counter::ALL.iter().map(|&counter| (counter, after[counter] - before[counter]));
            let rises = Vec::from_iter(rises.filter(|&(_, rise)| rise > 0));
            assert_eq!(rises, [(Counter::RxFrames, 1), (counter, 1)], "frame {number}");
        }
        assert_eq!(system.landed_bytes(), 0);
        system.rig().lay_paths(&[SHORT]);
        system.run_until_idle()?;
        assert_eq!(system.sends(end), [Status::Ok]);
        Ok(())
    });
}

#[test]
fn traffic_goes_on_among_bad_frames() {
    story(|system, end| {
        let frames = spoilt(&intercept(system, end, Message::write(1000))?[0]);
        system.rig().lay_paths(&[SHORT; 4]);
        system.post(end, &[Message::write(400_000)])?;
        system.run_for(1500)?;
        for (_, frame) in &frames {
            system.rig().inject(1, frame.clone(), false);
            system.run_for(100)?;
        }
        system.run_until_idle()?;
        assert_eq!(system.sends(end), [Status::Ok; 2]);
        for (counter, _) in &frames {
            let injected = frames.iter().filter(|(other, _)| other == counter).count();
            assert_eq!(count(system, 1, *counter)? as usize, injected, "{counter:?}");
        }
        Ok(())
    });
}

#[test]
fn packet_that_does_not_fit_its_message_or_the_bitmap_is_not_placed() {
    story_with(&setup(), &QpOptions { mtu: 1024, ..QpOptions::default() }, |system, end| {
        let good = intercept(system, end, Message::write(1000))?.remove(0);
        let frames = [
            with_write(&good, |write| write.length -= 1),
            with_write(&good, |write| write.offset = 256),
            with_write(&good, |write| write.offset = 0xffff_ff00),
            with_write(&good, |write| write.length = u32::MAX),
            rebuilt(&with_write(&good, |write| write.length = 1025), |_, payload| payload.resize(1025, 0)),
            rebuilt(&good, |packet, _| packet.psn = packet.psn + 256),
        ];
        frames.into_iter().for_each(|frame| system.rig().inject(1, frame, false));
        system.run_for(1000)?;
        assert_eq!(
            [count(system, 1, Counter::RxRefused)?, count(system, 1, Counter::RxBitmapOverflows)?],
            [5, 1]
        );
        assert_eq!(system.landed_bytes(), 0);
        system.destroy(end)
    });
}

#[test]
fn padding_and_fields_that_switches_rewrite_are_ignored() {
    story(|system, end| {
        for (length, padding) in [(1, 1), (38, 2), (38, 3), (42, 64), (4096, 42)] {
            let (landed, mut frame) =
                (system.landed_bytes(), intercept(system, end, Message::write(length))?.remove(0));
            frame.resize(frame.len() + padding, 0xa5);
            [at::TOS, at::TTL, at::UDP_CHECKSUM, at::BTH_CONGESTION]
                .into_iter()
                .for_each(|at| frame[at] ^= 0x44);
            system.rig().lay_paths(&[SHORT]);
            system.rig().inject(1, frame, false);
            system.run_for(500)?;
            assert_eq!(system.landed_bytes() - landed, u64::from(length), "with {padding} bytes of padding");
            system.run_until_idle()?;
        }
        Ok(())
    });
}

#[test]
fn duplicate_write_is_not_placed_twice() {
    story(|system, end| {
        let frames = intercept(system, end, Message::write(4100))?;
        system.rig().lay_paths(&[SHORT]);
        [1, 1, 0, 0, 1].into_iter().for_each(|number| system.rig().inject(1, frames[number].clone(), false));
        system.run_until_idle()?;
        assert_eq!([count(system, 1, Counter::RxPlaced)?, count(system, 1, Counter::RxDuplicates)?], [2, 3]);
        assert_eq!(system.sends(end), [Status::Ok]);
        Ok(())
    });
}

#[test]
fn old_frames_move_neither_end_back() {
    story(|system, end| {
        transfer(system, end, &[Message::with_immediate(5000); 4])?;
        let old = system.rig().capture();
        system.post_receives(end.peer(), 4)?;
        system.post(end, &[Message::with_immediate(50_000); 4])?;
        system.run_for(1000)?;
        for frame in old.into_iter().rev() {
            system.rig().inject(1 - frame.nic, frame.bytes, false);
            system.run_for(200)?;
        }
        system.run_until_idle()?;
        assert_eq!([system.sends(end), system.receives(end.peer())], [[Status::Ok; 8]; 2]);
        assert_eq!([count(system, 1, Counter::RxDuplicates)?, count(system, 0, Counter::TxResends)?], [8, 0]);
        Ok(())
    });
}

#[test]
fn feedback_for_psns_never_sent_completes_nothing() {
    story(|system, end| {
        let frame = intercept(system, end, Message::write(100))?.remove(0);
        let checked = RoceFrame::check(&frame, None).unwrap();
        let (data, own) = (Packet::parse(&checked).unwrap().0, {
            let qp = system.qp(end);
            system.driver(0).endpoint(qp)?
        });
        let back = plait_wire::Envelope {
            source: Rig::address(1),
            destination: Rig::address(0),
            ..checked.envelope()
        };
        for (psn, cumulative, epoch) in [(0, 2, own.epoch), (1, 1, own.epoch), (0, 1, !own.epoch)] {
            let body = Body::Feedback(Feedback {
                cumulative: data.psn + cumulative,
                received: !0,
                ..Feedback::default()
            });
            let answer = Packet { qp: own.qp, epoch, psn: data.psn + psn, body, ..data };
            system.rig().inject(0, answer.to_frame(&back, &[]), false);
        }
        system.run_for(500)?;
        assert_eq!((count(system, 0, Counter::StaleFeedback)?, system.sends(end)), (3, &[][..]));
        system.destroy(end)
    });
}

#[test]
fn packets_for_a_qps_predecessor_are_refused() {
    let options = QpOptions { start_psn: Some(0), ..QpOptions::default() };
    story_with(&setup(), &options, |system, end| {
        let frames = intercept(system, end, Message::write(5000))?;
        system.reconnect(end, &options)?;
        system.rig().lay_paths(&[SHORT]);
        frames.into_iter().for_each(|frame| system.rig().inject(1, frame, false));
        transfer(system, end, &[Message::write(6000)])?;
        assert_eq!((count(system, 1, Counter::RxStale)?, system.landed_bytes()), (2, 6000));
        Ok(())
    });
}
