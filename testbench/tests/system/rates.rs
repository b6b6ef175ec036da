//! How fast a QP sends, in simulated time.

use plait_driver::Counter;
use plait_testbench::{Captured, End, Engine, Message, QpOptions, Scenario, Setup, System, Traffic};
use plait_wire::{LINE_OVERHEAD, Timestamp};

use crate::harness::{Done, count, data_frames, engine, packet, run, story_with, transfer};

const SLOTS: u8 = 16;

fn setup() -> Setup {
    Setup { engine: engine(Engine::Cosim), ..Setup::default() }
}

/// The rate on the wire from the end of one frame to the end of the last, leaving out the first few,
/// which may use time that was saved up.
fn gbps<'a>(frames: impl IntoIterator<Item = &'a Captured>) -> f64 {
    let frames = Vec::from_iter(frames.into_iter().skip(2));
    assert!(frames.len() > 10, "{} frames are too few to measure", frames.len());
    let bits: usize = frames[1..].iter().map(|frame| 8 * (frame.bytes.len() + LINE_OVERHEAD)).sum();
    bits as f64 / (frames[frames.len() - 1].at - frames[0].at).as_us() / 1e3
}

fn cap(system: &mut System, end: End, slot: u8, gbps: Option<f64>) -> Done {
    let qp = system.qp(end);
    Ok(system.driver(0).cap_slot(qp, slot.into(), gbps.map(|gbps| (gbps * 1e9) as u64))?)
}

#[track_caller]
fn assert_within_2_percent(found: f64, wanted: f64) {
    assert!((found / wanted - 1.0).abs() <= 0.02, "{found:.3} is not within 2% of {wanted}");
}

#[test]
fn alternating_tiny_and_large_messages_reach_90_gbps() {
    let traffic = Traffic {
        messages: vec![Message::write(64), Message::write(1_000_000)],
        ..Traffic::of(12, Message::default())
    };
    let goodput = run(&Scenario::new(setup(), traffic)).goodput_gbps();
    println!("{goodput:.1} Gb/s");
    assert!(goodput >= 90.0);
}

#[test]
fn capped_slots_keep_to_their_caps_while_the_others_fill_the_link() {
    let caps = [(0, 1.0), (6, 2.5), (15, 4.0)];
    story_with(&setup(), &QpOptions::default(), |system, end| {
        caps.into_iter().try_for_each(|(slot, gbps)| cap(system, end, slot, Some(gbps)))?;
        transfer(system, end, &[Message::write(8_000_000)])?;
        let frames = data_frames(system);
        for (slot, cap) in caps {
            assert_within_2_percent(
                gbps(frames.iter().filter(|frame| packet(frame).stamp.slot == slot)),
                cap,
            );
        }
        assert_within_2_percent(gbps(&frames), 100.0);
        Ok(())
    });
}

#[test]
fn caps_on_every_slot_hold_the_qp_until_they_are_lifted_or_it_is_reset() {
    let options = QpOptions { mtu: 1024, ..QpOptions::default() };
    story_with(&setup(), &options, |system, end| {
        (0..SLOTS).try_for_each(|slot| cap(system, end, slot, Some(2.0)))?;
        transfer(system, end, &[Message::write(800_000)])?;
        let frames = data_frames(system);
        for slot in 0..SLOTS {
            assert_within_2_percent(
                gbps(frames.iter().filter(|frame| packet(frame).stamp.slot == slot)),
                2.0,
            );
        }

        (0..SLOTS).try_for_each(|slot| cap(system, end, slot, None))?;
        transfer(system, end, &[Message::write(300_000)])?;
        assert_within_2_percent(gbps(&data_frames(system)), 100.0);

        (0..SLOTS).try_for_each(|slot| cap(system, end, slot, Some(2.0)))?;
        system.reconnect(end, &options)?;
        transfer(system, end, &[Message::write(300_000)])?;
        assert_within_2_percent(gbps(&data_frames(system)), 100.0);
        Ok(())
    });
}

/// Sends enough to need feedback, at line rate and with no packet sent twice.
fn assert_full_rate(system: &mut System, end: End) -> Done {
    let cycles = transfer(system, end, &[Message::write(1_000_000)])?;
    assert_within_2_percent(gbps(&data_frames(system)), 100.0);
    // 20,540 cycles on the link, and a round trip with its DMAs.
    assert!(cycles < 24_500, "it took {cycles} cycles");
    assert_eq!([count(system, 0, Counter::TxResends)?, count(system, 0, Counter::Timeouts)?], [0, 0]);
    Ok(())
}

#[test]
fn qp_left_idle_past_a_wrap_of_the_clock_resumes_at_full_rate() {
    const TICKS_A_CYCLE: u16 = 255;
    // Old times then seem to lie far ahead, just ahead, and just behind.
    for periods in [0.55, 0.9995, 1.001] {
        story_with(&setup(), &QpOptions::default(), |system, end| {
            transfer(system, end, &[Message::write(100_000)])?;
            let (before, idle) = (system.driver(0).clock()?, periods * f64::from(Timestamp::PERIOD));
            system.driver(0).set_clock_step(256 * TICKS_A_CYCLE)?;
            system.run_for(idle as u64 / u64::from(TICKS_A_CYCLE))?;
            system.driver(0).set_clock_step(256)?;
            let drift = system.driver(0).clock()?.since(before + (idle as u32 - 5000));
            assert!(drift < 10_000, "the clock did not run fast");
            system.rig().capture();
            assert_full_rate(system, end)
        });
    }
}

#[test]
fn clocks_that_wrap_during_a_transfer_cost_nothing() {
    story_with(&setup(), &QpOptions::default(), |system, end| {
        system.driver(0).set_clock(Timestamp::new(Timestamp::PERIOD - 8000))?;
        system.driver(1).set_clock(Timestamp::new(Timestamp::PERIOD - 14_000))?;
        assert_full_rate(system, end)?;
        assert!(system.driver(0).clock()?.get() < 20_000);
        Ok(())
    });
}
