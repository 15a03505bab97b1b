//! Multiple shooting: the likelihood of the parameters, linearised about the present field.

use super::dictionary::Dictionary;
use super::likelihood::{Likelihood, Prior};
use super::noise::Noise;
use super::path::{Follower, Path};
use super::segment::{Part, Segment, Shooter};
use super::window::Window;
use crate::expansion::Expansion;
use rayon::prelude::*;
use roa_math::{Matrix, Observer, add_scaled, dot};

/// Windows followed in step, which fills the field's SIMD lanes.
const BATCH: usize = 16;
/// The sums are split into this many parts, whatever the number of threads.
const PARTS: usize = 4;
/// A segment ends when it strays from the fitted states by this many deviations of the noise,
const STRAY: f64 = 8.0;
/// or by this share of the scale if that is more.
const LEAST_STRAY: f64 = 0.03;

/// The shooting problem near one field.
pub(super) struct Linearised {
    /// The likelihood of the dictionary's parameters themselves, not of their changes.
    pub likelihood: Likelihood,
    /// The present field's parameters.
    pub weights: Vec<f64>,
    /// Its cost.
    pub cost: f64,
    gradient: Vec<f64>,
    parts: Vec<Part>,
}

impl Linearised {
    /// No segment has more than `longest` samples.
    pub fn new(
        field: &Expansion,
        dictionary: &Dictionary,
        windows: &[Window],
        noise: &Noise,
        longest: usize,
    ) -> Self {
        Self::observed(field, dictionary, windows, noise, longest, &()).expect("nothing cancels")
    }

    /// The same, unless `observer` cancels.
    pub fn observed(
        field: &Expansion,
        dictionary: &Dictionary,
        windows: &[Window],
        noise: &Noise,
        longest: usize,
        observer: &dyn Observer,
    ) -> Option<Self> {
        let (follower, columns, size) =
            (Follower::new(field), dictionary.function(), dictionary.parameters());
        let strays = noise.deviations.iter().zip(&dictionary.frame.scales);
        let tolerance: Vec<f64> =
            strays.map(|(deviation, scale)| (STRAY * deviation).max(LEAST_STRAY * scale)).collect();
        let sum_part = |windows: &[Window]| {
            let (mut curvature, mut parts, mut rows) =
                (Matrix::zeros(size, size), Vec::new(), Vec::new());
            for batch in windows.chunks(BATCH) {
                for (window, (path, response)) in
                    batch.iter().zip(follower.explore(batch, &tolerance, longest))
                {
                    if observer.cancelled() {
                        return None;
                    }
                    let shooter = Shooter {
                        dictionary,
                        noise,
                        window,
                        response: &response,
                        features: &columns,
                    };
                    parts.push(roa_math::vectorised(
                        #[inline(always)]
                        || shooter.part(path, &mut rows),
                    ));
                    if rows.len() >= 256 * size {
                        curvature.add_gram(&rows);
                        rows.clear();
                    }
                }
            }
            curvature.add_gram(&rows);
            Some((curvature, parts))
        };
        let sums: Vec<_> = windows
            .par_chunks(windows.len().div_ceil(PARTS).max(1))
            .map(sum_part)
            .collect::<Option<_>>()?;
        let (mut curvature, mut parts, mut gradient) =
            (Matrix::zeros(size, size), Vec::new(), vec![0.0; size]);
        for (more, more_parts) in sums {
            add_scaled(curvature.entries_mut(), 1.0, more.entries());
            parts.extend(more_parts);
        }
        parts.iter().for_each(|part| add_scaled(&mut gradient, 1.0, &part.score));
        let weights = dictionary.weights(field);
        let mut pull = curvature.apply(&weights);
        add_scaled(&mut pull, 1.0, &gradient);
        let cost =
            windows.iter().zip(&parts).map(|(window, part)| noise.cost(window, &part.path)).sum();
        Some(Self { likelihood: Likelihood { curvature, pull }, weights, cost, gradient, parts })
    }

    /// The cost that the linear model expects a full step of `change` to remove.
    pub fn expected_gain(&self, change: &[f64]) -> f64 {
        let starts: f64 = self.parts.iter().map(|part| part.slack).sum();
        starts + 2.0 * dot(&self.gradient, change)
            - self.likelihood.curvature.quadratic_form(change)
    }

    /// The paths of `field` and their cost, with each start moved `length` of the way that suits `change`.
    pub fn try_step(
        &self,
        field: &Expansion,
        change: &[f64],
        length: f64,
        windows: &[Window],
        noise: &Noise,
    ) -> (Vec<Path>, f64) {
        let (follower, dimension) = (Follower::new(field), field.frame.dimension());
        let moved = |part: &Part| {
            let mut path = part.path.clone();
            for Segment { first, shift, coupling } in &part.segments {
                let start = &mut path.states[first * dimension..][..dimension];
                add_scaled(start, length, shift);
                if let Some(coupling) = coupling {
                    add_scaled(start, -length, &coupling.apply(change));
                }
            }
            path
        };
        let mut paths: Vec<Path> = self.parts.iter().map(moved).collect();
        let follow = |(windows, paths): (&[Window], &mut [Path])| {
            follower.repeat(windows, paths);
            windows.iter().zip(paths).map(|(window, path)| noise.cost(window, path)).sum::<f64>()
        };
        let costs: Vec<f64> = windows
            .par_chunks(2 * BATCH)
            .zip(paths.par_chunks_mut(2 * BATCH))
            .map(follow)
            .collect();
        (paths, costs.iter().sum())
    }

    /// The sandwich estimate of how much too narrow the posterior is: the scatter of the windows' scores
    /// over what the noise model predicts. It catches misfit and disturbances that the residuals' size hides.
    pub fn overdispersion(&self, prior: &Prior) -> Option<f64> {
        let covariance = self.likelihood.posterior(prior)?.precision.inverse();
        let scores = self
            .parts
            .iter()
            .flat_map(|part| prior.iter().map(|&(parameter, _)| part.score[parameter]));
        let mut scatter = Matrix::zeros(prior.len(), prior.len());
        scatter.add_gram(&scores.collect::<Vec<_>>());
        let narrowed = |place: usize| 1.0 - covariance[(place, place)] / prior[place].1;
        let determined: f64 = (0..prior.len()).map(narrowed).sum();
        Some((dot(scatter.entries(), covariance.entries()) / determined.max(1.0)).max(1.0))
    }

    /// For each requested start, each state's offset from it and the variance of that.
    pub fn start_offsets(&self) -> Vec<Vec<(f64, f64)>> {
        self.parts.iter().filter_map(|part| part.offset.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expansion::{Feature, Frame, Shape, Unit};
    use crate::{Run, identify::window::windows};
    use roa_sim::{Domain, Experiment, Oracle, Simulator};

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let truth =
            roa_sim::field(2, |x, rate| rate.copy_from_slice(&[x[1], -x[0].sin() - 0.4 * x[1]]));
        let rig = Simulator::new(truth, Domain::from_ranges(&[[-3.0, 3.0]; 2]).unwrap(), &[0.02]);
        let samples =
            rig.run(&Experiment { start: vec![1.5, 0.0], dt: 0.1, horizon: 3.0, seed: 0 }).unwrap();
        let (runs, frame) =
            ([Run::interpolated(samples).unwrap()], Frame::new(&[0.0; 2], &[1.0; 2]));
        let sine = Unit { shape: Shape::Sine, direction: vec![1.02, 0.0], bias: 0.01 };
        let dictionary =
            Dictionary::around(&Expansion::zero(&frame), 1.0, &[(1, Feature::Unit(sine))]);
        let unit = dictionary.groups.last().unwrap().parameters.start;
        let mut weights = vec![0.0; dictionary.parameters()];
        (weights[2], weights[dictionary.columns() + 2], weights[unit]) = (1.0, -0.38, -0.97);

        let noise = Noise::new(&[0.02; 2], &frame.scales);
        let windows = windows(&frame, &runs, &noise.deviations, 1000);
        let field = |weights: &[f64]| dictionary.field(weights, weights, runs[0].smooth.states());
        let linearised =
            Linearised::new(&field(&weights), &dictionary, &windows, &noise, usize::MAX);
        // A linear term, a power, the unit, its direction and a wave.
        for parameter in [1, dictionary.columns() + 6, unit, unit + 2, dictionary.parameters() - 3]
        {
            let cost = |step: f64| {
                let (mut moved, mut change) = (weights.clone(), vec![0.0; weights.len()]);
                moved[parameter] += step;
                // The starts move as the elimination says, and their own shift is scaled away.
                change[parameter] = step * 1e12;
                linearised.try_step(&field(&moved), &change, 1e-12, &windows, &noise).1
            };
            let (slope, expected) =
                ((cost(1e-5) - cost(-1e-5)) / 2e-5, -2.0 * linearised.gradient[parameter]);
            assert!(
                (slope - expected).abs() < 1e-3 * expected.abs() + 1e-2,
                "parameter {parameter}: {slope} against {expected}"
            );
        }
    }
}
