//! One request of any verb, with memory of its own at both ends.

use plait_driver::{Action, Location, Queue, Segment, Status, Work};

use super::{Bench, Buffer, Done, End};

const IMMEDIATE: u32 = 0x1234_abcd;
/// What atomics add, or swap in. As an addend it carries through every byte.
const OPERAND: u64 = 0xfffe_fdfc_fbfa_f9f8;

#[derive(Clone)]
pub struct Job {
    pub action: Action,
    /// The requester, then the responder.
    pub ends: [End; 2],
    /// The requester's memory.
    pub near: Buffer,
    pub local: Vec<Segment>,
    /// The responder's memory.
    pub far: Buffer,
    /// For a SEND, the receive's list. Other verbs use the start of the first.
    pub remote: Vec<Segment>,
    /// What an atomic will find.
    word: u64,
}

impl Job {
    /// A job that names all of both buffers.
    pub fn new(ends: [End; 2], action: Action, near: Buffer, far: Buffer) -> Self {
        let word = if action.is_atomic() { far.word(0) } else { 0 };
        Self { action, ends, local: vec![near.whole()], remote: vec![far.whole()], word, near, far }
    }

    /// Has it name only `len` bytes, or an atomic's 8, from these offsets in its two buffers.
    pub fn narrowed(self, [near, far]: [u32; 2], len: u32) -> Self {
        let len = if self.action.is_atomic() { 8 } else { len };
        let word = if self.action.is_atomic() { self.far.word(far) } else { 0 };
        Self {
            local: vec![self.near.segment(near, len)],
            remote: vec![self.far.segment(far, len)],
            word,
            ..self
        }
    }

    pub fn work(&self) -> Work<'_> {
        let place = |segment: &Segment| Location { address: segment.address, key: segment.key };
        let (id, remote) = (self.action as u64, place(&self.remote[0]));
        let work = match self.action {
            Action::Write | Action::WriteImmediate => Work::write(id, &self.local, remote),
            Action::Send | Action::SendImmediate => Work::send(id, &self.local),
            Action::Read => Work::read(id, &self.local, remote),
            Action::FetchAdd => Work::fetch_add(id, place(&self.local[0]), remote, OPERAND),
            _ => Work::compare_swap(id, place(&self.local[0]), remote, self.word, OPERAND),
        };
        if self.action.has_immediate() { work.immediate(IMMEDIATE) } else { work }
    }

    /// The bytes that it moves; for an atomic, to the requester.
    pub fn payload(&self) -> Vec<u8> {
        if self.is_push() { self.near.gather(&self.local) } else { self.far.gather(&self.remote) }
    }

    /// Checks that it has been carried out, once, and that nothing else has changed.
    #[track_caller]
    pub fn assert_carried_out(&self) {
        let payload = self.payload();
        let word = |value: u64| value.to_le_bytes().to_vec();
        let far = match self.action {
            Action::Read => Vec::new(),
            Action::FetchAdd => word(self.word.wrapping_add(OPERAND)),
            Action::CompareSwap => word(OPERAND),
            _ => payload.clone(),
        };
        self.far.assert_holds(&self.remote, &far);
        self.near.assert_holds(&self.local, &payload);
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        self.near.assert_untouched();
        self.far.assert_untouched();
    }

    pub fn is_push(&self) -> bool {
        self.action != Action::Read && !self.action.is_atomic()
    }

    fn length(&self) -> u32 {
        self.local.iter().map(|segment| segment.length).sum()
    }
}

impl Bench {
    /// A job that fills its buffers exactly. An atomic has 8 bytes, whatever `len` is.
    pub fn job(&mut self, ends: [End; 2], action: Action, len: u32) -> Job {
        let [near, far] = ends.map(|end| self.buffer(end.nic, if action.is_atomic() { 8 } else { len }));
        Job::new(ends, action, near, far)
    }

    /// Posts a job's receive, if it needs one.
    pub fn expect(&mut self, job: &Job) {
        match job.action {
            Action::Send | Action::SendImmediate => self.post_buffer(job.ends[1], 0, &job.remote),
            Action::WriteImmediate => self.post_buffer(job.ends[1], 0, &[]),
            _ => {}
        }
    }

    /// Posts the receives of jobs that have one requester, and then the jobs with one doorbell.
    pub fn start<'a>(&mut self, jobs: impl IntoIterator<Item = &'a Job>) {
        let jobs = Vec::from_iter(jobs);
        jobs.iter().for_each(|job| self.expect(job));
        self.submit(jobs[0].ends[0], &Vec::from_iter(jobs.iter().map(|job| job.work())));
    }

    /// Waits for a job to succeed, and checks its completions and its memory. Returns the request's.
    #[track_caller]
    pub fn finish(&mut self, job: &Job) -> Done {
        let outcome = |Done { completion, action, .. }| (completion.status, action, completion.length);
        let expected = (Status::Ok, Some(job.action), job.length());
        let sent = self.next(job.ends[0], Queue::Send);
        assert_eq!(outcome(sent), expected, "the request");
        job.assert_carried_out();
        if job.action.needs_receive() {
            let received = self.next(job.ends[1], Queue::Receive);
            assert_eq!(outcome(received), expected, "the receive");
            assert_eq!(received.completion.immediate, job.action.has_immediate().then_some(IMMEDIATE));
        }
        sent
    }

    /// Starts jobs and finishes them. Returns the cycles that they took.
    #[track_caller]
    pub fn run<'a>(&mut self, jobs: impl IntoIterator<Item = &'a Job> + Copy) -> u64 {
        let (start, mut end) = (self.rig.cycle(), 0);
        self.start(jobs);
        for job in jobs {
            end = self.finish(job).cycle;
        }
        end - start
    }

    /// Starts a job that may fail, and waits for its status.
    #[track_caller]
    pub fn attempt(&mut self, job: &Job) -> Status {
        self.start([job]);
        self.next(job.ends[0], Queue::Send).completion.status
    }
}
