//! What is assumed of the measurements, and how the residuals correct it.

use super::path::Path;
use super::window::Window;

/// The residual, in deviations, at which a sample has half its weight. Gaussian noise loses 1% by it.
const ROBUST_KNEE: f64 = 4.0;
/// A residual counts towards the deviation as at most this many of them (Huber's second proposal).
const OUTLIER: f64 = 3.0;
/// No state is taken to be measured finer than this share of its scale, which integration would not honour.
const FINEST: f64 = 1e-4;
/// The highest correlation between neighbouring residuals that is put down to the sensor. More is
/// usually misfit, which further terms should get the chance to remove. The sandwich estimate covers the rest.
const MOST_CORRELATION: f64 = 0.8;
/// A change in the log of a weight below this would hardly move the fit.
const STEADY: f64 = 0.1;

/// The errors of the measurements.
#[derive(Debug, Clone)]
pub(super) struct Noise {
    /// Each state's standard deviation.
    pub deviations: Vec<f64>,
    /// How many samples of each state are worth one independent one.
    pub correlation_time: Vec<f64>,
    /// How far a run may start from its request in each state, as a standard deviation.
    pub start_errors: Vec<f64>,
}

impl Noise {
    /// Independent noise, and starts that may be anywhere.
    pub fn new(deviations: &[f64], scales: &[f64]) -> Self {
        let deviations = deviations
            .iter()
            .zip(scales)
            .map(|(deviation, scale)| deviation.max(FINEST * scale))
            .collect();
        Self {
            deviations,
            correlation_time: vec![1.0; scales.len()],
            start_errors: scales.to_vec(),
        }
    }

    /// The factor that turns a state's residual into one of unit weight, outliers counting for less.
    #[inline(always)]
    pub fn weight(&self, state: usize, residual: f64) -> f64 {
        let variance = self.deviations[state].powi(2) + (residual / ROBUST_KNEE).powi(2);
        (variance * self.correlation_time[state]).sqrt().recip()
    }

    /// Whether it weighs each state's samples about as `other` does.
    pub fn is_near(&self, other: &Self) -> bool {
        let change = |state| (self.weight(state, 0.0) / other.weight(state, 0.0)).ln().abs();
        (0..self.deviations.len()).all(|state| change(state) < STEADY)
    }

    /// Twice the negative log-likelihood of a window's path, under a Cauchy loss.
    pub fn cost(&self, window: &Window, path: &Path) -> f64 {
        let dimension = self.deviations.len();
        let of_sample = |(at, (sample, state)): (usize, (&f64, &f64))| {
            let size = (sample - state) / (ROBUST_KNEE * self.deviations[at % dimension]);
            let size = if size.abs() < 1e6 { size } else { 1e6 };
            f64::from(window.measured[at % dimension]) * ROBUST_KNEE.powi(2) * (size * size).ln_1p()
                / self.correlation_time[at % dimension]
        };
        let missed = window
            .request
            .into_iter()
            .flatten()
            .zip(&path.states)
            .zip(&self.start_errors)
            .map(|((asked, start), start_error)| ((asked - start) / start_error).powi(2));
        window.samples.iter().zip(&path.states).enumerate().map(of_sample).chain(missed).sum()
    }

    /// Estimates each state's deviation and correlation time again from the residuals of `paths`.
    pub fn update(&mut self, windows: &[Window], paths: &[Path], scales: &[f64]) {
        let dimension = scales.len();
        for (state, scale) in scales.iter().enumerate() {
            let mut residuals = Vec::new();
            for (window, path) in
                windows.iter().zip(paths).filter(|(window, _)| window.measured[state])
            {
                let residual = |at: usize| Residual {
                    size: window.samples[at * dimension + state]
                        - path.states[at * dimension + state],
                    continues: path.steps[at] > 0,
                };
                residuals.extend((0..window.times.len()).map(residual));
            }
            if continued(&residuals) >= 2.0 {
                let deviation = huber_scale(&residuals, self.deviations[state], FINEST * scale);
                let correlation = correlation(&residuals, deviation);
                self.deviations[state] = deviation;
                self.correlation_time[state] = (1.0 + correlation) / (1.0 - correlation);
            }
        }
    }

    /// Estimates the errors of the starts from how far the samples alone put each start from its request, and with what variance.
    pub fn update_start_errors(&mut self, offsets: &[Vec<(f64, f64)>]) {
        for (state, start_error) in
            self.start_errors.iter_mut().enumerate().filter(|_| !offsets.is_empty())
        {
            let mut variance =
                offsets.iter().map(|run| run[state].0.powi(2)).sum::<f64>() / offsets.len() as f64;
            let mut error = 0.0;
            for _ in 0..8 {
                let terms = offsets.iter().map(|run| {
                    ((variance + run[state].1).powi(-2), run[state].0.powi(2) - run[state].1)
                });
                let (weight, excess) = terms.fold((0.0, 0.0), |(total, sum), (weight, excess)| {
                    (total + weight, sum + weight * excess)
                });
                (variance, error) = ((excess / weight).max(0.0), (2.0 / weight).sqrt());
            }
            // An error too small to detect is allowed for as well.
            *start_error = (variance + 0.5 * error).sqrt();
        }
    }
}

/// A sample of one state, less its path.
struct Residual {
    size: f64,
    /// Whether it continues a segment.
    continues: bool,
}

/// The degrees of freedom: each segment's free start absorbs one sample's worth of noise.
fn continued(residuals: &[Residual]) -> f64 {
    residuals.iter().filter(|residual| residual.continues).count() as f64
}

/// The standard deviation with outliers capped, by iteration from a guess. It is at least `finest`.
fn huber_scale(residuals: &[Residual], mut deviation: f64, finest: f64) -> f64 {
    let freedom = continued(residuals);
    for _ in 0..60 {
        let cap = (OUTLIER * deviation).powi(2);
        let capped: f64 = residuals.iter().map(|residual| residual.size.powi(2).min(cap)).sum();
        let before = std::mem::replace(&mut deviation, (capped / freedom).sqrt().max(finest));
        if (deviation / before - 1.0).abs() < 1e-3 {
            break;
        }
    }
    deviation
}

/// The correlation of neighbours within a segment, without the outliers.
fn correlation(residuals: &[Residual], deviation: f64) -> f64 {
    let clipped = |size: f64| if size.abs() <= OUTLIER * deviation { size } else { 0.0 };
    let pairs = || {
        let joined = residuals.windows(2).filter(|pair| pair[1].continues);
        joined.map(|pair| (clipped(pair[0].size), clipped(pair[1].size)))
    };
    let found = pairs().map(|(a, b)| a * b).sum::<f64>()
        / pairs().map(|(a, b)| 0.5 * (a * a + b * b)).sum::<f64>().max(f64::MIN_POSITIVE);
    // Fitting the starts hides some of the correlation: about (1 + 3 rho) over a segment's length.
    let hidden = (1.0 + 3.0 * found) * (1.0 - continued(residuals) / residuals.len() as f64);
    (found + hidden.min(0.5 * (1.0 - found))).clamp(0.0, MOST_CORRELATION)
}
