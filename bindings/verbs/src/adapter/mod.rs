//! One process's device: the objects of libibverbs, over a driver.

mod completions;
mod events;
mod post;
mod qps;
mod queries;
mod regions;
mod states;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::os::fd::OwnedFd;
use std::rc::Rc;

use plait_driver::{Counter, Driver};
use plait_testbench::{Failure, Lan, LanHost, LanSetup};
use plait_wire::QpId;
use rustix::io::Errno;

use self::completions::Cq;
use self::events::Events;
pub use self::qps::{Name, Parting, Qp};
use self::regions::{Mr, Pd};
use crate::Tally;
use crate::abi::{CONTEXT_TAIL, ContextTail};
use crate::calls::Call;
use crate::process::Process;

/// All QPs complete in one queue of the engine, which is emptied as soon as it is written.
const ENGINE_CQ_ENTRIES: usize = (1 << 15) - 1;
const HASTE: u16 = 64;

/// The address of an object in its process.
pub type Handle = u64;

/// Why a verb fails.
pub enum Refusal {
    Errno(Errno),
    /// A check of the simulation has failed, and nothing can go on.
    Broken(Failure),
}

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Broken(failure)
    }
}

impl From<plait_driver::Error> for Refusal {
    fn from(error: plait_driver::Error) -> Self {
        use plait_driver::Error::*;
        match error {
            Bus(_) | Busy(_) | BadCompletion(_) => Self::Broken(error.into()),
            Exhausted(_) | NoMemory(_) | QueueFull { .. } => Errno::NOMEM.into(),
            _ => Errno::INVAL.into(),
        }
    }
}

/// A verb's result, with what it shows of the program.
pub enum Answer {
    Plain(u64),
    /// The program is at work, and will soon call again.
    Working(u64),
    /// The program will now wait.
    Waiting(u64),
    /// It polls, and there is nothing that it has not seen.
    Nothing,
}

pub struct Adapter {
    pub nic: usize,
    pub process: Rc<Process>,
    /// For the QPs that connect from now on.
    pub setup: LanSetup,
    /// Requests that the engine has not completed.
    pub outstanding: usize,
    /// Counts the completions that the program has been given.
    pub news: u64,
    /// For the user.
    pub notes: Vec<String>,
    pub qps: BTreeMap<Handle, Qp>,
    driver: Driver<LanHost>,
    host: LanHost,
    lan: Lan,
    tally: Rc<RefCell<Tally>>,
    engine_cq: plait_driver::Cq,
    is_hasty: bool,
    handles: HashMap<QpId, Handle>,
    /// Of the contexts, and of the completion channels.
    events: BTreeMap<Handle, Events>,
    pds: BTreeMap<Handle, Pd>,
    mrs: BTreeMap<Handle, Mr>,
    cqs: BTreeMap<Handle, Cq>,
}

fn require(holds: bool, otherwise: Errno) -> Result<(), Errno> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn find<T>(objects: &mut BTreeMap<Handle, T>, handle: Handle) -> Result<&mut T, Errno> {
    objects.get_mut(&handle).ok_or(Errno::INVAL)
}

fn those<T>(objects: &BTreeMap<Handle, T>, is_wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
    objects.iter().filter(|(_, object)| is_wanted(object)).map(|(&handle, _)| handle).collect()
}

impl Adapter {
    /// Takes over a NIC that has just been plugged in.
    pub fn new(
        (lan, nic, host): (Lan, usize, LanHost),
        nonce: u32,
        setup: LanSetup,
        process: Process,
        tally: Rc<RefCell<Tally>>,
    ) -> Result<Self, Failure> {
        let mut driver = Driver::open(host.clone(), Lan::address(nic), nonce)?;
        tally.borrow_mut().nics += 1;
        Ok(Self {
            nic,
            process: Rc::new(process),
            setup,
            outstanding: 0,
            news: 0,
            notes: Vec::new(),
            qps: BTreeMap::new(),
            engine_cq: driver.create_guarded_cq(ENGINE_CQ_ENTRIES)?,
            is_hasty: false,
            driver,
            host,
            lan,
            tally,
            handles: HashMap::new(),
            events: BTreeMap::new(),
            pds: BTreeMap::new(),
            mrs: BTreeMap::new(),
            cqs: BTreeMap::new(),
        })
    }

    pub fn call(
        &mut self,
        call: Call,
        arguments: [u64; 6],
        file: Option<OwnedFd>,
    ) -> Result<Answer, Refusal> {
        let ([a, b, c, d, e, f], file) = (arguments, file.ok_or(Errno::MFILE));
        match call {
            Call::Join | Call::Attach => Err(Errno::INVAL.into()),
            Call::Leave => Ok(()),
            Call::Guid => return Ok(Answer::Plain(u64::from_be_bytes(self.guid()))),
            Call::Open => self.open(a, file?, c as i32),
            Call::Close => return self.close(a).map(Answer::Plain),
            Call::QueryDevice => self.query_device(a, b),
            Call::QueryPort => self.query_port(a, b, c),
            Call::QueryGid => self.query_gid(a, b, c, d, e),
            Call::QueryPkey => self.query_pkey(a, b, c, d),
            Call::AllocPd => self.alloc_pd(a, b),
            Call::DeallocPd => self.dealloc_pd(a),
            Call::RegMr => self.reg_mr(a, b, [c, d, e], f as u32, file?),
            Call::DeregMr => self.dereg_mr(a),
            Call::CreateChannel => self.create_channel(a, b, file?, c as i32),
            Call::DestroyChannel => return self.destroy_channel(a).map(Answer::Plain),
            Call::AwaitEvent => return self.await_event(a),
            Call::TakeEvent => return self.take_event(a, [b, c]),
            Call::CreateCq => self.create_cq(a, b, c, d, e, f),
            Call::ResizeCq => self.resize_cq(a, b),
            Call::DestroyCq => self.destroy_cq(a),
            Call::PollCq => return self.poll_cq(a, b as usize, c),
            Call::NotifyCq => self.notify_cq(a, b != 0),
            Call::CreateQp => self.create_qp(a, b, c),
            Call::ModifyQp => self.modify_qp(a, b, c as u32),
            Call::QueryQp => self.query_qp(a, b, c),
            Call::DestroyQp => self.destroy_qp(a),
            Call::PostSend => return self.post_send(a, b, c).map(|()| Answer::Working(0)),
            Call::PostRecv => return self.post_recv(a, b, c).map(|()| Answer::Working(0)),
        }
        .map(|()| Answer::Plain(0))
    }

    /// Has the engine's timers run faster than the clock, until the next request.
    pub fn set_haste(&mut self, is_hasty: bool) -> Result<(), Failure> {
        if std::mem::replace(&mut self.is_hasty, is_hasty) != is_hasty {
            self.driver.set_clock_step(if is_hasty { HASTE } else { 1 } << u8::BITS)?;
        }
        Ok(())
    }

    /// Cuts the NIC off, and adds its counters to the tally.
    pub fn retire(mut self) -> Result<(), Failure> {
        self.host.crash();
        self.process.is_leaving.set(true);
        let mut tally = self.tally.borrow_mut();
        tally.arrived_bytes += self.process.arrived.get();
        tally.data_packets += u64::from(self.driver.counter(Counter::TxData)?);
        tally.retransmits += u64::from(self.driver.counter(Counter::TxResends)?);
        tally.timeouts += u64::from(self.driver.counter(Counter::Timeouts)?);
        Ok(())
    }

    fn check_context(&self, context: Handle) -> Result<(), Errno> {
        require(self.events.get(&context).is_some_and(|events| events.context == context), Errno::INVAL)
    }

    fn open(&mut self, context: Handle, file: OwnedFd, async_fd: i32) -> Result<(), Refusal> {
        let tail = ContextTail { cmd_fd: -1, async_fd, num_comp_vectors: 1 };
        self.process.put(context.wrapping_add(CONTEXT_TAIL), &tail)?;
        self.events.insert(context, Events::new(context, file, async_fd));
        Ok(())
    }

    /// Destroys what the context still has, as a kernel does. Returns the program's number for its eventfd.
    fn close(&mut self, context: Handle) -> Result<u64, Refusal> {
        self.check_context(context)?;
        those(&self.qps, |qp| qp.context == context).into_iter().try_for_each(|qp| self.destroy_qp(qp))?;
        those(&self.mrs, |mr| mr.context == context).into_iter().try_for_each(|mr| self.dereg_mr(mr))?;
        self.cqs.retain(|_, cq| cq.context != context);
        self.pds.retain(|_, pd| pd.context != context);
        let number = find(&mut self.events, context)?.number;
        self.events.retain(|_, events| events.context != context);
        Ok(number as u64)
    }
}
