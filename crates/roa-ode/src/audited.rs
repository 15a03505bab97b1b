//! The last step of a fit: tests it against its runs, and fits it again without a transient at their starts.

use crate::{Dataset, Doubt, Fit, IdentifyError, Run, Stretch, identify};
use roa_math::Observer;
use roa_sim::Trajectory;

/// The times that are left out in turn, in the system's own unit. A longer transient is part of the motion.
const SETTLING: [f64; 2] = [0.4, 0.9];
/// An outlier whose rates the field misses by less than this share may be of the same rig on another day.
const SAME_RIG: f64 = 0.5;

impl Dataset {
    /// A fit of this dataset with its [`Fit::audit`].
    ///
    /// A hidden state or a sensor's filter settles at the start of each run. Only starts visit the edge of
    /// the data, so that transient would bend the field there, and the field is then fitted again without it.
    pub fn audited(&self, fit: &Fit, observer: &dyn Observer) -> Result<Fit, IdentifyError> {
        let (mut fit, unit) = (fit.clone(), fit.identified.typical_rate().recip());
        let (mut runs, mut transient) = (self.fitted_runs(&fit), None);
        for settling in SETTLING.map(|share| share * unit) {
            if observer.cancelled() || !fit.identified.misses_starts(&runs) {
                break;
            }
            transient = Some(settling);
            let later = self.runs_after(&fit.used, settling);
            let frame = &fit.identified.field.frame;
            let Ok(identified) = identify(frame, &later, self.noise(), None, observer) else {
                break;
            };
            let Fit { used, outliers, .. } = fit;
            (fit, runs) = (Fit { outliers, settling, ..self.located(identified, &used) }, later);
        }
        let is_similar = |run: &usize| self.mismatch(&fit, *run) < SAME_RIG;
        let similar: Vec<usize> = fit.outliers.iter().copied().filter(is_similar).collect();
        let similar = self.runs_after(&similar, fit.settling);
        fit.audit = fit
            .identified
            .audit(&runs, &similar, self.noise(), transient.is_some(), observer)
            .ok_or(IdentifyError::Cancelled)?;
        fit.audit.start_error = transient.and_then(|settling| {
            fit.identified.start_error(&self.runs_after(&fit.used, 0.0), settling)
        });
        Ok(fit)
    }

    /// The runs of a fit of this dataset, as its stretches number them and their samples.
    fn fitted_runs(&self, fit: &Fit) -> Vec<Run> {
        self.runs_after(&fit.used, fit.settling)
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
        indices.iter().map(|&index| self.runs()[index].after(time)).collect()
    }
}
