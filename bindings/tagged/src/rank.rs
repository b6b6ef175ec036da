//! One end of tagged messages: matching, and the steps of each protocol.
//!
//! The sender's choice decides how a message travels. A receiver may only give its address early, which the
//! sender uses or forgets. So any two choices fit together.

use std::collections::{BTreeMap, HashMap};

use plait_driver::{
    Bus, DmaMemory, Domain, Driver, Location, Memory, Mode, Rights, Segment, Settings, Status,
};

use crate::header::{Header, Kind};
use crate::link::{self, Event, Link};
use crate::staging::Staging;
use crate::{Call, Card, Choices, Clock, EAGER_LIMIT, Error, Protocol, Site};

const STAGING_BYTES: u32 = 8 << 20;

/// A send or a receive that has been posted. The `n`th send of a tag to a peer meets its `n`th receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request {
    pub(crate) is_send: bool,
    pub(crate) peer: u32,
    pub(crate) tag: u32,
    pub(crate) sequence: u64,
}

impl Request {
    fn header(self, kind: Kind, buffer: Segment) -> Header {
        Header { kind, tag: self.tag, sequence: self.sequence, buffer }
    }
}

/// What a request waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Wait {
    /// A send: the receiver's address, the end of its WRITE, or the end of the receiver's READ.
    Address,
    Write,
    Reader,
    /// The same for a copy, which the caller does not wait for.
    ReaderOfCopy,
    /// A receive: its message. It has given its address, or not.
    Message(bool),
}

/// A process of a parallel job.
#[derive(Debug)]
pub struct Rank<H> {
    driver: Driver<H>,
    host: H,
    mode: Mode,
    choices: Choices,
    links: BTreeMap<u32, Link>,
    staging: Staging,
    /// Requests so far, by direction, peer and tag.
    counts: HashMap<(bool, u32, u32), u64>,
    waiting: HashMap<Request, (Wait, Segment)>,
    /// What peers have said of requests that have yet to be posted.
    early: HashMap<Request, (Header, Vec<u8>)>,
    /// Those not yet reported, with their results if they have them.
    results: HashMap<Request, Option<Result<u32, Error>>>,
    profile: Option<BTreeMap<Request, Call>>,
}

fn allocate<H: Bus + DmaMemory>(driver: &mut Driver<H>, host: &mut H, length: u32) -> Result<Segment, Error> {
    let bytes = length.max(1) as usize;
    let address = host.allocate(bytes).ok_or(plait_driver::Error::NoMemory(bytes))?;
    let memory = Memory { start: address, bus_address: address, len: length.into() };
    let region =
        driver.register_in(Domain::default(), memory, Rights::all()).inspect_err(|_| host.free(address))?;
    Ok(region.segment(0, length))
}

impl<H: Bus + DmaMemory + Clock> Rank<H> {
    /// Takes over a driver, and the host that it runs on.
    pub fn new(mut driver: Driver<H>, mut host: H, mode: Mode) -> Result<Self, Error> {
        Ok(Self {
            staging: Staging::new(allocate(&mut driver, &mut host, STAGING_BYTES)?),
            driver,
            host,
            mode,
            choices: Choices::new(),
            links: BTreeMap::new(),
            counts: HashMap::new(),
            waiting: HashMap::new(),
            early: HashMap::new(),
            results: HashMap::new(),
            profile: None,
        })
    }

    /// Makes the QPs for a peer of this number. Give the peer the card.
    pub fn add_peer(&mut self, peer: u32) -> Result<Card, Error> {
        if self.links.contains_key(&peer) {
            return Err(Error::Peer(peer));
        }
        let area = self.allocate(link::BYTES)?;
        let link = Link::new(&mut self.driver, self.mode, area)?;
        self.links.entry(peer).or_insert(link).card(&self.driver)
    }

    /// Connects them, given the peer's card.
    pub fn connect(&mut self, peer: u32, card: &Card, settings: &Settings) -> Result<(), Error> {
        self.links.get_mut(&peer).ok_or(Error::Peer(peer))?.connect(&mut self.driver, card, settings)
    }

    /// Registered memory, at its bus address. A message's buffer is any part of such memory.
    pub fn allocate(&mut self, length: u32) -> Result<Segment, Error> {
        allocate(&mut self.driver, &mut self.host, length)
    }

    /// Sets the protocols of later calls. A site that has none has the default.
    pub fn choose(&mut self, choices: Choices) {
        self.choices = choices;
    }

    /// Returns the calls since the last time, for [`select`](crate::select). The first time starts the recording.
    pub fn profile(&mut self) -> Vec<Call> {
        self.profile.replace(BTreeMap::new()).unwrap_or_default().into_values().collect()
    }

    /// Starts to send. The buffer must not change until [`Rank::test`] has reported the request.
    pub fn send(&mut self, peer: u32, tag: u32, buffer: Segment, site: Site) -> Result<Request, Error> {
        let (request, protocol) = self.post(true, peer, tag, buffer, site)?;
        let address = self.early.remove(&request);
        match protocol {
            Protocol::Eager if buffer.length <= EAGER_LIMIT => {
                let payload = self.load(buffer);
                self.link(peer)?.say(request.header(Kind::Eager, buffer), payload, None);
                self.finish(request, buffer.length, buffer);
            }
            Protocol::Eager | Protocol::Hybrid => match self.staging.take(buffer.length) {
                Some(copy) => {
                    self.host.store(copy.address, &self.load(buffer));
                    self.finish(request, buffer.length, buffer);
                    self.announce(request, Kind::Offer, Wait::ReaderOfCopy, copy)?;
                }
                None => self.announce(request, Kind::Offer, Wait::Reader, buffer)?,
            },
            Protocol::SenderRead => self.announce(request, Kind::Offer, Wait::Reader, buffer)?,
            Protocol::SenderWrite | Protocol::ReceiverInitiated => match address {
                Some((ready, _)) => self.write(request, buffer, ready.buffer)?,
                None => self.announce(request, Kind::Ask, Wait::Address, buffer)?,
            },
        }
        self.progress().map(|()| request)
    }

    /// Starts to receive. The buffer holds the message once [`Rank::test`] has reported the request.
    pub fn receive(&mut self, peer: u32, tag: u32, buffer: Segment, site: Site) -> Result<Request, Error> {
        let (request, protocol) = self.post(false, peer, tag, buffer, site)?;
        self.waiting.insert(request, (Wait::Message(false), buffer));
        match self.early.remove(&request) {
            Some((header, payload)) => self.hear(peer, header, &payload)?,
            None if protocol == Protocol::ReceiverInitiated => {
                self.announce(request, Kind::Ready, Wait::Message(true), buffer)?;
            }
            None => {}
        }
        self.progress().map(|()| request)
    }

    /// Moves everything on, and gives the message's length if this request is done. To wait, call it again.
    pub fn test(&mut self, request: Request) -> Result<Option<u32>, Error> {
        if let Some(call) = self.profile.as_mut().and_then(|calls| calls.get_mut(&request)) {
            call.waited.get_or_insert_with(|| self.host.now());
        }
        self.progress()?;
        let result = self.results.get_mut(&request).ok_or(Error::Stale)?.take();
        result.inspect(|_| _ = self.results.remove(&request)).transpose()
    }

    /// Moves everything on.
    pub fn progress(&mut self) -> Result<(), Error> {
        for peer in Vec::from_iter(self.links.keys().copied()) {
            while let Some(event) = self.next_event(peer)? {
                self.take(peer, event)?;
            }
        }
        Ok(())
    }

    /// Whether no peer still needs it. Before it ends, a rank calls [`Rank::progress`] until this holds.
    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.links.values().all(Link::is_idle)
    }

    fn post(
        &mut self,
        is_send: bool,
        peer: u32,
        tag: u32,
        buffer: Segment,
        site: Site,
    ) -> Result<(Request, Protocol), Error> {
        self.link(peer)?;
        let posted = self.host.now();
        self.progress()?;
        let count = self.counts.entry((is_send, peer, tag)).or_default();
        let request = Request { is_send, peer, tag, sequence: std::mem::replace(count, *count + 1) };
        self.results.insert(request, None);
        if let Some(calls) = &mut self.profile {
            calls.insert(request, Call { request, site, length: buffer.length, posted, waited: None });
        }
        Ok((request, self.choices.get(&site).copied().unwrap_or_default()))
    }

    fn next_event(&mut self, peer: u32) -> Result<Option<Event>, Error> {
        let Some(link) = self.links.get_mut(&peer).filter(|link| link.is_connected) else { return Ok(None) };
        link.flush(&mut self.driver, &mut self.host)?;
        match self.driver.poll(link.cq)? {
            Some(done) if done.status == Status::Ok => link.complete(&mut self.driver, &self.host, done),
            Some(failed) => Err(Error::Failed { peer, status: failed.status }),
            None => Ok(None),
        }
    }

    fn take(&mut self, peer: u32, event: Event) -> Result<(), Error> {
        let about = |is_send, Header { tag, sequence, .. }| Request { is_send, peer, tag, sequence };
        match event {
            Event::Arrival(bytes) => {
                let (header, payload) = Header::parse(&bytes).ok_or(Error::Garbled(peer))?;
                self.hear(peer, header, payload)?;
            }
            Event::Said(header @ Header { kind: Kind::Written, buffer, .. }) => {
                self.finish(about(true, header), buffer.length, buffer);
            }
            Event::Said(_) => {}
            Event::Read(offer) => {
                let &(_, buffer) = self.waiting.get(&about(false, offer)).ok_or(Error::Garbled(peer))?;
                self.link(peer)?.say(Header { kind: Kind::Taken, ..offer }, Vec::new(), None);
                self.finish(about(false, offer), offer.buffer.length, buffer);
            }
        }
        Ok(())
    }

    fn hear(&mut self, peer: u32, header: Header, payload: &[u8]) -> Result<(), Error> {
        let Header { kind, tag, sequence, buffer: theirs } = header;
        let request = Request { is_send: matches!(kind, Kind::Ready | Kind::Taken), peer, tag, sequence };
        let Some(&(wait, own)) = self.waiting.get(&request) else {
            // Otherwise it is an address for a message that has gone another way.
            if sequence >= self.counts.get(&(request.is_send, peer, tag)).copied().unwrap_or(0) {
                self.early.insert(request, (header, payload.to_vec()));
            }
            return Ok(());
        };
        match (kind, wait) {
            (Kind::Eager, _) => {
                self.host.store(own.address, &payload[..payload.len().min(own.length as usize)]);
                self.finish(request, payload.len() as u32, own);
            }
            (Kind::Ask, Wait::Message(false)) => {
                self.announce(request, Kind::Ready, Wait::Message(true), own)?
            }
            (Kind::Ready, Wait::Address) => self.write(request, own, theirs)?,
            (Kind::Ask | Kind::Ready, _) => {}
            (Kind::Offer, _) => {
                self.link(peer)?.read(header, Segment { length: own.length.min(theirs.length), ..own })
            }
            (Kind::Taken, Wait::ReaderOfCopy) => {
                self.waiting.remove(&request);
                self.staging.give_back(own);
            }
            (Kind::Written | Kind::Taken, _) => self.finish(request, theirs.length, own),
        }
        Ok(())
    }

    fn announce(&mut self, request: Request, kind: Kind, wait: Wait, buffer: Segment) -> Result<(), Error> {
        self.waiting.insert(request, (wait, buffer));
        self.link(request.peer).map(|link| link.say(request.header(kind, buffer), Vec::new(), None))
    }

    fn write(
        &mut self,
        request: Request,
        own: Segment,
        Segment { address, length, key }: Segment,
    ) -> Result<(), Error> {
        let write = (Segment { length: own.length.min(length), ..own }, Location { address, key });
        self.waiting.insert(request, (Wait::Write, own));
        self.link(request.peer)
            .map(|link| link.say(request.header(Kind::Written, own), Vec::new(), Some(write)))
    }

    fn finish(&mut self, request: Request, length: u32, Segment { length: room, .. }: Segment) {
        self.waiting.remove(&request);
        self.results.insert(
            request,
            Some(if length <= room { Ok(length) } else { Err(Error::TooLong { length, room }) }),
        );
    }

    fn link(&mut self, peer: u32) -> Result<&mut Link, Error> {
        self.links.get_mut(&peer).filter(|link| link.is_connected).ok_or(Error::Peer(peer))
    }

    fn load(&self, buffer: Segment) -> Vec<u8> {
        let mut bytes = vec![0; buffer.length as usize];
        self.host.load(buffer.address, &mut bytes);
        bytes
    }
}
