//! Working without the GIL, and watching that work from another thread.

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use roa_core::{Observer, Progress};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};

/// The process that imported the module, and so owns rayon's global pool.
static IMPORTER: OnceLock<u32> = OnceLock::new();
/// The pool of a forked process, with that process's id.
static FORKED: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);

pub fn remember_process() {
    IMPORTER.get_or_init(std::process::id);
}

/// Runs `work` with the GIL released.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    let process = std::process::id();
    if IMPORTER.get() == Some(&process) {
        return py.detach(work);
    }
    // A fork, as `multiprocessing` makes, has none of the pool's threads and would wait for ever.
    let mut forked = FORKED.lock().expect("no holder panics");
    forked.take_if(|(owner, _)| *owner != process);
    let (_, pool) = *forked.get_or_insert_with(|| {
        let pool = ThreadPoolBuilder::new().build().expect("the system has threads to give");
        (process, Box::leak(Box::new(pool)))
    });
    drop(forked);
    py.detach(|| pool.install(work))
}

/// A job's observer, which Python polls so that the job never waits for the GIL.
#[pyclass(frozen, module = "roa._native")]
#[derive(Default)]
pub struct Watch {
    cancelled: AtomicBool,
    latest: Mutex<Option<(String, usize, usize)>>,
}

#[pymethods]
impl Watch {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    fn take(&self) -> Option<(String, usize, usize)> {
        self.latest.lock().expect("no holder panics").take()
    }
}

impl Observer for Watch {
    fn progress(&self, Progress { activity, done, total }: Progress<'_>) {
        *self.latest.lock().expect("no holder panics") = Some((activity.to_owned(), done, total));
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}
