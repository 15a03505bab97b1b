//! A rig's campaign: each run simulated, disturbed and read.

use super::rig::Rig;
use super::truth::Basin;
use anyhow::Result;
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;
use roa_sim::{Field, Trajectory, regular_times};

/// Runge-Kutta steps from one sample to the next. They keep up with the fastest actuator.
const SUBSTEPS: usize = 4;
/// The state that outside forces act on, which in a mechanical system is the speed.
const FORCED: usize = 1;
/// A push comes between these shares of the log, and lasts a tenth of a swing.
const PUSH_TIMES: std::ops::Range<f64> = 0.3..0.6;
const PUSH_LENGTH: f64 = 0.6;
/// A shaker pulls the speed towards its own at this rate, which outweighs a light damping.
const SHAKER_GRIP: f64 = 0.5;
/// The shaker's speed, as a share of the half-range, and its frequency, just under resonance.
const SHAKER_SPEED: f64 = 0.55;
const SHAKER_FREQUENCY: f64 = 0.9;

/// What acts on a system from outside. The truth is the system without it.
#[derive(Clone, Copy)]
pub enum Disturbance {
    /// One run in `every` is pushed by this share of the half-range.
    Push { every: usize, size: f64 },
    /// Each run is shaken for this share of its log.
    Drive(f64),
    /// A random force, which in unit time adds up to this share of the half-range.
    Noise(f64),
}

/// The logs of a campaign, in order, in the lab's units.
pub fn record(rig: &Rig, basin: &Basin, rng: &mut StdRng) -> Result<Vec<Trajectory>> {
    let starts = rig.starts.draw(rig, basin, rng)?;
    let runs = starts.len() / rig.states.len();
    let log = |(run, start)| {
        let place = if runs > 1 { run as f64 / (runs - 1) as f64 } else { 1.0 };
        let (mut columns, has_tripped) = simulate(rig, &rig.field(place)?, run, start, rng);
        rig.sensors.iter().for_each(|sensor| sensor.apply(rig, run, runs, &mut columns));
        add_noise(rig, &mut columns, rng);
        rig.converters.iter().for_each(|sensor| sensor.apply(rig, run, runs, &mut columns));
        in_lab_units(rig, &columns, has_tripped && rig.pads)
    };
    starts.chunks_exact(rig.states.len()).enumerate().map(log).collect()
}

/// The true values of each state, and whether protection stopped them. They end at the first sample
/// beyond the ranges or the trip.
fn simulate(
    rig: &Rig,
    field: &dyn Field,
    run: usize,
    start: &[f64],
    rng: &mut StdRng,
) -> (Vec<Vec<f64>>, bool) {
    let mut columns: Vec<Vec<f64>> = start.iter().map(|&value| vec![value]).collect();
    let (mut state, step) = (rig.with_hidden(start), rig.dt / SUBSTEPS as f64);
    let push_time = rig.horizon * rng.random_range(PUSH_TIMES);
    let push_side = if rng.random() { 1.0 } else { -1.0 };
    let half = rig.states[FORCED].half();
    let trips = |value| rig.trip.is_some_and(|share| !rig.states[0].is_within(share, value));
    for tick in 0..SUBSTEPS * (regular_times(rig.dt, rig.horizon).len() - 1) {
        let time = tick as f64 * step;
        runge_kutta(field, &mut state, step);
        state[FORCED] += match rig.disturbance {
            Some(Disturbance::Push { every, size })
                if run.is_multiple_of(every)
                    && (0.0..PUSH_LENGTH).contains(&(time - push_time)) =>
            {
                push_side * size * half * step / PUSH_LENGTH
            }
            Some(Disturbance::Drive(share)) if time < share * rig.horizon => {
                let shaker = -SHAKER_SPEED * half * (SHAKER_FREQUENCY * time).sin();
                SHAKER_GRIP * (shaker - state[FORCED]) * step
            }
            Some(Disturbance::Noise(size)) => {
                size * half * step.sqrt() * rng.sample::<f64, _>(StandardNormal)
            }
            _ => 0.0,
        };
        if (tick + 1).is_multiple_of(SUBSTEPS) {
            columns.iter_mut().zip(&state).for_each(|(column, value)| column.push(*value));
            let has_tripped = trips(start[0]) || trips(state[0]);
            let mut pairs = rig.states.iter().zip(&state);
            if has_tripped || !pairs.all(|(state, value)| state.is_within(1.0, *value)) {
                return (columns, has_tripped);
            }
        }
    }
    (columns, false)
}

/// One classical step. A fixed step lets forces and noise in between.
fn runge_kutta(field: &dyn Field, state: &mut [f64], step: f64) {
    let (start, mut rates) = (state.to_vec(), vec![0.0; state.len()]);
    for (reach, weight) in [(0.0, 1.0), (0.5, 2.0), (0.5, 2.0), (1.0, 1.0)] {
        let trial = start.iter().zip(&rates).map(|(value, rate)| value + reach * step * rate);
        field.write_rates(&trial.collect::<Vec<_>>(), &mut rates);
        state.iter_mut().zip(&rates).for_each(|(value, rate)| *value += weight / 6.0 * step * rate);
    }
}

fn add_noise(rig: &Rig, columns: &mut [Vec<f64>], rng: &mut StdRng) {
    let (memory, mut draw) = (rig.noise_memory, || rng.sample::<f64, _>(StandardNormal));
    for (column, state) in columns.iter_mut().zip(&rig.states) {
        let mut error = draw();
        for value in column {
            error = memory * error + (1.0 - memory * memory).sqrt() * draw();
            *value += rig.noise * state.half() * error;
        }
    }
}

fn in_lab_units(rig: &Rig, columns: &[Vec<f64>], is_padded: bool) -> Result<Trajectory> {
    let count = if is_padded { regular_times(rig.dt, rig.horizon).len() } else { columns[0].len() };
    let row = |sample: usize| {
        rig.logged().map(move |(index, state)| {
            columns[index].get(sample).map_or(0.0, |&value| state.to_lab(value))
        })
    };
    let times = (0..count).map(|sample| sample as f64 * rig.dt * rig.time_unit);
    Ok(Trajectory::new(times.collect(), (0..count).flat_map(row).collect())?)
}
