//! What a port is plugged into: a file of which each read or write is one Ethernet frame.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::Failure;
use crate::mac::SHORTEST_FRAME;

const LONGEST_FRAME: usize = 1 << 16;
/// Frames that may wait for a slow peer.
const MOST_UNSENT: usize = 256;

/// A connection to the world outside the simulation, for a [`Port`](crate::Port).
#[derive(Debug)]
pub struct Cable {
    name: String,
    file: File,
    unsent: VecDeque<Vec<u8>>,
    buffer: Vec<u8>,
}

impl Cable {
    /// A connected datagram socket, such as one of [`UnixDatagram::pair`]. QEMU takes the other end with
    /// `-netdev socket,fd=N`; so can another port.
    pub fn socket(socket: UnixDatagram) -> Result<Self, Failure> {
        Self::new("the port's socket", socket.set_nonblocking(true).map(|()| socket.into()))
    }

    /// The TAP device of this name. If there is none it is made, down and without an address, for as long
    /// as the cable lasts; that needs `CAP_NET_ADMIN`.
    #[cfg(all(feature = "tap", target_os = "linux"))]
    pub fn tap(name: &str) -> Result<Self, Failure> {
        use std::os::fd::AsFd;

        let builder = tun_rs::DeviceBuilder::new().name(name).layer(tun_rs::Layer::L2);
        let opened = builder.inherit_enable_state().build_sync().and_then(|device| {
            device.set_nonblocking(true)?;
            device.as_fd().try_clone_to_owned()
        });
        Self::new(&format!("TAP device {name}"), opened)
    }

    fn new(name: &str, opened: io::Result<OwnedFd>) -> Result<Self, Failure> {
        let file = opened.map_err(|cause| Failure::file(Path::new(name), cause))?.into();
        Ok(Self { name: name.to_owned(), file, unsent: VecDeque::new(), buffer: vec![0; LONGEST_FRAME] })
    }

    /// Queues a frame for [`Cable::flush`].
    pub(super) fn send(&mut self, frame: Vec<u8>) {
        self.unsent.push_back(frame);
    }

    pub(super) fn is_full(&self) -> bool {
        self.unsent.len() >= MOST_UNSENT
    }

    /// Sends as many frames as the peer has room for.
    pub(super) fn flush(&mut self) -> Result<(), Failure> {
        while let Some(frame) = self.unsent.front() {
            match self.file.write(frame) {
                Ok(_) => drop(self.unsent.pop_front()),
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => break,
                Err(cause) => return Err(self.failure(cause)),
            }
        }
        Ok(())
    }

    /// The next frame, padded, if one has come.
    pub(super) fn receive(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        match self.file.read(&mut self.buffer) {
            Ok(0) => Ok(None),
            Ok(len) => Ok(Some(padded(self.buffer[..len].to_vec()))),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => Ok(None),
            Err(cause) => Err(self.failure(cause)),
        }
    }

    /// Sleeps until a frame comes or one can leave, or for `longest`.
    pub(super) fn wait(&self, longest: Duration) -> Result<(), Failure> {
        let events = if self.unsent.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
        let longest = Timespec { tv_sec: longest.as_secs() as i64, tv_nsec: longest.subsec_nanos().into() };
        match poll(&mut [PollFd::new(&self.file, events)], Some(&longest)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(cause) => Err(self.failure(cause.into())),
        }
    }

    fn failure(&self, cause: io::Error) -> Failure {
        Failure::file(Path::new(&self.name), cause)
    }
}

/// The frame as a MAC sends it. Virtual NICs leave that to the other end.
pub(super) fn padded(mut frame: Vec<u8>) -> Vec<u8> {
    frame.resize(frame.len().max(SHORTEST_FRAME), 0);
    frame
}
