//! Points that climb towards a design's failures, which random points miss when there are many states.

use crate::Trim;
use crate::demands::{Demands, Task};
use rand::RngExt;
use rand::rngs::StdRng;
use rayon::prelude::*;
use roa_expr::Function;
use roa_math::{add_scaled, dot};
use roa_sim::Ellipsoid;

/// Critics for each state, up to a dozen.
const FOR_EACH_STATE: usize = 128;
/// Critics in one parallel task.
const GROUP: usize = 64;
/// A critic's first stride, as a share of its radius, and its least.
const STRIDES: [f64; 2] = [0.3, 0.004];
/// The factors on a stride after one that went on, and after one that turned back.
const ADAPTATION: [f64; 2] = [1.15, 0.6];
/// The share of its heading that a critic keeps, which carries it along a ridge.
const MOMENTUM: f64 = 0.5;
/// The steps that a critic has to find something.
const PROBATION: u32 = 20;
/// The chance at each step that a critic who found only a near miss is replaced.
const TURNOVER: f64 = 0.02;
/// Inside this radius the closed loop is as good as linear.
const INNERMOST: f64 = 0.02;
/// A critic's gradient is cut to this length, so that one on a cliff does not drown the others.
const LONGEST_GRADIENT: f64 = 10.0;

/// All critics of one design.
pub(crate) struct Critics<'a> {
    trim: &'a Trim<'a>,
    leans: bool,
    members: Vec<Critic>,
}

impl<'a> Critics<'a> {
    pub fn new(trim: &'a Trim, demands: &Demands, rng: &mut StdRng) -> Self {
        let mut critics = Self { trim, leans: demands.leans, members: Vec::new() };
        let count = FOR_EACH_STATE * trim.states().clamp(2, 12);
        critics.members = (0..count).map(|_| critics.recruit(rng)).collect();
        critics
    }

    /// The largest violation at the last step.
    pub fn worst(&self) -> f64 {
        self.members.iter().map(|critic| critic.violation).fold(f64::NEG_INFINITY, f64::max)
    }

    /// Moves each critic one stride up `slopes`, the violation with its gradient. Returns the mean
    /// of exp(violation / `softness`), and then of that times the gradient in the weights.
    pub fn step(
        &mut self,
        slopes: &Function,
        weights: &[f64],
        softness: f64,
        rng: &mut StdRng,
    ) -> Vec<f64> {
        for index in 0..self.members.len() {
            let Critic { age, violation, .. } = self.members[index];
            let idle = !(violation > -4.0 * softness);
            if age >= PROBATION && (idle || violation < 2.0 * softness && rng.random_bool(TURNOVER))
            {
                self.members[index] = self.recruit(rng);
            }
        }
        let share = 1.0 / self.members.len() as f64;
        let criticise = |group: &mut [Critic]| {
            let arguments = group.iter().flat_map(|critic| [&critic.point, &critic.task, weights]);
            let results = slopes.values(&arguments.collect::<Vec<_>>().concat());
            let mut sums = vec![0.0; 1 + weights.len()];
            for (critic, result) in group.iter_mut().zip(results.chunks_exact(slopes.outputs())) {
                let by_weights = &result[result.len() - weights.len()..];
                (critic.violation, critic.age) = (result[0], critic.age + 1);
                if dot(result, result).is_finite() {
                    // Past a clear failure the penalty grows more slowly, so that several share it.
                    let height = critic.violation / softness;
                    let penalty = height.min(4.0).exp() * (height - 3.0).max(1.0).powi(2);
                    let cut = (LONGEST_GRADIENT / dot(by_weights, by_weights).sqrt()).min(1.0);
                    sums[0] += penalty;
                    add_scaled(&mut sums[1..], penalty * cut, by_weights);
                    critic.climb(&result[1..=critic.point.len()]);
                }
            }
            sums
        };
        let groups: Vec<_> = self.members.par_chunks_mut(GROUP).map(criticise).collect();
        let mut means = vec![0.0; 1 + weights.len()];
        groups.iter().for_each(|sums| add_scaled(&mut means, share, sums));
        means
    }

    fn recruit(&self, rng: &mut StdRng) -> Critic {
        let states = self.trim.states();
        let task = match rng.random_range(0..10) {
            0 => Task::Bounds,
            1..5 if self.leans => {
                Task::Face { state: rng.random_range(0..states), upper: rng.random() }
            }
            _ => Task::Decrease,
        };
        // Half start on the rim, where most failures are.
        let radius = rng.random_range(INNERMOST..2.0).min(1.0);
        Critic {
            point: unit_ball(states).at_fraction(radius, rng),
            task: task.encoded(self.trim),
            heading: vec![0.0; states],
            stride: STRIDES[0],
            age: 0,
            violation: f64::NEG_INFINITY,
        }
    }
}

pub(crate) fn unit_ball(states: usize) -> Ellipsoid {
    Ellipsoid::ball(&vec![0.0; states], &vec![1.0; states], 1.0)
}

struct Critic {
    point: Vec<f64>,
    task: Vec<f64>,
    heading: Vec<f64>,
    stride: f64,
    age: u32,
    violation: f64,
}

impl Critic {
    fn climb(&mut self, slope: &[f64]) {
        let length = |vector: &[f64]| dot(vector, vector).sqrt();
        let (radius, outward) = (length(&self.point), dot(slope, &self.point));
        let mut uphill = slope.to_vec();
        if radius > 0.999 && outward > 0.0 {
            add_scaled(&mut uphill, -outward / (radius * radius), &self.point);
        }
        let turned = dot(&uphill, &self.heading) < 0.0;
        self.stride = (self.stride * ADAPTATION[usize::from(turned)]).clamp(STRIDES[1], STRIDES[0]);
        self.heading.iter_mut().for_each(|part| *part *= MOMENTUM);
        add_scaled(&mut self.heading, length(&uphill).max(1e-12).recip(), &uphill);
        add_scaled(&mut self.point, radius * self.stride, &self.heading);
        let radius = length(&self.point);
        let factor = radius.clamp(INNERMOST, 1.0) / radius;
        self.point.iter_mut().for_each(|part| *part *= factor);
    }
}
