//! Progress on standard error: a bar on a terminal, and otherwise a line now and then.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::console;

/// A run shorter than this shows nothing.
const FIRST: Duration = Duration::from_secs(1);
const BETWEEN_FRAMES: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(5);
/// The bar's resolution.
const STEPS: u64 = 10_000;

pub struct Meter {
    bar: ProgressBar,
    next: Instant,
}

impl Meter {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {msg}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::new(STEPS).with_style(style), next: Instant::now() + FIRST }
    }

    /// If it is time to show something, asks for the share that is done and for words to follow it.
    pub fn show(&mut self, status: impl FnOnce() -> (f64, String)) {
        let now = Instant::now();
        if now < self.next {
            return;
        }
        let (share, words) = status();
        let text = format!("{}% done {words}", (100.0 * share) as u64);
        if self.bar.is_hidden() {
            console::note(text);
            self.next = now + BETWEEN_LINES;
        } else {
            self.bar.set_position((STEPS as f64 * share) as u64);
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
