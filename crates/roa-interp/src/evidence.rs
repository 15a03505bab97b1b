//! The marginal likelihood of a kernel, and the search for its maximum.

use crate::layout::{disjoint, unbroken_spans};
use crate::series::Series;
use crate::window::Window;

/// The limits of the log of the penalty over the values' reach: from exact data to pure noise.
const PENALTIES: (f64, f64) = (-18.0, 3.0);

/// A kernel with its cost, which is minus twice the log marginal likelihood.
#[derive(Clone, Copy)]
pub(crate) struct Trial {
    pub spacing: f64,
    pub penalty: f64,
    pub noise: f64,
    cost: f64,
}

/// The data on which kernels are compared.
pub(crate) struct Evidence<'a> {
    pub excerpts: &'a [Series<'a>],
    /// The size of the values' variation.
    pub reach: f64,
    /// What rounding alone adds.
    pub least_noise: f64,
    /// A first estimate of the noise.
    pub rough_noise: f64,
}

impl Evidence<'_> {
    /// The likeliest kernel with a grid spacing in a range.
    pub fn maximise(&self, narrowest: f64, widest: f64) -> Trial {
        // Motion read as noise is a second maximum, so every octave is tried before refining.
        let mut last = self.at_spacing(narrowest, 0.03 * self.reach);
        let mut best = last;
        let octaves = (widest / narrowest).log2().clamp(1.0, 16.0).ceil();
        let factor = (widest / narrowest).max(2.0).powf(1.0 / octaves);
        for _ in 0..octaves as usize {
            last = self.at_spacing(factor * last.spacing, last.penalty);
            best = likelier(best, last);
        }
        for factor in [factor.sqrt(), factor.powf(0.25)] {
            let around = [best.spacing * factor, best.spacing / factor];
            for spacing in around.into_iter().filter(|&spacing| spacing >= narrowest) {
                best = likelier(best, self.at_spacing(spacing, best.penalty));
            }
        }
        best
    }

    /// The best penalty for one spacing: downhill from a guess, then the vertex of a parabola.
    fn at_spacing(&self, spacing: f64, guess: f64) -> Trial {
        let windows = self.windows(spacing);
        let trial = |log: f64| self.trial(&windows, spacing, self.reach * log.exp());
        let mut log = (guess / self.reach).ln().clamp(PENALTIES.0, PENALTIES.1);
        let (mut behind, mut here, mut step) = (trial(log + 1.0), trial(log), -1.0);
        if behind.cost < here.cost {
            (behind, here, log, step) = (here, behind, log + 1.0, 1.0);
        }
        while (PENALTIES.0..=PENALTIES.1).contains(&(log + step)) {
            let ahead = trial(log + step);
            if !(ahead.cost < here.cost) {
                let curvature = ahead.cost - 2.0 * here.cost + behind.cost;
                let shift = 0.5 * (behind.cost - ahead.cost) / curvature;
                return if shift.abs() > 0.1 {
                    likelier(here, trial(log + shift * step))
                } else {
                    here
                };
            }
            (behind, here, log) = (here, ahead, log + step);
        }
        here
    }

    fn windows(&self, spacing: f64) -> Vec<Window> {
        let mut windows = Vec::new();
        for excerpt in self.excerpts {
            for span in unbroken_spans(excerpt.times, spacing) {
                let span = excerpt.part(span);
                let window = |samples| Window::new(span.part(samples), spacing, self.rough_noise);
                windows.extend(disjoint(span.times, spacing).map(window));
            }
        }
        windows
    }

    /// The noise has a closed form once the penalty is given.
    fn trial(&self, windows: &[Window], spacing: f64, penalty: f64) -> Trial {
        let (mut misfit, mut log_determinant) = (0.0, 0.0);
        for window in windows {
            let factor = window.factorise(penalty, &window.variances);
            misfit += factor.misfit * (window.scale / self.reach).powi(2);
            log_determinant += factor.log_determinant();
        }
        let samples = self.excerpts.iter().map(|excerpt| excerpt.count()).sum::<usize>() as f64;
        let variance = (misfit / samples).max((self.least_noise / self.reach).powi(2));
        // Each window has fitted its own centre, which is charged as by Akaike's criterion.
        let centres = 2.0 * windows.len() as f64;
        let cost = misfit / variance + samples * variance.ln() + log_determinant + centres;
        Trial { spacing, penalty, noise: self.reach * variance.sqrt(), cost }
    }
}

fn likelier(first: Trial, second: Trial) -> Trial {
    if second.cost < first.cost { second } else { first }
}
