//! Standard output and error, and the progress bar.

use crate::signals::{self, OnSignal};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use roa_core::{Observer, Progress};
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The least time between lines of progress in a log file.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn output(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::anyhow!("standard output: {error}"))
        }
        _ => Ok(()),
    }
}

/// Writes a line of the result.
pub fn print(line: impl Display) -> anyhow::Result<()> {
    output(|out| writeln!(out, "{line}"))
}

/// Writes a message. If standard error is closed, there is nobody to tell.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Runs a long job, with its progress shown, and Ctrl-C or SIGTERM stopping it.
pub fn watch<T>(on_signal: OnSignal, job: impl FnOnce(&dyn Observer) -> T) -> T {
    let bar = io::stderr().is_terminal().then(|| {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_millis(100));
        bar
    });
    signals::listen(on_signal);
    job(&Watcher { bar, logged: Mutex::new((Instant::now(), String::new())) })
}

struct Watcher {
    bar: Option<ProgressBar>,
    /// When the last line was logged, and what it said.
    logged: Mutex<(Instant, String)>,
}

impl Observer for Watcher {
    fn progress(&self, Progress { activity, done, total }: Progress<'_>) {
        if let Some(bar) = &self.bar {
            let counted = if total > 0 { "[{bar:30}] {pos}/{len} " } else { "" };
            let style = ProgressStyle::with_template(&format!(
                "{{spinner}} {{elapsed:>3}} {counted}{{wide_msg}}"
            ));
            bar.set_style(style.expect("the template is valid").progress_chars("=> "));
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            return bar.set_message(activity.to_owned());
        }
        let line =
            if total > 0 { format!("{done}/{total} {activity}") } else { activity.to_owned() };
        let mut logged = self.logged.lock().expect("no holder panics");
        if logged.0.elapsed() >= LOG_INTERVAL && logged.1 != line {
            tell(&line);
            *logged = (Instant::now(), line);
        }
    }

    fn cancelled(&self) -> bool {
        signals::cancelled()
    }
}
