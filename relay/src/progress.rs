//! How far a long command has got: a bar on a terminal, and a line now and then anywhere else.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

const LINE_EVERY: Duration = Duration::from_secs(2);

pub struct Progress {
    bar: ProgressBar,
    last_line: Mutex<Instant>,
}

impl Progress {
    pub fn new(what: &'static str) -> Self {
        let style = ProgressStyle::with_template("{prefix:9} {wide_bar} {pos}/{len} {eta}");
        let bar = ProgressBar::new(0)
            .with_prefix(what)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, last_line: Mutex::new(Instant::now()) }
    }

    pub fn set(&self, done: u64, all: u64) {
        let mut last_line = self.last_line.lock();
        if done <= 1 {
            self.bar.reset();
            *last_line = Instant::now();
        }
        self.bar.set_length(all);
        self.bar.set_position(done);
        if done >= all {
            self.bar.finish_and_clear();
        } else if !stderr().is_terminal() && last_line.elapsed() > LINE_EVERY {
            eprintln!("{} {done}/{all}", self.bar.prefix());
            *last_line = Instant::now();
        }
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }
}
