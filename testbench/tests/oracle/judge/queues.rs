//! Each entry of each queue with its completion, which must come once, in order, and describe it.

use std::ops::Index;

use super::{Buffer, Completion, End, Event, History, Queue, Request, Status, Verb, require};

pub struct Entry<T> {
    pub work: T,
    pub posted: usize,
    /// When software learnt how it fared.
    pub ended: usize,
    pub status: Status,
    /// `None` for an unsignalled request that succeeded.
    completion: Option<Completion>,
}

pub struct Qp<'a> {
    pub requests: Vec<Entry<&'a Request>>,
    pub receives: Vec<Entry<&'a [Buffer]>>,
}

pub struct Queues<'a> {
    qps: Vec<Qp<'a>>,
    pub teardown: usize,
}

impl<'a> Index<End> for Queues<'a> {
    type Output = Qp<'a>;

    fn index(&self, end: End) -> &Qp<'a> {
        &self.qps[end.0]
    }
}

impl<'a> Queues<'a> {
    pub fn of(history: &'a History) -> Result<Self, String> {
        let teardown = history.timed().find(|(_, event)| matches!(event, Event::Teardown));
        let (teardown, _) = teardown.ok_or("the history has no teardown")?;
        let qps = history.ends().map(|end| Qp::of(history, end)).collect::<Result<_, _>>()?;
        let queues = Self { qps, teardown };
        history.ends().try_for_each(|end| queues.check_contents(end)).map(|()| queues)
    }

    /// Each request of an end, with the peer's receive that it takes, if it takes one and one was posted.
    pub fn messages(
        &self,
        end: End,
    ) -> impl Iterator<Item = (&Entry<&'a Request>, Option<&Entry<&'a [Buffer]>>)> {
        let mut receives = self[end.peer()].receives.iter();
        let mut receive_of = move |request: &Request| request.takes_receive().then(|| receives.next())?;
        self[end].requests.iter().map(move |request| (request, receive_of(request.work)))
    }

    fn check_contents(&self, end: End) -> Result<(), String> {
        let mut delivered = 0;
        for (request, receive) in self.messages(end) {
            let Entry { work, posted, .. } = *request;
            request.check_content(work.verb, work.len(), None)?;
            let arrived = receive.filter(|receive| receive.status == Status::Ok);
            if let Some(receive) = arrived {
                require!(
                    posted < receive.ended,
                    "event {}: a receive ends before its message",
                    receive.ended
                );
                receive.check_content(work.verb, work.len(), work.immediate)?;
                delivered += 1;
            }
            if request.status == Status::Ok && work.takes_receive() {
                let taken = receive.filter(|it| matches!(it.status, Status::Ok | Status::LocalDma));
                let is_taken = taken.is_some_and(|it| it.posted < request.ended && it.ended < self.teardown);
                require!(is_taken, "the request of event {posted} succeeded without its receive");
            }
        }
        let spare = self[end.peer()].receives.get(delivered).filter(|receive| receive.status == Status::Ok);
        spare.map_or(Ok(()), |receive| Err(format!("event {}: a receive has no message", receive.ended)))
    }
}

impl<'a> Qp<'a> {
    fn of(history: &'a History, end: End) -> Result<Self, String> {
        let (mut requests, mut receives, mut completions) = (Vec::new(), Vec::new(), Vec::new());
        for (time, event) in history.timed() {
            match event {
                Event::Request(at, request) if *at == end => requests.push((time, request)),
                Event::Receive(at, buffers) if *at == end => receives.push((time, &buffers[..])),
                Event::Completion(at, completion) if *at == end => completions.push((time, *completion)),
                _ => {}
            }
        }
        let of = |queue| completions.iter().copied().filter(move |(_, completion)| completion.queue == queue);
        Ok(Self {
            requests: pair(&requests, of(Queue::Requests), |request| request.signalled)?,
            receives: pair(&receives, of(Queue::Receives), |_| true)?,
        })
    }
}

/// Gives each entry of a queue its completion.
fn pair<T: Copy>(
    posts: &[(usize, T)],
    completions: impl Iterator<Item = (usize, Completion)>,
    is_signalled: impl Fn(T) -> bool,
) -> Result<Vec<Entry<T>>, String> {
    let mut entries = Vec::<Entry<T>>::new();
    for (ended, completion) in completions {
        let is_receive = completion.queue == Queue::Receives;
        let is_open = posts.get(completion.index).is_some_and(|&(posted, _)| posted < ended);
        require!(
            is_open && completion.index >= entries.len(),
            "event {ended} completes nothing that is open"
        );
        for &(posted, work) in &posts[entries.len()..=completion.index] {
            let completion = Some(completion).filter(|it| it.index == entries.len());
            let status = completion.map_or(Status::Ok, |it| it.status);
            if completion.is_none() {
                require!(!is_signalled(work), "event {ended} is out of order: it passes over event {posted}");
            } else {
                require!(is_signalled(work) || status != Status::Ok, "event {ended} was not to be signalled");
            }
            let may_follow = match (entries.last().map_or(Status::Ok, |last| last.status), status) {
                (Status::Ok, _) | (_, Status::Flushed) => true,
                (Status::LocalDma, Status::LocalDma) => is_receive,
                _ => false,
            };
            require!(may_follow, "event {ended} follows a failure, unflushed");
            entries.push(Entry { work, posted, ended, status, completion });
        }
    }
    let open = posts.get(entries.len());
    open.map_or(Ok(entries), |(posted, _)| Err(format!("the work of event {posted} never completed")))
}

impl<T> Entry<T> {
    fn check_content(&self, verb: Verb, length: usize, immediate: Option<u32>) -> Result<(), String> {
        let Some(seen) = self.completion else { return Ok(()) };
        let due = match seen.status {
            Status::Ok => Completion { verb: Some(verb), length, immediate, ..seen },
            _ => Completion { length: 0, immediate: None, ..seen },
        };
        require!(seen == due, "event {} should be {due:?}", self.ended);
        Ok(())
    }
}
