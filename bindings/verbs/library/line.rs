//! Each thread's connection to the hub.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::{env, process, ptr};

use crate::calls::{Call, SESSION, SOCKET, WORDS};
use crate::errno::{EIO, ENODEV, Errno};

/// The process that has a NIC. A child that was forked from it gets one of its own.
static ATTACHED: AtomicU32 = AtomicU32::new(0);
static CALLER: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// With the process that opened it.
    static LINE: RefCell<Option<(u32, UnixStream)>> = const { RefCell::new(None) };
}

pub fn is_attached() -> bool {
    ATTACHED.load(Ordering::Acquire) == process::id()
}

pub fn call(call: Call, arguments: &[u64]) -> Result<u64, Errno> {
    call_with(call, arguments, None)
}

pub fn call_with(call: Call, arguments: &[u64], file: Option<BorrowedFd<'_>>) -> Result<u64, Errno> {
    let caller = caller()?;
    // The line is out of its place meanwhile, so a signal handler's call dials another.
    let kept = LINE.try_with(|line| line.try_borrow_mut().ok()?.take()).ok().flatten();
    let line = kept.filter(|(owner, _)| *owner == process::id()).map_or_else(dial, |(_, line)| Ok(line));
    let line = line.map_err(|_| EIO)?;
    let answer = exchange(&line, call, caller, arguments, file).map_err(|_| EIO)?;
    LINE.try_with(|place| place.try_borrow_mut().map(|mut place| *place = Some((process::id(), line)))).ok();
    u64::try_from(answer).map_err(|_| -answer as Errno)
}

fn caller() -> Result<u64, Errno> {
    static ATTACHING: Mutex<()> = Mutex::new(());
    if !is_attached() {
        let _alone = ATTACHING.lock().unwrap_or_else(PoisonError::into_inner);
        if !is_attached() {
            let answer = attach().map_err(|cause| {
                eprintln!("plait: this process cannot have a NIC: {cause}");
                ENODEV
            })?;
            CALLER.store(u64::try_from(answer).map_err(|_| -answer as Errno)?, Ordering::Relaxed);
            ATTACHED.store(process::id(), Ordering::Release);
        }
    }
    Ok(CALLER.load(Ordering::Relaxed))
}

fn attach() -> io::Result<i64> {
    let session = env::var(SESSION).ok().and_then(|number| number.parse().ok());
    let session = session.ok_or_else(|| io::Error::other("it was not started by `plait exec`"))?;
    let memory = File::options().read(true).write(true).open("/proc/self/mem");
    let memory = memory.map_err(|cause| io::Error::other(format!("/proc/self/mem: {cause}")))?;
    exchange(&dial()?, Call::Attach, session, &[], Some(memory.as_fd()))
}

fn dial() -> io::Result<UnixStream> {
    UnixStream::connect(env::var_os(SOCKET).unwrap_or_default())
}

fn exchange(
    mut line: &UnixStream,
    call: Call,
    caller: u64,
    arguments: &[u64],
    file: Option<BorrowedFd<'_>>,
) -> io::Result<i64> {
    let mut words = [0; WORDS];
    (words[0], words[1]) = (call as u64, caller);
    words[2..][..arguments.len()].copy_from_slice(arguments);
    while let Err(cause) = send(line, &words, file) {
        if cause.kind() != ErrorKind::Interrupted {
            return Err(cause);
        }
    }
    let mut answer = [0; size_of::<i64>()];
    line.read_exact(&mut answer).map(|()| i64::from_ne_bytes(answer))
}

/// `msghdr`.
#[repr(C)]
struct Message {
    name: [usize; 2],
    pieces: *const [usize; 2],
    piece_count: usize,
    control: *const Rights,
    control_len: usize,
    flags: c_int,
}

/// `cmsghdr`, and one file descriptor.
#[repr(C)]
struct Rights {
    len: usize,
    level: c_int,
    kind: c_int,
    file: [c_int; 2],
}

unsafe extern "C" {
    fn sendmsg(socket: c_int, message: *const c_void, flags: c_int) -> isize;
}

/// The standard library cannot yet send a file. So few bytes go whole or not at all.
fn send(line: &UnixStream, words: &[u64; WORDS], file: Option<BorrowedFd<'_>>) -> io::Result<()> {
    const SOL_SOCKET: c_int = 1;
    const SCM_RIGHTS: c_int = 1;
    const MSG_NOSIGNAL: c_int = 0x4000;
    let len = size_of::<Rights>() - size_of::<c_int>();
    let rights =
        file.map(|file| Rights { len, level: SOL_SOCKET, kind: SCM_RIGHTS, file: [file.as_raw_fd(), 0] });
    let piece = [words.as_ptr().expose_provenance(), size_of_val(words)];
    let message = Message {
        name: [0; 2],
        pieces: &piece,
        piece_count: 1,
        control: rights.as_ref().map_or(ptr::null(), ptr::from_ref),
        control_len: rights.as_ref().map_or(0, size_of_val),
        flags: 0,
    };
    // SAFETY: the message has the layout of 64-bit Linux, and all that it points to outlives the call.
    match unsafe { sendmsg(line.as_raw_fd(), ptr::from_ref(&message).cast(), MSG_NOSIGNAL) } {
        ..0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
