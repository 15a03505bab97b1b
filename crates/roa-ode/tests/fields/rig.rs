//! Simulated logs, and what a dataset leaves out of them.

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;
use roa_ode::{Dataset, Recording, Run, Setup};
use roa_sim::{Domain, Trajectory};

/// The rates at a time and a state.
pub type Rates<'a> = &'a dyn Fn(f64, &[f64]) -> Vec<f64>;

/// A run by Runge-Kutta steps of at most 0.02. It ends with its first sample beyond ±3.
pub fn simulate(rates: Rates, start: &[f64], dt: f64, horizon: f64) -> Trajectory {
    let steps = (dt / 0.02).ceil();
    let (step, mut state) = (dt / steps, start.to_vec());
    let (mut times, mut states) = (Vec::new(), Vec::new());
    for row in 0..=(horizon / dt).round() as u32 {
        times.push(dt * f64::from(row));
        states.extend(&state);
        if state.iter().any(|value| value.abs() > 3.0) {
            break;
        }
        for part in 0..steps as u32 {
            let time = dt * f64::from(row) + step * f64::from(part);
            let slope = |share: f64, along: &[f64]| {
                let moved = state.iter().zip(along).map(|(x, rate)| x + share * step * rate);
                rates(time + share * step, &moved.collect::<Vec<_>>())
            };
            let a = rates(time, &state);
            let b = slope(0.5, &a);
            let c = slope(0.5, &b);
            let d = slope(1.0, &c);
            for (i, value) in state.iter_mut().enumerate() {
                *value =
                    (*value + step / 6.0 * (a[i] + 2.0 * (b[i] + c[i]) + d[i])).clamp(-9.0, 9.0);
            }
        }
    }
    Trajectory::new(times, states).unwrap()
}

/// The run with `change` of the time, the column and the reading in place of each reading.
pub fn map(run: &Trajectory, mut change: impl FnMut(f64, usize, f64) -> f64) -> Trajectory {
    let mut states = Vec::new();
    for (time, state) in run.samples() {
        states.extend(state.iter().enumerate().map(|(i, &value)| change(time, i, value)));
    }
    Trajectory::new(run.times().to_vec(), states).unwrap()
}

/// The run with noise of this deviation, and this correlation from one sample to the next.
pub fn noisy(run: &Trajectory, deviation: f64, correlation: f64, rng: &mut StdRng) -> Trajectory {
    let mut errors: Vec<f64> = (0..run.dimension()).map(|_| rng.sample(StandardNormal)).collect();
    map(run, |_, i, value| {
        let fresh: f64 = rng.sample(StandardNormal);
        errors[i] = correlation * errors[i] + (1.0 - correlation * correlation).sqrt() * fresh;
        value + deviation * errors[i]
    })
}

pub fn first_state(run: &Trajectory) -> Trajectory {
    Trajectory::new(run.times().to_vec(), run.component(0)).unwrap()
}

/// States within ±3, of which nothing else is known.
pub fn setup(dimension: usize) -> Setup {
    Setup::new(Domain::from_ranges(&vec![[-3.0, 3.0]; dimension]).unwrap())
}

pub fn prepared(setup: Setup, logs: &[Trajectory]) -> Vec<Run> {
    let mut dataset = Dataset::new(setup).unwrap();
    let batch = logs.iter().map(|samples| Recording { samples, absent: &[], request: None });
    dataset.add(&batch.collect::<Vec<_>>(), None).unwrap();
    dataset.runs().to_vec()
}
