//! A period that the equations do not have must not make states a turn away safe.

use crate::Space;

/// The share of a rate's size by which it may change over a turn, which is far above rounding.
const TOLERANCE: f64 = 1e-6;

/// `space` without the periods in which `rates` do not repeat, and a note on each.
///
/// `rates` takes a batch of points with `arguments` numbers each: the states, then any inputs, which are held at 1.
pub(crate) fn confirmed(
    space: &Space,
    arguments: usize,
    rates: impl Fn(&[f64]) -> Vec<f64>,
) -> (Space, Vec<String>) {
    let probes = space.domain().quasi_random(64, 0);
    let inputs = vec![1.0; arguments - space.dimension()];
    let here: Vec<f64> = probes
        .chunks_exact(space.dimension())
        .flat_map(|state| [state, &inputs].concat())
        .collect();
    let (mut states, mut notes) = (space.states().to_vec(), Vec::new());
    for (index, state) in states.iter_mut().enumerate() {
        let Some(period) = state.period else { continue };
        let mut turned = here.clone();
        turned[index..].iter_mut().step_by(arguments).for_each(|value| *value += period);
        let differs = |(a, b): (f64, f64)| a.is_finite() && !((a - b).abs() <= TOLERANCE * a.abs());
        // A rate that is nearly zero can differ by its rounding alone.
        if rates(&here).into_iter().zip(rates(&turned)).filter(|&pair| differs(pair)).count() > 1 {
            state.period = None;
            notes.push(format!("The equations do not repeat when `{}` moves by its period, so it was given no period: states beyond its range are outside.", state.name));
        }
    }
    Space::new(states).map_or((space.clone(), Vec::new()), |plain| (plain, notes))
}
