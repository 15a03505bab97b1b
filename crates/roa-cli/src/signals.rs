//! Ctrl-C, SIGTERM and hangups.
//!
//! A job is asked to stop, and the program ends a set time later even if the job is in a step that
//! does not listen. That loses no finished experiment, since every file is written whole.

use crate::terminal::tell;
#[cfg(windows)]
use ctrlc::set_handler;
use roa_io::Command;
#[cfg(unix)]
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// The exit code of a program that a signal ended.
pub const INTERRUPTED: u8 = 130;
/// A signal this soon after the first is its copy, as `timeout` and other wrappers send.
const ECHO: Duration = Duration::from_millis(150);
/// Time to fit and prove the best result so far, within the 30 s that schedulers commonly allow.
const FINISHING: Duration = Duration::from_secs(20);

static CANCELLED: AtomicBool = AtomicBool::new(false);

/// How a job ends on a signal.
#[derive(Clone, Copy)]
pub enum OnSignal {
    /// A part of its result is worth nothing.
    Quit,
    /// It saves the best result so far.
    Finish,
}

/// Keeps a job that is away from a terminal, as under `nohup`, alive at the logout.
pub fn outlive_hangups() {
    // Simulators would inherit a blocked or ignored signal, but not a handler that does nothing.
    #[cfg(unix)]
    if !is_at_terminal() {
        let _ = signal_hook::flag::register(SIGHUP, std::sync::Arc::new(AtomicBool::new(false)));
    }
}

/// Whether a signal has come.
pub fn cancelled() -> bool {
    CANCELLED.load(Ordering::Relaxed)
}

/// From now on a signal cancels the job.
pub fn listen(on_signal: OnSignal) {
    let mut first: Option<Instant> = None;
    // Without a handler a signal ends the program at once, which is safe too.
    let _ = set_handler(move || {
        CANCELLED.store(true, Ordering::Relaxed);
        // Simulators are in process groups of their own, and are ours to stop before we go.
        match (first.map(|first| first.elapsed()), on_signal) {
            (None, OnSignal::Quit) => exit_after(Command::STOPS_WITHIN),
            (None, OnSignal::Finish) => {
                exit_after(FINISHING);
                tell(
                    "\nFinishing with the best result so far. Press Ctrl-C again to quit at once.",
                );
            }
            (Some(waited), _) if waited < ECHO => {}
            (Some(waited), _) => exit_after(Command::STOPS_WITHIN.saturating_sub(waited)),
        }
        first.get_or_insert_with(Instant::now);
    });
}

#[cfg(unix)]
fn set_handler(mut handler: impl FnMut() + Send + 'static) -> std::io::Result<()> {
    let heard = [SIGINT, SIGTERM].into_iter().chain(is_at_terminal().then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(heard)?;
    thread::spawn(move || signals.forever().for_each(|_| handler()));
    Ok(())
}

#[cfg(unix)]
fn is_at_terminal() -> bool {
    std::io::IsTerminal::is_terminal(&std::io::stderr())
}

fn exit_after(delay: Duration) {
    thread::spawn(move || {
        thread::sleep(delay);
        std::process::exit(INTERRUPTED.into());
    });
}
