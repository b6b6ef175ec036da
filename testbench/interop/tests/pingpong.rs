//! The engine as the peer of the guest's `ibv_rc_pingpong`, as Debian ships it.

use std::net::Ipv6Addr;

use plait_driver::{Action, Psn, Queue, Status};
use rand::RngCore;
use rand_pcg::Pcg64Mcg;

use crate::harness::{Bench, ENGINE, Engine, LINUX, Receive, Request, Side, Tcp, Terms, wait_for};

const ROUNDS: u64 = 100;
/// What the program does by default.
const SIZE: usize = 4096;
const MTU: u32 = 1024;
/// What it fills its buffer with.
const FILLING: u8 = 0x7b;
/// It tells its peer "LID:QPN:PSN:GID" in hexadecimal, and the client ends the exchange.
const GREETING: usize = 52;
const FAREWELL: [u8; 5] = *b"done\0";

/// The engine's part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Client,
    Server,
}

/// The program has one buffer for both directions, so each message of its own is the last that it received.
pub fn play(bench: &mut Bench, role: Role, tcp_port: u16, rng: &mut Pcg64Mcg) {
    let server = if role == Role::Server { ENGINE.ip.to_string() } else { String::new() };
    let gid_index = bench.guest.borrow().gid_index;
    bench
        .guest
        .borrow_mut()
        .start(&format!("ibv_rc_pingpong -g {gid_index} -p {tcp_port} -n {ROUNDS} {server}"));
    let engine = &mut bench.engine;
    meet(engine, role, tcp_port);

    let mut last = vec![FILLING; SIZE];
    for id in 0..ROUNDS {
        let mut next = vec![0; SIZE];
        rng.fill_bytes(&mut next);
        engine.post_receives(&[Receive { id, buffer: 0..SIZE }]);
        if role == Role::Server {
            await_message(engine, id);
            assert!(engine.load(SIZE) == last, "message {id} from the client");
        }
        // A buffer for each round, since a SEND may still be sent again after its answer has come.
        let start = (1 + id as usize) * SIZE;
        engine.store(start, &next);
        let (local, remote) = (start..start + SIZE, Default::default());
        engine.post(&[Request { id, action: Action::Send, local, remote, operand: 0, compare: 0 }]);
        if role == Role::Client {
            await_message(engine, id);
            assert!(engine.load(SIZE) == next, "message {id} from the server");
        }
        last = next;
    }

    let mut guest = bench.guest.borrow_mut();
    let status = wait_for("ibv_rc_pingpong to end", || {
        assert!(engine.poll().iter().all(|done| done.status == Status::Ok));
        guest.catch_up();
        guest.exit
    });
    println!("{}", guest.output);
    assert_eq!(status, 0);
    assert!(guest.output.contains(&format!("{} bytes in", 2 * ROUNDS * SIZE as u64)));
}

fn await_message(engine: &mut Engine, id: u64) {
    let done = wait_for("a message", || {
        let done = engine.poll();
        assert!(done.iter().all(|done| done.status == Status::Ok), "{done:?}");
        done.into_iter().find(|done| done.queue == Queue::Receive)
    });
    assert_eq!((done.id, done.message), (id, Some((Action::Send, SIZE as u32, None))));
}

/// Exchanges addresses over TCP, and connects.
fn meet(engine: &mut Engine, role: Role, tcp_port: u16) {
    let terms = Terms { first_psn: Psn::new(Psn::SPACE - 201), ..Terms::lossy(MTU) };
    let (qp, gid) = (engine.open(&terms), ENGINE.ip.to_ipv6_mapped().to_bits());
    let greeting = format!("0000:{qp:06x}:{:06x}:{gid:032x}\0", terms.first_psn.get());
    let mut tcp = if role == Role::Client { Tcp::connect } else { Tcp::accept }(&engine.port, tcp_port);
    if role == Role::Client {
        tcp.write(greeting.as_bytes());
    }
    let answer = tcp.read::<GREETING>();
    let fields = str::from_utf8(&answer[..GREETING - 1]).unwrap().split(':');
    let fields: Vec<_> = fields.map(|field| u128::from_str_radix(field, 16).unwrap()).collect();
    assert_eq!(Ipv6Addr::from_bits(fields[3]), LINUX.ip.to_ipv6_mapped());
    engine.connect(LINUX, fields[1] as u32, Psn::new(fields[2] as u32), &terms);
    if role == Role::Client {
        tcp.write(&FAREWELL);
    } else {
        tcp.write(greeting.as_bytes());
        assert_eq!(tcp.read(), FAREWELL);
    }
}
