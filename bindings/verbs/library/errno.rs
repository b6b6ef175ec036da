//! The three ways in which a verb fails.

use std::ffi::c_int;
use std::io;

pub type Errno = c_int;

pub const ENOENT: Errno = 2;
pub const EIO: Errno = 5;
pub const ENODEV: Errno = 19;
pub const EINVAL: Errno = 22;
pub const EOPNOTSUPP: Errno = 95;

unsafe extern "C" {
    safe fn __errno_location() -> *mut c_int;
}

pub fn of(cause: io::Error) -> Errno {
    cause.raw_os_error().unwrap_or(EIO)
}

fn set(errno: Errno) -> Errno {
    // SAFETY: it is this thread's own `errno`.
    unsafe { __errno_location().write(errno) };
    errno
}

/// Returns a null pointer.
pub fn or_null(result: Result<u64, Errno>) -> u64 {
    result.map_err(set).unwrap_or(0)
}

/// Returns the `errno`.
pub fn or_code(result: Result<u64, Errno>) -> c_int {
    result.map_or_else(set, |_| 0)
}

/// Returns -1.
pub fn or_minus_one(result: Result<u64, Errno>) -> c_int {
    result.map_err(set).map_or(-1, |count| count as c_int)
}
