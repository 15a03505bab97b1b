//! Tells the field's error from the noise: noise is as large at rest, and the error grows with the motion.

use super::bound::ErrorBound;
use super::replay::{Gap, Gaps};
use crate::Identified;
use roa_math::quantile;

/// The gain in log-likelihood that shows an error. Noise alone gives it once in 4,000 tests.
const SIGNIFICANT: f64 = 6.0;
/// The degrees of freedom of the gaps' Student distribution, whose tails take a glitch for what it is.
const FREEDOM: f64 = 8.0;
/// The runs show rest if a tenth of the gaps have less than this share of the activity of the liveliest tenth.
const CALM: f64 = 0.2;
/// The bound is at least this many standard deviations of the error. Tuned.
const DEVIATIONS: f64 = 2.5;
/// A single gap shows an error by as much as it exceeds this many deviations of its noise.
const NOISE_DEVIATIONS: f64 = 3.5;

/// The variance of a gap: `noise` times that of white noise, and the square of `error` times the activity.
#[derive(Debug, Clone, Copy)]
struct Scatter {
    noise: f64,
    error: f64,
}

/// What the noise explains of each state's gaps. It is absent where it explains them all.
pub(super) struct Excess {
    rates: Vec<Option<Scatter>>,
    starts: Vec<Option<Scatter>>,
}

impl Gaps {
    pub fn noise(&self) -> Excess {
        let of_rate = |gaps: &Vec<Gap>| {
            let frees_noise = shows_rest(gaps);
            let (scatter, gain) = Scatter::fit(gaps, frees_noise);
            let (_, base) = Scatter::WHITE.improved(gaps, frees_noise, false);
            if std::env::var("DBG").is_ok() { eprintln!("rate {scatter:.4?} gain {:.1} n {} rest {frees_noise}", gain - base, gaps.len()); }
            (gain - base > SIGNIFICANT).then_some(scatter)
        };
        let of_start = |(starts, midway): (&Vec<Gap>, &Vec<Gap>)| {
            let (usual, _) = Scatter::fit(midway, shows_rest(midway));
            let (scatter, gain) = usual.improved(starts, false, true);
            let gain = gain - usual.log_likelihood(starts);
            if std::env::var("DBG").is_ok() { eprintln!("start {scatter:.4?} usual {usual:.4?} gain {gain:.1} n {}", starts.len()); }
            (gain > SIGNIFICANT && scatter.error > usual.error).then_some(scatter)
        };
        Excess {
            rates: self.rates.iter().map(of_rate).collect(),
            starts: self.starts.iter().zip(&self.midway).map(of_start).collect(),
        }
    }
}

impl Excess {
    pub fn is_exceeded(&self) -> bool {
        self.rates.iter().chain(&self.starts).any(Option::is_some)
    }

    /// The bound on the rates' errors that `gaps` show.
    pub fn rate_error(&self, identified: &Identified, gaps: &Gaps) -> Option<ErrorBound> {
        ErrorBound::of_rates(identified, bounds(&self.rates, &gaps.rates))
    }

    /// The same for the starts.
    pub fn start_error(&self, identified: &Identified, gaps: &Gaps) -> Option<ErrorBound> {
        ErrorBound::of_states(identified, bounds(&self.starts, &gaps.starts))
    }
}

/// For each state, the most that its error is for each unit of activity, and the most outright.
fn bounds(scatters: &[Option<Scatter>], gaps: &[Vec<Gap>]) -> Vec<[f64; 2]> {
    let bound = |(scatter, gaps): (&Option<Scatter>, &Vec<Gap>)| {
        let Some(scatter) = scatter else { return [0.0; 2] };
        let (Scatter { noise, error }, _) = scatter.improved(gaps, false, true);
        let excess = |gap: &Gap| gap.size.abs() - NOISE_DEVIATIONS * (noise * gap.variance).sqrt();
        let lively = quantile(gaps.iter().map(|gap| gap.activity), 0.75).unwrap_or(0.0);
        let worst = |of: &dyn Fn(&Gap) -> f64| gaps.iter().map(of).fold(0.0, f64::max);
        let relative = worst(&|gap| excess(gap) / gap.activity.max(lively));
        if std::env::var("DBG").is_ok() { eprintln!("  bound sd {:.4} rel {relative:.4} abs {:.4} lively {lively:.3}", DEVIATIONS*error, worst(&excess)); }
        [relative.max(DEVIATIONS * error), worst(&excess).max(DEVIATIONS * error * lively)]
    };
    scatters.iter().zip(gaps).map(bound).collect()
}

/// Whether some gaps are at rest, so that the noise can be told from the error.
fn shows_rest(gaps: &[Gap]) -> bool {
    let activity = |share| quantile(gaps.iter().map(|gap| gap.activity), share).unwrap_or(0.0);
    activity(0.1) < CALM * activity(0.9)
}

impl Scatter {
    const WHITE: Self = Self { noise: 1.0, error: 0.0 };

    /// The most likely one, with its log-likelihood.
    fn fit(gaps: &[Gap], frees_noise: bool) -> (Self, f64) {
        Self::WHITE.improved(gaps, frees_noise, true)
    }

    /// The same from this one, by Fisher scoring on the parts that are free.
    fn improved(mut self, gaps: &[Gap], frees_noise: bool, frees_error: bool) -> (Self, f64) {
        for _ in 0..if gaps.is_empty() { 0 } else { 30 } {
            let step = |of: &Self, part: fn(&Gap) -> f64| {
                let (mut score, mut information) = (0.0, f64::MIN_POSITIVE);
                for gap in gaps {
                    let (share, square) = (part(gap) / of.variance(gap), of.square(gap));
                    score += share * ((FREEDOM + 1.0) * square / (FREEDOM + square) - 1.0);
                    information += share * share;
                }
                score / information
            };
            if frees_error {
                let square = self.error.powi(2) + step(&self, |gap| gap.activity.powi(2));
                self.error = square.max(0.0).sqrt();
            }
            if frees_noise {
                self.noise = (self.noise + step(&self, |gap| gap.variance)).max(0.5 * self.noise);
            }
        }
        (self, self.log_likelihood(gaps))
    }

    fn variance(&self, gap: &Gap) -> f64 {
        self.noise * gap.variance + (self.error * gap.activity).powi(2)
    }

    /// A gap's square in units of its variance.
    fn square(&self, gap: &Gap) -> f64 {
        gap.size.powi(2) / self.variance(gap)
    }

    fn log_likelihood(&self, gaps: &[Gap]) -> f64 {
        let cost = |gap: &Gap| {
            self.variance(gap).ln() + (FREEDOM + 1.0) * (self.square(gap) / FREEDOM).ln_1p()
        };
        -0.5 * gaps.iter().map(cost).sum::<f64>()
    }
}
