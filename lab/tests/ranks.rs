//! Tagged messages between whole NICs.

use plait_fabric::{Faults, Time};
use plait_lab::ranks::{Job, Message, Step};
use plait_tagged::{Choices, Protocol, Site};
use plait_testbench::{Engine, LanSetup, Mode};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

fn message(peer: u32, length: u32) -> Message {
    Message { peer, tag: 0, length, site: Site(0) }
}

fn job(scripts: &[&[Step]]) -> Job {
    let mut setup = LanSetup::default();
    setup.setup.engine = Engine::Model;
    Job { setup, scripts: scripts.iter().map(|script| script.to_vec()).collect() }
}

/// Three ranks, whose calls come in any order and each have a protocol of their own.
fn jumble(seed: u64, messages: u32) -> (Job, Vec<Choices>) {
    let mut rng = Pcg64Mcg::seed_from_u64(seed);
    let (mut job, mut choices) = (job(&[&[], &[], &[]]), vec![Choices::new(); 3]);
    for _round in 0..2 {
        let lengths = [(); 4].map(|()| *[0, 1, 4097, 30_000, 65_536, 65_537].choose(&mut rng).unwrap());
        let mut steps = vec![Vec::new(); 3];
        for site in (0..messages).map(Site) {
            let (from, tag) = (rng.random_range(0..3), rng.random_range(0..4));
            let to = (from + rng.random_range(1..3)) % 3;
            for (rank, peer, call) in [(from, to, Step::Send as fn(_) -> _), (to, from, Step::Receive)] {
                steps[rank as usize].push(call(Message { peer, tag, length: lengths[tag as usize], site }));
                steps[rank as usize]
                    .push(Step::Compute(Time::from_ns(*[0, 0, 0, 0, 9000].choose(&mut rng).unwrap())));
                choices[rank as usize].insert(site, *Protocol::ALL.choose(&mut rng).unwrap());
            }
        }
        for (script, mut steps) in job.scripts.iter_mut().zip(steps) {
            steps.shuffle(&mut rng);
            script.extend(steps.into_iter().chain([Step::Wait]));
        }
    }
    job.setup.setup.seed = seed;
    (job, choices)
}

/// The harness checks each receive's bytes at the instant that it is reported, and spoils each send's then.
#[test]
fn any_choices_deliver_every_byte_before_they_say_so_through_loss_and_reordering() {
    for seed in 0..8 {
        let (mut job, choices) = jumble(seed, if seed == 0 { 12 } else { 150 });
        let mut faults =
            Faults { loss: 0.03, duplicate: 0.01, jitter: Time::from_us(10), ..Faults::default() };
        match seed {
            0 => job.setup.setup.engine = Engine::default(),
            1 => (job.setup.mode, faults) = (Mode::Rc, Faults { loss: 0.002, ..Faults::default() }),
            _ => {}
        }
        job.setup.setup.paths.iter_mut().for_each(|path| path.faults = faults);
        let outcome = job.run(&choices).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(outcome.profiles.concat().len(), 4 * if seed == 0 { 12 } else { 150 });
    }
}

#[test]
fn only_a_copy_frees_a_sender_whose_receiver_is_late_and_only_while_there_is_room() {
    let late = Step::Compute(Time::from_us(2000));
    for (length, frees) in [(1000, [true, false, false, false, true]), (9 << 20, [false; 5])] {
        let job = job(&[&[Step::Send(message(1, length))], &[late, Step::Receive(message(0, length))]]);
        let is_free = |protocol| job.run(&job.always(protocol)).unwrap().finished[0] < Time::from_us(2000);
        assert_eq!(Protocol::ALL.map(is_free), frees);
    }
}

#[test]
fn message_that_does_not_fit_fails_its_receive_and_a_longer_buffer_is_fine() {
    for protocol in Protocol::ALL {
        let run = |room| {
            let job = job(&[&[Step::Send(message(1, 5000))], &[Step::Receive(message(0, room))]]);
            job.run(&job.always(protocol)).map(drop).map_err(|error| error.to_string())
        };
        assert_eq!(run(5001), Ok(()));
        assert_eq!(run(4999).unwrap_err(), "a message of 5000 bytes does not fit a receive of 4999");
    }
}

#[test]
fn scripts_that_cannot_end_are_told_so() {
    let error = |scripts: &[&[Step]]| job(scripts).run(&[]).unwrap_err().to_string();
    assert!(error(&[&[Step::Send(message(2, 1))], &[]]).contains("no other of the 2"));
    assert!(error(&[&[Step::Receive(message(1, 1))], &[]]).contains("wait for each other"));
}
