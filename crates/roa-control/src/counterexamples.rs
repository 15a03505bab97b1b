//! The states at which a design comes nearest to failing, followed as it is trained, and their penalty.

use crate::Trim;
use crate::demands::{Demands, Task};
use rand::RngExt;
use rand::rngs::StdRng;
use rayon::prelude::*;
use roa_expr::Function;
use roa_lyap::growth::Climber;
use roa_math::{add_scaled, dot};
use roa_sim::Ellipsoid;

/// Suspects for each state, up to a dozen.
const FOR_EACH_STATE: usize = 128;
/// Suspects in one parallel task.
const GROUP: usize = 64;
/// The least stride, as a share of the radius. A step of training moves a peak about this far.
const SHORTEST_STRIDE: f64 = 0.004;
/// The steps that a suspect has to reach its peak.
const PROBATION: u32 = 20;
/// The chance at each step that a suspect which is only a near miss is replaced.
const TURNOVER: f64 = 0.02;
/// Inside this radius the closed loop is as good as linear.
const INNERMOST: f64 = 0.02;
/// A suspect's gradient is cut to this length, so that one on a cliff does not drown the others.
const LONGEST_GRADIENT: f64 = 10.0;

/// Points of the unit ball that climb a design's violation.
pub(crate) struct Counterexamples<'a> {
    trim: &'a Trim<'a>,
    leans: bool,
    suspects: Vec<Suspect>,
}

struct Suspect {
    climber: Climber,
    task: Vec<f64>,
    age: u32,
    violation: f64,
}

impl<'a> Counterexamples<'a> {
    pub fn new(trim: &'a Trim, demands: &Demands, rng: &mut StdRng) -> Self {
        let count = FOR_EACH_STATE * trim.states().clamp(2, 12);
        let suspects = (0..count).map(|_| Suspect::new(trim, demands.leans, rng)).collect();
        Self { trim, leans: demands.leans, suspects }
    }

    /// The largest violation at the last step.
    pub fn worst(&self) -> f64 {
        self.suspects.iter().map(|suspect| suspect.violation).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Moves each suspect one stride up `slopes`, the violation with its gradient. Returns the mean
    /// of exp(violation / `softness`), and then of that times the gradient in the weights.
    pub fn step(
        &mut self,
        slopes: &Function,
        weights: &[f64],
        softness: f64,
        rng: &mut StdRng,
    ) -> Vec<f64> {
        for suspect in self.suspects.iter_mut().filter(|suspect| suspect.age >= PROBATION) {
            let idle = !(suspect.violation > -4.0 * softness);
            if idle || suspect.violation < 2.0 * softness && rng.random_bool(TURNOVER) {
                *suspect = Suspect::new(self.trim, self.leans, rng);
            }
        }
        let share = 1.0 / self.suspects.len() as f64;
        let penalties = |group: &mut [Suspect]| {
            let arguments = group.iter().flat_map(|it| [&it.climber.point, &it.task, weights]);
            let results = slopes.values(&arguments.collect::<Vec<_>>().concat());
            let mut sums = vec![0.0; 1 + weights.len()];
            for (suspect, result) in group.iter_mut().zip(results.chunks_exact(slopes.outputs())) {
                let by_weights = &result[result.len() - weights.len()..];
                (suspect.violation, suspect.age) = (result[0], suspect.age + 1);
                if dot(result, result).is_finite() {
                    // Past a clear failure the penalty grows more slowly, so that several share it.
                    let height = suspect.violation / softness;
                    let penalty = height.min(4.0).exp() * (height - 3.0).max(1.0).powi(2);
                    let cut = (LONGEST_GRADIENT / dot(by_weights, by_weights).sqrt()).min(1.0);
                    sums[0] += penalty;
                    add_scaled(&mut sums[1..], penalty * cut, by_weights);
                    suspect.climb(&result[1..=suspect.climber.point.len()]);
                }
            }
            sums
        };
        let groups: Vec<_> = self.suspects.par_chunks_mut(GROUP).map(penalties).collect();
        let mut means = vec![0.0; 1 + weights.len()];
        groups.iter().for_each(|sums| add_scaled(&mut means, share, sums));
        means
    }
}

impl Suspect {
    fn new(trim: &Trim, leans: bool, rng: &mut StdRng) -> Self {
        let task = match rng.random_range(0..10) {
            0 => Task::Bounds,
            1..5 if leans => {
                Task::Face { state: rng.random_range(0..trim.states()), upper: rng.random() }
            }
            _ => Task::Decrease,
        };
        // Half start on the rim, where most failures are.
        let radius = rng.random_range(INNERMOST..2.0).min(1.0);
        let climber =
            Climber::new(unit_ball(trim.states()).at_fraction(radius, rng), SHORTEST_STRIDE);
        Self { climber, task: task.encoded(trim), age: 0, violation: f64::NEG_INFINITY }
    }

    /// Takes a stride up `slope` within the ball.
    fn climb(&mut self, slope: &[f64]) {
        let radius = |point: &[f64]| dot(point, point).sqrt();
        let point = &self.climber.point;
        let rim = (radius(point) > 0.999 && dot(slope, point) > 0.0).then(|| point.clone());
        self.climber.step(slope, rim.as_deref());
        let reached = radius(&self.climber.point);
        let factor = reached.clamp(INNERMOST, 1.0) / reached;
        self.climber.point.iter_mut().for_each(|part| *part *= factor);
    }
}

pub(crate) fn unit_ball(states: usize) -> Ellipsoid {
    Ellipsoid::ball(&vec![0.0; states], &vec![1.0; states], 1.0)
}
