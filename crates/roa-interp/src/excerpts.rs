//! The bounded sample of the data on which a kernel is chosen.

use crate::series::Series;

/// Long enough for a transient and some of the rest after it.
const LENGTH: usize = 256;
/// About 2,000 samples fix the noise to 2%.
const BUDGET: usize = 8 * LENGTH;
/// Thinning leaves this many radians of the fastest real motion between samples.
const PHASE_STEP: f64 = 0.2;
/// Fewer samples than this say too little about a time scale.
const FEWEST_SAMPLES: usize = 24;

pub(crate) struct Excerpt {
    times: Vec<f64>,
    values: Vec<f64>,
}

impl Excerpt {
    pub fn series(&self) -> Series<'_> {
        Series { times: &self.times, values: &self.values }
    }
}

/// The liveliest parts and an even spread of the others. Constant ones tell nothing.
pub(crate) fn excerpts(runs: &[Series]) -> Vec<Excerpt> {
    let mut candidates = Vec::new();
    for &run in runs {
        let decimation = decimation(run);
        let length = run.count().div_ceil(run.count().div_ceil(LENGTH * decimation));
        for start in (0..run.count()).step_by(length) {
            let part = run.part(start..run.count().min(start + length));
            let thinned = || part.values.iter().step_by(decimation);
            let travel: f64 = thinned().zip(thinned().skip(1)).map(|(a, b)| (a - b).abs()).sum();
            if travel > 0.0 {
                candidates.push((travel, part, decimation));
            }
        }
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let samples: usize =
        candidates.iter().map(|(_, part, decimation)| part.count() / decimation).sum();
    let wanted = (BUDGET * candidates.len()).div_ceil(samples.max(BUDGET));
    // Ranks grow as a cube, so that most picks are lively even when most of a log is rest.
    let rank = |pick: usize| {
        let share = (pick as f64 / wanted as f64).powi(3);
        pick + (share * (candidates.len() - wanted) as f64) as usize
    };
    let thin = |numbers: &[f64], decimation| numbers.iter().step_by(decimation).copied().collect();
    (0..wanted)
        .map(|pick| candidates[rank(pick)])
        .map(|(_, part, by)| Excerpt { times: thin(part.times, by), values: thin(part.values, by) })
        .collect()
}

/// By how much a run is oversampled.
///
/// At a lag of `s` samples, the mean square of third differences over that of second differences
/// is `(ω s)²` for a motion of frequency `ω`, whatever its drift, and 10/3 for white noise. So the
/// ratio dips below 1 at the lags where motion outweighs noise and is still resolved.
fn decimation(run: Series) -> usize {
    let scale = run.reach(run.values[0]).max(f64::MIN_POSITIVE);
    let mut decimation = None;
    let lags = std::iter::successors(Some(1), |lag| Some(2 * lag));
    for lag in lags.take_while(|lag| lag * FEWEST_SAMPLES <= run.count()) {
        let (mut second, mut third) = (0.0, 0.0);
        for start in (0..run.count() - 3 * lag).step_by(lag.div_ceil(2)) {
            let step =
                |at| (run.values[start + (at + 1) * lag] - run.values[start + at * lag]) / scale;
            let (early, late) = (step(1) - step(0), step(2) - step(1));
            second += 0.5 * (early * early + late * late);
            third += (late - early).powi(2);
        }
        if third < second {
            decimation = Some((lag as f64 * PHASE_STEP * (second / third).sqrt()) as usize);
        } else if decimation.is_some() {
            break;
        }
    }
    decimation.unwrap_or(1).min(run.count() / (2 * FEWEST_SAMPLES)).max(1)
}
