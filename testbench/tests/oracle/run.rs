//! Plays a case on two NICs, as their software would, and writes down its history.
//!
//! As soon as a completion is polled, software loads all that it promises. Then it scrambles the buffers that
//! have come back, unless other work is using them, so that a late read or a second write shows.

use std::ops::Range;

use plait_testbench::{Failure, Rig};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::case::{Case, Draft, Step};
use crate::harness::{Done, dead_path};
use crate::judge::{Buffer, Completion, End, Event, History, Queue, Request, Status, Verb};
use crate::lanes::{Lane, Lanes, Places, places};
use crate::layout::{HALF, Layout, Placed};
use crate::station::Station;

/// Cycles between polls.
const POLL: u64 = 4;
/// Cycles in which the last frames and DMAs end.
const SETTLING: u64 = 2500;
/// Cycles without a completion after which the engines are taken to hang.
const PATIENCE: u64 = 1_000_000;

pub struct Run<'a> {
    pub stations: [Station; 2],
    pub history: History,
    rig: &'a Rig,
    case: &'a Case,
    layout: Layout,
    lanes: Vec<Lanes>,
    last_completion: u64,
}

impl<'a> Run<'a> {
    pub fn new(rig: &'a Rig, case: &'a Case) -> Result<Self, Failure> {
        let mut seeds = Pcg64Mcg::seed_from_u64(case.setup.seed);
        let mut boot = |host| Station::boot(rig, host, case, Pcg64Mcg::from_rng(&mut seeds));
        let mut stations = [boot(0)?, boot(1)?];
        for (index, connection) in case.connections.iter().enumerate() {
            for host in 0..2 {
                let peer = stations[1 - host].driver.endpoint(stations[1 - host].qps[index].0)?;
                let settings = case.settings(connection, 2 * index + host);
                stations[host].driver.connect(stations[host].qps[index].0, &peer, &settings)?;
            }
        }
        // The time of a path's death counts from here.
        rig.lay_paths(&case.setup.paths);
        let history = History {
            modes: case.connections.iter().map(|connection| connection.mode).collect(),
            hazards: case.hazards(),
            memory: stations.each_mut().map(|station| station.arena.scramble(0..2 * HALF)),
            events: Vec::new(),
        };
        let lanes = history.ends().map(|_| Lanes { requests: Lane::new(), receives: Lane::new() }).collect();
        Ok(Self { stations, history, rig, case, layout: Layout::new(seeds), lanes, last_completion: 0 })
    }

    pub fn play(&mut self) -> Done {
        self.case.steps.iter().try_for_each(|step| self.take(step))?;
        self.drain()?;
        // Any receive still to be posted is for a message that has failed.
        self.lanes.iter_mut().for_each(|lanes| lanes.receives.waiting.clear());
        self.wait(SETTLING)?;
        self.history.events.push(Event::Teardown);
        for Station { driver, qps, .. } in &mut self.stations {
            qps.iter().try_for_each(|(qp, _)| driver.destroy_qp(*qp))?;
        }
        self.poll()?;
        (0..2).for_each(|host| self.load(host, 0..2 * HALF));
        Ok(())
    }

    fn take(&mut self, step: &Step) -> Done {
        match *step {
            Step::Post(end, ref drafts) => self.queue(End(end % self.lanes.len()), drafts),
            Step::Wait(cycles) => self.wait(cycles)?,
            Step::Drain => self.drain()?,
            Step::Outage(cycles) => {
                self.rig.lay_paths(&[dead_path()]);
                self.wait(cycles)?;
                self.rig.lay_paths(&self.case.setup.paths);
            }
            Step::PauseWrites { host, cycles } => self.rig.pause_writes(host, cycles),
            Step::FailDma { host, transfer, spared } => self.rig.fail_dma(host, transfer, spared),
        }
        self.post()
    }

    fn queue(&mut self, end: End, drafts: &[Draft]) {
        let connection = &self.case.connections[end.connection()];
        for (draft, copy) in drafts.iter().flat_map(|draft| (0..draft.copies).map(move |copy| (draft, copy)))
        {
            let Placed { mut request, receive } = self.layout.place(end, connection, draft);
            request.fenced &= copy == 0;
            let lateness = if copy == 0 { draft.lateness } else { 0 };
            self.lanes[end.0].requests.waiting.push_back((0, (request, draft.informed)));
            self.lanes[end.peer().0].receives.waiting.extend(receive.map(|it| (lateness, it)));
        }
    }

    fn wait(&mut self, cycles: u64) -> Done {
        let until = self.rig.cycle() + cycles;
        while self.rig.cycle() < until {
            self.rig.run_for(POLL)?;
            self.poll()?;
            self.post()?;
        }
        Ok(())
    }

    fn drain(&mut self) -> Done {
        let is_busy =
            |Lanes { requests, .. }: &Lanes| !requests.waiting.is_empty() || !requests.open().is_empty();
        // An unsignalled request shows only in a later completion, so an empty WRITE follows it.
        for end in self.history.ends() {
            let lane = &mut self.lanes[end.0].requests;
            if lane
                .waiting
                .back()
                .map(|(_, last)| last)
                .or(lane.open().last())
                .is_some_and(|(it, _)| !it.signalled)
            {
                lane.waiting.push_back((0, (Request::of(Verb::Write, Vec::new(), Buffer::default()), false)));
            }
        }
        while let Some(end) = self.lanes.iter().position(is_busy) {
            self.wait(POLL)?;
            if self.rig.cycle() > self.last_completion + PATIENCE {
                let reason = format!("end {end} waits at request {}", self.lanes[end].requests.completed);
                return Err(Failure::Stuck { cycle: self.rig.cycle(), reason });
            }
        }
        Ok(())
    }

    fn post(&mut self) -> Done {
        self.history.ends().try_for_each(|end| self.post_receives(end))?;
        self.history.ends().try_for_each(|end| self.post_requests(end))
    }

    fn post_receives(&mut self, end: End) -> Done {
        let (lane, depth) = (&mut self.lanes[end.0].receives, self.case.connections[end.connection()].depth);
        while let Some(buffers) = lane.next(self.rig.cycle(), depth) {
            self.stations[end.host()].post_receive(end, lane.posted.len(), &buffers)?;
            self.history.events.push(Event::Receive(end, buffers.clone()));
            lane.posted.push(buffers);
        }
        Ok(())
    }

    fn post_requests(&mut self, end: End) -> Done {
        let (lane, depth) = (&mut self.lanes[end.0].requests, self.case.connections[end.connection()].depth);
        let [here, there] = self.stations.get_disjoint_mut([end.host(), end.peer().host()]).unwrap();
        let first = lane.posted.len();
        while let Some((mut request, is_informed)) = lane.next(self.rig.cycle(), depth) {
            // A queue full of unsignalled requests would never move.
            request.signalled |= (lane.posted.len() + 1).is_multiple_of(depth);
            if is_informed && request.verb == Verb::CompareSwap {
                request.compare =
                    u64::from_le_bytes(there.arena.load(request.remote.span()).try_into().unwrap());
            }
            self.history.events.push(Event::Request(end, request.clone()));
            lane.posted.push((request, is_informed));
        }
        let batch = Vec::from_iter(lane.posted[first..].iter().map(|(request, _)| request.clone()));
        Ok(if batch.is_empty() { Ok(()) } else { here.submit(there, end, first, &batch) }?)
    }

    fn poll(&mut self) -> Done {
        for host in 0..2 {
            while let Some((end, completion)) = self.stations[host].poll()? {
                self.last_completion = self.rig.cycle();
                self.history.events.push(Event::Completion(end, completion));
                let (returned, promised) = self.retire(end, completion);
                returned.iter().chain(&promised).for_each(|(host, span)| self.load(*host, span.clone()));
                returned.into_iter().for_each(|(host, span)| self.scramble(host, span));
            }
        }
        Ok(())
    }

    /// Marks work as complete. Returns the buffers that have come back, and the others that it speaks for.
    fn retire(&mut self, end: End, Completion { queue, index, status, .. }: Completion) -> (Places, Places) {
        let [own, peer] = self.lanes.get_disjoint_mut([end.0, end.peer().0]).unwrap();
        let (mut returned, mut promised) = (Places::new(), Places::new());
        if queue == Queue::Requests {
            let lane = &mut own.requests;
            for (request, _) in &lane.posted[std::mem::replace(&mut lane.completed, index + 1)..=index] {
                returned.extend(places(end, &request.local));
                let is_ours = status == Status::Ok && request.verb == Verb::Write;
                if is_ours { &mut returned } else { &mut promised }
                    .extend(places(end.peer(), &[request.remote]));
                if request.verb == Verb::Send {
                    promised
                        .extend(peer.receives.open().iter().take(2).flat_map(|it| places(end.peer(), it)));
                }
            }
        } else {
            own.receives.completed = index + 1;
            returned.extend(places(end, &own.receives.posted[index]));
            let open = peer.requests.open().iter().filter(|(request, _)| request.verb != Verb::Read);
            promised.extend(open.flat_map(|(request, _)| places(end, &[request.remote])));
        }
        (returned, promised)
    }

    fn load(&mut self, host: usize, span: Range<usize>) {
        let (start, bytes) = (span.start, self.stations[host].arena.load(span));
        self.history.events.push(Event::Load { host, start, bytes });
    }

    fn scramble(&mut self, host: usize, span: Range<usize>) {
        let in_use = self.history.ends().zip(&self.lanes).flat_map(|(end, lanes)| {
            let requests = lanes.requests.open().iter();
            let requests =
                requests.flat_map(move |(it, _)| [places(end, &it.local), places(end.peer(), &[it.remote])]);
            requests.chain(lanes.receives.open().iter().map(move |buffers| places(end, buffers))).flatten()
        });
        if !{ in_use }.any(|(on, used)| on == host && used.start < span.end && span.start < used.end) {
            let (start, bytes) = (span.start, self.stations[host].arena.scramble(span));
            self.history.events.push(Event::Store { host, start, bytes });
        }
    }
}
