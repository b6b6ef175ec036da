//! Parallel jobs that work in rounds, with a barrier after each.

use plait_fabric::Time;
use plait_fabric::sim::{Flow, Start, Trigger, Workload};
use rand::Rng;
use rand::seq::SliceRandom;

use super::{Host, check_count};
use crate::Error;

/// The flows of job `j` in round `r` activate trigger `j * rounds + r`, which releases the next round.
pub(super) fn jobs(
    mut hosts: Vec<Host>,
    [ranks, rounds, gathering]: [u32; 3],
    size: u64,
    rng: &mut impl Rng,
) -> Result<Workload, Error> {
    let (ranks, all) = (ranks as usize, hosts.len());
    if !(2..=all).contains(&ranks) || rounds == 0 {
        return Err(Error::Request(format!(
            "a job among {all} hosts has from 2 to {all} ranks, and a round"
        )));
    } else if gathering as usize > all / ranks {
        return Err(Error::Request(format!("there are {} jobs, so {gathering} cannot gather", all / ranks)));
    }
    check_count(all as f64 * f64::from(rounds))?;
    hosts.shuffle(rng);
    let mut workload = Workload::default();
    for (job, members) in (0..).zip(hosts.chunks_exact(ranks)) {
        for round in 0..rounds {
            let (barrier, shift) = (job * rounds + round, rng.random_range(1..ranks));
            let target = |rank: usize| if job < gathering { 0 } else { (rank + shift) % ranks };
            let start = if round == 0 { Start::At(Time::ZERO) } else { Start::Trigger(barrier - 1) };
            let senders = (0..ranks).filter(|&rank| target(rank) != rank);
            workload.triggers.push(Trigger::Barrier(senders.clone().count() as u32));
            workload.flows.extend(senders.map(|rank| Flow {
                start,
                on_sent: Some(barrier),
                ..Flow::new(members[rank].node, members[target(rank)].node, size, Time::ZERO)
            }));
        }
    }
    Ok(workload)
}
