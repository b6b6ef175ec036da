//! The hub's sockets.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::sockopt::socket_peercred;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::Pid;
use zerocopy::IntoBytes;

use crate::calls::{Call, WORDS};
use crate::session::{self, Greeting, News};

/// The longest that one line may hold up the others.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Request {
    pub call: Call,
    pub caller: u64,
    pub arguments: [u64; WORDS - 2],
    pub file: Option<OwnedFd>,
}

/// Numbered connections.
pub struct Lines {
    listener: UnixListener,
    open: BTreeMap<u64, UnixStream>,
    /// Those that have not spoken yet.
    silent: BTreeSet<u64>,
    accepted: u64,
}

impl Lines {
    /// They are numbered after `first`.
    pub fn new(listener: UnixListener, first: u64) -> io::Result<Self> {
        listener.local_addr()?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, open: BTreeMap::new(), silent: BTreeSet::new(), accepted: first })
    }

    pub fn expects_a_session(&self) -> bool {
        !self.silent.is_empty()
    }

    /// Gives each line that has sent something, with its request; or with `None` if it has ended.
    pub fn wait(&mut self, longest: Duration) -> io::Result<Vec<(u64, Option<Request>)>> {
        let files = self.open.values().map(AsFd::as_fd).chain([self.listener.as_fd()]);
        let mut polled = Vec::from_iter(files.map(|file| PollFd::from_borrowed_fd(file, PollFlags::IN)));
        match poll(&mut polled, Timespec::try_from(longest).ok().as_ref()) {
            Ok(0) | Err(Errno::INTR) => return Ok(Vec::new()),
            ready => drop(ready?),
        }
        let is_ready = |file: &PollFd<'_>| !file.revents().is_empty();
        let ready = self.open.iter().zip(&polled).filter(|(_, file)| is_ready(file));
        let requests = Vec::from_iter(ready.map(|((&line, stream), _)| (line, receive(stream))));
        if polled.last().is_some_and(is_ready) {
            self.accept()?;
        }
        self.silent.retain(|line| requests.iter().all(|(spoke, _)| spoke != line));
        Ok(requests)
    }

    /// The process at the other end, if the hub can see it.
    pub fn process(&self, line: u64) -> Option<Pid> {
        Some(socket_peercred(self.open.get(&line)?).ok()?.pid)
    }

    /// What follows [`Call::Join`].
    pub fn greeting(&self, line: u64) -> io::Result<Greeting> {
        session::receive(&mut BufReader::new(self.open.get(&line).ok_or(io::ErrorKind::NotConnected)?))
    }

    /// If the line has ended, the next wait says so.
    pub fn answer(&self, line: u64, result: Result<u64, Errno>) {
        let word = result.map_or_else(|errno| -i64::from(errno.raw_os_error()), |count| count as i64);
        self.open.get(&line).map(|mut stream| stream.write_all(word.as_bytes()));
    }

    pub fn tell(&self, line: u64, news: &News) {
        self.open.get(&line).map(|stream| session::send(stream, news));
    }

    pub fn close(&mut self, line: u64) {
        self.open.remove(&line);
    }

    fn accept(&mut self) -> io::Result<()> {
        while let Ok((stream, _)) = self.listener.accept() {
            stream.set_read_timeout(Some(PATIENCE))?;
            stream.set_write_timeout(Some(PATIENCE))?;
            self.accepted += 1;
            self.open.insert(self.accepted, stream);
            self.silent.insert(self.accepted);
        }
        Ok(())
    }
}

fn receive(stream: &UnixStream) -> Option<Request> {
    let (mut words, mut space) = ([0u64; WORDS], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let pieces = &mut [IoSliceMut::new(words.as_mut_bytes())];
    let received = recvmsg(stream, pieces, &mut control, RecvFlags::CMSG_CLOEXEC).ok()?.bytes;
    let file = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut files) => files.next(),
        _ => None,
    });
    let [call, caller, arguments @ ..] = words;
    let call = *Call::ALL.get(call as usize).filter(|_| received == size_of_val(&words))?;
    Some(Request { call, caller, arguments, file })
}
