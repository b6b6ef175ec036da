//! The driver on a real engine, with stored bytes in place of the oracle.

use plait_driver::{
    Access, Completion, Cq, DmaMemory, Driver, Memory, Mtu, Psn, Qp, QpConfig, Queue, Region, Request,
    Settings, Sizes, Status,
};
use plait_testbench::{Failure, Host, Rig};

use crate::harness::{Done, on_rig, setup};

const LEN: usize = 6000;
const READ: Access = Access { local_read: true, remote_write: false };
const WRITE: Access = Access { local_read: false, remote_write: true };

/// A host with one QP and one buffer.
struct Node {
    host: Host,
    driver: Driver<Host>,
    cq: Cq,
    qp: Qp,
    memory: Memory,
}

impl Node {
    fn open(rig: &Rig, nic: usize, nonce: u32) -> Result<Self, Failure> {
        let (mut host, mut driver) = (rig.host(nic), Driver::open(rig.host(nic), Rig::address(nic), nonce)?);
        let cq = driver.create_cq(8)?;
        let qp = driver.create_qp(QpConfig {
            send_cq: cq,
            receive_cq: cq,
            send_depth: 4,
            receive_depth: 4,
            first_psn: Psn::new(nonce),
        })?;
        let memory = Memory { start: 0x7000, bus_address: host.allocate(LEN).unwrap(), len: LEN as u64 };
        host.store(memory.bus_address, &contents(nic));
        Ok(Self { host, driver, cq, qp, memory })
    }

    fn register(&mut self, access: Access) -> Result<Region, Failure> {
        Ok(self.driver.register(self.memory, access)?)
    }

    fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; LEN];
        self.host.load(self.memory.bus_address, &mut bytes);
        bytes
    }

    fn wait(&mut self, rig: &Rig) -> Result<Completion, Failure> {
        for _ in 0..200 {
            match self.driver.poll(self.cq)? {
                Some(completion) => return Ok(completion),
                None => rig.run_for(50)?,
            }
        }
        panic!("nothing completed");
    }
}

fn contents(nic: usize) -> Vec<u8> {
    (0..LEN).map(|at| (at % 251 + nic) as u8).collect()
}

fn connect(a: &mut Node, b: &mut Node) -> Done {
    let settings = Settings::for_path(Mtu::MAX, 100_000_000_000, 1500, 550);
    a.driver.connect(a.qp, &b.driver.endpoint(b.qp)?, &settings)?;
    Ok(b.driver.connect(b.qp, &a.driver.endpoint(a.qp)?, &settings)?)
}

#[test]
fn sizes_are_those_that_the_engine_was_built_with() {
    on_rig(&setup(), |rig| {
        let Sizes { qps, bitmap, slots, .. } = Node::open(rig, 0, 0)?.driver.sizes();
        assert_eq!((qps, bitmap, slots), (1024, 256, 16));
        Ok(())
    });
}

#[test]
fn bytes_and_immediate_arrive_and_do_so_again_under_new_drivers() {
    on_rig(&setup(), |rig| {
        for nonce in [5, u32::MAX] {
            let (mut a, mut b) = (Node::open(rig, 0, nonce)?, Node::open(rig, 1, nonce)?);
            let (local, remote) = (a.register(READ)?.at(3), b.register(WRITE)?.at(70));
            b.driver.post_receives(b.qp, &[22])?;
            connect(&mut a, &mut b)?;
            a.driver.post(a.qp, Request { id: 11, local, remote, length: 5001, immediate: Some(0xfeed) })?;

            let sent = Completion {
                id: 11,
                qp: a.qp,
                queue: Queue::Send,
                status: Status::Ok,
                length: 5001,
                immediate: None,
            };
            assert_eq!(
                b.wait(rig)?,
                Completion { id: 22, qp: b.qp, queue: Queue::Receive, immediate: Some(0xfeed), ..sent }
            );
            assert_eq!(b.bytes(), [&contents(1)[..70], &contents(0)[3..5004], &contents(1)[5071..]].concat());
            assert_eq!(a.wait(rig)?, sent);
            a.driver.close()?;
            b.driver.close()?;
        }
        Ok(())
    });
}

#[test]
fn region_allows_only_the_access_that_it_was_given() {
    for (source, sink, status) in [(WRITE, WRITE, Status::LocalAccess), (READ, READ, Status::RemoteAccess)] {
        on_rig(&setup(), |rig| {
            let (mut a, mut b) = (Node::open(rig, 0, 1)?, Node::open(rig, 1, 2)?);
            let (local, remote) = (a.register(source)?.at(0), b.register(sink)?.at(0));
            connect(&mut a, &mut b)?;
            a.driver.post(a.qp, Request { local, remote, length: 100, ..Request::default() })?;
            assert_eq!((a.wait(rig)?.status, b.bytes()), (status, contents(1)));
            Ok(())
        });
    }
}

#[test]
fn key_dies_with_its_region_though_the_number_is_reused() {
    on_rig(&setup(), |rig| {
        let (mut a, mut b) = (Node::open(rig, 0, 1)?, Node::open(rig, 1, 2)?);
        let (local, old) = (a.register(READ)?.at(0), b.register(WRITE)?);
        b.driver.deregister(old)?;
        let regions =
            (0..b.driver.sizes().regions).map(|_| b.register(WRITE)).collect::<Result<Vec<_>, _>>()?;
        connect(&mut a, &mut b)?;
        for (region, status) in [
            (regions[regions.len() - 1], Status::Ok),
            (regions[regions.len() - 2], Status::Ok),
            (old, Status::RemoteAccess),
        ] {
            a.driver
                .post(a.qp, Request { local, remote: region.at(0), length: 100, ..Request::default() })?;
            assert_eq!(a.wait(rig)?.status, status);
        }
        Ok(())
    });
}
