//! Enlarges a design's region as far as its counterexamples allow.
//!
//! Adam descends -log(volume) / states + softness · mean(exp(violation / softness)) in the weights,
//! while the counterexamples climb the violation in z. One reverse pass gives both gradients.

use crate::Trim;
use crate::counterexamples::{Counterexamples, unit_ball};
use crate::demands::{Demands, presence};
use crate::design::Design;
use rand::rngs::StdRng;
use roa_expr::Function;
use roa_math::{Observer, add_scaled};
use roa_nn::{Adam, Evaluation, Termination};
use std::iter::repeat_n;

/// The steps between two times that the design settles.
const ROUND: usize = 25;
/// The points at each step that measure how much of a leaning region is within the ranges.
const PROBES: usize = 192;
/// The weight of all suspects together, if each is at the limit. About a tenth of them are.
const PRESSURE: f64 = 30.0;
/// The softness at the first and the last step.
const SOFTNESS: [f64; 2] = [0.02, 0.005];
/// Adam's first and last rate. In a round region a step is a share of the radius.
const RATES: [f64; 2] = [0.006, 0.0003];
/// Adam forgets sooner than usual, since the counterexamples and the coordinates keep changing.
const BETAS: [f64; 2] = [0.9, 0.99];
/// The pull of the networks' weights towards zero. Gentler networks are quicker to prove.
const SHRINKAGE: f64 = 1e-3;
/// The most times that a start which fails badly is made smaller, and the factor on its radius.
const RETREATS: (usize, f64) = (20, 0.7);

/// The largest part of a regulator's design in which nothing is badly wrong.
pub(crate) fn modest(
    trim: &Trim,
    mut design: Design,
    demands: &Demands,
    rng: &mut StdRng,
) -> Option<Design> {
    for _ in 0..RETREATS.0 {
        let (slopes, mut found) = (
            demands.violation(trim, &design)?.with_gradient(),
            Counterexamples::new(trim, demands, rng),
        );
        found.step(&slopes, &widen(&design.weights()), 1.0, rng);
        if found.worst() < demands.slack + 0.1 {
            break;
        }
        design.shrink(RETREATS.1);
    }
    Some(design)
}

/// Trains `design` for `steps`, or until `observer` cancels or its numbers stop being finite.
pub(crate) fn enlarge(
    trim: &Trim,
    mut design: Design,
    demands: &Demands,
    steps: usize,
    rng: &mut StdRng,
    observer: &dyn Observer,
) -> Option<Design> {
    let (states, ball) = (trim.states(), unit_ball(trim.states()));
    let mut counterexamples = Counterexamples::new(trim, demands, rng);
    let mut adam = Adam::new(design.weights().len(), BETAS);
    for round in 0..steps / ROUND {
        let progress = (round * ROUND) as f64 / steps as f64;
        let between = |[first, last]: [f64; 2], share: f64| first * (last / first).powf(share);
        let (softness, rate) = (between(SOFTNESS, progress), between(RATES, progress * progress));
        let slopes = demands.violation(trim, &design)?.with_gradient();
        let presence = presence(trim, &design).filter(|_| demands.leans).map(|f| f.with_gradient());
        let objective = |weights: &[f32]| {
            let weights = &widen(weights);
            let probes = ball.uniform(if demands.leans { PROBES } else { 0 }, rng);
            let (penalties, mut gradient) = rayon::join(
                || counterexamples.step(&slopes, weights, softness, rng),
                || match &presence {
                    Some(presence) => overhang(presence, &probes, weights),
                    None => vec![0.0; weights.len()],
                },
            );
            add_scaled(&mut gradient, PRESSURE, &penalties[1..]);
            design.diagonal().for_each(|index| gradient[index] -= 1.0 / states as f64);
            let networks = design.linear_weights();
            add_scaled(&mut gradient[networks..], SHRINKAGE, &weights[networks..]);
            // A deep failure turns the step towards mending it, without making it longer.
            let damped = |slope: f64| (slope / (1.0 + PRESSURE * penalties[0])) as f32;
            Evaluation { loss: penalties[0], gradient: gradient.into_iter().map(damped).collect() }
        };
        let mut weights = design.weights();
        let history = adam.minimise(&mut weights, repeat_n(rate, ROUND), observer, objective);
        design.settle(&weights);
        if history.stop != Termination::Finished {
            break;
        }
    }
    Some(design)
}

/// The gradient in the weights of minus the log of the share of `probes` within the ranges, for each state.
fn overhang(presence: &Function, probes: &[f64], weights: &[f64]) -> Vec<f64> {
    let states = presence.inputs() - weights.len();
    let arguments: Vec<_> =
        probes.chunks_exact(states).flat_map(|point| [point, weights]).collect();
    let mut sums = vec![0.0; presence.outputs()];
    for result in presence.values(&arguments.concat()).chunks_exact(sums.len()) {
        add_scaled(&mut sums, 1.0, result);
    }
    sums[1 + states..].iter().map(|slope| -slope / (sums[0].max(1.0) * states as f64)).collect()
}

fn widen(weights: &[f32]) -> Vec<f64> {
    weights.iter().map(|&weight| weight.into()).collect()
}
