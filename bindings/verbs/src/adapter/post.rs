//! `ibv_post_send` and `ibv_post_recv`.

use plait_driver::{Action, DmaMemory, Location, Queue, Segment, Work};
use plait_wire::MAX_MESSAGE;
use plait_wire::host::SEGMENTS;
use rustix::io::Errno;

use super::{Adapter, Handle, Refusal, find, require};
use crate::abi::{self, SendFlags, SendWr, Sge, WrHead, state};
use crate::process::Process;

/// A request that has been checked.
struct Request {
    wr: SendWr,
    action: Action,
    flags: SendFlags,
    segments: Vec<Segment>,
}

impl Request {
    fn work(&self) -> Work<'_> {
        let SendWr { head: WrHead { wr_id: id, .. }, remote_addr: address, compare_add, swap, .. } = self.wr;
        let (remote, word) =
            (Location { address, key: compare_add as u32 }, Location { address, key: self.wr.atomic_rkey });
        let result = || Location { address: self.segments[0].address, key: self.segments[0].key };
        let work = match self.action {
            Action::Write | Action::WriteImmediate => Work::write(id, &self.segments, remote),
            Action::Read => Work::read(id, &self.segments, remote),
            Action::CompareSwap => Work::compare_swap(id, result(), word, compare_add, swap),
            Action::FetchAdd => Work::fetch_add(id, result(), word, compare_add),
            _ => Work::send(id, &self.segments),
        };
        let work = if self.action.has_immediate() {
            work.immediate(u32::from_be_bytes(self.wr.imm_data))
        } else {
            work
        };
        if self.flags.contains(SendFlags::FENCE) { work.fenced() } else { work }
    }
}

/// The segments that are not empty.
fn segments(process: &Process, head: WrHead) -> Result<Vec<Segment>, Errno> {
    let mut room = [Sge::default(); SEGMENTS];
    let list = room.get_mut(..head.num_sge as usize).ok_or(Errno::INVAL)?;
    process.fill(head.sg_list, list)?;
    require(list.iter().map(|sge| u64::from(sge.length)).sum::<u64>() <= MAX_MESSAGE.into(), Errno::INVAL)?;
    let segment = |&Sge { addr, length, lkey }: &Sge| Segment { address: addr, length, key: lkey };
    Ok(list.iter().filter(|sge| sge.length > 0).map(segment).collect())
}

impl Adapter {
    pub(super) fn post_send(&mut self, handle: Handle, first: u64, bad: u64) -> Result<(), Refusal> {
        self.set_haste(false)?;
        let (requests, refused) = self.walk(first, bad, |this, address, _| {
            this.read_request(handle, address).map(|request| (request.wr.head.next, request))
        });
        if let Some(qp) = self.qps.get_mut(&handle).filter(|_| !requests.is_empty()) {
            self.driver.submit(qp.own, &Vec::from_iter(requests.iter().map(Request::work)))?;
            for Request { flags, .. } in &requests {
                let is_signalled = flags.contains(SendFlags::SIGNALED) || qp.initial.sq_sig_all != 0;
                qp.requests.push_back((is_signalled, self.lan.cycle()));
            }
            self.outstanding += requests.len();
        }
        Ok(refused?)
    }

    pub(super) fn post_recv(&mut self, handle: Handle, first: u64, bad: u64) -> Result<(), Refusal> {
        let (receives, refused) = self.walk(first, bad, |this, address, earlier| {
            let qp = find(&mut this.qps, handle)?;
            require(qp.attributes.qp_state != state::RESET, Errno::INVAL)?;
            require(this.driver.room(qp.own, Queue::Receive).is_ok_and(|room| room > earlier), Errno::NOMEM)?;
            let head: WrHead = this.process.get(address)?;
            Ok((head.next, (head.wr_id, segments(&this.process, head)?)))
        });
        if let Some(qp) = self.qps.get(&handle).filter(|_| !receives.is_empty()) {
            let buffers = Vec::from_iter(receives.iter().map(|(id, segments)| (*id, segments.as_slice())));
            self.driver.post_buffers(qp.own, &buffers)?;
        }
        Ok(refused?)
    }

    /// Reads a linked list, up to the first item that is refused, whose address goes to `bad`. `read` is given
    /// an address and the number of items so far, and gives the next address too.
    fn walk<T>(
        &mut self,
        mut address: u64,
        bad: u64,
        read: impl Fn(&mut Self, u64, usize) -> Result<(u64, T), Errno>,
    ) -> (Vec<T>, Result<(), Errno>) {
        let mut items = Vec::new();
        while address != 0 {
            match read(self, address, items.len()) {
                Ok((next, item)) => {
                    items.push(item);
                    address = next;
                }
                Err(errno) => {
                    self.process.put(bad, &address).ok();
                    return (items, Err(errno));
                }
            }
        }
        (items, Ok(()))
    }

    /// Checks a request, and takes its place in the queue.
    fn read_request(&mut self, handle: Handle, address: u64) -> Result<Request, Errno> {
        let qp = find(&mut self.qps, handle)?;
        let cap = qp.initial.cap;
        require(matches!(qp.attributes.qp_state, state::RTS | state::ERR), Errno::INVAL)?;
        require(qp.places_taken < cap.max_send_wr, Errno::NOMEM)?;
        let wr: SendWr = self.process.get(address)?;
        let action = abi::action(wr.head.opcode).ok_or(Errno::OPNOTSUPP)?;
        let (flags, mut segments) =
            (SendFlags::from_bits_truncate(wr.send_flags), segments(&self.process, wr.head)?);
        let is_atomic = matches!(action, Action::CompareSwap | Action::FetchAdd);
        require(!is_atomic || matches!(segments[..], [Segment { length: 8.., .. }]), Errno::INVAL)?;

        // Other NICs too ignore the flag on what has no payload to send.
        if flags.contains(SendFlags::INLINE) && !is_atomic && action != Action::Read && !segments.is_empty() {
            let length = segments.iter().map(|segment| segment.length).sum();
            let slots = qp.inline.filter(|_| length <= cap.max_inline_data).ok_or(Errno::INVAL)?;
            let offset = qp.posted % u64::from(cap.max_send_wr) * u64::from(cap.max_inline_data);
            let mut copied = 0;
            for Segment { address, length, .. } in
                std::mem::replace(&mut segments, vec![slots.region.segment(offset, length)])
            {
                let mut bytes = vec![0; length as usize];
                self.process.fill::<[u8]>(address, &mut bytes)?;
                self.host.store(slots.bus_address + offset + copied, &bytes);
                copied += u64::from(length);
            }
        }
        qp.places_taken += 1;
        qp.posted += 1;
        Ok(Request { wr, action, flags, segments })
    }
}
