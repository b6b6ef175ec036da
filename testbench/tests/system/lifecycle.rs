//! Taking things away under traffic. Whatever a call has freed is unmapped when it returns, so a late
//! DMA fails the test.

use plait_driver::Status::{self, Flushed, LocalAccess, Ok as Good, RemoteAccess, RetryExceeded};
use plait_testbench::{End, Message, QpOptions, Setup, System};

use crate::harness::{Done, impatient, setup, story_with, transfer};

/// Cycles after the doorbell: entries are being fetched, then payloads, and then all stages are busy.
const MOMENTS: [u64; 3] = [100, 450, 2500];
const MESSAGES: usize = 16;

/// Interrupts a busy connection at each moment, on hosts whose DMAs end out of order.
fn under_traffic(interrupt: impl Fn(&mut System, End) -> Done) {
    for moment in MOMENTS {
        story_with(&Setup { seed: moment, stall: 0.1, ..setup() }, &impatient(), |system, end| {
            system.post_receives(end.peer(), MESSAGES)?;
            system.post(end, &[Message::with_immediate(30_000); MESSAGES])?;
            system.run_for(moment)?;
            interrupt(system, end)
        });
    }
}

/// Some succeeded, one ended with `status`, and the rest were flushed.
#[track_caller]
fn assert_cut_short(statuses: &[Status], status: Status) {
    let good = statuses.iter().take_while(|&&status| status == Good).count().min(MESSAGES - 1);
    assert_eq!(statuses, [vec![Good; good], vec![status], vec![Flushed; MESSAGES - good - 1]].concat());
}

fn assert_works(system: &mut System, end: End) -> Done {
    transfer(system, end, &[Message::write(20_000)])?;
    assert_eq!(system.sends(end).last(), Some(&Good));
    Ok(())
}

fn assert_new_connection_works(system: &mut System) -> Done {
    let [end, _] = system.connect(&QpOptions::default())?;
    assert_works(system, end)
}

#[test]
fn destroyed_sender_has_its_work_flushed() {
    under_traffic(|system, end| {
        system.destroy(end)?;
        assert_cut_short(system.sends(end), Flushed);
        system.replace_memory(0, 1 << 20)?;
        assert_new_connection_works(system)
    });
}

#[test]
fn destroyed_receiver_takes_no_more_and_its_sender_gives_up() {
    under_traffic(|system, end| {
        system.destroy(end.peer())?;
        assert_cut_short(system.receives(end.peer()), Flushed);
        assert_new_connection_works(system)?;
        assert_cut_short(system.sends(end), RetryExceeded);
        Ok(())
    });
}

#[test]
fn reset_connection_starts_afresh() {
    for first in [|end: End| end, End::peer] {
        under_traffic(|system, end| {
            system.reconnect(first(end), &QpOptions::default())?;
            assert_cut_short(system.sends(end), Flushed);
            assert_cut_short(system.receives(end.peer()), Flushed);
            assert_works(system, end)
        });
    }
}

#[test]
fn flushed_qp_completes_what_it_holds_and_what_follows() {
    under_traffic(|system, end| {
        let qp = system.qp(end);
        system.driver(0).flush_qp(qp)?;
        system.run_until_idle()?;
        assert_cut_short(system.sends(end), Flushed);
        transfer(system, end, &[Message::write(1)])?;
        assert_eq!(system.sends(end)[MESSAGES..], [Flushed]);
        Ok(())
    });
}

#[test]
fn deregistered_memory_is_not_touched_again() {
    for (nic, status) in [(0, LocalAccess), (1, RemoteAccess)] {
        under_traffic(|system, end| {
            system.replace_memory(nic, 1 << 20)?;
            system.run_until_idle()?;
            assert_cut_short(system.sends(end), status);
            system.reconnect(end, &QpOptions::default())?;
            assert_works(system, end)
        });
    }
}

#[test]
fn one_cycle_of_reset_makes_a_busy_engine_as_new() {
    for nic in 0..2 {
        under_traffic(|system, end| {
            system.reboot(nic)?;
            system.destroy([end.peer(), end][nic])?;
            assert_new_connection_works(system)
        });
    }
}
