//! The oracle can say no. Each story is told twice: as an engine may play it, and with one thing wrong.

use crate::judge::Status::{self, Flushed, Ok as Good, RemoteAccess, RemoteLength, RetryExceeded};
use crate::judge::{Buffer, Request, Verb};
use crate::stage::{Stage, Ticket};

const WRONG_BYTE: &str = "put there";
const NO_ORDER: &str = "no serial order";
const WORD: usize = 200;

/// The story must pass when it is told truly, and draw this complaint when it is doctored.
#[track_caller]
fn refused(complaint: &str, story: impl Fn(&mut Stage, bool)) {
    let [honest, doctored] = [false, true].map(|is_doctored| {
        let mut stage = Stage::new();
        story(&mut stage, is_doctored);
        stage.verdict()
    });
    assert_eq!(honest, Ok(()));
    assert!(doctored.as_ref().is_err_and(|said| said.contains(complaint)), "{doctored:?}");
}

/// A request for 16 bytes.
fn request(verb: Verb, local: usize, remote: usize) -> Request {
    let remote = if verb == Verb::Send { Buffer::default() } else { Buffer::new(remote, 16) };
    Request::of(verb, vec![Buffer::new(local, 16)], remote)
}

fn write(local: usize, remote: usize) -> Request {
    request(Verb::Write, local, remote)
}

fn add(result: usize, operand: u64) -> Request {
    Request { operand, ..Request::of(Verb::FetchAdd, vec![Buffer::new(result, 8)], Buffer::new(WORD, 8)) }
}

fn barred(request: Request) -> Request {
    Request { remote: Buffer { granted: 0, ..request.remote }, ..request }
}

fn swapped_if(is_swapped: bool, [first, second]: [Ticket; 2]) -> [Ticket; 2] {
    if is_swapped { [second, first] } else { [first, second] }
}

#[test]
fn wrong_byte_is_refused_in_a_message_beside_it_or_in_its_source() {
    for (host, address) in [(1, 100), (1, 107), (1, 115), (1, 99), (1, 116), (0, 3)] {
        refused(&format!("byte {address} of host {host}"), |stage, is_doctored| {
            let write = stage.post(0, write(0, 100));
            stage.run(&[write], &[write]);
            stage.memory[host][address] ^= u8::from(is_doctored);
        });
    }
}

#[test]
fn overlapping_writes_mix_byte_by_byte_but_leave_no_old_byte() {
    refused(WRONG_BYTE, |stage, is_doctored| {
        let writes = [0, 20].map(|source| stage.post(0, write(source, 100)));
        let old = stage.memory[1][105];
        stage.run(&writes, &[]);
        stage.memory[1][105] = if is_doctored { old } else { stage.memory[0][5] };
        stage.run(&[], &writes);
    });
}

#[test]
fn race_that_has_been_seen_to_end_stays_decided() {
    refused(WRONG_BYTE, |stage, is_doctored| {
        let writes = [0, 20].map(|source| stage.post(0, write(source, 100)));
        stage.run(&writes, &writes);
        stage.execute(writes[usize::from(!is_doctored)]);
    });
}

#[test]
fn ignored_fence_is_refused() {
    let (read, over_its_source, from_its_result) =
        (request(Verb::Read, 0, 100), write(40, 108), write(0, 140));
    for (first, second) in
        [(write(0, 100), write(20, 108)), (read.clone(), over_its_source), (read, from_its_result)]
    {
        refused(WRONG_BYTE, |stage, fenced| {
            let [first, second] =
                [first.clone(), Request { fenced, ..second.clone() }].map(|it| stage.post(0, it));
            stage.run(&[second, first], &[first, second]);
        });
    }
}

#[test]
fn read_or_atomic_that_overtakes_on_its_own_qp_is_refused() {
    let read = request(Verb::Read, 40, WORD);
    let pairs = [
        (write(0, WORD), read.clone()),
        (add(0, 1), read.clone()),
        (read, add(0, 1)),
        (add(0, 1), add(8, 2)),
    ];
    for (first, second) in pairs {
        let complaint = if first.verb == second.verb { NO_ORDER } else { WRONG_BYTE };
        refused(complaint, |stage, is_same_qp| {
            let first = stage.post(0, first.clone());
            let second = stage.post(if is_same_qp { 0 } else { 2 }, second.clone());
            stage.run(&[second, first], &[first, second]);
        });
    }
}

#[test]
fn atomic_that_runs_twice_is_refused() {
    for (ends, is_answer_replayed) in [([0, 0], false), ([0, 2], false), ([0, 2], true)] {
        refused(NO_ORDER, |stage, is_doctored| {
            let adds = [stage.post(ends[0], add(0, 5)), stage.post(ends[1], add(8, 7))];
            stage.execute(adds[0]);
            let answered = stage.memory[0].clone();
            stage.run(&adds[..usize::from(is_doctored)], &[]);
            if is_answer_replayed {
                stage.memory[0] = answered;
            }
            stage.run(&adds[1..], &adds);
        });
    }
}

#[test]
fn lost_update_between_two_qps_is_refused() {
    refused(NO_ORDER, |stage, is_doctored| {
        let (adds, before) = ([stage.post(0, add(0, 5)), stage.post(2, add(8, 7))], stage.memory[1].clone());
        stage.execute(adds[1]);
        if is_doctored {
            stage.memory[1] = before;
        }
        stage.run(&adds[..1], &adds);
    });
}

#[test]
fn compare_swap_that_swaps_on_a_mismatch_is_refused() {
    refused(NO_ORDER, |stage, is_doctored| {
        let swap = stage.post(0, Request { verb: Verb::CompareSwap, compare: 1, ..add(0, 0) });
        stage.execute(swap);
        stage.memory[1][WORD..][..8 * usize::from(is_doctored)].fill(0);
        stage.complete(swap, Good);
    });
}

#[test]
fn atomic_that_failed_ran_at_most_once() {
    for runs in [0, 1] {
        refused(NO_ORDER, |stage, is_doctored| {
            stage.history.hazards.dead_path = true;
            let add = stage.post(2, add(0, 5));
            stage.run(&[add; 2][..if is_doctored { 2 } else { runs }], &[]);
            stage.complete(add, RetryExceeded);
        });
    }
}

#[test]
fn completions_that_are_swapped_missing_or_repeated_are_refused() {
    for (complaint, order) in
        [("out of order", &[1, 0][..]), ("never completed", &[0]), ("nothing", &[0, 1, 1])]
    {
        refused(complaint, |stage, is_doctored| {
            let writes = [0, 20].map(|at| stage.post(0, write(at, at)));
            let order = if is_doctored { order } else { &[0, 1] };
            stage.run(&writes, &Vec::from_iter(order.iter().map(|&index| writes[index])));
        });
    }
}

#[test]
fn unsignalled_success_is_not_reported() {
    refused("not to be signalled", |stage, is_doctored| {
        let writes = [false, true].map(|signalled| stage.post(0, Request { signalled, ..write(0, 0) }));
        stage.run(&writes, &writes[usize::from(!is_doctored)..]);
    });
}

#[test]
fn completion_ahead_of_its_bytes_is_refused() {
    for verb in [Verb::Write, Verb::Read] {
        refused(WRONG_BYTE, |stage, is_doctored| {
            let ticket = stage.post(0, request(verb, 0, 100));
            stage.run(&[ticket][..usize::from(!is_doctored)], &[ticket]);
            stage.execute(ticket);
        });
    }
}

#[test]
fn receive_that_completes_ahead_of_an_earlier_write_is_refused() {
    refused(WRONG_BYTE, |stage, is_doctored| {
        let receive = stage.post_receive(1, Buffer::new(0, 20));
        let [write, send] = [write(0, 100), request(Verb::Send, 20, 0)].map(|it| stage.post(0, it));
        stage.deliver(send, receive);
        stage.run(&[write][..usize::from(!is_doctored)], &[]);
        stage.complete_receive(receive, Good, send);
        stage.run(&[write], &[write, send]);
    });
}

#[test]
fn receive_with_a_wrong_length_or_immediate_or_anothers_bytes_is_refused() {
    for (wrong, complaint) in ["should be", "should be", WRONG_BYTE].into_iter().enumerate() {
        refused(complaint, |stage, is_doctored| {
            let receives = [0, 20].map(|start| stage.post_receive(1, Buffer::new(start, 20)));
            let send = |start| Request { immediate: Some(9), ..request(Verb::Send, start, 0) };
            let sends = [0, 20].map(|start| stage.post(0, send(start)));
            let targets = swapped_if(is_doctored && wrong == 2, receives);
            (0..2).for_each(|index| stage.deliver(sends[index], targets[index]));
            (0..2).for_each(|index| stage.complete_receive(receives[index], Good, sends[index]));
            stage.last_completion().length += usize::from(is_doctored && wrong == 0);
            stage.last_completion().immediate.take_if(|_| is_doctored && wrong == 1);
            stage.run(&[], &sends);
        });
    }
}

#[test]
fn buffer_that_is_written_after_it_came_back_is_refused() {
    for status in [Good, RetryExceeded] {
        refused(WRONG_BYTE, |stage, is_doctored| {
            stage.history.hazards.dead_path = true;
            let read = stage.post(2, request(Verb::Read, 0, 100));
            stage.execute(read);
            stage.complete(read, status);
            stage.clear(0, Buffer::new(0, 16));
            stage.run(&[read][..usize::from(is_doctored)], &[]);
        });
    }
}

#[test]
fn statuses_that_do_not_fit_a_bad_key_are_refused() {
    let cases: [(&str, [Status; 3]); 5] = [
        ("had to fail", [Good, Good, Good]),
        ("no cause", [Good, RemoteLength, Flushed]),
        ("no cause", [Good, RetryExceeded, Flushed]),
        ("no cause", [RemoteAccess, Flushed, Flushed]),
        ("unflushed", [Good, RemoteAccess, Good]),
    ];
    for (complaint, statuses) in cases {
        refused(complaint, |stage, is_doctored| {
            let writes = [write(0, 0), barred(write(20, 20)), write(40, 40)].map(|it| stage.post(2, it));
            stage.execute(writes[0]);
            let statuses = if is_doctored { statuses } else { [Good, RemoteAccess, Flushed] };
            writes.into_iter().zip(statuses).for_each(|(write, status)| stage.complete(write, status));
        });
    }
}

#[test]
fn flushed_write_may_land_but_not_one_that_is_refused_or_fenced() {
    for wrong in [0, 2] {
        refused(WRONG_BYTE, |stage, is_doctored| {
            let fenced = Request { fenced: true, ..write(40, 40) };
            let writes = [barred(write(0, 0)), write(20, 20), fenced].map(|it| stage.post(0, it));
            stage.execute(writes[if is_doctored { wrong } else { 1 }]);
            writes
                .into_iter()
                .zip([RemoteAccess, Flushed, Flushed])
                .for_each(|(it, end)| stage.complete(it, end));
        });
    }
}

#[test]
fn failed_dma_excuses_one_connection_only() {
    refused("no cause", |stage, is_doctored| {
        stage.history.hazards.failed_dmas = vec![1; 2 - usize::from(is_doctored)];
        for end in [0, 2] {
            let write = stage.post(end, write(0, 0));
            stage.complete(write, Status::RemoteDma);
        }
    });
}
