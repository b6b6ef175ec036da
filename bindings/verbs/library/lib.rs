//! The library that `plait exec` preloads, whose symbols hide those of libibverbs.
//!
//! It only passes each verb's arguments to the hub, as a program does to a kernel. The hub reads and writes the
//! structures that they point to, so a bad pointer or handle is an error and not a crash. It uses no other
//! crate, since `build.rs` compiles it alone.

#![allow(unsafe_code, reason = "this library is the boundary with C")]

/// Each argument that is a `u64` is a pointer or a size.
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(
            #[unsafe(no_mangle)]
            extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
        )*
    };
}

mod calls;
mod device;
mod errno;
mod line;
mod objects;
mod refused;

use std::ffi::c_int;
use std::fs::File;
use std::os::fd::AsFd;

use calls::Call;
use errno::{or_code, or_minus_one, or_null};
use line::{call, call_with};
use objects::{create, create_with_events, destroy, destroy_with_events, next_event};

exports! {
    fn ibv_alloc_pd(context: u64) -> u64 { or_null(create(&[], |pd| call(Call::AllocPd, &[pd, context]))) }

    fn ibv_dealloc_pd(pd: u64) -> c_int { or_code(destroy(Call::DeallocPd, pd)) }

    fn ibv_reg_mr(pd: u64, start: u64, len: u64, access: u32) -> u64 { register(pd, start, len, start, access) }

    fn ibv_reg_mr_iova(pd: u64, start: u64, len: u64, iova: u64, access: u32) -> u64 {
        register(pd, start, len, iova, access)
    }

    fn ibv_reg_mr_iova2(pd: u64, start: u64, len: u64, iova: u64, access: u32) -> u64 {
        register(pd, start, len, iova, access)
    }

    fn ibv_dereg_mr(mr: u64) -> c_int { or_code(destroy(Call::DeregMr, mr)) }

    fn ibv_create_comp_channel(context: u64) -> u64 {
        or_null(create_with_events(&[], Call::CreateChannel, context))
    }

    fn ibv_destroy_comp_channel(channel: u64) -> c_int {
        or_code(destroy_with_events(Call::DestroyChannel, channel))
    }

    fn ibv_get_cq_event(channel: u64, cq: u64, cq_context: u64) -> c_int {
        or_minus_one(next_event(channel, [cq, cq_context]))
    }

    fn ibv_get_async_event(context: u64, event: u64) -> c_int {
        or_minus_one(next_event(context, [event, event.wrapping_add(8)]))
    }

    // Destroying an object withdraws its events, so none needs to be counted.
    fn ibv_ack_cq_events() {}

    fn ibv_ack_async_event() {}

    fn ibv_create_cq(context: u64, entries: u32, cq_context: u64, channel: u64, vector: u32) -> u64 {
        let make = |cq| call(Call::CreateCq, &[cq, context, entries.into(), cq_context, channel, vector.into()]);
        or_null(create(&[], make))
    }

    fn ibv_resize_cq(cq: u64, entries: u32) -> c_int { or_code(call(Call::ResizeCq, &[cq, entries.into()])) }

    fn ibv_destroy_cq(cq: u64) -> c_int { or_code(destroy(Call::DestroyCq, cq)) }

    fn ibv_create_qp(pd: u64, attributes: u64) -> u64 {
        or_null(create(&[], |qp| call(Call::CreateQp, &[qp, pd, attributes])))
    }

    fn ibv_modify_qp(qp: u64, attributes: u64, mask: u32) -> c_int {
        or_code(call(Call::ModifyQp, &[qp, attributes, mask.into()]))
    }

    fn ibv_query_qp(qp: u64, attributes: u64, _mask: u32, initial: u64) -> c_int {
        or_code(call(Call::QueryQp, &[qp, attributes, initial]))
    }

    // Nothing is promised of the order of the bytes within a packet.
    fn ibv_query_qp_data_in_order() -> c_int { 0 }

    fn ibv_destroy_qp(qp: u64) -> c_int { or_code(destroy(Call::DestroyQp, qp)) }
}

fn register(pd: u64, start: u64, len: u64, iova: u64, access: u32) -> u64 {
    or_null(File::open("/proc/self/maps").map_err(errno::of).and_then(|maps| {
        create(&[], |mr| {
            call_with(Call::RegMr, &[mr, pd, start, len, iova, access.into()], Some(maps.as_fd()))
        })
    }))
}

extern "C" fn poll_cq(cq: u64, most: c_int, to: u64) -> c_int {
    call(Call::PollCq, &[cq, most.max(0) as u64, to]).map_or_else(|errno| -errno, |count| count as c_int)
}

extern "C" fn notify_cq(cq: u64, solicited_only: u32) -> c_int {
    or_code(call(Call::NotifyCq, &[cq, solicited_only.into()]))
}

extern "C" fn post_send(qp: u64, first: u64, bad: u64) -> c_int {
    or_code(call(Call::PostSend, &[qp, first, bad]))
}

extern "C" fn post_recv(qp: u64, first: u64, bad: u64) -> c_int {
    or_code(call(Call::PostRecv, &[qp, first, bad]))
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = leave;

extern "C" fn leave() {
    if line::is_attached() {
        call(Call::Leave, &[]).ok();
    }
}
