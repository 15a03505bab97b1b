//! How V falls along a measured run, from swing to swing, beside what the field says.

use super::learned::LearnedPlant;
use super::swing::taper;
use roa_expr::Function;
use roa_math::dot;
use roa_ode::Run;
use roa_sim::Field;
use std::ops::RangeInclusive;

/// A run is compared with the field over a time in which the log of V should fall by this much: about
/// 14% of the amplitude, which is well above a sensor's wobble or a faint beat.
const FALL: f64 = 0.3;
/// It must fall by this share of that. Tuned.
const LEAST_FALL: f64 = 0.4;
/// A run within this many noise floors of the equilibrium shows no fall.
const AT_REST: f64 = 4.0;
/// The swings in each mean of V.
const SWINGS: f64 = 2.0;
/// A mean of fewer samples than this spans a gap in the log.
const FEWEST_SAMPLES: usize = 8;

/// The levels of V that one run shows to be passed, or not.
pub(super) struct Descent {
    /// Its highest V since it was last outside the ranges.
    pub widest: f64,
    /// The lowest level at which it falls much less than the field says. It is infinite if there is none.
    pub stall: f64,
    passed: Vec<RangeInclusive<f64>>,
}

/// The means over a few swings.
struct Mean {
    time: f64,
    value: f64,
    /// The rate of log V under the field.
    rate: f64,
}

impl Descent {
    /// `slopes` gives V and its gradient. Below the level `inner`, V need not fall.
    pub fn of(
        learned: &LearnedPlant,
        run: &Run,
        slopes: &Function,
        period: f64,
        inner: f64,
    ) -> Self {
        let (domain, dimension) = (&learned.domain, slopes.inputs());
        let mut states = run.smooth.states().to_vec();
        domain.wrap(&mut states);
        let outside = states.chunks_exact(dimension).rposition(|state| !domain.contains(state));
        let first = outside.map_or(0, |last| last + 1);
        let (times, states) = (&run.smooth.times()[first..], &states[first * dimension..]);
        let (slopes, rates) = (slopes.values(states), learned.plant.rates(states));
        let samples = slopes.chunks_exact(dimension + 1).zip(rates.chunks_exact(dimension));
        let samples: Vec<[f64; 2]> = samples.map(|(v, rate)| [v[0], dot(&v[1..], rate)]).collect();
        let widest = samples.iter().map(|[value, _]| *value).fold(0.0, f64::max);

        let floor = AT_REST * domain.length(&learned.fit.identified.noise);
        let (mut means, mut from) = (Vec::new(), 0);
        while let Some(&time) = times.get(from) {
            let count = times[from..].partition_point(|&later| later < time + SWINGS * period);
            let moves = learned.distance(&states[from * dimension..][..count * dimension]) > floor;
            if moves && count >= FEWEST_SAMPLES && from + count < times.len() {
                let mean = |part: usize| {
                    (0..count).map(|at| taper(at, count) * samples[from + at][part]).sum::<f64>()
                };
                means.push(Mean { time, value: mean(0), rate: mean(1) / mean(0) });
            }
            from += count.div_ceil(2);
        }

        let mut descent = Self { widest, stall: f64::INFINITY, passed: Vec::new() };
        for (from, start) in means.iter().enumerate() {
            let Some((end, expected)) = after_fall(&means[from..]) else { break };
            if (end / start.value).ln() <= LEAST_FALL * expected {
                descent.passed.push(end..=if from == 0 { widest } else { start.value });
            } else if end.min(start.value) > inner {
                descent.stall = descent.stall.min(end).min(start.value);
            }
        }
        descent
    }

    /// Whether the run was seen to fall through a level.
    pub fn passes(&self, level: f64) -> bool {
        self.passed.iter().any(|levels| levels.contains(&level))
    }
}

/// The measured V once the field says that its log has fallen by [`FALL`] from the first, and that change.
fn after_fall(means: &[Mean]) -> Option<(f64, f64)> {
    let mut expected = 0.0;
    let pair = means.windows(2).find(|pair| {
        expected += 0.5 * (pair[0].rate + pair[1].rate) * (pair[1].time - pair[0].time);
        expected < -FALL
    })?;
    Some((pair[1].value, expected))
}
