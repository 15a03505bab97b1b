//! Choosing a kernel, fitting, and evaluating derivatives, from one run to a million rows.
//!
//! The runs are those of `xtask/peers/interpolation.py`, and so is the error that is printed.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;
use roa_interp::{Interpolant, Kernel};

const STEP: f64 = 0.05;
const NOISE: f64 = 0.05;
/// The derivative's error is the mean over this many runs.
const SEEDS: u64 = 20;

/// A sharpened oscillation that dies away over the run, and its derivative.
fn truth(time: f64, duration: f64) -> (f64, f64) {
    let decay = 5.0 / duration;
    let (size, shape) = (2.0 * (-decay * time).exp(), (2.0 * (2.0 * time).cos()).tanh());
    let slope = -4.0 * (2.0 * time).sin() * (1.0 - shape * shape);
    (size * shape, size * (slope - decay * shape))
}

fn run(count: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut random = StdRng::seed_from_u64(seed);
    let mut noise = || NOISE * random.sample::<f64, _>(StandardNormal);
    let times = (0..count).map(|sample| STEP * sample as f64);
    times.map(|time| (time, truth(time, STEP * count as f64).0 + noise())).unzip()
}

fn slopes(times: &[f64], values: &[f64]) -> Vec<f64> {
    Interpolant::new(times, values).expect("the run is valid").derivatives(times)
}

fn derivative_error(count: usize, seed: u64) -> f64 {
    let (times, values) = run(count, seed);
    let errors = times.iter().zip(slopes(&times, &values));
    let squares = errors.map(|(&time, slope)| (slope - truth(time, STEP * count as f64).1).powi(2));
    squares.sum::<f64>() / count as f64
}

fn interpolation(criterion: &mut Criterion) {
    for count in [200, 1000] {
        let error =
            (0..SEEDS).map(|seed| derivative_error(count, seed)).sum::<f64>() / SEEDS as f64;
        println!("interpolation/{count}: derivative MSE {error:.4}");
    }
    for count in [200, 1000, 1_000_000] {
        let (times, values) = run(count, 0);
        let kernel = Kernel::select(&[(&times, &values)]).expect("the run is valid");
        let mut group = criterion.benchmark_group(format!("interpolation/{count}"));
        group.sample_size(10).throughput(Throughput::Elements(count as u64));
        group.bench_function("select_and_fit", |bencher| bencher.iter(|| slopes(&times, &values)));
        group.bench_function("fit", |bencher| {
            bencher.iter(|| {
                Interpolant::fit(&times, &values, &kernel).map(|fit| fit.derivatives(&times))
            });
        });
    }
}

criterion_group!(benches, interpolation);
criterion_main!(benches);
