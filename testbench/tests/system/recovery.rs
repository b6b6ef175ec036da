//! Lost tails, dead networks, and receivers that are not ready.

use plait_driver::Counter;
use plait_driver::Status::{Flushed, NotReadyExceeded, Ok as Good, RetryExceeded};
use plait_fabric::{Link, Rate};
use plait_testbench::{Engine, Message, QpOptions, Scenario, Setup, Traffic};

use crate::harness::{
    SHORT, SHORT_TIMEOUT, count, dead_path, impatient, intercept, setup, story, story_with, transfer,
};

/// The ticks that a sender waits for a receiver that is not ready.
const RNR_DELAY: u64 = 5000;

#[test]
fn lost_last_packet_is_resent_without_a_timeout() {
    story(|system, end| {
        intercept(system, end, Message::write(100))?;
        system.rig().lay_paths(&[SHORT]);
        system.run_until_idle()?;
        assert_eq!(system.sends(end), [Good]);
        assert_eq!([count(system, 0, Counter::TxResends)?, count(system, 0, Counter::Timeouts)?], [1, 0]);
        Ok(())
    });
}

#[test]
fn lost_last_feedback_costs_a_probe_and_no_resend() {
    story(|system, end| {
        system.post(end, &[Message::write(100)])?;
        while count(system, 1, Counter::TxFeedback)? == 0 {
            assert!(system.rig().cycle() < 20_000, "no feedback came");
        }
        system.run_for(200)?;
        system.rig().lay_paths(&[SHORT]);
        system.run_until_idle()?;
        assert_eq!(system.sends(end), [Good]);
        assert!(count(system, 0, Counter::TxProbes)? > 0);
        assert_eq!([count(system, 0, Counter::TxResends)?, count(system, 0, Counter::Timeouts)?], [0, 0]);
        Ok(())
    });
}

#[test]
fn tail_on_a_dead_path_is_recovered_without_a_timeout() {
    for seed in 1..=50 {
        let mut setup = Setup { engine: Engine::Packet, seed, ..Setup::default() };
        setup.paths[1].faults.loss = 1.0;
        let outcome = Scenario::new(setup, Traffic::of(1, Message::write(200_000))).run().unwrap();
        assert!(
            outcome.failure.is_none() && outcome.counter(Counter::Timeouts) == Some(0),
            "seed {seed}: {outcome:?}"
        );
    }
}

#[test]
fn qp_finds_the_one_live_path_of_four() {
    for seed in 1..=50 {
        let mut setup = Setup { engine: Engine::Packet, seed, ..Setup::default() };
        setup.paths[1..].iter_mut().for_each(|path| path.faults.loss = 1.0);
        let outcome = Scenario::new(setup, Traffic::of(1, Message::write(4000))).run().unwrap();
        assert!(outcome.failure.is_none(), "seed {seed}: {outcome:?}");
    }
}

#[test]
fn many_qps_on_congested_paths_all_finish() {
    for (seed, (paths, gbps, qps)) in (1..).zip([(4, 10, 1024), (4, 5, 1024), (1, 25, 1024), (1, 1, 64)]) {
        let paths = vec![Link { rate: Rate::from_gbps(gbps), ..Setup::PATH }; paths];
        let traffic = Traffic { qps, ..Traffic::of(1, Message::write(64_000)) };
        let outcome =
            Scenario::new(Setup { engine: Engine::Packet, seed, paths, ..Setup::default() }, traffic)
                .run()
                .unwrap();
        assert!(outcome.failure.is_none(), "seed {seed}: {outcome:?}");
    }
}

#[test]
fn qp_on_dead_paths_fails_flushes_and_works_again_after_a_reset() {
    story_with(&setup(), &impatient(), |system, end| {
        transfer(system, end, &[Message::write(100)])?;
        system.rig().lay_paths(&[dead_path(); 4]);
        system.post_receives(end, 2)?;
        let cycles = transfer(system, end, &[Message::write(10_000); 3])?;
        assert_eq!(cycles / u64::from(SHORT_TIMEOUT), 8, "seven retries follow the first try");
        assert_eq!([count(system, 0, Counter::Timeouts)?, count(system, 0, Counter::QpFailures)?], [8, 1]);
        transfer(system, end, &[Message::write(1)])?;
        system.settle()?;
        assert_eq!(system.sends(end), [Good, RetryExceeded, Flushed, Flushed, Flushed]);
        assert_eq!(system.receives(end), [Flushed; 2]);

        system.rig().lay_paths(&[SHORT; 4]);
        system.reconnect(end, &impatient())?;
        transfer(system, end, &[Message::with_immediate(10_000)])?;
        transfer(system, end.peer(), &[Message::with_immediate(10_000)])?;
        assert_eq!((system.sends(end).last(), system.sends(end.peer())), (Some(&Good), &[Good][..]));
        Ok(())
    });
}

#[test]
fn progress_renews_the_retry_limit() {
    story_with(&setup(), &impatient(), |system, end| {
        for _ in 0..2 {
            intercept(system, end, Message::write(100))?;
            system.run_for(5 * u64::from(SHORT_TIMEOUT))?;
            system.rig().lay_paths(&[SHORT]);
            system.run_until_idle()?;
        }
        assert_eq!(system.sends(end), [Good; 2]);
        assert!(count(system, 0, Counter::Timeouts)? >= 10);
        Ok(())
    });
}

#[test]
fn sender_waits_for_a_receive_any_number_of_times_with_no_timeout() {
    assert!(u64::from(SHORT_TIMEOUT) < RNR_DELAY);
    story_with(&setup(), &impatient(), |system, end| {
        system.post(end, &[Message::write(5000), Message::with_immediate(5000), Message::write(5000)])?;
        system.run_for(14 * RNR_DELAY)?;
        assert_eq!(system.sends(end), [Good]);
        let refusals = count(system, 1, Counter::RxNotReady)?;
        assert!((9..=14).contains(&refusals), "{refusals} refusals");
        system.post_receives(end.peer(), 1)?;
        system.run_until_idle()?;
        assert_eq!((system.sends(end), system.receives(end.peer())), (&[Good; 3][..], &[Good][..]));
        assert_eq!(count(system, 0, Counter::Timeouts)?, 0);
        Ok(())
    });
}

#[test]
fn receives_that_trickle_in_complete_the_whole_queue() {
    story(|system, end| {
        system.post(end, &[Message::with_immediate(300); 4])?;
        for _ in 0..4 {
            system.run_for(RNR_DELAY)?;
            system.post_receives(end.peer(), 1)?;
        }
        system.run_until_idle()?;
        assert_eq!((system.sends(end), system.receives(end.peer())), (&[Good; 4][..], &[Good; 4][..]));
        assert!(count(system, 1, Counter::RxNotReady)? > 4);
        Ok(())
    });
}

#[test]
fn sender_gives_up_at_its_limit_of_waits() {
    for rnr_limit in [0, 2] {
        let options = QpOptions { rnr_limit, ..QpOptions::default() };
        story_with(&Setup { paths: vec![SHORT], ..setup() }, &options, |system, end| {
            system.post(end, &[Message::write(100), Message::with_immediate(100), Message::write(100)])?;
            system.run_until_idle()?;
            assert_eq!(system.sends(end), [Good, NotReadyExceeded, Flushed]);
            assert_eq!(count(system, 1, Counter::RxNotReady)?, u32::from(rnr_limit) + 1);
            Ok(())
        });
    }
}

#[test]
fn host_that_stops_taking_writes_causes_counted_loss_and_nothing_worse() {
    story(|system, end| {
        system.rig().pause_writes(1, 10_000);
        transfer(system, end, &[Message::write(500_000)])?;
        assert_eq!(system.sends(end), [Good]);
        assert!(count(system, 1, Counter::RxOverruns)? > 0);
        Ok(())
    });
}
