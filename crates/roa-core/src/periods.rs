//! A period that the equations do not have must not make states a turn away safe.

use crate::Space;
use roa_sim::{Field, Plant};

/// The share of a rate's size by which it may change over a turn, which is far above rounding.
const TOLERANCE: f64 = 1e-6;
const PROBES: usize = 256;
/// The turns by which the probes are moved.
const TURNS: [f64; 4] = [-1.0, 1.0, -7.0, 7.0];

/// `space` with only the periods that the plant has, and a note on each of the others.
///
/// Equations must show a period in their form. Code can only be sampled.
pub(crate) fn shown(space: &Space, plant: &Plant) -> (Space, Vec<String>) {
    if let Some(rates) = plant.equations() {
        return keeping(space, |state, period| roa_verify::is_periodic(rates, state, period));
    }
    let probes = space.domain().quasi_random(PROBES, 0);
    let rates = plant.rates(&probes);
    let differs = |(a, b): &(&f64, f64)| a.is_finite() && !((*a - b).abs() <= TOLERANCE * a.abs());
    keeping(space, |state, period| {
        TURNS.iter().all(|turns| {
            let mut turned = probes.clone();
            turned[state..]
                .iter_mut()
                .step_by(space.dimension())
                .for_each(|x| *x += turns * period);
            // A rate that is nearly zero can differ by its rounding alone.
            rates.iter().zip(plant.rates(&turned)).filter(differs).count() <= 1
        })
    })
}

fn keeping(space: &Space, repeats: impl Fn(usize, f64) -> bool) -> (Space, Vec<String>) {
    let (mut states, mut notes) = (space.states().to_vec(), Vec::new());
    for (index, state) in states.iter_mut().enumerate() {
        if state.period.take_if(|period| !repeats(index, *period)).is_some() {
            let [low, high] = state.range;
            state.equilibrium = state.equilibrium.map(|guess| guess.clamp(low, high));
            notes.push(format!("The equations cannot be shown to repeat when `{}` moves by its period, so it was given no period: states beyond its range are outside.", state.name));
        }
    }
    (Space::new(states).expect("a guess in its range needs no period"), notes)
}
