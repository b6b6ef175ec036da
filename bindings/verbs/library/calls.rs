//! What the library and the hub agree on. A call is eight words: its number, its caller and its arguments.
//! The answer is one: a count, or a negated `errno`.

/// Names the hub's socket.
pub const SOCKET: &str = "PLAIT_EXEC_SOCKET";
/// Holds the number of the `plait exec` that started the process.
pub const SESSION: &str = "PLAIT_EXEC_SESSION";

pub const WORDS: usize = 8;

macro_rules! calls {
    ($($(#[$about:meta])* $name:ident,)*) => {
        /// Most have the arguments of their verb. One that makes an object is first given the zeroed
        /// memory for it, whose address is its handle.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Call { $($(#[$about])* $name,)* }

        #[allow(dead_code, reason = "only the hub decodes")]
        impl Call {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

calls! {
    /// From `plait exec`, and not the library. Lines of JSON follow.
    Join,
    /// The caller is a session, and sends its `/proc/self/mem`. The answer is its number as a caller.
    Attach,
    /// The process is about to exit.
    Leave,
    Guid,
    /// Sends the eventfd of its asynchronous events.
    Open,
    Close,
    QueryDevice,
    QueryPort,
    /// Also has the number of the entry's bytes to write.
    QueryGid,
    QueryPkey,
    AllocPd,
    DeallocPd,
    /// Sends `/proc/self/maps`.
    RegMr,
    DeregMr,
    /// Sends its eventfd.
    CreateChannel,
    DestroyChannel,
    /// The caller will now read the eventfd of a channel or a context.
    AwaitEvent,
    /// It has read that.
    TakeEvent,
    CreateCq,
    ResizeCq,
    DestroyCq,
    PollCq,
    NotifyCq,
    CreateQp,
    ModifyQp,
    QueryQp,
    DestroyQp,
    PostSend,
    PostRecv,
}
