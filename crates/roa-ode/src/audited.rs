//! The last step of a fit: tests it against its runs, and fits it again without a transient at their starts.

use crate::{Audit, Dataset, Doubt, Fit, IdentifyError, Run, Span, Stretch, identify};
use roa_math::Observer;
use roa_sim::Trajectory;

/// The times that are left out in turn, in the system's own unit. A longer transient is part of the motion.
const SETTLING: [f64; 2] = [0.4, 0.9];
/// A fit that misses this much more of the slopes has left out motion that only the starts show, and not only a transient.
const FORGOTTEN: f64 = 0.15;
/// An outlier whose rates the field misses by less than this share may be of the same rig on another day.
const SAME_RIG: f64 = 0.5;
/// The share of a fit's reach that a calmer one keeps. Cubic terms then matter a quarter as much.
const CALMER: f64 = 0.5;
/// A run that is calm for fewer samples than this is only passing through.
const FEWEST_SAMPLES: usize = 20;

impl Dataset {
    /// A fit of this dataset with its [`Fit::audit`].
    ///
    /// A hidden state or a sensor's filter settles at the start of each run. Only starts visit the edge of
    /// the data, so that transient would bend the field there, and the field is then fitted again without it.
    pub fn audited(&self, fit: &Fit, observer: &dyn Observer) -> Result<Fit, IdentifyError> {
        let units = fit.identified.time_units();
        let mismatch = |fit: &Fit| {
            fit.used.iter().map(|&run| self.mismatch(fit, run)).sum::<f64>() / fit.used.len() as f64
        };
        let (whole, mut fit) = (fit, fit.clone());
        let (mut runs, mut transient) = (self.fitted_runs(&fit), None);
        for settling in units.iter().flat_map(|unit| SETTLING.map(|share| share * unit)) {
            if observer.cancelled() || !fit.identified.misses_starts(&runs, &units) {
                break;
            }
            transient = transient.or(Some(settling));
            let later = self.runs_after(&fit.used, settling);
            let frame = &fit.identified.field.frame;
            let Ok(identified) = identify(frame, &later, self.noise(), None, observer) else {
                break;
            };
            let (outliers, skipped) = (fit.outliers.clone(), vec![settling; fit.used.len()]);
            let settled =
                Fit { outliers, settling, skipped, ..self.located(identified, &fit.used) };
            if mismatch(&settled) > mismatch(whole) + FORGOTTEN {
                break;
            }
            (fit, runs, transient) = (settled, later, Some(settling));
        }
        let is_similar = |run: &usize| self.mismatch(&fit, *run) < SAME_RIG;
        let similar: Vec<usize> = fit.outliers.iter().copied().filter(is_similar).collect();
        let similar = self.runs_after(&similar, fit.settling);
        fit.audit = fit
            .identified
            .audit(&runs, &similar, self.noise(), transient.is_some(), observer)
            .ok_or(IdentifyError::Cancelled)?;
        fit.audit.start_error = transient.and_then(|settling| {
            fit.identified.start_error(&self.runs_after(&fit.used, 0.0), settling, &units)
        });
        Ok(fit)
    }

    /// The same runs fitted from where each stays within half of the reach of an audited `fit`.
    ///
    /// Wide motion that no few terms describe spoils the field nearer in, where they would do.
    pub fn calmer(&self, fit: &Fit, observer: &dyn Observer) -> Result<Fit, IdentifyError> {
        let (frame, before) = (&fit.identified.field.frame, self.fitted_runs(fit));
        let distances =
            |run: &Run| run.smooth.samples().map(|(_, state)| frame.distance(state)).collect();
        let distances: Vec<Vec<f64>> = before.iter().map(distances).collect();
        let peak = |distances: &Vec<f64>| distances.iter().copied().fold(0.0, f64::max);
        let is_in = |(run, _): &(&Run, _)| self.setup.domain.contains(run.smooth.end());
        let widest =
            before.iter().zip(&distances).filter(is_in).map(|(_, it)| peak(it)).fold(0.0, f64::max);
        let calm = |((run, distances), &index): ((&Run, &Vec<f64>), &usize)| {
            let first =
                distances.iter().rposition(|it| *it > CALMER * widest).map_or(0, |last| last + 1);
            let began = self.runs()[index].samples.times()[0];
            (first + FEWEST_SAMPLES <= distances.len())
                .then(|| (index, run.samples.times()[first] - began))
        };
        let (used, skipped): (Vec<usize>, Vec<f64>) =
            before.iter().zip(&distances).zip(&fit.used).filter_map(calm).unzip();
        let runs = self.runs_from(&used, &skipped);
        let frame = self.frame(&runs, &fit.equilibrium, Span::Runs);
        let identified = identify(&frame, &runs, self.noise(), None, observer)?;
        let lags = fit.audit.start_error.is_some();
        let audit = identified
            .audit(&runs, &[], self.noise(), lags, observer)
            .ok_or(IdentifyError::Cancelled)?;
        Ok(Fit {
            outliers: fit.outliers.clone(),
            settling: fit.settling,
            skipped,
            // Only whole runs show what settles at their starts.
            audit: Audit { start_error: fit.audit.start_error.clone(), ..audit },
            ..self.located(identified, &used)
        })
    }

    /// The runs of a fit of this dataset, as its stretches number them and their samples.
    pub fn fitted_runs(&self, fit: &Fit) -> Vec<Run> {
        self.runs_from(&fit.used, &fit.skipped)
    }

    /// The samples less the fitted states, for each stretch of a fit of this dataset, with its run's index.
    pub fn residuals(&self, fit: &Fit) -> Vec<(usize, Trajectory)> {
        let runs = self.fitted_runs(fit);
        let of_stretch = |stretch: &Stretch| {
            let samples = &runs[stretch.run].samples;
            let (first, dimension) = (stretch.first, samples.dimension());
            let times = &samples.times()[first..][..stretch.states.len() / dimension];
            let mut residuals =
                samples.states()[first * dimension..][..stretch.states.len()].to_vec();
            roa_math::add_scaled(&mut residuals, -1.0, &stretch.states);
            Some((fit.used[stretch.run], Trajectory::new(times.to_vec(), residuals).ok()?))
        };
        fit.identified.stretches.iter().filter_map(of_stretch).collect()
    }

    /// The posterior that long segments leave. It knows the damping over whole swings far better than the fit's own.
    pub fn long_term_doubt(&self, fit: &Fit) -> Option<Doubt> {
        fit.identified.long_term_doubt(&self.fitted_runs(fit))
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

    /// The runs with these indices, each without its first `time`.
    fn runs_after(&self, indices: &[usize], time: f64) -> Vec<Run> {
        self.runs_from(indices, &vec![time; indices.len()])
    }

    /// The same with a time for each.
    fn runs_from(&self, indices: &[usize], times: &[f64]) -> Vec<Run> {
        indices.iter().zip(times).map(|(&index, &time)| self.runs()[index].after(time)).collect()
    }
}
