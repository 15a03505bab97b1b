//! An observer that cancels later than the user's.

use crate::{Observer, Progress};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Long enough to fit, grow and prove a region in a few states, and short enough to wait for.
const LAST_WORDS: Duration = Duration::from_secs(8);

/// Cancels some seconds after another observer is first seen to.
pub(super) struct Patient<'a> {
    observer: &'a dyn Observer,
    asked: OnceLock<Instant>,
}

impl<'a> Patient<'a> {
    pub fn new(observer: &'a dyn Observer) -> Self {
        Self { observer, asked: OnceLock::new() }
    }
}

impl Observer for Patient<'_> {
    fn progress(&self, progress: Progress<'_>) {
        self.observer.progress(progress);
    }

    fn cancelled(&self) -> bool {
        self.observer.cancelled() && self.asked.get_or_init(Instant::now).elapsed() > LAST_WORDS
    }
}
