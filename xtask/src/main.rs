//! Reproduction of the paper, benchmarks and installation checks.

mod benchmark;
mod decays;
mod install;
mod measure;
mod pendulum;
mod reproduce;
mod returns;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Print the benchmark tables, with the peers beside them.
    Benchmark(benchmark::Benchmark),
    /// Install roa in each supported way, outside the checkout, and use it.
    Install(install::Install),
    /// Print the paper's Table I beside our figures, and draw its Figures 1 to 5.
    Reproduce(reproduce::Reproduce),
    /// Learn a measured pendulum, and check the predictions of the pieces left out.
    Pendulum(pendulum::Pendulum),
    /// Learn measured decays, and check that each region reaches the swing that was seen.
    Decays(decays::Decays),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Benchmark(benchmark) => benchmark.run(),
        Task::Install(install) => install.run(),
        Task::Reproduce(reproduce) => reproduce.run(),
        Task::Pendulum(pendulum) => pendulum.run(),
        Task::Decays(decays) => decays.run(),
    }
}
