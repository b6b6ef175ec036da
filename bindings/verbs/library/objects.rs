//! The memory of the objects that verbs return. The hub fills it in.

use std::ffi::{c_int, c_uint, c_void};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, IntoRawFd, OwnedFd};
use std::ptr;

use crate::calls::Call;
use crate::errno::{self, ENOENT, Errno};
use crate::line::{call, call_with};

/// More than any object of libibverbs has, with its locks.
type Object = [u64; 64];

unsafe extern "C" {
    safe fn eventfd(count: c_uint, flags: c_int) -> c_int;
    fn read(file: c_int, to: *mut c_void, len: usize) -> isize;
}

/// Gives `make` an object that is zeroed after these first words, and keeps it if that succeeds.
pub fn create(first: &[u64], make: impl FnOnce(u64) -> Result<u64, Errno>) -> Result<u64, Errno> {
    let mut object: Box<Object> = Box::new([0; size_of::<Object>() / size_of::<u64>()]);
    object[..first.len()].copy_from_slice(first);
    let handle = Box::into_raw(object).expose_provenance() as u64;
    // SAFETY: the hub has refused it, and nobody else has seen it.
    make(handle).map(|_| handle).inspect_err(|_| unsafe { free(handle) })
}

/// The same for an object with events, which an eventfd counts.
pub fn create_with_events(first: &[u64], how: Call, argument: u64) -> Result<u64, Errno> {
    const SEMAPHORE_AND_CLOEXEC: c_int = 1 | 0o2_000_000;
    let events = match eventfd(0, SEMAPHORE_AND_CLOEXEC) {
        ..0 => return Err(errno::of(io::Error::last_os_error())),
        // SAFETY: it is new.
        number => unsafe { OwnedFd::from_raw_fd(number) },
    };
    let number = events.as_raw_fd() as u64;
    let handle = create(first, |handle| call_with(how, &[handle, argument, number], Some(events.as_fd())))?;
    let _kept_by_the_program = events.into_raw_fd();
    Ok(handle)
}

/// Returns what the hub answers.
pub fn destroy(how: Call, handle: u64) -> Result<u64, Errno> {
    // SAFETY: the hub agrees only once, and only to a handle that came from `create`.
    call(how, &[handle]).inspect(|_| unsafe { free(handle) })
}

pub fn destroy_with_events(how: Call, handle: u64) -> Result<u64, Errno> {
    // SAFETY: the hub answers with the number of the object's eventfd, which nothing else owns.
    destroy(how, handle).map(|number| drop(unsafe { File::from_raw_fd(number as c_int) })).map(|()| 0)
}

/// Has the hub write the next event of a channel or a context to the two addresses. The wait is a `read`, as in
/// the real library, so signals and `O_NONBLOCK` act on it in the same way.
pub fn next_event(source: u64, to: [u64; 2]) -> Result<u64, Errno> {
    loop {
        let (events, mut count) = (call(Call::AwaitEvent, &[source])?, 0u64);
        // SAFETY: `count` has that many bytes.
        if unsafe { read(events as c_int, ptr::from_mut(&mut count).cast(), size_of::<u64>()) } < 0 {
            return Err(errno::of(io::Error::last_os_error()));
        }
        match call(Call::TakeEvent, &[source, to[0], to[1]]) {
            // It was of an object that has since been destroyed.
            Err(ENOENT) => {}
            taken => return taken,
        }
    }
}

/// # Safety
///
/// The handle came from [`create`], and is not used again.
unsafe fn free(handle: u64) {
    // SAFETY: by the contract.
    drop(unsafe { Box::from_raw(ptr::with_exposed_provenance_mut::<Object>(handle as usize)) });
}
