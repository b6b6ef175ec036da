//! What the RTL has no twin of: the default settings, the switches for studies, and the receiver as the packet
//! engine calls it. All else is compared with the RTL, in `testbench/units`.

use plait_transport::*;
use plait_wire::host::{Counter, Rights};
use plait_wire::{Feedback, Immediate, Mtu, Psn, SizeClass, Status, Timestamp, Write};

const LINE_RATE: u64 = 100_000_000_000;
const FIRST: Psn = Psn::new(0xff_ffff);

#[test]
fn defaults_follow_the_path_within_the_limits_of_their_registers() {
    let usual = Settings::for_path(Mtu::MAX, LINE_RATE, 2000, 550);
    let expected = Settings {
        mtu: Mtu::MAX,
        bitmap: 256,
        span: 256,
        base_rtt: 2000,
        // 4,206 bytes take 336.48 ns, and 31 of them cover 10.2 µs.
        packet_time: 84,
        window: 31 * 13 / 8,
        timeout: 250_000,
        retry_limit: 7,
        rnr_delay: 5000,
        rnr_limit: RNR_FOREVER,
        seed: 0,
    };
    assert_eq!(usual, expected);
    assert_eq!(Settings::for_path(Mtu::MAX, LINE_RATE, 9000, 1000).timeout, 320_000);
    let far = Settings::for_path(Mtu::MAX, LINE_RATE, 1_000_000, 0);
    assert_eq!((far.base_rtt, far.window, far.timeout), (0x3_ffff, 512, 0x3f_ffff));
    let slow = Settings::for_path(Mtu::MAX, 1_000_000, 1, 0);
    assert_eq!((slow.packet_time, slow.window), (0xfff, 1));
}

fn settings() -> Settings {
    Settings { bitmap: 4, ..Settings::for_path(Mtu::MAX, LINE_RATE, 1000, 0) }
}

/// A WRITE of one byte with an immediate, for the receive entry of the same number.
fn arrival(number: u32) -> Arrival {
    let immediate = Some(Immediate { value: 0, entry: (FIRST + number).first_entry() });
    let write = Some(Write { length: 1, immediate, ..Write::default() });
    Arrival {
        psn: FIRST + number,
        link: None,
        resend: false,
        marked: false,
        write,
        payload: 1,
        permitted: true,
    }
}

#[test]
fn receiver_places_what_is_permitted_and_flushes_the_entries_that_are_left() {
    let mut receiver = Receiver::new(&settings(), FIRST);
    receiver.post(2);
    let refused = receiver.receive(&Arrival { permitted: false, ..arrival(0) });
    assert_eq!((refused.place, refused.feedback.status), (false, Status::RemoteAccess));
    let placed = receiver.receive(&arrival(0));
    assert_eq!((placed.place, placed.completed), (true, Some(Completed { end: 0, status: Status::Ok })));

    let trimmed = receiver.receive_trimmed(FIRST + 1);
    let Feedback { cumulative, marked, overflow, size, .. } = trimmed.feedback;
    assert_eq!(
        (trimmed.place, cumulative, marked, overflow, size),
        (false, FIRST + 1, true, true, SizeClass::Probe)
    );
    let probed = receiver.receive(&Arrival { write: None, link: Some(FIRST + 1), ..arrival(1) });
    assert_eq!((probed.place, probed.lost), (false, Some(FIRST + 1)));
    assert_eq!(
        [receiver.flush(), receiver.flush()],
        [Some(Completed { end: 2, status: Status::Flushed }), None]
    );
}

/// Every packet that a sender sends over paths that lose, delay and mark, with the counters that it raises.
fn story(without: &[Mechanism]) -> Vec<Actions> {
    let settings = Settings { bitmap: 16, ..settings() };
    let (mut sender, mut receiver) =
        (Sender::new(settings, 4, FIRST, Timestamp::new(0)), Receiver::new(&settings, FIRST));
    without.iter().for_each(|&mechanism| sender.switch_off(mechanism));
    sender.step(Timestamp::new(0), &Event::Posted(FIRST.first_entry().wrapping_add(1000)));
    let (mut flying, mut story) = (Vec::<(u32, Transmit)>::new(), Vec::new());
    for now in (0..400_000).step_by(80) {
        let mut events = vec![
            Event::Timer,
            Event::Turn(
                (sender.cursor().entry != sender.tail()).then_some(Offer { payload: 4096, last: true }),
            ),
        ];
        for (_, Transmit { psn, stamp, link, position }) in flying.extract_if(.., |(due, _)| *due <= now) {
            let write = position.map(|_| Write { length: 4096, ..Write::default() });
            let marked = stamp.port % 4 == 1 || (100_000..130_000).contains(&now);
            let arrival =
                Arrival { psn, link, resend: stamp.resend, marked, write, payload: 4096, permitted: true };
            let Verdict { feedback, lost, .. } = receiver.receive(&arrival);
            events.push(Event::Answer(Answer { psn, stamp, lost, feedback }));
        }
        for event in events {
            let actions = sender.step(Timestamp::new(now), &event);
            let sent =
                actions.transmit.filter(|_| !now.is_multiple_of(23) && !(50_000..53_000).contains(&now));
            flying.extend(sent.map(|sent| (now + if sent.stamp.port % 4 == 2 { 2500 } else { 1000 }, sent)));
            story.push(actions);
        }
    }
    assert_eq!(sender.tail(), FIRST.first_entry().wrapping_add(1000));
    let fresh = story.iter().filter(|actions| actions.counters.contains(Counter::TxData)).count();
    assert_eq!(sender.cursor().entry, FIRST.first_entry().wrapping_add(fresh as u16));
    story
}

#[test]
fn each_switch_changes_what_the_sender_does_and_silences_its_own_counter_alone() {
    use Mechanism::*;
    let moves = |story: &[Actions], counter| story.iter().any(|actions| actions.counters.contains(counter));
    let own_counters = [(BackLinks, Counter::LinkLosses), (Replacement, Counter::PathChanges)];
    for &(mechanism, name) in Mechanism::ALL {
        let without = story(&[mechanism]);
        assert!(without == story(&[mechanism, mechanism]), "{name}");
        // Limiters show only where nothing else steers traffic off a bad path.
        let others: &[_] = if mechanism == Limiters { &[Credits, Replacement, Window] } else { &[] };
        assert!(story(&[others, &[mechanism]].concat()) != story(others), "{name}");
        for (owner, counter) in own_counters {
            assert_eq!(moves(&without, counter), owner != mechanism, "{counter:?} without {name}");
        }
    }
}

#[test]
fn cap_on_a_slot_that_the_sender_lacks_changes_nothing() {
    for slots in [4, 16] {
        let capped = |slot: u8, gap| {
            let mut sender = Sender::new(settings(), slots.into(), FIRST, Timestamp::new(0));
            sender.step(Timestamp::new(0), &Event::Cap(slot, gap));
            sender
        };
        assert!(capped(slots, 500) == capped(slots, 0) && capped(slots - 1, 500) != capped(slots - 1, 0));
    }
}

#[test]
fn sender_takes_its_mode_from_its_policy() {
    for rc in [false, true] {
        let policy = Policy { rc, accepts: Rights::all(), read_limit: 16, rnr_code: 1 };
        assert_eq!(QpSender::new(settings(), &policy, 4, FIRST, Timestamp::new(0)).is_rc(), rc);
    }
}
