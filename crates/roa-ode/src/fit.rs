//! The field that a dataset supports: chooses the frame, finds the equilibrium, and leaves out outlier runs.

use crate::{
    Audit, Dataset, Expansion, Frame, Identified, IdentifyError, Recording, Run, Setup, WarmStart,
    identify, rms_distance,
};
use roa_expr::Function;
use roa_math::{Observer, median};
use roa_sim::{AtFace, Trajectory, find_equilibrium, integrate};

/// Two estimates within this share of the half-ranges are of one equilibrium. Tuned: the centre of
/// a run that still oscillates is only roughly at it.
pub const SAME_EQUILIBRIUM: f64 = 0.15;
/// Runs that end early are followed for this many times their length, to see where they are heading.
const ONWARD: f64 = 10.0;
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
    /// The time at the start of each run that was left out, because something settles then that the states lack.
    pub settling: f64,
    /// For each of `used`, the time at its start that was left out, for that or for its width.
    pub skipped: Vec<f64>,
    /// How the field fails its runs. It is empty until [`Dataset::audited`].
    pub audit: Audit,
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
    dataset.audited(&dataset.fit(Span::Runs, None, &())?, &())
}

impl Dataset {
    /// Fits a field to all runs but the outliers. An earlier fit of this dataset saves time.
    pub fn fit(
        &self,
        span: Span,
        previous: Option<&WarmStart>,
        observer: &dyn Observer,
    ) -> Result<Fit, IdentifyError> {
        let mut outliers = self.off_scale().to_vec();
        let all: Vec<usize> =
            (0..self.runs().len()).filter(|run| !outliers.contains(run)).collect();
        let fit = self.fit_from(&all, span, previous, observer)?;
        let misfits = self.outliers(&fit);
        if misfits.is_empty() || misfits.len() > (all.len() / OUTLIER_SHARE).max(1) {
            return Ok(Fit { outliers, ..fit });
        }
        outliers.extend(misfits);
        outliers.sort_unstable();
        let others: Vec<usize> = all.into_iter().filter(|run| !outliers.contains(run)).collect();
        Ok(Fit { outliers, ..self.fit_from(&others, span, None, observer)? })
    }

    /// Fits a field to exactly the runs with these indices, as a test on the others needs.
    pub fn fit_only(&self, runs: &[usize], span: Span) -> Result<Fit, IdentifyError> {
        self.fit_from(runs, span, None, &())
    }

    fn fit_from(
        &self,
        used: &[usize],
        span: Span,
        previous: Option<&WarmStart>,
        observer: &dyn Observer,
    ) -> Result<Fit, IdentifyError> {
        let domain = &self.setup.domain;
        let run = |&at: &usize| self.runs().get(at).cloned().ok_or(IdentifyError::Run(at));
        let runs: Vec<Run> = used.iter().map(run).collect::<Result<_, _>>()?;
        let fit_in = |frame: &Frame, noise: &[f64], previous: Option<&WarmStart>| {
            Ok(self.located(identify(frame, &runs, noise, previous, observer)?, used))
        };
        if let Some(previous) = previous.filter(|previous| previous.suits(domain.dimension())) {
            let centre = &previous.field.frame.centre;
            let equilibrium = self.equilibrium(&previous.field).unwrap_or_else(|| centre.clone());
            if domain.distance(&equilibrium, self.rest()) < SAME_EQUILIBRIUM {
                let frame = self.frame(&runs, &equilibrium, span);
                return fit_in(&frame, &previous.noise, Some(previous));
            }
        }
        let frame = self.frame(&runs, self.rest(), span);
        let first = fit_in(&frame, self.noise(), None)?;
        if !(first.is_stationary && domain.distance(&first.equilibrium, &frame.centre) > CENTRED) {
            return Ok(first);
        }
        // Terms are powers of the offset from the centre, and are few only if that is the equilibrium.
        let centred = Frame { centre: self.frame(&runs, &first.equilibrium, span).centre, ..frame };
        fit_in(&centred, &first.identified.noise, Some(&first.identified.warm_start()))
    }

    /// The equilibrium of a field of these runs: the one at its centre, or else the one that they are heading for.
    pub fn equilibrium(&self, field: &Expansion) -> Option<Vec<f64>> {
        let (domain, centre, rates) = (&self.setup.domain, &field.frame.centre, field.function());
        let zero = find_equilibrium(&rates, domain, centre)?;
        let zero = self.setup.point_near(&zero, centre);
        (domain.distance(&zero, centre) < SAME_EQUILIBRIUM || self.head_for(&rates, centre, &zero))
            .then_some(zero)
    }

    /// Whether runs lie on every side of `zero`, and `rates` carry `centre` there. Short runs end before they rest.
    fn head_for(&self, rates: &Function, centre: &[f64], zero: &[f64]) -> bool {
        let domain = &self.setup.domain;
        let passes = |state: usize, side: f64| {
            let mut values = self.runs().iter().flat_map(|run| run.smooth.component(state));
            values.any(|value| side * (value - zero[state]) > 0.0)
        };
        let longest = self.runs().iter().map(|run| run.samples.duration()).fold(0.0, f64::max);
        let onward = integrate(rates, domain, centre, &[0.0, ONWARD * longest], AtFace::Stop);
        (0..zero.len()).all(|state| passes(state, 1.0) && passes(state, -1.0))
            && onward
                .is_ok_and(|run| domain.distance(run.trajectory.end(), zero) < SAME_EQUILIBRIUM)
    }

    /// The fit that a field of these runs makes, with its equilibrium.
    pub(crate) fn located(&self, identified: Identified, used: &[usize]) -> Fit {
        let (zero, centre) = (self.equilibrium(&identified.field), &identified.field.frame.centre);
        Fit {
            is_stationary: zero.is_some(),
            equilibrium: zero.unwrap_or_else(|| self.setup.point_near(centre, centre)),
            identified,
            used: used.to_vec(),
            outliers: Vec::new(),
            settling: 0.0,
            skipped: vec![0.0; used.len()],
            audit: Audit::default(),
        }
    }

    pub(crate) fn frame(&self, runs: &[Run], centre: &[f64], span: Span) -> Frame {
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

    /// The indices of the logs that a fit explains far worse than the rest of its runs.
    fn outliers(&self, fit: &Fit) -> Vec<usize> {
        let runs: Vec<&Run> = fit.used.iter().map(|&at| &self.runs()[at]).collect();
        let misfits = &fit.identified.misfits;
        if runs.len() < FEWEST_RUNS {
            return Vec::new();
        }
        // Large motions fit worse than small ones, so an outlier must stand out for its size too.
        let size =
            |run: &Run| rms_distance(&self.setup.domain, run.smooth.states(), &fit.equilibrium);
        let relative: Vec<f64> =
            misfits.iter().zip(&runs).map(|(misfit, run)| misfit / size(run)).collect();
        let limit = OUTLIER * median(misfits.clone()).unwrap_or(0.0).max(LEAST_MISFIT);
        let relative_limit = OUTLIER * median(relative.clone()).unwrap_or(0.0);
        let stands_out = |&at: &usize| {
            runs[at].start.is_none() && misfits[at] > limit && relative[at] > relative_limit
        };
        (0..runs.len()).filter(stands_out).map(|at| fit.used[at]).collect()
    }
}
