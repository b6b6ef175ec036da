//! Making and breaking connections.

use plait_driver::{Mode, QpConfig, QpProfile, Settings};
use plait_wire::Psn;

use super::System;
use super::station::Station;
use crate::oracle::Stream;
use crate::{End, Failure, Op, QpOptions};

impl System {
    /// Makes a QP on each NIC and connects them. Returns NIC 0's end first.
    pub fn connect(&mut self, options: &QpOptions) -> Result<[End; 2], Failure> {
        self.connect_for(options, [Op::Write; 2], Mode::Multipath)
    }

    /// The same in either mode, with what each NIC's messages do.
    pub(crate) fn connect_for(
        &mut self,
        options: &QpOptions,
        ops: [Op; 2],
        mode: Mode,
    ) -> Result<[End; 2], Failure> {
        let ends = [0, 1].map(|nic| End(self.qps.len() + nic));
        let drawn = options.draw(&self.paths, &mut self.connection_rng)?;
        for (end, (_, first_psn)) in ends.into_iter().zip(drawn) {
            let Station { driver, cqs: [send_cq, receive_cq], .. } = &mut self.stations[end.nic()];
            let (send_cq, receive_cq, depth) = (*send_cq, *receive_cq, options.depth);
            let config = QpConfig { send_cq, receive_cq, send_depth: depth, receive_depth: depth, first_psn };
            let qp = driver.create_qp_with(config, QpProfile::of(mode))?;
            self.qps.push(qp);
            self.streams.push(Stream::of(ops[end.nic()]));
            self.ends.insert(qp, end);
        }
        self.join(ends, drawn).map(|()| ends)
    }

    /// Makes and destroys this many QPs on each NIC. The driver gives their numbers out again last.
    pub(crate) fn skip_qps(&mut self, count: usize) -> Result<(), Failure> {
        for Station { driver, cqs: [send_cq, receive_cq], .. } in &mut self.stations {
            let (send_cq, receive_cq, first_psn) = (*send_cq, *receive_cq, Psn::new(0));
            let config = QpConfig { send_cq, receive_cq, send_depth: 1, receive_depth: 0, first_psn };
            (0..count).try_for_each(|_| driver.create_qp(config).and_then(|qp| driver.destroy_qp(qp)))?;
        }
        Ok(())
    }

    /// Resets both QPs of a connection and connects them again. They keep their depth.
    pub fn reconnect(&mut self, end: End, options: &QpOptions) -> Result<(), Failure> {
        let (ends, drawn) = ([end, end.peer()], options.draw(&self.paths, &mut self.connection_rng)?);
        for (end, (_, first_psn)) in ends.into_iter().zip(drawn) {
            self.stations[end.nic()].driver.reset_qp(self.qps[end.0], first_psn)?;
            self.seal(end);
        }
        self.poll()?;
        ends.into_iter().for_each(|end| self.streams[end.0].restart());
        self.join(ends, drawn)
    }

    /// Destroys the QP at one end. From then on its rings are unmapped, and nothing sent to it may land.
    pub fn destroy(&mut self, end: End) -> Result<(), Failure> {
        self.stations[end.nic()].driver.destroy_qp(self.qps[end.0])?;
        self.seal(end);
        self.poll().map(drop)
    }

    /// Flushes the QP at one end. From then on nothing sent to it may land.
    pub(crate) fn flush(&mut self, end: End) -> Result<(), Failure> {
        self.stations[end.nic()].driver.flush_qp(self.qps[end.0])?;
        self.seal(end);
        Ok(())
    }

    /// Resets a NIC for one cycle, as a crash of its host would: all its memory is unmapped, its work is
    /// forgotten, and a new driver starts.
    pub fn reboot(&mut self, nic: usize) -> Result<(), Failure> {
        self.poll()?;
        self.rig.reset(nic);
        self.rig.memory(nic).unmap_all();
        for end in (nic..self.qps.len()).step_by(2).map(End) {
            self.streams[end.0].lose_requests();
            self.streams[end.peer().0].lose_receives();
        }
        self.rig.run_for(1)?;
        self.stations[nic] = Station::boot(&self.rig, nic, self.cqs, &mut self.rng)?;
        Ok(())
    }

    fn join(&mut self, ends: [End; 2], drawn: [(Settings, Psn); 2]) -> Result<(), Failure> {
        for (end, (settings, _)) in ends.into_iter().zip(drawn) {
            let peer = self.stations[end.peer().nic()].driver.endpoint(self.qp(end.peer()))?;
            self.stations[end.nic()].driver.connect(self.qps[end.0], &peer, &settings)?;
            self.watchdog.allow_for(&settings);
        }
        Ok(())
    }

    fn seal(&mut self, receiver: End) {
        for sender in [receiver, receiver.peer()] {
            let stream = &self.streams[sender.0];
            if stream.op.destination(sender) == receiver {
                stream.seal(&mut self.rig.memory(receiver.nic()).ledger);
            }
        }
    }
}
