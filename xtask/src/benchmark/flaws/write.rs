//! A job as files, for the `roa` program.

use super::jobs::Job;
use super::logs;
use super::score::{basin_share, log_name};
use super::truth::Basin;
use anyhow::Result;
use std::fmt::Write;
use std::fs;
use std::path::Path;

/// Writes the problem and the logs that the benchmark would learn from, to the last digit.
pub fn write(job: &Job, seed: u64, parent: &Path) -> Result<()> {
    let (rig, folder) = (&job.rig, parent.join(&job.name));
    let basin = Basin::of(rig)?;
    let logs = logs::record(rig, &basin, &mut job.rng(seed))?;
    fs::create_dir_all(folder.join("logs"))?;
    fs::write(folder.join("problem.toml"), rig.problem()?.text())?;
    let names: Vec<&str> = rig.logged().map(|(_, state)| state.name.as_str()).collect();
    for (run, log) in logs.iter().enumerate() {
        let mut text = format!("t,{}", names.join(","));
        for (time, state) in log.samples() {
            write!(text, "\n{time:?}")?;
            state.iter().try_for_each(|value| write!(text, ",{value:?}"))?;
        }
        fs::write(folder.join("logs").join(log_name(run)), text + "\n")?;
    }
    let (runs, share) = (logs.len(), 100.0 * basin_share(rig, &basin)?);
    println!("{}: {runs} logs; the basin fills {share:.1}% of the ranges", folder.display());
    Ok(())
}
