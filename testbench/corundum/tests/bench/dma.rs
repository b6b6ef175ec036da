//! Corundum's DMA engine: it takes descriptors, and is the master of the block's segmented RAM.
//!
//! Each direction moves 64 bytes a cycle at most, as PCIe Gen3 x16 does, and takes a descriptor in two cycles.

use std::collections::{HashSet, VecDeque};

use rand::Rng;

use super::memory::{Memory, PAGE};
use super::pins::Pins;
use super::pop_if;

/// Cycles from a read's descriptor to its first data, and from a write's last data to its status.
const READ_LATENCY: u64 = 250;
const WRITE_LATENCY: u64 = 75;
/// A read is answered in completions that end at multiples of this on the bus.
const COMPLETION_BYTES: u64 = 256;
const BYTES_PER_CYCLE: usize = 64;
/// A timeout, a function reset, a poisoned completion, an unsupported request and an abort.
const ERRORS: [u8; 5] = [1, 8, 9, 10, 11];

/// The part of a transfer that lies in one word of one segment.
struct Word {
    tag: u64,
    address: u64,
    ram: usize,
    len: usize,
}

struct Transfer {
    tag: u64,
    fails: bool,
    /// The cycle from which it may go on.
    due: u64,
    /// Words that have not been sent to the RAM; and those, with the ones that it has not answered.
    unsent: VecDeque<Word>,
    unanswered: usize,
}

/// One direction.
struct Channel {
    descriptor: &'static str,
    status: &'static str,
    command: &'static str,
    word_bytes: usize,
    transfers: Vec<Transfer>,
    tags: HashSet<u64>,
    /// By segment: the words to offer to the RAM, and those that it has taken.
    offered: [VecDeque<Word>; 2],
    taken: [VecDeque<Word>; 2],
    /// A descriptor that the block must still be offering.
    waiting: Option<[u64; 4]>,
    is_ready: bool,
    credit: usize,
}

impl Channel {
    fn new(pins: &Pins, [descriptor, status, command]: [&'static str; 3]) -> Self {
        Self {
            descriptor,
            status,
            command,
            word_bytes: pins.width(["data_dma_ram_wr_cmd_be", ""]) / 2,
            transfers: Vec::new(),
            tags: HashSet::new(),
            offered: Default::default(),
            taken: Default::default(),
            waiting: None,
            is_ready: false,
            credit: 0,
        }
    }

    /// The oldest transfer that is due and suits, or with stalls any such.
    fn choose(&self, pins: &mut Pins, suits: impl Fn(&Transfer) -> bool) -> Option<usize> {
        let now = pins.design.cycle();
        let first = if pins.stall > 0.0 { pins.noise.random_range(0..=self.transfers.len()) } else { 0 };
        let mut order = (first..self.transfers.len()).chain(0..first);
        order
            .find(|&at| self.transfers[at].due <= now && suits(&self.transfers[at]))
            .filter(|_| pins.allows())
    }

    fn drive(&mut self, pins: &mut Pins) {
        self.is_ready =
            (!self.is_ready || self.waiting.is_some() || !pins.is_set([self.descriptor, "valid"]))
                && pins.allows();
        pins.set([self.descriptor, "ready"], self.is_ready);
        self.drive_status(pins);
        self.start_completion(pins);
        let address_bits = pins.width([self.command, "addr"]) / 2;
        let (mut valid, mut addresses) = (0u8, 0);
        for (segment, word) in self.offers() {
            valid |= 1 << segment;
            addresses |= (word.ram / self.word_bytes / 2 % (1 << address_bits)) << (address_bits * segment);
        }
        pins.set([self.command, "valid"], valid);
        pins.set([self.command, "addr"], addresses as u64);
    }

    fn offers(&self) -> impl Iterator<Item = (usize, &Word)> {
        self.offered.iter().enumerate().filter_map(|(segment, words)| Some((segment, words.front()?)))
    }

    fn drive_status(&mut self, pins: &mut Pins) {
        let ended =
            self.choose(pins, |transfer| transfer.unanswered == 0).map(|at| self.transfers.remove(at));
        let (junk, error) = (pins.noise.random::<u64>(), ERRORS[pins.noise.random_range(0..ERRORS.len())]);
        pins.set([self.status, "valid"], ended.is_some());
        pins.set([self.status, "tag"], ended.as_ref().map_or(junk, |transfer| transfer.tag));
        pins.set(
            [self.status, "error"],
            if ended.as_ref().is_none_or(|ended| ended.fails) { error } else { 0 },
        );
        ended.map(|transfer| self.tags.remove(&transfer.tag));
    }

    /// Queues the words of one completion, as the link's time allows.
    fn start_completion(&mut self, pins: &mut Pins) {
        self.credit = self.credit.saturating_sub(BYTES_PER_CYCLE);
        let has_time = self.credit < BYTES_PER_CYCLE && self.offered.iter().all(|words| words.len() < 8);
        let Some(at) = self.choose(pins, |transfer| has_time && !transfer.unsent.is_empty()) else { return };
        let unsent = &mut self.transfers[at].unsent;
        let block = unsent[0].address / COMPLETION_BYTES;
        while let Some(word) = pop_if(unsent, |word| word.address / COMPLETION_BYTES == block) {
            self.credit += word.len;
            self.offered[word.ram / self.word_bytes % 2].push_back(word);
        }
    }

    /// Notes the commands that the RAM takes, and returns the descriptor if one is taken.
    fn observe(&mut self, pins: &Pins, ready: u64) -> Option<[u64; 4]> {
        for segment in (0..2).filter(|segment| ready >> segment & 1 == 1) {
            self.taken[segment].extend(self.offered[segment].pop_front());
        }
        let fields =
            || ["dma_addr", "ram_addr", "len", "tag"].map(|field| pins.get([self.descriptor, field]));
        let descriptor = pins.is_set([self.descriptor, "valid"]).then(fields);
        assert!(self.waiting.is_none() || self.waiting == descriptor, "a descriptor changed while it waited");
        self.waiting = descriptor.filter(|_| !self.is_ready);
        descriptor.filter(|_| self.is_ready)
    }

    /// A transfer that fails moves only some of its words.
    fn open(&mut self, pins: &mut Pins, memory: &Memory, [address, ram, len, tag]: [u64; 4], latency: u64) {
        assert!(len > 0 && self.tags.insert(tag), "a descriptor is empty, or has an open tag");
        let (mut unsent, mut done) = (VecDeque::new(), 0);
        while done < len {
            let (address, ram) = (address + done, (ram + done) as usize);
            let part = (len - done)
                .min((self.word_bytes - ram % self.word_bytes) as u64)
                .min(COMPLETION_BYTES - address % COMPLETION_BYTES);
            unsent.push_back(Word { tag, address, ram, len: part as usize });
            done += part;
        }
        let fails = memory.failing.contains(&address);
        if fails {
            unsent.truncate(pins.noise.random_range(0..=unsent.len()));
        }
        let due =
            pins.design.cycle() + latency + if pins.allows() { 0 } else { pins.noise.random_range(0..500) };
        self.transfers.push(Transfer { tag, fails, due, unanswered: unsent.len(), unsent });
    }

    /// The RAM has answered the oldest command of a segment.
    fn answer(&mut self, segment: usize) -> (Word, &mut Transfer) {
        let word = self.taken[segment].pop_front().expect("the RAM answered a command that it was not given");
        let transfer = self.transfers.iter_mut().find(|transfer| transfer.tag == word.tag).unwrap();
        transfer.unanswered -= 1;
        (word, transfer)
    }
}

pub struct Dma {
    reads: Channel,
    writes: Channel,
    /// The segments whose data is taken in this cycle.
    data_ready: u64,
    /// The bytes of each open write. They reach memory with its status.
    written: Vec<(u64, u64, Vec<u8>)>,
}

impl Dma {
    pub fn new(pins: &Pins) -> Self {
        let reads =
            ["m_axis_data_dma_read_desc_", "s_axis_data_dma_read_desc_status_", "data_dma_ram_wr_cmd_"];
        let writes =
            ["m_axis_data_dma_write_desc_", "s_axis_data_dma_write_desc_status_", "data_dma_ram_rd_cmd_"];
        Self {
            reads: Channel::new(pins, reads),
            writes: Channel::new(pins, writes),
            data_ready: 0,
            written: Vec::new(),
        }
    }

    pub fn drive(&mut self, pins: &mut Pins, memory: &mut Memory) {
        self.reads.drive(pins);
        self.writes.drive(pins);
        for (_, address, bytes) in self.written.extract_if(.., |(tag, ..)| !self.writes.tags.contains(tag)) {
            memory.at(address, bytes.len()).copy_from_slice(&bytes);
        }

        let word_bytes = self.reads.word_bytes;
        let (mut data, mut enables) = (pins.random_bytes(2 * word_bytes), 0u128);
        for (segment, word) in self.reads.offers() {
            let first = segment * word_bytes + word.ram % word_bytes;
            data[first..][..word.len].copy_from_slice(memory.at(word.address, word.len));
            enables |= ((1 << word.len) - 1) << first;
        }
        pins.set_bytes([self.reads.command, "data"], &data);
        pins.set_bytes([self.reads.command, "be"], &enables.to_le_bytes());
        self.data_ready = u64::from(pins.allows()) << 1 | u64::from(pins.allows());
        pins.set(["data_dma_ram_rd_resp_", "ready"], self.data_ready);
    }

    pub fn observe(&mut self, pins: &mut Pins, memory: &Memory) {
        let done = pins.get(["data_dma_ram_wr_done", ""]);
        let answered = pins.get(["data_dma_ram_rd_resp_", "valid"]) & self.data_ready;
        for segment in 0..2 {
            if done >> segment & 1 == 1 {
                self.reads.answer(segment);
            }
            if answered >> segment & 1 == 1 {
                self.take_data(pins, segment);
            }
        }
        if let Some(read @ [address, _, len, _]) =
            self.reads.observe(pins, pins.get([self.reads.command, "ready"]))
        {
            assert!(
                len < PAGE as u64 || address % PAGE as u64 != 0,
                "Corundum may spoil a read of a whole page"
            );
            self.reads.open(pins, memory, read, READ_LATENCY);
        }
        if let Some(write) = self.writes.observe(pins, pins.get([self.writes.command, "ready"])) {
            self.writes.open(pins, memory, write, 1);
        }
    }

    fn take_data(&mut self, pins: &Pins, segment: usize) {
        let word_bytes = self.writes.word_bytes;
        let (word, transfer) = self.writes.answer(segment);
        if transfer.unanswered == 0 {
            transfer.due = pins.design.cycle() + WRITE_LATENCY;
        }
        let data = pins.get_bytes(["data_dma_ram_rd_resp_", "data"]);
        let bytes = &data[segment * word_bytes + word.ram % word_bytes..][..word.len];
        self.written.extend((!transfer.fails).then(|| (word.tag, word.address, bytes.to_vec())));
    }
}
