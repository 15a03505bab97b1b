//! Batched rollouts of Van der Pol's field, as a closure, to the fate of every start.

use criterion::{BenchmarkId, Criterion, Throughput};
use roa_sim::{Domain, Ellipsoid, Rollouts, field};

fn main() {
    let van_der_pol =
        field(2, |x, rate| rate.copy_from_slice(&[-x[1], x[0] + 3.0 * (x[0] * x[0] - 1.0) * x[1]]));
    let domain = Domain::from_ranges(&[[-3.0, 3.0], [-6.0, 6.0]]).expect("the ranges increase");
    let target = Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.05);
    let rollouts = Rollouts::new(&domain, &target, 100.0);

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("rollouts");
    for count in [100, 10_000, 100_000] {
        let starts = domain.quasi_random(count, 0);
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(BenchmarkId::from_parameter(count), |bencher| {
            bencher.iter(|| rollouts.run(&van_der_pol, &starts))
        });
    }
    group.finish();
    criterion.final_summary();
}
