//! Replays runs in short pieces, each from its own best start, and measures the gaps between them.
//!
//! Under the right field, each piece ends where the next begins, up to the noise. A rate that is wrong
//! by e opens a gap of e times the length of a piece.

use super::bound::activity;
use crate::identify::path::{Follower, Path, Response, multiply};
use crate::identify::window::{Stretch, Window};
use crate::{Expansion, Identified, Run};
use rayon::prelude::*;
use roa_math::{Matrix, add_scaled, dot, robust_deviation};

/// A piece lasts about one unit of the system's own time. With fewer samples than the first of these
/// its start is not found, and more than the second only cost time.
const SAMPLES: [usize; 2] = [4, 60];
/// A first sample is compared with those that follow this share of a piece, when a hidden state has begun to settle.
const SETTLING: f64 = 1.0 / 3.0;
/// The residual, in deviations, at which a sample has half its weight, so that a glitch opens no gap.
const ROBUST_KNEE: f64 = 4.0;
/// Pieces followed in step, which fills the field's SIMD lanes.
const BATCH: usize = 32;
/// No state is taken to be measured finer than this share of its scale, which integration would not honour.
const FINEST: f64 = 1e-4;

/// The difference between two estimates of one state's value.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gap {
    pub size: f64,
    /// Its variance, if the field is right and the noise is white.
    pub variance: f64,
    /// The [`activity`] there.
    pub activity: f64,
}

/// The gaps of each state.
#[derive(Debug)]
pub(super) struct Gaps {
    /// Between one piece and the next, over the length of a piece: errors of the rate.
    pub rates: Vec<Vec<Gap>>,
    /// Between the first sample of a run and what later samples say of it.
    pub starts: Vec<Vec<Gap>>,
    /// The batch of the first states of those runs.
    pub origins: Vec<Vec<f64>>,
    /// The same as `starts` for the first sample of every other piece.
    pub midway: Vec<Vec<Gap>>,
}

/// A piece as the field follows it. Its last sample is the next piece's first, and has no weight.
struct Piece<'a> {
    window: Window<'a>,
    /// The followed state at each sample.
    states: Vec<f64>,
    /// At each sample, the derivative of that state by the first.
    transitions: Vec<f64>,
}

/// The best move of a piece's start, and its covariance.
struct Shift {
    mean: Vec<f64>,
    covariance: Matrix,
}

#[derive(Clone, Copy)]
pub(super) struct Replay<'a> {
    pub identified: &'a Identified,
    /// The time that a piece lasts.
    pub unit: f64,
    /// The time that each piece lasts longer by, and that the comparison with its first sample leaves out.
    pub settling: f64,
}

impl Replay<'_> {
    /// The gaps that `field` leaves in these stretches of `runs`, which are in order.
    pub fn gaps(&self, field: &Expansion, runs: &[Run], stretches: &[Stretch]) -> Gaps {
        let (dimension, follower) = (field.frame.dimension(), Follower::new(field));
        let adjoin = |a: &Stretch, b: &Stretch| {
            a.run == b.run && a.first + a.states.len() / dimension == b.first
        };
        let mut windows: Vec<Window> =
            stretches.chunk_by(adjoin).flat_map(|joined| self.cut(runs, joined)).collect();
        let follow = |windows: &[Window]| {
            let loose = vec![f64::INFINITY; dimension];
            follower.explore(windows, &loose, usize::MAX)
        };
        // The first pass finds each start, and the second is linear about it.
        let pieces = |windows: &mut [Window<'_>]| {
            let (noise, first) = (&self.identified.noise, follow(windows));
            for (window, followed) in windows.iter_mut().zip(first) {
                if let Some(shift) =
                    Piece::new(window, followed).and_then(|it| it.fit(0, noise, self))
                {
                    add_scaled(&mut window.fitted[..dimension], 1.0, &shift.mean);
                }
            }
        };
        windows.par_chunks_mut(BATCH).for_each(pieces);
        let pieces: Vec<Piece> = windows
            .par_chunks(BATCH)
            .flat_map_iter(|windows| {
                let followed = windows.iter().zip(follow(windows));
                followed.filter_map(|(window, followed)| Piece::new(window, followed))
            })
            .collect();
        self.measure(field, runs, &pieces)
    }

    /// The windows of the pieces of some stretches that follow each other.
    fn cut<'r>(&self, runs: &'r [Run], joined: &[Stretch]) -> Vec<Window<'r>> {
        let (run, first) = (joined[0].run, joined[0].first);
        let states: Vec<f64> = joined.iter().flat_map(|it| &it.states).copied().collect();
        let Run { samples, measured, .. } = &runs[run];
        let (dimension, count) = (samples.dimension(), states.len() / samples.dimension());
        let step =
            (samples.times()[first + count - 1] - samples.times()[first]) / (count - 1) as f64;
        let fewest = SAMPLES[0].max(1 + 2 * dimension / measured.iter().filter(|is| **is).count());
        let natural = (self.unit / step).round() as usize;
        let skipped = (self.settling / step).round() as usize;
        // A short run still gives two pieces.
        let length = (skipped + natural.min(SAMPLES[1])).min((count - 1) / 2).max(skipped + fewest);
        let piece = |index: usize| {
            let states = states[index * length * dimension..][..(length + 1) * dimension].to_vec();
            Window::of(runs, &Stretch { run, first: first + index * length, states })
        };
        (0..(count - 1) / length).map(piece).collect()
    }

    fn measure(&self, field: &Expansion, runs: &[Run], pieces: &[Piece]) -> Gaps {
        let (frame, dimension) = (&field.frame, field.frame.dimension());
        let noise = self.white_noise(pieces);
        let starts: Vec<f64> =
            pieces.iter().flat_map(|it| &it.states[..dimension]).copied().collect();
        let rate = self.identified.slopes.typical_rate;
        let activities = activity(frame, &field.function(), rate, &starts);
        let fit = |piece: &Piece| {
            let times = piece.window.times;
            let settled = match self.settling > 0.0 {
                true => times.partition_point(|time| time - times[0] < self.settling),
                false => (SETTLING * piece.length() as f64) as usize,
            };
            [0, settled].map(|skipped| piece.fit(skipped, &noise, self))
        };
        let shifts: Vec<[Option<Shift>; 2]> = pieces.par_iter().map(fit).collect();

        let none = vec![Vec::new(); dimension];
        let origins = vec![Vec::new(); dimension];
        let mut gaps = Gaps { rates: none.clone(), starts: none.clone(), origins, midway: none };
        for (at, (piece, [whole, late])) in pieces.iter().zip(&shifts).enumerate() {
            let (window, activity) = (&piece.window, activities[at]);
            let is_start = window.first == 0 && runs[window.run].shows_start();
            let measured = (0..dimension).filter(|&i| window.measured[i]);
            for (i, late) in measured.filter_map(|i| Some((i, late.as_ref()?))) {
                let (value, variance) = piece.estimate(late, 0, i);
                let kind = if is_start { &mut gaps.starts } else { &mut gaps.midway };
                let (size, variance) = (window.samples[i] - value, variance + noise[i].powi(2));
                kind[i].push(Gap { size, variance, activity });
                if is_start {
                    let first = |j: usize| {
                        if window.measured[j] {
                            window.samples[j]
                        } else {
                            piece.estimate(late, 0, j).0
                        }
                    };
                    gaps.origins[i].extend((0..dimension).map(first));
                }
            }
            let Some(earlier) = at.checked_sub(1).map(|at| &pieces[at]) else { continue };
            let follows = earlier.window.run == window.run
                && earlier.window.first + earlier.length() == window.first;
            if follows && let (Some(before), Some(after)) = (&shifts[at - 1][0], whole) {
                let time = window.times[0] - earlier.window.times[0];
                for (i, gaps) in gaps.rates.iter_mut().enumerate() {
                    let end = earlier.estimate(before, earlier.length(), i);
                    let start = piece.estimate(after, 0, i);
                    let (size, variance) = (start.0 - end.0, start.1 + end.1);
                    gaps.push(Gap {
                        size: size / time,
                        variance: variance / (time * time),
                        activity,
                    });
                }
            }
        }
        gaps
    }

    /// Each state's deviation within pieces, which holds far less of the field's error than the fit's residuals.
    fn white_noise(&self, pieces: &[Piece]) -> Vec<f64> {
        let scales = &self.identified.field.frame.scales;
        let of_state = |i: usize| {
            let measured = pieces.iter().filter(|piece| piece.window.measured[i]);
            robust_deviation(measured.flat_map(|piece| {
                let readings =
                    piece.length() * piece.window.measured.iter().filter(|is| **is).count();
                let freedom = (1.0 - scales.len() as f64 / readings as f64).sqrt();
                (0..piece.length()).map(move |at| piece.residual(at, i) / freedom)
            }))
            .max(FINEST * scales[i])
        };
        (0..scales.len()).map(of_state).collect()
    }
}

impl<'a> Piece<'a> {
    /// There is none if the motion is too sensitive to follow in one go.
    fn new(window: &Window<'a>, (path, response): (Path, Response)) -> Option<Self> {
        let dimension = window.measured.len();
        let square = dimension * dimension;
        let mut product = Matrix::identity(dimension).entries().to_vec();
        let (mut transitions, mut spare) = (product.clone(), product.clone());
        let mut steps = response.transitions.chunks_exact(2 * square);
        for &count in &path.steps[1..] {
            for step in steps.by_ref().take(count.into()) {
                multiply(&step[..square], &product, dimension, &mut spare);
                std::mem::swap(&mut product, &mut spare);
            }
            transitions.extend_from_slice(&product);
        }
        let is_whole = !path.steps[1..].contains(&0);
        is_whole.then(|| Self { window: window.clone(), states: path.states, transitions })
    }

    fn length(&self) -> usize {
        self.window.times.len() - 1
    }

    fn residual(&self, sample: usize, state: usize) -> f64 {
        let at = sample * self.window.measured.len() + state;
        self.window.samples[at] - self.states[at]
    }

    /// The derivative of one state at one sample by the start.
    fn row(&self, sample: usize, state: usize) -> &[f64] {
        let dimension = self.window.measured.len();
        &self.transitions[(sample * dimension + state) * dimension..][..dimension]
    }

    /// The shift that suits all samples but the first `skipped`, by reweighted least squares.
    fn fit(&self, skipped: usize, noise: &[f64], replay: &Replay) -> Option<Shift> {
        let scales = &replay.identified.field.frame.scales;
        let prior: Vec<f64> = scales.iter().map(|scale| scale.powi(-2)).collect();
        let step = |from: &[f64]| {
            let (mut precision, mut pull) = (Matrix::diagonal(&prior), vec![0.0; scales.len()]);
            for sample in skipped..self.length() {
                for i in (0..scales.len()).filter(|&i| self.window.measured[i]) {
                    let (row, residual) = (self.row(sample, i), self.residual(sample, i));
                    let left = (residual - dot(row, from)) / ROBUST_KNEE;
                    let weight = (noise[i].powi(2) + left * left).recip();
                    add_scaled(&mut pull, weight * residual, row);
                    for (j, entry) in row.iter().enumerate() {
                        add_scaled(precision.row_mut(j), weight * entry, row);
                    }
                }
            }
            let factors = precision.cholesky()?;
            Some((factors.solve(&pull), factors))
        };
        let (mean, factors) = step(&step(&vec![0.0; scales.len()])?.0)?;
        Some(Shift { mean, covariance: factors.inverse() })
    }

    /// One state's value at one sample after `shift`, and its variance.
    fn estimate(&self, shift: &Shift, sample: usize, state: usize) -> (f64, f64) {
        let row = self.row(sample, state);
        let value = self.states[sample * row.len() + state] + dot(row, &shift.mean);
        (value, shift.covariance.quadratic_form(row))
    }
}
