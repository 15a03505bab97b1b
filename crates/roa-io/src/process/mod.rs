//! One run of another program, within limits of time and output.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod group;

use group::Group;
use roa_core::Observer;
use std::io::{self, Read, Write};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The end of standard error that is kept: a long traceback.
const STDERR_BYTES: usize = 16 << 10;
/// How long a program has to tidy up before it is killed, and its helpers to close its output.
pub(crate) const GRACE: Duration = Duration::from_secs(1);
/// The longest pause between looks at a running program.
const POLL: Duration = Duration::from_millis(20);

type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

/// How a program's run ended.
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
    /// It stopped to use the terminal, as for a password.
    WantsTerminal,
    Cancelled,
    /// The system refused to end it.
    Unstoppable(io::Error),
}

pub(crate) struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

pub(crate) struct Limits<'a> {
    pub time: Option<Duration>,
    pub bytes: usize,
    pub observer: &'a dyn Observer,
}

/// Runs `command` on `input`. However the run or roa ends, so does every process that it started.
pub(crate) fn run(mut command: Command, input: String, limits: &Limits) -> io::Result<Output> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut group, (Some(mut stdin), Some(stdout), Some(stderr))) = Group::spawn(command)? else {
        unreachable!("all three are piped")
    };
    // A program that does not read its input is judged by its output.
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    let most = limits.bytes;
    let stdout = Drain::new(stdout, move |all| all.len() <= most);
    let stderr = Drain::new(stderr, |all| {
        all.drain(..all.len().saturating_sub(STDERR_BYTES));
        true
    });
    let started = Instant::now();
    let mut ending = poll(|| match group.try_wait() {
        _ if stdout.len() > most => Some(Ok(Ending::TooMuchOutput)),
        Ok(Some(status)) => Some(Ok(Ending::Exited(status))),
        Err(error) => Some(Err(error)),
        _ if limits.observer.cancelled() => Some(Ok(Ending::Cancelled)),
        _ if group.wants_terminal() => Some(Ok(Ending::WantsTerminal)),
        _ => limits.time.filter(|&time| started.elapsed() > time).map(|_| Ok(Ending::TimedOut)),
    });
    let drain = || within_grace(|| stdout.reader.is_finished() && stderr.reader.is_finished());
    // A helper such as `tee` may still be passing the output on.
    if matches!(ending, Ok(Ending::Exited(_))) {
        drain();
    }
    let ended = group.end();
    drain();
    if let Err(error) = ended {
        ending = Ok(Ending::Unstoppable(error));
    } else if stdout.len() > most {
        ending = Ok(Ending::TooMuchOutput);
    }
    let stderr = String::from_utf8_lossy(&stderr.take()).trim().to_owned();
    Ok(Output { ending: ending?, stdout: stdout.take(), stderr })
}

/// A pipe that is read as it fills, so that its writer never blocks.
struct Drain {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Drain {
    /// `go_on` sees everything read so far, and may shorten it.
    fn new(
        mut pipe: impl Read + Send + 'static,
        go_on: impl Fn(&mut Vec<u8>) -> bool + Send + 'static,
    ) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let shared = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut piece = vec![0; 1 << 16];
            loop {
                let count = match pipe.read(&mut piece) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(count) => count,
                };
                let mut all = shared.lock().expect("no holder panics");
                all.extend_from_slice(&piece[..count]);
                if !go_on(&mut all) {
                    return;
                }
            }
        });
        Self { bytes, reader }
    }

    fn len(&self) -> usize {
        self.bytes.lock().expect("no holder panics").len()
    }

    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.bytes.lock().expect("no holder panics"))
    }
}

/// Looks until there is something to see, with pauses in proportion to the wait so far.
pub(crate) fn poll<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(seen) = look() {
            return seen;
        }
        thread::sleep((started.elapsed() / 10).clamp(Duration::from_micros(200), POLL));
    }
}

/// Whether it is done before the grace is over.
fn within_grace(mut done: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    poll(|| if done() { Some(true) } else { (started.elapsed() > GRACE).then_some(false) })
}
