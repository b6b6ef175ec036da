//! Progress on standard error: a bar on a terminal, and otherwise a line now and then.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use plait_testbench::{Progress, Traffic};

use crate::console;
use crate::units::grouped;

/// A run shorter than this shows nothing.
const FIRST: Duration = Duration::from_secs(1);
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(5);

pub struct Meter {
    bar: ProgressBar,
    /// Bytes and messages both count, so that empty messages make progress too.
    total: u64,
    next: Instant,
}

impl Meter {
    pub fn new(traffic: &Traffic) -> Self {
        let total = traffic.total_bytes() + traffic.total_messages();
        let style = ProgressStyle::with_template("{bar:30} {msg}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::new(total).with_style(style), total, next: Instant::now() + FIRST }
    }

    pub fn show(&mut self, Progress { cycles, bytes, messages }: Progress) {
        let now = Instant::now();
        if now < self.next {
            return;
        }
        let text = format!("{}% done at cycle {}", 100 * (bytes + messages) / self.total, grouped(cycles));
        if self.bar.is_hidden() {
            console::note(text);
            self.next = now + BETWEEN_LINES;
        } else {
            self.bar.set_position(bytes + messages);
            self.bar.set_message(text);
            self.next = now + BETWEEN_FRAMES;
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
