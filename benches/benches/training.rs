//! One Adam step of the growth trainer on 1,024 states, with a loss on V and ∇V · f.
//!
//! `xtask/peers/training.py` times the same step in JAX and PyTorch.

use std::time::Instant;

use criterion::{Criterion, criterion_group, criterion_main};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::Neural;
use roa_lyap::neural::{Lessons, Schedule};
use roa_nn::{Optimiser, UNOBSERVED};
use roa_sim::{Domain, Ellipsoid, Field, field};

const BATCH: usize = 1024;

fn step(criterion: &mut Criterion) {
    let domain = Domain::from_ranges(&[[-3.0, 3.0], [-6.0, 6.0]]).unwrap();
    let van_der_pol = field(2, |x, rate| {
        rate.copy_from_slice(&[-x[1], x[0] + 3.0 * (x[0] * x[0] - 1.0) * x[1]]);
    });
    let states = domain.quasi_random(BATCH, 0);
    let rates = van_der_pol.rates(&states);
    let lessons = Lessons { flow_states: &states, rates: &rates, ..Lessons::default() };
    let shape = Ellipsoid::ball(&[0.0; 2], &domain.scales(), 1.0);

    for (name, hidden) in [("2-32-32-1", &[32; 2][..]), ("2-64-64-64-1", &[64; 3])] {
        let start = Neural::from_quadratic(&domain, &shape, hidden, &mut StdRng::seed_from_u64(0));
        let start = start.unwrap();
        for threads in [1, 2] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            criterion.bench_function(&format!("training step/{name}/{threads} threads"), |bench| {
                bench.iter_custom(|steps| {
                    let adam = Optimiser::Adam { steps: steps as usize, rate: 1e-3, anneal: false };
                    let schedule =
                        Schedule { batch: BATCH, optimisers: vec![adam], ..Schedule::default() };
                    let (mut neural, clock) = (start.clone(), Instant::now());
                    let history = pool.install(|| neural.learn(&lessons, &schedule, UNOBSERVED));
                    assert_eq!(history.losses.len() as u64, steps);
                    clock.elapsed()
                });
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = step
}
criterion_main!(benches);
