//! Ridge regression on one window of a series: `(Φ'Φ + diag(ridge)) w = Φ'y`.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatMut, Par};

use crate::basis::{BEFORE, Grid, SUPPORT, heights};
use crate::series::Series;
use roa_math::{median, vectorised};

/// With steps of more grid cells than this the curve would sag between samples, so the grid widens.
const SPARSE: f64 = 1.5;
/// The widened spacing, in steps: a solver that takes long steps has found the motion slow.
const SPARSE_SPACING: f64 = 2.5;
/// A local mean square below this many noise variances is mostly noise.
const NOISE_MARGIN: f64 = 4.0;
/// The amplitude's memory from one bump to the next: it bridges an oscillation's zeros.
const MEMORY: f64 = 0.4;
/// The amplitude is averaged over at least this many samples, or it would follow single errors.
const AVERAGED_SAMPLES: f64 = 8.0;
/// The least ridge, against the largest diagonal entry, that keeps the factorisation accurate.
const LEAST_RIDGE: f64 = 1e-13;
/// Keeps the ridge finite where the scaled values vanish.
const LEAST_VARIANCE: f64 = 1e-18;

/// The normal equations of a window, for values less `centre` and divided by `scale`.
pub(crate) struct Window {
    pub grid: Grid,
    pub centre: f64,
    pub scale: f64,
    /// The local mean square of the scaled values at each bump, without their noise.
    pub variances: Vec<f64>,
    /// Entry `[j][k]` is row `j + k` of column `j` of `Φ'Φ`.
    band: Vec<[f64; SUPPORT]>,
    projections: Vec<f64>,
    sum_of_squares: f64,
}

impl Window {
    /// `noise` need only be rough: it keeps noise from passing for amplitude.
    pub fn new(series: Series, spacing: f64, noise: f64) -> Self {
        let step = series.duration() / series.count() as f64;
        let spacing = if step > SPARSE * spacing { SPARSE_SPACING * step } else { spacing };
        let grid = Grid { origin: series.times[0], spacing };
        // The median is the resting value wherever there is a rest.
        let skip = series.count().div_ceil(256);
        let centre = median(series.values.iter().step_by(skip).copied()).unwrap_or(0.0);
        let scale = series.reach(centre).max(f64::MIN_POSITIVE);
        let bumps = grid.locate(series.times[series.count() - 1]).0 + SUPPORT;

        // Whole rows of the outer product vectorise; the padding absorbs what is past the band.
        let mut band = vec![[0.0; SUPPORT]; bumps];
        let mut padded = [0.0; 2 * SUPPORT];
        let [mut projections, mut squares, mut counts] = [(); 3].map(|()| vec![0.0; bumps]);
        vectorised(
            #[inline(always)]
            || {
                for (&time, value) in series.times.iter().zip(series.values) {
                    let (first, fraction) = grid.locate(time);
                    let value = (value - centre) / scale;
                    padded[..SUPPORT].copy_from_slice(&heights(fraction));
                    for (bump, column) in band[first..][..SUPPORT].iter_mut().enumerate() {
                        projections[first + bump] += padded[bump] * value;
                        for (entry, other) in column.iter_mut().zip(&padded[bump..]) {
                            *entry += padded[bump] * other;
                        }
                    }
                    let nearest = first + BEFORE + usize::from(fraction > 0.5);
                    squares[nearest] += value * value;
                    counts[nearest] += 1.0;
                }
            },
        );
        let memory = MEMORY.max((-spacing / (AVERAGED_SAMPLES * step)).exp());
        let (mut variances, sum_of_squares) =
            (local_mean(&squares, &counts, memory), squares.iter().sum());
        let margin = NOISE_MARGIN * (noise / scale).powi(2);
        for variance in &mut variances {
            *variance = (*variance / (1.0 + margin / *variance).powi(3)).max(LEAST_VARIANCE);
        }
        Self { grid, centre, scale, variances, band, projections, sum_of_squares }
    }

    /// The local mean square of some weights, over the bumps that the samples determine.
    pub fn variances_of(&self, weights: &[f64]) -> Vec<f64> {
        let seen: Vec<f64> = self.band.iter().map(|column| column[0]).collect();
        let squares: Vec<f64> = weights.iter().zip(&seen).map(|(w, seen)| w * w * seen).collect();
        local_mean(&squares, &seen, MEMORY)
    }

    /// Factorises with the ridge `(penalty / scale)² / variance` on each bump.
    pub fn factorise(&self, penalty: f64, variances: &[f64]) -> Factor {
        let bumps = self.band.len();
        let largest = self.band.iter().fold(0.0, |largest, column| column[0].max(largest));
        let penalty = (penalty / self.scale).min(1e30).powi(2);
        let scratch = cholesky_in_place_scratch::<f64>(bumps, Par::Seq, Default::default());
        let mut scratch = MemBuffer::new(scratch);
        let mut least = LEAST_RIDGE * largest;
        loop {
            let ridges: Vec<f64> = variances.iter().map(|v| (penalty / v).max(least)).collect();
            let mut lower = Mat::zeros(bumps, bumps);
            for (bump, column) in self.band.iter().enumerate() {
                let (target, rows) = (lower.col_as_slice_mut(bump), SUPPORT.min(bumps - bump));
                target[bump..][..rows].copy_from_slice(&column[..rows]);
                target[bump] += ridges[bump];
            }
            let (stack, unaided) = (MemStack::new(&mut scratch), Default::default());
            if cholesky_in_place(lower.as_mut(), unaided, Par::Seq, stack, Default::default())
                .is_ok()
            {
                let mut whitened = self.projections.clone();
                solve_lower_triangular_in_place(lower.as_ref(), column(&mut whitened), Par::Seq);
                let explained: f64 = whitened.iter().map(|entry| entry * entry).sum();
                let misfit = (self.sum_of_squares - explained).max(0.0);
                return Factor { lower, ridges, whitened, misfit };
            }
            // Rounding made the matrix indefinite. It is finite, so a larger ridge cures that.
            least *= 100.0;
        }
    }
}

/// The Cholesky factor of a window's normal equations.
pub(crate) struct Factor {
    lower: Mat<f64>,
    ridges: Vec<f64>,
    whitened: Vec<f64>,
    /// `y' C⁻¹ y`, where `C = I + Φ diag(ridge)⁻¹ Φ'` is the covariance for unit noise.
    pub misfit: f64,
}

impl Factor {
    /// `log det C`.
    pub fn log_determinant(&self) -> f64 {
        let ratio = |bump: usize| self.lower[(bump, bump)].powi(2) / self.ridges[bump];
        (0..self.ridges.len()).map(|bump| ratio(bump).ln()).sum()
    }

    pub fn weights(mut self) -> Vec<f64> {
        solve_upper_triangular_in_place(
            self.lower.transpose(),
            column(&mut self.whitened),
            Par::Seq,
        );
        self.whitened
    }
}

fn column(entries: &mut [f64]) -> MatMut<'_, f64> {
    let rows = entries.len();
    MatMut::from_column_major_slice_mut(entries, rows, 1)
}

/// `sums / counts`, with both smoothed by a two-sided exponential.
fn local_mean(sums: &[f64], counts: &[f64], memory: f64) -> Vec<f64> {
    let smooth = |entries: &[f64]| {
        let mut smoothed = entries.to_vec();
        for at in 1..smoothed.len() {
            smoothed[at] += memory * smoothed[at - 1];
        }
        for at in (1..smoothed.len()).rev() {
            smoothed[at - 1] += memory * smoothed[at];
        }
        smoothed
    };
    let means = smooth(sums).into_iter().zip(smooth(counts));
    means.map(|(sum, count)| (sum / count).max(LEAST_VARIANCE)).collect()
}
