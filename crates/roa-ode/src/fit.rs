//! The field that a dataset supports: chooses the frame, finds the equilibrium, and leaves out outlier runs.

use crate::{
    Audit, Dataset, Doubt, Frame, Identified, IdentifyError, Recording, Run, Setup, identify, rms_distance,
};
use roa_math::{Observer, median};
use roa_sim::{Trajectory, find_equilibrium};

/// Two estimates within this share of the half-ranges are of one equilibrium. Tuned: the centre of
/// a run that still oscillates is only roughly at it.
pub const SAME_EQUILIBRIUM: f64 = 0.15;
/// A frame this near the equilibrium, in half-ranges, is not worth a second fit. Shooting resolves no finer.
const CENTRED: f64 = 1e-4;
/// A frame that spans the runs is this many times their reach. Tuned.
const HEADROOM: f64 = 1.15;
/// The bounds on its scale, in half-ranges: positive for a state that never moves, and no more than the range.
const SCALES: [f64; 2] = [1e-3, 2.0];
/// A centre within this many standard errors of zero is zero, which keeps the printed equations plain.
/// It is generous, since the error counts every sample, and only those at rest show the centre.
const ZERO_CENTRE: f64 = 6.0;
/// A log with this many times the median residual is of another system, or in other units. Tuned.
const OUTLIER: f64 = 3.0;
/// The median is taken as at least this many deviations of the noise, so that a log which fits to the
/// noise is no outlier beside quieter ones.
const LEAST_MISFIT: f64 = 0.5;
/// At most one run in this many is an outlier. More are a second rig, which the region must hold for too.
const OUTLIER_SHARE: usize = 10;
/// An outlier whose rates the field misses by less than this share may be of the same rig on another day.
const SAME_RIG: f64 = 0.5;
/// With fewer runs than this, there is no majority for one to stand out from.
const FEWEST_RUNS: usize = 3;

/// Where the field is wanted, which sets the length scales of its features.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    /// As far as the runs reach.
    Runs,
    /// Throughout the ranges, because further runs will go there.
    Ranges,
}

/// A field with its equilibrium, and the runs that it rests on.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The field, its uncertainty and the noise. Its misfits are in the order of `used`.
    pub identified: Identified,
    /// The field's equilibrium near where the runs rest.
    pub equilibrium: Vec<f64>,
    /// Whether the field has one there. If not, `equilibrium` is only where the runs rest.
    pub is_stationary: bool,
    /// The indices of the runs that it was fitted to.
    pub used: Vec<usize>,
    /// The indices of the logs that were left out because they do not fit the others.
    pub outliers: Vec<usize>,
}

impl Fit {
    /// The unit of each state in the field's frame.
    pub fn scales(&self) -> &[f64] {
        &self.identified.field.frame.scales
    }
}

/// Learns a field from raw logs. Each has every state, or only those that are not derivatives of others.
pub fn learn(setup: &Setup, logs: &[Trajectory]) -> Result<Fit, IdentifyError> {
    let mut dataset = Dataset::new(setup.clone())?;
    let states = 0..setup.domain.dimension();
    let derived: Vec<usize> =
        states.clone().filter(|&i| setup.derivative_of[i].is_some()).collect();
    let recordings = logs.iter().map(|samples| Recording {
        samples,
        absent: if samples.dimension() < states.len() { &derived } else { &[] },
        request: None,
    });
    dataset.add(&recordings.collect::<Vec<_>>(), None)?;
    dataset.fit(Span::Runs, None, &())
}

impl Dataset {
    /// Fits a field to all runs but the outliers. An earlier fit of this dataset saves time.
    pub fn fit(&self, span: Span, previous: Option<&Fit>, observer: &dyn Observer) -> Result<Fit, IdentifyError> {
        let all: Vec<usize> = (0..self.runs().len()).collect();
        let fit = self.fit_from(&all, span, previous, observer)?;
        let outliers = self.outliers(&fit);
        if outliers.is_empty() || outliers.len() > (all.len() / OUTLIER_SHARE).max(1) {
            return Ok(fit);
        }
        let others: Vec<usize> = all.into_iter().filter(|run| !outliers.contains(run)).collect();
        Ok(Fit { outliers, ..self.fit_from(&others, span, None, observer)? })
    }

    /// Fits a field to exactly the runs with these indices, as a test on the others needs.
    pub fn fit_only(&self, runs: &[usize], span: Span) -> Result<Fit, IdentifyError> {
        self.fit_from(runs, span, None, &())
    }

    /// How a fit of this dataset fails its runs, which are numbered as in [`Fit::used`].
    pub fn audit(&self, fit: &Fit) -> Audit {
        let similar: Vec<usize> =
            fit.outliers.iter().copied().filter(|&run| self.mismatch(fit, run) < SAME_RIG).collect();
        fit.identified.audit(&self.select(&fit.used), &self.select(&similar), self.noise())
    }

    /// The posterior of a fit of this dataset that judges the motion over whole swings.
    pub fn long_term_doubt(&self, fit: &Fit) -> Option<Doubt> {
        fit.identified.long_term_doubt(&self.select(&fit.used))
    }

    /// How far the field is from the slopes of a run, as a share of their size.
    pub fn mismatch(&self, fit: &Fit, run: usize) -> f64 {
        let (Run { smooth, rates, .. }, field) = (&self.runs()[run], &fit.identified.field);
        let mut errors = field.function().values(smooth.states());
        roa_math::add_scaled(&mut errors, -1.0, rates);
        let size = |rates: &[f64]| {
            rates.chunks_exact(smooth.dimension()).map(|rate| field.frame.length(rate)).sum::<f64>()
        };
        size(&errors) / size(rates)
    }

    fn select(&self, runs: &[usize]) -> Vec<Run> {
        runs.iter().map(|&at| self.runs()[at].clone()).collect()
    }

    fn fit_from(
        &self,
        used: &[usize],
        span: Span,
        previous: Option<&Fit>,
        observer: &dyn Observer,
    ) -> Result<Fit, IdentifyError> {
        let domain = &self.setup.domain;
        let run = |&at: &usize| self.runs().get(at).cloned().ok_or(IdentifyError::Run(at));
        let runs: Vec<Run> = used.iter().map(run).collect::<Result<_, _>>()?;
        let fit_in = |frame: &Frame, noise: &[f64], previous: Option<&Identified>| {
            let identified = identify(frame, &runs, noise, previous, observer)?;
            let zero = find_equilibrium(&identified.field.function(), domain, &frame.centre)
                .filter(|zero| domain.distance(zero, &frame.centre) < SAME_EQUILIBRIUM);
            let centre = &frame.centre;
            Ok(Fit {
                identified,
                equilibrium: self.setup.point_near(zero.as_ref().unwrap_or(centre), centre),
                is_stationary: zero.is_some(),
                used: used.to_vec(),
                outliers: Vec::new(),
            })
        };
        let still_holds = |fit: &&Fit| {
            fit.equilibrium.len() == domain.dimension()
                && domain.distance(&fit.equilibrium, self.rest()) < SAME_EQUILIBRIUM
        };
        if let Some(Fit { identified, equilibrium, .. }) = previous.filter(still_holds) {
            let frame = self.frame(&runs, equilibrium, span);
            return fit_in(&frame, &identified.noise, Some(identified));
        }
        let frame = self.frame(&runs, self.rest(), span);
        let first = fit_in(&frame, self.noise(), None)?;
        if !(first.is_stationary && domain.distance(&first.equilibrium, &frame.centre) > CENTRED) {
            return Ok(first);
        }
        // Terms are powers of the offset from the centre, and are few only if that is the equilibrium.
        let centred = Frame { centre: self.frame(&runs, &first.equilibrium, span).centre, ..frame };
        fit_in(&centred, &first.identified.noise, Some(&first.identified))
    }

    fn frame(&self, runs: &[Run], centre: &[f64], span: Span) -> Frame {
        let Setup { domain, periods, derivative_of, .. } = &self.setup;
        let scale = |(state, half_range): (usize, f64)| {
            let values = runs.iter().flat_map(|run| run.smooth.component(state));
            let reach = values.map(|value| (value - centre[state]).abs()).fold(0.0, f64::max);
            match (periods[state].filter(|_| domain.axes()[state].periodic), span) {
                (Some(period), _) => 0.5 * period,
                (None, Span::Ranges) => half_range,
                (None, Span::Runs) => {
                    (HEADROOM * reach).clamp(SCALES[0] * half_range, SCALES[1] * half_range)
                }
            }
        };
        let samples: usize = runs.iter().map(|run| run.samples.count()).sum();
        let plain = |(&value, noise): (&f64, &f64)| {
            if value.abs() < ZERO_CENTRE * noise / (samples as f64).sqrt() { 0.0 } else { value }
        };
        let rate_of = |state| derivative_of.iter().position(|&integral| integral == Some(state));
        Frame {
            centre: centre.iter().zip(self.noise()).map(plain).collect(),
            scales: domain.scales().into_iter().enumerate().map(scale).collect(),
            periodic: domain.axes().iter().map(|axis| axis.periodic).collect(),
            known_rates: (0..domain.dimension()).map(rate_of).collect(),
        }
    }

    /// The indices of the logs that a fit of all runs explains far worse than the rest.
    fn outliers(&self, fit: &Fit) -> Vec<usize> {
        let (runs, misfits) = (self.runs(), &fit.identified.misfits);
        if runs.len() < FEWEST_RUNS {
            return Vec::new();
        }
        // Large motions fit worse than small ones, so an outlier must stand out for its size too.
        let size =
            |run: &Run| rms_distance(&self.setup.domain, run.smooth.states(), &fit.equilibrium);
        let relative: Vec<f64> =
            misfits.iter().zip(runs).map(|(misfit, run)| misfit / size(run)).collect();
        let limit = OUTLIER * median(misfits.clone()).unwrap_or(0.0).max(LEAST_MISFIT);
        let relative_limit = OUTLIER * median(relative.clone()).unwrap_or(0.0);
        let stands_out = |&at: &usize| {
            runs[at].start.is_none() && misfits[at] > limit && relative[at] > relative_limit
        };
        (0..runs.len()).filter(stands_out).collect()
    }
}
