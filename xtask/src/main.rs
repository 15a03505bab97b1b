//! Reproduction of the paper, benchmarks and installation checks.

mod benchmark;
mod measure;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Print the benchmark tables, with the peers beside them.
    Benchmark(benchmark::Benchmark),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Benchmark(benchmark) => benchmark.run(),
    }
}
