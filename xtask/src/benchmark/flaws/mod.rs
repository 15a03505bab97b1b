//! Logs with the flaws of real rigs: how much the default `roa learn` claims from them, and how safely.
//!
//! A job is a simulated rig: a system with some flaws applied. The systems form two halves. Nothing
//! may be tuned on the held-out one, so that its figures say what a new rig can expect.

mod flaw;
mod jobs;
mod kind;
mod logs;
mod reference;
mod rig;
mod score;
mod sensor;
mod starts;
mod systems;
mod table;
mod truth;
mod write;

use super::Selection;
use anyhow::{Context, Result, ensure};
use jobs::{Half, Job};
use score::Score;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(clap::Args)]
#[group(id = "flaws")]
pub struct Options {
    /// One half of the flawed rigs only.
    #[arg(long, value_enum)]
    half: Option<Half>,
    /// Learn nothing, and write each flawed rig's problem.toml and logs to DIR/SYSTEM/FLAW.
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
}

pub fn run(selection: &Selection, options: &Options) -> Result<()> {
    let Selection { only, first_seed: seed, verbose, .. } = selection;
    let mut jobs = jobs::all();
    jobs.retain(|job| options.half.is_none_or(|half| half == job.half));
    jobs.retain(|job| only.is_empty() || only.iter().any(|part| job.name.contains(part)));
    ensure!(!jobs.is_empty(), "no job has any of {only:?} in its name");
    if let Some(folder) = &options.write {
        return side_by_side(&jobs, |job| write::write(job, *seed, folder)).map(drop);
    }
    // The slowest go first, so that no core waits for one at the end.
    jobs.sort_by_key(|job| std::cmp::Reverse((job.rig.states.len(), job.rig.runs)));
    let scores = side_by_side(&jobs, |job| {
        let (score, outcome) = Score::of(job, *seed)?;
        let answer =
            if *verbose { format!("\n{}\n", roa_report::answer(&outcome)) } else { String::new() };
        println!("{:<48} {score}{answer}", job.name);
        Ok(score)
    })?;
    table::print(&scores);
    Ok(())
}

/// The result of `work` for each job, in any order.
///
/// Each worker has a pool of its own. In a shared one, a job that waits would take up another, and
/// be timed for both.
fn side_by_side<T: Send>(jobs: &[Job], work: impl Fn(&Job) -> Result<T> + Sync) -> Result<Vec<T>> {
    let threads = (rayon::current_num_threads() / jobs.len()).max(1);
    let next = AtomicUsize::new(0);
    let shares = rayon::broadcast(|_| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
            std::iter::from_fn(|| jobs.get(next.fetch_add(1, Ordering::Relaxed)))
                .map(|job| work(job).with_context(|| job.name.clone()))
                .collect::<Result<Vec<T>>>()
        })
    });
    Ok(shares.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
