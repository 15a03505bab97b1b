//! Gradient ascent towards a counterexample, which random points miss when there are many states.

use roa_math::{add_scaled, dot};

/// The first and longest stride, as a share of the distance from the origin. A few cross the whole set.
const LONGEST: f64 = 0.3;
/// The factors on a stride after one that went on, and after one that turned back.
const ADAPTATION: [f64; 2] = [1.15, 0.6];
/// The share of its heading that a climber keeps, which carries it along a ridge.
const MOMENTUM: f64 = 0.5;

/// A point that follows a gradient, in coordinates where the set that it searches is about round.
///
/// It never compares two heights, so the function may change under it, as it does in training.
#[derive(Debug, Clone)]
pub struct Climber {
    /// Where it is. The caller brings it back into the set after a step.
    pub point: Vec<f64>,
    heading: Vec<f64>,
    stride: f64,
    shortest: f64,
}

impl Climber {
    /// A climber whose stride stays above `shortest`: zero for a peak that stands still.
    pub fn new(point: Vec<f64>, shortest: f64) -> Self {
        Self { heading: vec![0.0; point.len()], point, stride: LONGEST, shortest }
    }

    /// Takes a stride up `slope`, and along the surface that has this `normal` if there is one.
    /// Where the way up is not defined, it stays.
    pub fn step(&mut self, slope: &[f64], normal: Option<&[f64]>) {
        let mut uphill = slope.to_vec();
        if let Some(normal) = normal {
            add_scaled(&mut uphill, -dot(slope, normal) / dot(normal, normal), normal);
        }
        let steepness = dot(&uphill, &uphill).sqrt();
        if !steepness.is_normal() {
            return;
        }
        let turned = dot(&uphill, &self.heading) < 0.0;
        self.stride =
            (self.stride * ADAPTATION[usize::from(turned)]).max(self.shortest).min(LONGEST);
        self.heading.iter_mut().for_each(|part| *part *= MOMENTUM);
        add_scaled(&mut self.heading, steepness.recip(), &uphill);
        let radius = dot(&self.point, &self.point).sqrt();
        add_scaled(&mut self.point, radius * self.stride, &self.heading);
    }
}
