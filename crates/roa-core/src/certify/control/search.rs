//! The policies that are tried for one plant, and the certification of each.

use super::critics::Critics;
use super::demands::Demands;
use super::design::Design;
use super::lqr::Regulator;
use super::plant::Plant;
use super::{merit, training, tuning};
use crate::certify::job::{Job, Lead};
use crate::certify::tilt::is_thin;
use crate::certify::{CertifyError, CertifySettings};
use crate::proof::MAX_BOXED_STATES;
use crate::{Dynamics, Equations, FunctionField, Observer, Outcome, Policy, Progress, Space};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_lyap::Frame;
use roa_sim::linalg::Matrix;

/// With more states than this, a trained policy keeps its own quadratic: polynomials take too long.
const FEW_STATES: usize = 4;
/// The steps of training for a linear policy and for a neural one.
const STEPS: [usize; 2] = [1000, 3000];
/// The hidden units of a neural policy. Each costs the proof as much as a term of the plant.
const HIDDEN: usize = 12;
/// Enough bends for every coordinate to read every other.
const BENDS: usize = 4;
/// The share of the natural LQR's slowest rate that a trained policy keeps, so that it is not sluggish.
const DECAY: f64 = 0.1;
/// The slack for a well-damped plant, and for a proof whose boxes multiply with many states.
const SLACK: [f64; 2] = [0.04, 0.1];
/// No input saturates in the innermost quarter of the radius. Any steeper is a switch, not a control law.
const STEEPNESS: f64 = 4.0;
/// The boxes for one check of a linear policy and of a neural one: about half a minute's work.
const BOXES: [u64; 2] = [16_000_000, 6_000_000];

pub(super) struct Search<'a> {
    pub space: &'a Space,
    pub equations: &'a Equations,
    pub plant: Plant<'a>,
    pub settings: &'a CertifySettings,
    pub observer: &'a dyn Observer,
}

impl Search<'_> {
    /// The outcome of `lqr` with its own cost as V, and with richer ones if `grow`.
    pub fn regulated(
        &self,
        lqr: &Regulator,
        grow: bool,
        rival: f64,
    ) -> Result<Outcome, CertifyError> {
        let lead = Lead {
            local: Some(lqr.shape.clone()),
            only_local: !(grow && self.may_grow()),
            frame: Frame::of(&lqr.shape).filter(|_| self.may_tilt() && is_thin(&lqr.shape)),
            rival,
            ..Lead::default()
        };
        self.attempt("LQR", self.plant.linear_policy(&lqr.gain), lead)
    }

    /// The outcomes of the policies that are trained from `start`.
    pub fn trained(&self, start: &Regulator) -> Result<Vec<Outcome>, CertifyError> {
        let (plant, sampled) = (&self.plant, self.settings.sampled);
        let rng = &mut StdRng::seed_from_u64(self.settings.seed);
        if plant.states() > MAX_BOXED_STATES && !sampled {
            return self.tuned(rng).into_iter().collect();
        }
        let (few, mut demands) = (plant.states() <= FEW_STATES, self.demands(start));
        let first =
            Design::new(plant, start).and_then(|it| training::modest(plant, it, &demands, rng));
        let Some(mut linear) = first.and_then(|it| self.enlarge(it, &demands, rng)) else {
            return Ok(Vec::new());
        };
        // A thin region needs a frame, and a frame has no faces to lean on.
        let thin = self.may_tilt() && linear.shape(plant).is_some_and(|shape| is_thin(&shape));
        if !thin {
            demands.leans = true;
            linear = self.enlarge(linear.clone(), &demands, rng).unwrap_or(linear);
        }
        let mut outcomes =
            Vec::from_iter(self.judge(&linear, &demands, few, 0.0, rng).transpose()?);

        if (few || sampled) && !self.observer.cancelled() {
            // Bends curve too sharply for boxes, and only in the plane can a polynomial follow them.
            let bent = plant.states() == 2 || thin && sampled;
            let (bends, rival) = (if bent { BENDS } else { 0 }, self.rival(&outcomes));
            let neural = self.enlarge(linear.enriched(HIDDEN, bends, rng), &demands, rng);
            let judged = neural
                .and_then(|it| self.judge(&it, &demands, few && !(thin && sampled), rival, rng));
            outcomes.extend(judged.transpose()?);
        }
        Ok(outcomes)
    }

    /// The outcome without a region, in which the inputs stay at their trim.
    pub fn refusal(&self, reason: String) -> Outcome {
        let idle =
            self.plant.linear_policy(&Matrix::zeros(self.plant.inputs.len(), self.plant.states()));
        self.job(idle, |job| job.refusal(&self.plant.equilibrium, reason))
    }

    /// The largest volume among `outcomes` with the evidence that was asked for.
    pub fn rival(&self, outcomes: &[Outcome]) -> f64 {
        let merits = outcomes.iter().map(merit).filter(|merit| merit.0 || self.settings.sampled);
        merits.map(|(_, volume)| volume).fold(0.0, f64::max)
    }

    /// Whether a V that is trained for the LQR could be checked.
    pub fn may_grow(&self) -> bool {
        self.plant.states() <= MAX_BOXED_STATES
    }

    /// In the plane boxes are cheap anyway, and a sampled quadratic needs none.
    fn may_tilt(&self) -> bool {
        let most = if self.settings.sampled { FEW_STATES } else { MAX_BOXED_STATES };
        (3..=most).contains(&self.plant.states())
    }

    fn demands(&self, start: &Regulator) -> Demands {
        let pace = -start.modes[0].0;
        let damping = start.modes.iter().map(|&(re, im)| -re / re.hypot(im)).fold(1.0, f64::min);
        let costly = self.plant.states() > FEW_STATES && !self.settings.sampled;
        Demands {
            slack: damping * SLACK[usize::from(costly)],
            decay: DECAY * pace,
            pace,
            steepness: STEEPNESS,
            leans: false,
        }
    }

    fn enlarge(&self, design: Design, demands: &Demands, rng: &mut StdRng) -> Option<Design> {
        let neural = !design.networks().is_empty();
        self.announce(if neural { "training a neural policy" } else { "training a linear policy" });
        let steps = STEPS[usize::from(neural)];
        training::enlarge(&self.plant, design, demands, steps, rng, &|| self.observer.cancelled())
    }

    fn tuned(&self, rng: &mut StdRng) -> Option<Result<Outcome, CertifyError>> {
        self.announce("tuning a linear policy");
        let tuned = tuning::tune(&self.plant, rng, &|| self.observer.cancelled())?;
        let lead = Lead { local: Some(tuned.shape), only_local: true, ..Lead::default() };
        Some(self.attempt("tuned linear policy", self.plant.linear_policy(&tuned.gain), lead))
    }

    /// Certifies a design's closed loop with its own V, and with richer ones if `grow`.
    fn judge(
        &self,
        design: &Design,
        demands: &Demands,
        grow: bool,
        rival: f64,
        rng: &mut StdRng,
    ) -> Option<Result<Outcome, CertifyError>> {
        let plant = &self.plant;
        // Growth hunts for failures without gradients, which is no match for many states.
        let ceiling = match self.settings.sampled && plant.states() > FEW_STATES {
            true => Some(
                Critics::new(plant, demands, rng)
                    .audit(design, demands, rng, &|| self.observer.cancelled())?,
            ),
            false => None,
        };
        let lead = Lead {
            local: Some(design.shape(plant)?),
            only_local: !grow,
            frame: design.frame(plant).filter(|_| !demands.leans),
            ceiling,
            rival,
            boxes: None,
        };
        let label =
            if design.networks().is_empty() { "trained linear policy" } else { "neural policy" };
        Some(self.attempt(label, design.policy(plant)?, lead))
    }

    /// Certifies the closed loop under `policy`.
    fn attempt(&self, label: &str, policy: Policy, lead: Lead) -> Result<Outcome, CertifyError> {
        let lead = Lead { boxes: Some(BOXES[usize::from(policy.network.is_some())]), ..lead };
        let mut outcome = self.job(policy, |job| job.around(&self.plant.equilibrium, &lead))?;
        for stage in &mut outcome.findings.stages {
            stage.label = format!("{label}, {}", stage.label);
        }
        Ok(outcome)
    }

    fn job<T>(&self, policy: Policy, work: impl FnOnce(&Job) -> T) -> T {
        let function = self.plant.closed(&policy);
        work(&Job {
            space: self.space,
            field: &FunctionField(function.clone()),
            function: Some(&function),
            dynamics: Dynamics::ClosedLoop { equations: self.equations.clone(), policy },
            settings: self.settings,
            observer: self.observer,
        })
    }

    fn announce(&self, activity: &str) {
        self.observer.progress(Progress { activity, done: 0, total: 0 });
    }
}
