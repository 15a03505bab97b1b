//! Limited-memory BFGS: the two-loop recursion, and a bisection for the weak Wolfe conditions,
//! which unlike the strong ones can be met on a loss with hinges.

use std::collections::VecDeque;

use roa_math::{Observer, add_scaled, dot};

use crate::network::widen;
use crate::{Evaluation, History, Termination};

/// Steps remembered. Networks are ill-conditioned, and this costs little beside a gradient.
const MEMORY: usize = 40;
/// The usual constants of the sufficient-decrease and curvature conditions.
const DECREASE: f64 = 1e-4;
const CURVATURE: f64 = 0.9;
/// After this many halvings a step is lost in single precision's rounding.
const TRIALS: usize = 24;

struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

struct Lbfgs<'a> {
    point: &'a mut [f32],
    current: Evaluation,
    secants: VecDeque<Secant>,
}

/// Moves `point` down `objective`, for at most `steps`.
pub(crate) fn minimise(
    point: &mut [f32],
    steps: usize,
    observer: &dyn Observer,
    mut objective: impl FnMut(&[f32]) -> Evaluation,
) -> History {
    let (current, mut losses) = (objective(point), Vec::new());
    if !current.is_finite() {
        return History { losses, stop: Termination::NotFinite };
    }
    let mut search = Lbfgs { point, current, secants: VecDeque::new() };
    for _ in 0..steps {
        losses.push(search.current.loss);
        if observer.cancelled() {
            return History { losses, stop: Termination::Cancelled };
        } else if !search.step(&mut objective) {
            break;
        }
    }
    History { losses, stop: Termination::Finished }
}

impl Lbfgs<'_> {
    /// Moves to a lower loss, if it finds one.
    fn step(&mut self, mut evaluate: impl FnMut(&[f32]) -> Evaluation) -> bool {
        let (point, next) = loop {
            match self.search(&mut evaluate) {
                Some(found) => break found,
                None if self.secants.is_empty() => return false,
                None => self.secants.clear(),
            }
        };
        let step = difference(&point, self.point);
        let change = difference(&next.gradient, &self.current.gradient);
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            self.secants.truncate(MEMORY - 1);
            self.secants.push_front(Secant { step, change, curvature });
        }
        self.point.copy_from_slice(&point);
        self.current = next;
        true
    }

    fn search(
        &self,
        evaluate: &mut impl FnMut(&[f32]) -> Evaluation,
    ) -> Option<(Vec<f32>, Evaluation)> {
        let direction = self.direction();
        let slope = dot(&direction, &widen(&self.current.gradient));
        let (mut short, mut long, mut length, mut found) = (0.0, f64::INFINITY, 1.0, None);
        for _ in (0..TRIALS).take_while(|_| slope < 0.0) {
            let moved = self.point.iter().zip(&direction);
            let point: Vec<f32> = moved.map(|(&x, d)| x + (length * d) as f32).collect();
            let trial = evaluate(&point);
            if trial.is_finite() && trial.loss < self.current.loss + DECREASE * length * slope {
                let flattened = dot(&direction, &widen(&trial.gradient)) >= CURVATURE * slope;
                (short, found) = (length, Some((point, trial)));
                if flattened {
                    break;
                }
            } else {
                long = length;
            }
            length = if long.is_finite() { 0.5 * (short + long) } else { 2.0 * length };
        }
        found
    }

    fn direction(&self) -> Vec<f64> {
        let mut direction = widen(&self.current.gradient);
        let mut shares = Vec::new();
        for secant in &self.secants {
            let share = dot(&secant.step, &direction) / secant.curvature;
            add_scaled(&mut direction, -share, &secant.change);
            shares.push(share);
        }
        let scale = match self.secants.front() {
            Some(latest) => latest.curvature / dot(&latest.change, &latest.change),
            None => dot(&direction, &direction).sqrt().max(1.0).recip(),
        };
        direction.iter_mut().for_each(|entry| *entry *= scale);
        for (secant, share) in self.secants.iter().zip(shares).rev() {
            let undone = dot(&secant.change, &direction) / secant.curvature;
            add_scaled(&mut direction, share - undone, &secant.step);
        }
        direction.iter().map(|entry| -entry).collect()
    }
}

fn difference(a: &[f32], b: &[f32]) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) - f64::from(b)).collect()
}
