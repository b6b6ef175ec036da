//! The one device, and its contexts.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use crate::calls::Call;
use crate::errno::{EINVAL, ENODEV, Errno, or_code, or_minus_one, or_null};
use crate::line::call;
use crate::objects::{create_with_events, destroy_with_events};
use crate::{notify_cq, poll_cq, post_recv, post_send, refused};

const NAME: &CStr = c"plait0";
/// The bytes of an `ibv_gid`, and of an `ibv_gid_entry`.
const GID: u64 = 16;
const GID_ENTRY: u64 = 32;

/// `ibv_device`.
#[repr(C)]
struct Device {
    operations: [u64; 2],
    node_type: c_int,
    transport: c_int,
    names: [[u8; 64]; 2],
    paths: [[u8; 256]; 2],
    /// Here the vendors' libraries look for their mark, and so find that it is not theirs.
    private: [u64; 32],
}

const fn padded<const N: usize>(text: &CStr) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.split_at_mut(text.count_bytes()).0.copy_from_slice(text.to_bytes());
    bytes
}

/// A channel adapter with the InfiniBand transport, as every RoCE device is.
static DEVICE: Device = Device {
    operations: [0; 2],
    node_type: 1,
    transport: 0,
    names: [padded(NAME); 2],
    paths: [padded(c"/nonexistent"); 2],
    private: [0; 32],
};

fn device() -> u64 {
    ptr::from_ref(&DEVICE).expose_provenance() as u64
}

fn check(given: u64) -> Result<(), Errno> {
    if given == device() { Ok(()) } else { Err(ENODEV) }
}

type List = [u64; 2];

#[unsafe(no_mangle)]
extern "C" fn ibv_get_device_list(count: Option<&mut c_int>) -> Box<List> {
    count.into_iter().for_each(|count| *count = 1);
    Box::new([device(), 0])
}

#[unsafe(no_mangle)]
extern "C" fn ibv_free_device_list(_list: Option<Box<List>>) {}

exports! {
    fn ibv_get_device_name(_device: u64) -> *const c_char { NAME.as_ptr() }

    fn ibv_get_device_index(_device: u64) -> c_int { -1 }

    fn ibv_get_device_guid(device: u64) -> u64 {
        or_null(check(device).and_then(|()| call(Call::Guid, &[]))).to_be()
    }

    fn ibv_open_device(device: u64) -> u64 {
        // The header's inline verbs call through `ibv_context_ops`, which follows the device.
        let mut first = [0; 33];
        let [own, operations @ ..] = &mut first;
        *own = device;
        operations[11] = poll_cq as *const () as u64;
        operations[12] = notify_cq as *const () as u64;
        operations[20] = refused::post_srq_recv as *const () as u64;
        operations[25] = post_send as *const () as u64;
        operations[26] = post_recv as *const () as u64;
        or_null(check(device).and_then(|()| create_with_events(&first, Call::Open, 0)))
    }

    fn ibv_close_device(context: u64) -> c_int { or_minus_one(destroy_with_events(Call::Close, context)) }

    fn ibv_query_device(context: u64, to: u64) -> c_int { or_code(call(Call::QueryDevice, &[context, to])) }

    fn ibv_query_port(context: u64, port: u8, to: u64) -> c_int {
        or_code(call(Call::QueryPort, &[context, port.into(), to]))
    }

    fn ibv_query_gid(context: u64, port: u8, index: u32, to: u64) -> c_int {
        or_minus_one(query_gid(context, port.into(), index, to, GID))
    }

    fn ibv_query_gid_type(context: u64, port: u8, index: u32, to: Option<&mut c_int>) -> c_int {
        const ROCE_V2: c_int = 1;
        let found = query_gid(context, port.into(), index, 0, 0).and(to.ok_or(EINVAL));
        or_minus_one(found.map(|to| *to = ROCE_V2).map(|()| 0))
    }

    fn _ibv_query_gid_ex(context: u64, port: u32, index: u32, to: u64, flags: u32, size: u64) -> c_int {
        or_code(check_entry(flags, size).and_then(|()| query_gid(context, port, index, to, GID_ENTRY)))
    }

    fn _ibv_query_gid_table(context: u64, to: u64, room: u64, flags: u32, size: u64) -> isize {
        let entries = (0..).take_while(|&index| query_gid(context, 1, index, 0, 0).is_ok()).count() as u32;
        let fill = |index| query_gid(context, 1, index, to + u64::from(index) * size, GID_ENTRY).map(drop);
        let has_room = (1..=room).contains(&entries.into()).then_some(()).ok_or(EINVAL);
        let filled = check_entry(flags, size).and(has_room).and_then(|()| (0..entries).try_for_each(fill));
        filled.map_or_else(|errno| -errno as isize, |()| entries as isize)
    }

    fn ibv_query_pkey(context: u64, port: u8, index: u32, to: u64) -> c_int {
        or_minus_one(call(Call::QueryPkey, &[context, port.into(), index.into(), to]))
    }

    fn ibv_get_pkey_index(context: u64, port: u8, wanted: u16) -> c_int {
        let mut only = 0u16;
        let to = ptr::from_mut(&mut only).expose_provenance() as u64;
        let found = call(Call::QueryPkey, &[context, port.into(), 0, to]);
        or_minus_one(found.and(if only == wanted { Ok(0) } else { Err(crate::errno::ENOENT) }))
    }
}

fn query_gid(context: u64, port: u32, index: u32, to: u64, bytes: u64) -> Result<u64, Errno> {
    call(Call::QueryGid, &[context, port.into(), index.into(), to, bytes])
}

fn check_entry(flags: u32, size: u64) -> Result<(), Errno> {
    if flags == 0 && size >= GID_ENTRY { Ok(()) } else { Err(EINVAL) }
}
