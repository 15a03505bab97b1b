//! The last step of a fit: tests it against its runs, and fits it again without a transient at their starts.

use crate::{Dataset, Doubt, Fit, Run, identify};
use roa_sim::Trajectory;

/// The times that are left out in turn, in the system's own unit. A longer transient is part of the motion.
const SETTLING: [f64; 2] = [0.4, 0.9];
/// An outlier whose rates the field misses by less than this share may be of the same rig on another day.
const SAME_RIG: f64 = 0.5;
/// A run keeps at least this many samples, however short it is.
const FEWEST_SAMPLES: usize = 2;

impl Dataset {
    /// A fit of this dataset with its [`Fit::audit`].
    ///
    /// A hidden state or a sensor's filter settles at the start of each run. Only starts visit the edge of
    /// the data, so that transient would bend the field there, and the field is then fitted again without it.
    pub fn audited(&self, fit: &Fit) -> Fit {
        let (mut fit, unit) = (fit.clone(), fit.identified.typical_rate().recip());
        let (mut runs, mut transient) = (self.fitted_runs(&fit), None);
        for settling in SETTLING.map(|share| share * unit) {
            if !fit.identified.misses_starts(&runs) {
                break;
            }
            transient = Some(settling);
            let later = self.runs_after(&fit.used, settling);
            let frame = &fit.identified.field.frame;
            let Ok(identified) = identify(frame, &later, self.noise(), None) else { break };
            let Fit { used, outliers, .. } = fit;
            (fit, runs) = (Fit { outliers, settling, ..self.located(identified, &used) }, later);
        }
        let is_similar = |run: &usize| self.mismatch(&fit, *run) < SAME_RIG;
        let similar: Vec<usize> = fit.outliers.iter().copied().filter(is_similar).collect();
        let similar = self.runs_after(&similar, fit.settling);
        fit.audit = fit.identified.audit(&runs, &similar, self.noise(), transient.is_some());
        fit.audit.start_error = transient.and_then(|settling| {
            fit.identified.start_error(&self.runs_after(&fit.used, 0.0), settling)
        });
        fit
    }

    /// The runs of a fit of this dataset, as its stretches number them and their samples.
    pub fn fitted_runs(&self, fit: &Fit) -> Vec<Run> {
        self.runs_after(&fit.used, fit.settling)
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
        let after = |&index: &usize| {
            let run = &self.runs()[index];
            let (times, dimension) = (run.samples.times(), run.samples.dimension());
            let first = times.partition_point(|later| later - times[0] < time);
            let first = first.min(times.len().saturating_sub(FEWEST_SAMPLES));
            let rest = |whole: &Trajectory| {
                Trajectory::new(times[first..].to_vec(), whole.states()[first * dimension..].to_vec())
                    .expect("the end of a trajectory is one")
            };
            Run {
                samples: rest(&run.samples),
                smooth: rest(&run.smooth),
                rates: run.rates[first * dimension..].to_vec(),
                start: run.start.clone().filter(|_| first == 0),
                ..run.clone()
            }
        };
        indices.iter().map(after).collect()
    }
}
