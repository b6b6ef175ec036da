//! Corner cases that random traffic seldom reaches. `verify/corners.toml` has the whole list.

use plait_driver::Counter;
use plait_driver::Status::Ok as Good;
use plait_fabric::{Link, Time};
use plait_testbench::{Message, QpOptions, Scenario, Setup, Traffic};
use plait_wire::{Body, Feedback, Packet, RoceFrame};

use crate::harness::{
    SHORT, count, data_frames, dead_path, intercept, packet, run, setup, story, story_with, transfer,
};

#[test]
fn first_packet_that_comes_last_empties_a_full_bitmap() {
    let options = QpOptions { mtu: 256, ..QpOptions::default() };
    // A long path gives the QP a window of its whole span.
    let far = Setup { paths: vec![Link { delay: Time::from_us(20), ..SHORT }], ..setup() };
    story_with(&far, &options, |system, end| {
        system.rig().lay_paths(&[dead_path()]);
        system.post(end, &[Message::write(options.bitmap * options.mtu)])?;
        system.run_for(5000)?;
        let frames = data_frames(system);
        assert_eq!(frames.len(), options.bitmap as usize);
        system.rig().lay_paths(&[SHORT]);
        for frame in frames.into_iter().rev() {
            system.rig().inject(1, frame.bytes, false);
            system.run_for(10)?;
        }
        system.run_until_idle()?;
        assert_eq!(count(system, 1, Counter::RxPlaced)?, options.bitmap);
        assert_eq!(system.sends(end), [Good]);
        Ok(())
    });
}

#[test]
fn overflow_of_the_bitmap_stops_the_sender_from_going_past_it() {
    let options = QpOptions { mtu: 256, bitmap: 16, span: 64, ..QpOptions::default() };
    let far = Setup { paths: vec![Link { delay: Time::from_us(20), ..SHORT }], ..setup() };
    for (arrives, overflows, sent) in [(15, 0, 30), (16, 1, 20)] {
        story_with(&far, &options, |system, end| {
            system.rig().lay_paths(&[dead_path()]);
            system.post(end, &[Message::write(20 * options.mtu)])?;
            system.run_for(2000)?;
            let frame = data_frames(system).swap_remove(arrives);
            system.rig().inject(1, frame.bytes, false);
            system.run_for(400)?;
            let answer = system.rig().capture().into_iter().find(|frame| frame.nic == 1).unwrap();
            system.rig().inject(0, answer.bytes, false);
            system.post(end, &[Message::write(10 * options.mtu)])?;
            system.run_for(2000)?;
            assert_eq!(count(system, 1, Counter::RxBitmapOverflows)?, overflows);
            assert_eq!(count(system, 0, Counter::TxData)?, sent);
            system.destroy(end)
        });
    }
}

#[test]
fn back_link_is_no_loss_if_the_same_feedback_acknowledges_it() {
    for (earlier_is_received, losses) in [(true, 0), (false, 1)] {
        story(|system, end| {
            let frames = intercept(system, end, Message::write(8000))?;
            system.rig().inject(1, frames[1].clone(), false);
            system.run_for(400)?;
            let answer = system.rig().capture().into_iter().find(|frame| frame.nic == 1).unwrap();
            let true_answer @ Packet { psn, body: Body::Feedback(feedback), .. } = packet(&answer) else {
                panic!("{answer:?}")
            };
            let received = feedback.received | u64::from(earlier_is_received) << 62;
            let forged = Packet {
                link: Some(psn - 1),
                body: Body::Feedback(Feedback { received, ..feedback }),
                ..true_answer
            };
            let envelope = RoceFrame::check(&answer.bytes, None).unwrap().envelope();
            system.rig().inject(0, forged.to_frame(&envelope, &[]), false);
            system.run_for(100)?;
            assert_eq!(count(system, 0, Counter::LinkLosses)?, losses);
            system.destroy(end)
        });
    }
}

#[test]
fn rest_of_a_frame_that_a_reset_has_cut_is_dropped() {
    story(|system, end| {
        let frames = intercept(system, end, Message::write(4096))?;
        system.destroy(end)?;
        system.rig().lay_paths(&[SHORT]);
        system.rig().inject(1, frames[0].clone(), false);
        system.run_for(30)?;
        system.reboot(1)?;
        assert_eq!([count(system, 1, Counter::RxFrames)?, count(system, 1, Counter::RxForeign)?], [1, 1]);
        let [end, _] = system.connect(&QpOptions::default())?;
        transfer(system, end, &[Message::write(4096)])?;
        assert_eq!(system.sends(end), [Good]);
        Ok(())
    });
}

#[test]
fn more_busy_qps_than_rings_of_entries_all_finish() {
    let traffic = Traffic { qps: 48, ..Traffic::of(40, Message::write(64)) };
    assert_eq!(run(&Scenario::new(setup(), traffic)).done.messages, 48 * 40);
}
