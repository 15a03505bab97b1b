//! Enlarges a design's region as far as its critics allow.
//!
//! Adam descends -log(volume) / states + softness · mean(exp(violation / softness)) in the weights,
//! while the critics climb the violation in z. One reverse pass gives both gradients.

use crate::Trim;
use crate::critics::{Critics, unit_ball};
use crate::demands::Demands;
use crate::design::Design;
use rand::rngs::StdRng;
use roa_expr::Function;
use roa_math::{Observer, add_scaled};

/// The steps between two times that the design settles.
const ROUND: usize = 25;
/// The points at each step that measure how much of a leaning region is within the ranges.
const PROBES: usize = 192;
/// The weight of all critics together, if each is at the limit. About a tenth of them are.
const PRESSURE: f64 = 30.0;
/// The softness at the first and the last step.
const SOFTNESS: [f64; 2] = [0.02, 0.005];
/// Adam's first and last rate. In a round region a step is a share of the radius.
const RATES: [f64; 2] = [0.006, 0.0003];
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
        let mut critics = Critics::new(trim, demands, rng);
        critics.step(&design.violation(trim, demands)?.with_gradient(), &design.weights, 1.0, rng);
        if critics.worst() < demands.slack + 0.1 {
            break;
        }
        design.shrink(RETREATS.1);
    }
    Some(design)
}

/// Trains `design` for `steps`, or until `observer` cancels. None if its numbers stop being finite.
pub(crate) fn enlarge(
    trim: &Trim,
    mut design: Design,
    demands: &Demands,
    steps: usize,
    rng: &mut StdRng,
    observer: &dyn Observer,
) -> Option<Design> {
    let (states, ball) = (trim.states(), unit_ball(trim.states()));
    let mut critics = Critics::new(trim, demands, rng);
    let mut adam = Adam::new(design.weights.len());
    for round in (0..steps / ROUND).take_while(|_| !observer.cancelled()) {
        let progress = (round * ROUND) as f64 / steps as f64;
        let between = |[first, last]: [f64; 2], share: f64| first * (last / first).powf(share);
        let (softness, rate) = (between(SOFTNESS, progress), between(RATES, progress * progress));
        let slopes = design.violation(trim, demands)?.with_gradient();
        let presence = design.presence(trim).filter(|_| demands.leans).map(|f| f.with_gradient());
        // Inside the pool, a step hands its groups to threads that are still awake.
        rayon::scope(|_| {
            for _ in 0..ROUND {
                let weights = &design.weights;
                let probes = ball.uniform(if demands.leans { PROBES } else { 0 }, rng);
                let (penalties, mut gradient) = rayon::join(
                    || critics.step(&slopes, weights, softness, rng),
                    || match &presence {
                        Some(presence) => overhang(presence, &probes, weights),
                        None => vec![0.0; weights.len()],
                    },
                );
                add_scaled(&mut gradient, PRESSURE, &penalties[1..]);
                design.diagonal().for_each(|index| gradient[index] -= 1.0 / states as f64);
                let networks = design.networks();
                add_scaled(&mut gradient[networks.clone()], SHRINKAGE, &weights[networks]);
                // A deep failure turns the step towards mending it, without making it longer.
                gradient.iter_mut().for_each(|slope| *slope /= 1.0 + PRESSURE * penalties[0]);
                adam.step(&mut design.weights, &gradient, rate);
            }
        });
        design.settle();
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

/// Adam in double precision, whose moments outlive a change of the design's coordinates.
struct Adam {
    mean: Vec<f64>,
    square: Vec<f64>,
    steps: i32,
}

impl Adam {
    /// The shares of the two moments that each step keeps.
    const MEMORY: [f64; 2] = [0.9, 0.99];

    fn new(size: usize) -> Self {
        Self { mean: vec![0.0; size], square: vec![0.0; size], steps: 0 }
    }

    fn step(&mut self, weights: &mut [f64], gradient: &[f64], rate: f64) {
        self.steps += 1;
        let [first, second] = Self::MEMORY.map(|kept| (1.0 - kept) / (1.0 - kept.powi(self.steps)));
        for (index, weight) in weights.iter_mut().enumerate() {
            let (slope, mean, square) =
                (gradient[index], &mut self.mean[index], &mut self.square[index]);
            *mean += first * (slope - *mean);
            *square += second * (slope * slope - *square);
            *weight -= rate * *mean / (square.sqrt() + 1e-8);
        }
    }
}
