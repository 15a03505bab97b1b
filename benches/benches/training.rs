//! The growth trainer on the Van der Pol system: Adam on a fit of log V, a hinge on ∇V · f and a
//! hinge outside the region, each on 1,024 states.
//!
//! An iteration is a whole round of 1,000 steps, so its milliseconds are a step's microseconds.
//! `xtask/peers/training.py` times the same step in JAX and PyTorch.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::Neural;
use roa_lyap::neural::{Schedule, TrainingSet};
use roa_nn::{Optimiser, UNOBSERVED};
use roa_sim::{Domain, Ellipsoid, Fate, Field, Linearisation, Rollouts, field};

const BATCH: usize = 1024;
const STEPS: usize = 1000;

fn round(criterion: &mut Criterion) {
    let domain = Domain::from_ranges(&[[-3.0, 3.0], [-6.0, 6.0]]).unwrap();
    let field = field(2, |x, rate| {
        rate.copy_from_slice(&[-x[1], x[0] + 3.0 * (x[0] * x[0] - 1.0) * x[1]]);
    });
    let matrix = Linearisation::new(&field, &domain, &[0.0; 2]).unwrap().natural_matrix().unwrap();
    let shape = Ellipsoid::new(&[0.0; 2], matrix, 1e-4).unwrap();
    let states = domain.quasi_random(4 * BATCH, 0);
    let (mut returning, mut targets, mut outside) = (Vec::new(), Vec::new(), Vec::new());
    let rollouts = Rollouts::new(&domain, &shape, 100.0).run(&field, &states);
    for (state, rollout) in states.chunks(2).zip(rollouts) {
        if rollout.fate == Fate::Returned {
            returning.extend_from_slice(state);
            targets.push(rollout.cost.tanh().max(1e-4));
        } else {
            outside.extend_from_slice(state);
        }
    }
    let training_set = TrainingSet {
        fit_states: &returning[..2 * BATCH],
        targets: &targets[..BATCH],
        flow_states: &states[..2 * BATCH],
        rates: &field.rates(&states[..2 * BATCH]),
        outside: &outside[..2 * BATCH],
    };
    let optimisers = vec![Optimiser::annealed(STEPS, 0.01)];
    let usual = Schedule { batch: BATCH, optimisers, ..Schedule::default() };
    // Rows that meet their hinge skip the backward pass. In the worst case none does: the hinges
    // are far off, and the rate is too low to reach them.
    let optimisers = vec![Optimiser::annealed(STEPS, 1e-4)];
    let worst = Schedule { level: 1e300, margin: 1e6, optimisers, ..usual.clone() };

    let mut group = criterion.benchmark_group("1000 training steps");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, hidden) in [("2-32-32-1", &[32; 2][..]), ("2-64-64-64-1", &[64; 3])] {
        let start = Neural::from_quadratic(&domain, &shape, hidden, &mut StdRng::seed_from_u64(0));
        let start = start.unwrap();
        let cases = [("one thread", 1, &usual), ("two threads", 2, &usual), ("worst", 1, &worst)];
        for (case, threads, schedule) in cases {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            group.bench_function(format!("{name}/{case}"), |bench| {
                bench.iter(|| {
                    let run = || start.clone().learn(&training_set, schedule, UNOBSERVED);
                    assert_eq!(pool.install(run).losses.len(), STEPS);
                });
            });
        }
    }
    group.finish();
}

criterion_group!(benches, round);
criterion_main!(benches);
