//! What needs both ends of a connection.

use plait_testbench::Failure;

use super::Hub;
use crate::adapter::{Handle, Name, Parting, Qp, Refusal};

/// A host's number as a caller, and one of its QPs.
type End = (u64, Handle);

/// What the hub asks of an adapter by itself is nobody's to refuse.
pub fn unless_broken(result: Result<(), Refusal>) -> Result<(), Failure> {
    match result {
        Err(Refusal::Broken(failure)) => Err(failure),
        Err(Refusal::Errno(_)) | Ok(()) => Ok(()),
    }
}

impl Hub {
    pub(super) fn has_connections(&self) -> bool {
        self.all_qps().any(|(_, qp)| qp.is_connected())
    }

    /// Whether the peer of one of these QPs still waits for a request that it had posted by this cycle.
    pub(super) fn is_awaited(&self, caller: u64, qps: &[Handle], cycle: u64) -> bool {
        let ends =
            qps.iter().map(|&qp| (caller, qp)).filter(|&end| self.qp(end).is_some_and(Qp::is_connected));
        let mut oldest = ends.filter_map(|end| self.qp(self.peer(end)?)?.requests.front());
        oldest.any(|&(_, posted_at)| posted_at <= cycle)
    }

    /// Loads either end if it is in RTR and the other has requests. It will send the PSN that the other expects.
    pub(super) fn introduce(&mut self, caller: u64, qp: Handle) -> Result<(), Failure> {
        let Some(peer) = self.peer((caller, qp)) else { return Ok(()) };
        for (sender, (caller, qp)) in [((caller, qp), peer), (peer, (caller, qp))] {
            let expected =
                self.qp(sender).filter(|it| !it.requests.is_empty()).map(|it| it.attributes.rq_psn);
            if let Some((psn, host)) = expected.zip(self.hosts.get_mut(&caller)) {
                unless_broken(host.adapter.load(qp, psn))?;
            }
        }
        Ok(())
    }

    pub(super) fn release_peer(&mut self, caller: u64, qp: Handle) {
        if let Some(peer) = self.peer((caller, qp)).and_then(|peer| self.qp_mut(peer)) {
            peer.parting = Some(Parting::Destroyed);
        }
    }

    fn all_qps(&self) -> impl Iterator<Item = (End, &Qp)> {
        let hosts = self.hosts.iter();
        hosts.flat_map(|(&caller, host)| {
            host.adapter.qps.iter().map(move |(&handle, qp)| ((caller, handle), qp))
        })
    }

    fn qp(&self, (caller, handle): End) -> Option<&Qp> {
        self.hosts.get(&caller)?.adapter.qps.get(&handle)
    }

    fn qp_mut(&mut self, (caller, handle): End) -> Option<&mut Qp> {
        self.hosts.get_mut(&caller)?.adapter.qps.get_mut(&handle)
    }

    pub(super) fn named(&self, Name { nic, number }: Name) -> Option<End> {
        let (&caller, host) = self.hosts.iter().find(|(_, host)| host.adapter.nic == nic)?;
        Some((caller, host.adapter.numbered(number)?))
    }

    /// The other end, if each names the other.
    fn peer(&self, end: End) -> Option<End> {
        let peer = self.named(self.qp(end)?.peer?)?;
        (self.named(self.qp(peer)?.peer?)? == end).then_some(peer)
    }
}
