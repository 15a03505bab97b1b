//! Tells the field's error from the noise: noise is as large at rest, and the error grows with the motion.

use super::replay::{Gap, Gaps};
use roa_math::quantile;

/// The gain in log-likelihood that shows an error. Noise alone gives it once in 4,000 tests.
const SIGNIFICANT: f64 = 6.0;
/// The degrees of freedom of the gaps' Student distribution, whose tails take a glitch for what it is.
const FREEDOM: f64 = 8.0;
/// The runs show rest if a tenth of the gaps have less than this share of the activity of the liveliest tenth.
const CALM: f64 = 0.2;
/// The bound is this many times the worst error that was seen, since the next run may show a worse one. Tuned.
const MARGIN: f64 = 1.25;
/// The error in a gap is taken at this many standard deviations above its estimate.
const DEVIATIONS: f64 = 1.5;
/// Errors at less than this share of the liveliest gap's activity are compared with that much.
const LEAST_ACTIVITY: f64 = 0.2;
/// A single gap shows an error by as much as it exceeds this many deviations of its noise.
const NOISE_DEVIATIONS: f64 = 3.5;

/// The variance of a gap: `noise` times that of white noise, and the square of `error` times the activity.
#[derive(Debug, Clone, Copy)]
struct Scatter {
    noise: f64,
    error: f64,
}

/// The scatter of each state's gaps, where the noise does not explain it.
pub(super) struct Excess(Vec<Option<Scatter>>);

impl Gaps {
    /// That of the rates.
    pub fn rate_excess(&self) -> Excess {
        let of_state = |gaps: &Vec<Gap>| {
            let frees_noise = shows_rest(gaps);
            let (scatter, likelihood) = Scatter::WHITE.improved(gaps, frees_noise, true);
            let (_, of_noise) = Scatter::WHITE.improved(gaps, frees_noise, false);
            (likelihood - of_noise > SIGNIFICANT).then_some(scatter)
        };
        Excess(self.rates.iter().map(of_state).collect())
    }

    /// That of the starts, beyond what the same comparison shows midway through the runs.
    pub fn start_excess(&self) -> Excess {
        let of_state = |(starts, midway): (&Vec<Gap>, &Vec<Gap>)| {
            let (usual, _) = Scatter::WHITE.improved(midway, shows_rest(midway), true);
            let (scatter, likelihood) = usual.improved(starts, false, true);
            let gain = likelihood - usual.log_likelihood(starts);
            (gain > SIGNIFICANT && scatter.error > usual.error).then_some(scatter)
        };
        Excess(self.starts.iter().zip(&self.midway).map(of_state).collect())
    }
}

impl Excess {
    /// The excess, if any state has one.
    pub fn found(self) -> Option<Self> {
        self.0.iter().any(Option::is_some).then_some(self)
    }

    /// The states that have one.
    pub fn states(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&state| self.0[state].is_some())
    }

    /// The same, with an error allowed for in the states where `other` has one.
    pub fn or(self, other: &Self) -> Self {
        Self(self.0.into_iter().zip(&other.0).map(|(own, other)| own.or(*other)).collect())
    }

    /// For each state, the most that its error in `gaps` is for each unit of activity, and the most outright.
    pub fn limits(&self, gaps: &[Vec<Gap>]) -> Vec<[f64; 2]> {
        bounds(&self.0, gaps)
    }
}

/// For each state, the most that its error is for each unit of activity, and the most outright.
fn bounds(scatters: &[Option<Scatter>], gaps: &[Vec<Gap>]) -> Vec<[f64; 2]> {
    let bound = |(scatter, gaps): (&Option<Scatter>, &Vec<Gap>)| {
        let Some(scatter) = scatter else { return [0.0; 2] };
        let (Scatter { noise, error }, _) = scatter.improved(gaps, false, true);
        let size = |gap: &Gap| {
            let (signal, noise) = ((error * gap.activity).powi(2), noise * gap.variance);
            let share = signal / (signal + noise);
            let estimate = share * gap.size.abs() + DEVIATIONS * (share * noise).sqrt();
            estimate.max(gap.size.abs() - NOISE_DEVIATIONS * noise.sqrt())
        };
        let worst = |of: &dyn Fn(&Gap) -> f64| gaps.iter().map(of).fold(0.0, f64::max);
        let least = LEAST_ACTIVITY * worst(&|gap| gap.activity);
        [MARGIN * worst(&|gap| size(gap) / gap.activity.max(least)), MARGIN * worst(&size)]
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

    /// The most likely one from this, by Fisher scoring on the parts that are free, with its log-likelihood.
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
